"""A curve of estimates with its band, and marks for the values that have no place on the axis."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.figures.fonts import MAIN
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet, StoredAt

Z95 = 1.96
MOST_MARKERS = 25


def curve(
    sheet: Sheet,
    axes: Axes,
    x: Array,
    y: Array,
    se: Array | None = None,
    exact: Array | None = None,
    *,
    source: StoredAt,
    shade: float = 0.2,
    **looks: Any,
) -> list[Line2D]:
    """Estimates with a 95% band. The line is the exact value where known, else joins them."""
    is_infinite = np.isinf(y) if exact is None else np.isinf(y) | np.isinf(exact)
    mark_edge(sheet, axes, x[is_infinite], "infinite")
    y = np.where(is_infinite, np.nan, y)
    if se is not None:
        is_unresolved = np.isnan(se) & ~np.isnan(y)
        _mark_unresolved(sheet, axes, x[is_unresolved], y[is_unresolved], looks["color"])
        y = np.where(is_unresolved, np.nan, y)
        if (se > 0).any():
            low = np.maximum(y - Z95 * se, np.where(y < 0, -np.inf, 0))
            axes.fill_between(x, low, y + Z95 * se, color=looks["color"], alpha=shade, lw=0)
    if len(y) > MOST_MARKERS:
        looks = looks | {"markersize": 1.5 * looks.get("linewidth", sheet.line_width)}
    lines = axes.plot(x, y, **looks)
    if len(sheet.axes) > 1:
        lines[0].set_markersize(0.7 * lines[0].get_markersize())
    sheet.sources[lines[0]] = source
    if exact is not None and not np.isnan(exact).any():
        lines[0].set_linestyle("")
        lines += axes.plot(x, np.where(is_infinite, np.nan, exact), **looks)
        lines[1].set_marker("")
        sheet.sources[lines[1]] = {**source, "is_exact": True}
    return lines


def _infinity() -> Path:
    sign = TextPath((0, 0), "∞", prop=FontProperties(family=MAIN))
    return sign.transformed(Affine2D().translate(*-sign.get_extents().get_points().mean(0)))


def _mark_unresolved(sheet: Sheet, axes: Axes, x: Array, y: Array, color: str) -> None:
    """At its estimate, with no line and no band."""
    if len(x):
        axes.add_artist(Line2D(x, y, ls="", marker="x", color=color, gid="unresolved"))
        axes.update_datalim(np.c_[x, y], updatey=False)
        key = Line2D([], [], ls="", marker="x", color=sheet.color.ink)
        sheet.name(sheet.words("figure.mark.unresolved"), key, is_direct=False)


def mark_edge(sheet: Sheet, axes: Axes, x: Array, what: Literal["infinite", "below"]) -> None:
    marked = [line.get_xdata() for line in axes.lines if line.get_gid() == what]
    if not len(x := np.setdiff1d(x, np.concatenate([[], *marked]))):
        return
    looks: Keywords = {"marker": "v", "markerfacecolor": "none"}
    if what == "infinite":
        looks = {"marker": _infinity(), "markersize": sheet.em, "markeredgewidth": 0.3}
    height = np.full(len(x), 0.025 if what == "below" else 0.975)
    (marks,) = axes.plot(
        x,
        height,
        ls="",
        color=sheet.color.ink,
        transform=axes.get_xaxis_transform(),
        gid=what,
        **looks,
    )
    sheet.name(sheet.words(f"figure.mark.{what}"), marks, is_direct=False)


def mark_what_is_below(sheet: Sheet, axes: Axes) -> None:
    """On a logarithmic axis, a zero would otherwise vanish without a trace."""
    if axes.get_yscale() == "log":
        for line in [line for line in axes.lines if line in sheet.sources]:
            x, y = np.asarray(line.get_xydata()).T
            is_below = y < axes.get_ylim()[0]
            mark_edge(sheet, axes, x[is_below], "below")
            if (y <= 0).any():
                line.set_ydata(np.where(y <= 0, np.nan, y))


def ring(sheet: Sheet, axes: Axes, x: ArrayLike, y: ArrayLike) -> Line2D:
    """Around a minimum, or another point that matters."""
    size = sheet.em * (1.15 if np.size(x) == 1 else 0.6)
    (line,) = axes.plot(x, y, "o", color=sheet.color.ink, mfc="none", ms=size, zorder=5)
    return line
