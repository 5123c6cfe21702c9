"""Pictures of the curse of dimensionality, in as many dimensions as can be drawn."""

from itertools import combinations, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon, Rectangle

from biasvar.analysis.analysis import Analysis
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet
from biasvar.storage.results import config_of

SHARE = 0.1  # of the volume, in the small cube
OBLIQUE = np.array([[1, 0], [0.42, 0.3], [0, 1]])  # where each of three axes points on the page


def nearest_neighbor(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, color = sheet.words, sheet.color("knn")
    nearest, distances = geometry["nearest"].values, geometry["nearest_distance"].values
    panels = sheet.panels(2, columns=2, shape=1.05)
    for p, axes in enumerate(panels, start=1):
        distance = distances[p - 1]
        region: Keywords = {"facecolor": sheet.color.faded(color, 0.14), "edgecolor": color}
        # Both panels show the same points: on their line, and then in their plane.
        points = geometry["points"].values * (1, p - 1)
        interval = Rectangle((-distance, -0.09), 2 * distance, 0.18, **region)
        axes.add_patch(interval if p == 1 else Circle((0, 0), distance, **region))
        marks = {
            "points": axes.plot(*points.T, "o", color=sheet.color.ink, mfc="none"),
            "origin": axes.plot(
                0, 0, "+", color=sheet.color.ink, ms=sheet.em, mew=0.8 * sheet.line_width, zorder=3
            ),
            "first": axes.plot(
                *points[nearest[0]],
                "s",
                color=color,
                ms=0.6 * sheet.em,
                mfc=sheet.color.faded(color, 0.45),
            ),
        }
        if p == 2:
            marks["second"] = axes.plot(*points[nearest[1]], "o", color=color, ms=0.7 * sheet.em)
        neighbor = marks["first" if p == 1 else "second"][0]
        sheet.sources[neighbor] = {"variable": "points", "at": {}, "nearest_in": p}
        for key, artists in marks.items():
            sheet.name(words(f"figure.neighbor.{key}"), *artists)
        axes.set_title(words(f"figure.neighbor.panel_{p}", distance=distance))
        axes.set(xlabel="x₁", xlim=(-1.08, 1.08), ylim=(-1.08, 1.08), aspect="equal")
        axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        axes.grid(False)
    line, plane = panels
    line.yaxis.set_visible(False)
    line.spines["left"].set_visible(False)
    line.spines["bottom"].set_position("zero")
    line.tick_params(pad=sheet.em)
    plane.set_ylabel("x₂")
    key = "changes" if nearest[0] != nearest[1] else "moves"
    sheet.head(
        words(f"figure.neighbor.{key}"), words("figure.neighbor.subtitle", count=len(points))
    )


def bump_neighbor(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, (axes,), color = sheet.words, sheet.panels(), sheet.color("knn")
    x, y = geometry["bump_sample_x"].values, geometry["bump_sample_y"].values
    nearest, truth = np.abs(x).argmin(), geometry["bump"].max().item()
    label = words("term.short.truth")
    (curve,) = axes.plot(geometry["bump_x"], geometry["bump"], c=sheet.color("truth"), label=label)
    sheet.sources[curve] = {"variable": "bump", "at": {}}
    (gap,) = axes.plot(
        [0, 0],
        [y[nearest], truth],
        color=sheet.color("error"),
        lw=1.9 * sheet.line_width,
        solid_capstyle="butt",
    )
    axes.plot([x[nearest], x[nearest], 0], [0, y[nearest], y[nearest]], ":", color=color)
    (points,) = axes.plot(
        x, y, "o", color=sheet.color.ink, mfc=sheet.color.paper, ms=0.6 * sheet.em
    )
    (neighbor,) = axes.plot(x[nearest], y[nearest], "o", color=color, ms=0.7 * sheet.em)
    sheet.name(words("figure.bump.neighbor", value=y[nearest]), neighbor)
    sheet.name(words("target.bump"), curve)
    sheet.name(words("figure.bump.error"), gap, is_direct=False)
    sheet.name(words("figure.neighbor.points"), points, is_direct=False)
    axes.set(xlabel="x", ylabel="f(x)", xticks=[-1, -0.5, 0, 0.5, 1])
    sheet.head(
        words("figure.bump.title", value=y[nearest]), words("figure.bump.subtitle", count=len(x))
    )


def subcube(sheet: Sheet, analysis: Analysis) -> None:
    geometry = analysis.result
    words, (axes,), color = sheet.words, sheet.panels(shape=1), sheet.color("knn")
    edge = SHARE ** (1 / 3)
    for axis, side, strength in (1, 0, 0.4), (2, 1, 0.2), (0, 1, 0.55):
        square = np.insert(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), axis, side, axis=1)
        axes.add_patch(
            Polygon(
                edge * square @ OBLIQUE, fc=sheet.color.faded(color, strength), ec=color, zorder=2
            )
        )
    _draw_unit_cube(sheet, axes)
    place: Keywords = {"textcoords": "offset points", "ha": "center"}
    place |= {"xytext": (0, -0.4 * sheet.em), "va": "top"}
    axes.annotate(words("figure.cube.edge", edge=edge), (edge / 2, 0), color=color, **place)
    place |= {"xytext": (0, 0.4 * sheet.em), "va": "bottom"}
    x, y = np.array([0.5, 1, 1]) @ OBLIQUE
    axes.annotate(words("figure.cube.unit"), (x, y), **place)
    axes.set(aspect="equal", xlim=(-0.15, 1.57), ylim=(-0.1, 1.4))
    axes.set_axis_off()
    p = config_of(geometry)["dimensions"][-1]
    far = geometry["edge_length"].sel(dimension=p, fraction=SHARE).item()
    sheet.head(words("figure.cube.title", edge=edge), words("figure.cube.subtitle", p=p, edge=far))


def _draw_unit_cube(sheet: Sheet, axes: Axes) -> None:
    for start, end in combinations(product((0, 1), repeat=3), 2):
        if np.abs(np.subtract(start, end)).sum() == 1:
            is_behind = (0, 1, 0) in (start, end)
            looks: Keywords = (
                {"ls": "--", "alpha": 0.4, "zorder": 1} if is_behind else {"zorder": 3}
            )
            axes.plot(
                *(np.array([start, end]) @ OBLIQUE).T,
                color=sheet.color.ink,
                lw=0.7 * sheet.line_width,
                **looks,
            )
