"""Formulas, from TeX to the MathML that browsers draw by themselves."""

import xarray as xr
from latex2mathml.converter import convert
from markupsafe import Markup

_NAMESPACE = ' xmlns="http://www.w3.org/1998/Math/MathML"'  # HTML needs none


def mathml(tex: str, display: str = "inline") -> Markup:
    return Markup(convert(tex, display=display).replace(_NAMESPACE, ""))


def gaussian(label: int, mean: list[float], covariance: list[list[float]]) -> str:
    centre, *rows = ([f"{value:g}" for value in row] for row in (mean, *covariance))
    matrix = r"\begin{pmatrix}" + r"\\".join(map("&".join, rows)) + r"\end{pmatrix}"
    return rf"\mu_{{{label}}} = ({', '.join(centre)}), \quad \Sigma_{{{label}}} = {matrix}"


def linear_model(fit: xr.Dataset) -> str:
    """With its fitted coefficients."""
    intercept, *slopes = fit["coefficients"].values
    terms = "".join(rf"{slope:+#.3g}\,x_{{{i}}}" for i, slope in enumerate(slopes, start=1))
    return rf"\hat{{y}}(x) = {intercept:#.3g}{terms}"
