"""Drawing decision regions, their boundaries, and training points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from biasvar.analysis.regions import Regions
from biasvar.core.arrays import Array
from biasvar.figures.palette import marker
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet, StoredAt


def fill(sheet: Sheet, axes: Axes, regions: Regions, classes: int) -> None:
    if classes == 2:
        axes.set_facecolor(sheet.color.tint(0))
    for c, loops in regions.items():
        if loops:
            path = Path.make_compound_path(*(Path(loop, closed=True) for loop in loops))
            axes.add_artist(PathPatch(path, facecolor=sheet.color.tint(c), lw=0, zorder=0.5))


def outline(sheet: Sheet, axes: Axes, regions: Regions, source: StoredAt, **looks: Any) -> Line2D:
    """Returns a sample of the line, for a legend."""
    looks = {"color": sheet.color.ink, "lw": 0.7 * sheet.line_width} | looks
    if loops := [loop for of_class in regions.values() for loop in of_class]:
        lines = LineCollection(loops, joinstyle="round", **looks)
        sheet.sources[axes.add_collection(lines, autolim=False)] = source
    return Line2D([], [], **looks)


def point_size(sheet: Sheet, count: int) -> float:
    size = sheet.inner_width * np.clip(0.17 / count**0.5, 0.0065, 0.014) / len(sheet.axes) ** 0.5
    return float(max(size, 3.3 if count < 500 else 2.2))


def points_of_class(sheet: Sheet, axes: Axes, points: Array, c: int, size: float) -> Line2D:
    """Of a shape for each class, with a rim that stands out from its region and from its like."""
    color = sheet.color.of_class(c)
    looks: Keywords = {"marker": marker(c), "ms": size * (0.9 if marker(c) in "sD" else 1)}
    looks |= {
        "color": sheet.color.faded(color, 0.8),
        "mec": sheet.color.rim(color),
        "mew": size / 7,
    }
    return axes.plot(*points.T, ls="", zorder=3, **looks)[0]


def frame(axes: Axes, x: Array, y: Array) -> None:
    axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    axes.grid(False)
    axes.spines[:].set_visible(True)
