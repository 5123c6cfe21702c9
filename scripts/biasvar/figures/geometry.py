"""Curves of the curse of dimensionality."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from biasvar.analysis.analysis import Analysis
from biasvar.figures import curves, scales
from biasvar.figures.palette import marker
from biasvar.figures.sheet import Sheet
from biasvar.storage.results import config_of
from biasvar.text.numbers import number, rounded

MARKED_FRACTIONS = 0.01, 0.1


def _along(sheet: Sheet, axes: Axes, values: xr.DataArray, **looks: Any) -> list[Line2D]:
    """A variable along its one dimension."""
    (dim,) = values.dims
    at = {str(name): coord.values.tolist() for name, coord in values.coords.items()}
    source = {"variable": values.name, "at": at, "x": dim}
    return curves.curve(sheet, axes, values[dim].values, values.values, source=source, **looks)


def _dot(sheet: Sheet, axes: Axes, x: float, y: float, label: str) -> None:
    sheet.name(label, *axes.plot(x, y, "o", color=sheet.color.ink, zorder=4))


def edge_length(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, (axes,), edges = sheet.words, sheet.panels(), geometry["edge_length"]
    highest = edges.isel(dimension=-1)
    for fraction in MARKED_FRACTIONS:
        edge = highest.sel(fraction=fraction).item()
        _dot(sheet, axes, fraction, edge, words("figure.edge.marked", fraction=fraction, edge=edge))
    for i, p in enumerate(dimensions := geometry["dimension"].values.tolist()):
        label, color = words.place("dimension", p), sheet.color.in_order(i, len(dimensions))
        sheet.name(label, *_along(sheet, axes, edges.sel(dimension=p), color=color, label=label))
    axes.set(
        xlabel=words.axis("fraction"),
        ylabel=words("term.long.edge_length"),
        xlim=(-0.02, 1),
        ylim=(0, 1.04),
    )
    edge = highest.sel(fraction=MARKED_FRACTIONS[0]).item()
    sheet.head(
        words("figure.edge.title", p=dimensions[-1], edge=edge), words("figure.edge.subtitle")
    )


def empty_center(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, (axes,), keys = sheet.words, sheet.panels(), config_of(geometry)
    geometry = geometry.sel(side=geometry["side"] > 0)
    for i, p in enumerate(dimensions := geometry["dimension"].values.tolist()):
        at_p, label = geometry.sel(dimension=p), words.place("dimension", p)
        looks = {"color": sheet.color.in_order(i, len(dimensions)), "label": label}
        exact = at_p["empty_probability"]
        some = at_p.isel(
            side=np.unique(
                [np.abs(exact.values - level).argmin() for level in np.linspace(0.1, 0.9, 5)]
            )
        )
        share, margin = some["empty_simulated"], curves.Z95 * some["empty_simulated_se"]
        interval = np.clip([share - margin, share + margin], 0, 1)
        axes.vlines(some["side"], *interval, color=looks["color"], lw=0.6 * sheet.line_width)
        points = _along(sheet, axes, share, ls="", marker=marker(i), **looks)
        sheet.name(label, *_along(sheet, axes, exact, **looks), *points)
    # As far as the curve of the highest dimension goes, which the title is about.
    is_falling = geometry["empty_probability"].isel(dimension=-1) > 0.002
    end = min(1.1 * geometry["side"].where(is_falling, 0).max().item(), 1) or 1
    axes.set_xlim(-0.02 * end, end)
    axes.set(xlabel=words.axis("side"), ylabel=words("term.long.empty_probability"))
    side = (1 - 0.5 ** (1 / keys["n_points"])) ** (1 / dimensions[-1])
    sheet.head(
        words("figure.empty.title", p=dimensions[-1], side=number(rounded(side, 2))),
        words("figure.empty.subtitle", count=keys["n_points"], replicates=keys["replicates"]),
    )


def median_distance(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, (axes,), medians = sheet.words, sheet.panels(), geometry["median_distance"]
    sizes, dimensions = geometry["n_ball"].values.tolist(), geometry["density_dimension"].values
    for i, n in enumerate(sizes):
        looks = {
            "color": sheet.color.in_order(i, len(sizes)),
            "marker": marker(i),
            "label": words.place("n_train", n),
        }
        sheet.name(looks["label"], *_along(sheet, axes, medians.sel(n_ball=n), **looks))
    middle = sizes[len(sizes) // 2]
    distance = medians.sel(n_ball=middle)[-1].item()
    curves.ring(sheet, axes, dimensions[-1], distance)
    scales.sweep_axis(axes, dimensions, words.axis("dimension"))
    axes.set(ylabel=words("term.long.median_distance"), ylim=(-0.04, 1))
    values = {
        "count": number(middle),
        "p": dimensions[-1],
        "distance": number(rounded(distance, 2)),
    }
    sheet.head(words("figure.median.title", **values), words("figure.median.subtitle"))


def sampling_density(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, (axes,), needed = sheet.words, sheet.panels(), geometry["points_needed"]
    _along(sheet, axes, needed, color=sheet.color.in_order(0, 1), marker="o")
    scales.sweep_axis(axes, needed["density_dimension"], words.axis("dimension"))
    scales.log_y(axes, needed.values, needed.values)
    axes.set_ylabel(words("term.long.points_needed"))
    sheet.head(
        words("figure.density.title"),
        words("figure.density.subtitle", count=config_of(geometry)["density"]),
    )
