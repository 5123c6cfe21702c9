"""Figures from Python."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy import matplotlib.pyplot as plt

from biasvar.analysis.analysis import Analysis
from biasvar.api.drawable import drawable
from biasvar.config.figures import Figures, Plot
from biasvar.config.mistakes import unknown_key, validated
from biasvar.core.errors import BiasvarError
from biasvar.figures import catalog
from biasvar.figures.look import look_of
from biasvar.figures.render import draw, for_figures

MOST_OPEN, WITHOUT_SCREEN = 16, ("agg", "cairo", "pdf", "pgf", "ps", "svg")
_OPEN: list[Figure] = []


def plot(
    result: xr.Dataset | Sequence[xr.Dataset] | Mapping[str, xr.Dataset],
    figure: str | Sequence[str] | None = None,
    *,
    ax: Axes | Sequence[Axes] | None = None,
    **options: Any,
) -> Figure:
    """Draw one of the workflow's figures, and return the Matplotlib figure that holds it.

    Parameters
    ----------
    result
        From `run_study`, `fit_dataset`, `resample_dataset`, `compute_geometry` or `open_result`,
        whole or cut down with `sel`. Several studies, in a list or by name, give their
        comparison.
    figure
        The name of its file without the ending, such as `"error_vs_k"`; for a map, also the
        estimator's label. The default is the result's main figure. A list of maps draws them side
        by side.
    ax
        Your own axes, or one for each panel. They keep your Matplotlib settings.
    **options
        The keys of `plot` (`x`, `y`, `hue`, `col`, `xscale`, `yscale`, `xlim`, `ylim`, `title`,
        `show`)
        and of `figures` (`language`, `preset`, `width`, `font_size`, `font`, `titles`, `colors`,
        `style`, `bayes_boundary`, `dpi`).

    Examples
    --------
    >>> from biasvar import run_study
    >>> study = run_study(target="cubic", estimators={"knn": {"k": [1, 5]}})
    >>> figure = plot(study, y="mse", hue="k", yscale="log", preset="paper")
    >>> print(f"{figure.get_figwidth() * 2.54:.1f} cm")
    8.5 cm
    """
    known = [*Plot.model_fields, *Figures.model_fields]
    if unknown := options.keys() - known:
        raise BiasvarError(unknown_key(min(unknown), known))
    given = {k: os.fspath(v) if isinstance(v, Path) else v for k, v in options.items()}
    looks = validated(Figures, {key: given[key] for key in given if key in Figures.model_fields})
    view = {key: given[key] for key in given if key in Plot.model_fields}

    results, figure_catalog = _by_name(result), catalog.Catalog(looks.language)
    first = next(iter(results.values()))
    figures = _figures_of(results, figure_catalog)
    asked = [figure] if isinstance(figure, str) else [*([] if figure is None else figure)]
    names = [catalog.slug(str(name)) for name in asked] or [next(iter(figures))]
    for name, as_asked in zip(names, asked, strict=False):
        if name not in figures:
            raise BiasvarError(
                f"this result has no figure '{as_asked}'; it has: {', '.join(figures)}"
            )
    settings = figure_catalog.of_maps(figures, names) if names[1:] else figures[names[0]]
    if names == ["bias_variance"]:
        view = json.loads(first.result.attrs.get("plot", "{}")) | view
    if len(results) > 1 and "y" in view:
        raise BiasvarError("`y` does not apply to several studies")
    chosen = figure_catalog.chosen(settings, validated(Plot, view), first.contents)

    axes = [] if ax is None else np.ravel(np.array(ax, dtype=object)).tolist()
    if not all(isinstance(panel, Axes) for panel in axes):
        raise BiasvarError("`ax` should be Matplotlib axes")
    look = look_of(looks)
    if axes and not looks.model_fields_set & {"font_size", "preset", "style"}:
        look = replace(look, font_size=mpl.rcParams["font.size"])
    drawn: Figure = draw([*results.values()], chosen, look, axes).figure
    if not axes:
        _hand_to_pyplot(drawn)
    return drawn


def _hand_to_pyplot(figure: Figure) -> None:
    """So that `plt.show()` shows it, and a notebook each figure of a loop."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More than .* figures have been opened")
        plt.figure(figure)
    # Where there is no screen, nobody closes a window, and a long loop would fill the memory.
    if plt.get_backend().lower() in WITHOUT_SCREEN:
        _OPEN.append(figure)
        if len(_OPEN) > MOST_OPEN:
            plt.close(_OPEN.pop(0))


def _by_name(result: object) -> dict[str, Analysis]:
    if isinstance(result, list | tuple):
        result = {str(number): study for number, study in enumerate(result, start=1)}
    if not (isinstance(result, dict) and result):
        result = {"": result}
    return {name: for_figures(drawable(given)) for name, given in result.items()}


def figures_of(result: object) -> catalog.Figures:
    """Those that `plot` can draw from it, by name."""
    return _figures_of(_by_name(result), catalog.Catalog("en"))


def _figures_of(results: dict[str, Analysis], figure_catalog: catalog.Catalog) -> catalog.Figures:
    kinds = {analysis.result.attrs["biasvar_result"] for analysis in results.values()}
    if len(results) > 1:
        if kinds != {"study"}:
            raise BiasvarError("only studies can be drawn together")
        studies = {name: analysis.contents for name, analysis in results.items()}
        if histograms := figure_catalog.of_histograms(studies):
            return {"predictions": histograms}
        return {"epe_ratio": figure_catalog.of_comparison(studies)}
    (kind,), (analysis,) = kinds, results.values()
    contents, seed = analysis.contents, analysis.result.attrs.get("seed", 0)
    figures = catalog.Figures()
    if kind == "study":  # alone, it has the figures that its comparison stood in for
        alone = replace(contents, keys=contents.keys | {"compare_in": None})
        figures = figure_catalog.of_study(alone)
    elif kind == "fit":  # with the maps that the workflow leaves out of a long sweep
        figures = figure_catalog.of_fit(contents, seed, most_maps=len(contents.members))
    elif kind == "resamples":
        figures = figure_catalog.of_resamples(contents, seed, "frame_k" in analysis.result)
    elif kind == "geometry":
        figures = figure_catalog.of_geometry(contents, seed)
    if not figures:
        raise BiasvarError(
            "this result has no figure; draw a fit with classes or k-NN, a decomposition or a study"
        )
    return figures
