"""The outlines of decision regions, for figures and for the report's slider.

They are exact for 1-NN in the plane and for linear scores, and are otherwise traced on a grid.
"""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np
import xarray as xr
from contourpy import contour_generator
lazy from scipy.spatial import HalfspaceIntersection  # slow to import

from biasvar.analysis.analysis import Analysis
from biasvar.core.arrays import Array

LEVEL = 0.5 + 1e-9  # a tied vote is for class 0
BEYOND = 0.03  # of the map's size: how far outside it the outlines close
# For each class, closed lines with the region on their left. Of two classes, only the second.
type Regions = dict[int, list[Array]]


class Map(NamedTuple):
    """One fit on a grid. `points` are training points in the plane, if it holds them."""

    ticks: Array  # (2, side)
    surface: Array  # (y, x): of two classes a score, and of more the class
    classes: int
    points: Array = np.empty((0, 2))
    predicted: Array = np.empty(0, int)  # their classes, by the fit

    def of_nearest(self, standardize: bool) -> Regions:
        """Of 1-NN, where `points` are all of its training points."""
        points, firsts = np.unique(self.points, axis=0, return_index=True)
        unit = self.points.std(0) if standardize else np.ones(2)
        unit[unit == 0] = 1
        low, size = self.ticks[:, 0], np.ptp(self.ticks, axis=1)
        sites = (points - low) / unit
        # Of -|x - site|^2, only this much differs between the sites.
        scores = np.c_[2 * sites * size / unit, -(sites**2).sum(1)]
        return self._of_highest(scores, self.predicted[firsts])

    def of_planes(self, coefficients: Array | None = None) -> Regions:
        """Of linear scores. Over two classes need their intercepts and slopes, (3, classes)."""
        if coefficients is None:
            corner = float(self.surface[0, 0])
            score = self.surface[0, -1] - corner, self.surface[-1, 0] - corner, corner
            return self._of_highest(np.array([(0, 0, LEVEL), score]), np.arange(2))
        intercepts, slopes = coefficients[0], coefficients[1:].T
        scores = np.c_[slopes * np.ptp(self.ticks, axis=1), intercepts + slopes @ self.ticks[:, 0]]
        return self._of_highest(scores, np.arange(self.classes))

    def _of_highest(self, scores: Array, labels: Array) -> Regions:
        """Each score is (a, b, c), for au + bv + c where u and v run from 0 to 1 over the map.

        The regions are the faces of the solid above all those planes, seen from below.
        """
        scores = scores / (np.abs(scores).max() or 1)
        walls = [
            (-1, 0, 0, -BEYOND),
            (1, 0, 0, -1 - BEYOND),
            (0, -1, 0, -BEYOND),
            (0, 1, 0, -1 - BEYOND),
        ]
        faces = np.vstack([np.insert(scores, 2, -1, axis=1), walls, (0, 0, 1, -5)])
        solid = HalfspaceIntersection(faces, np.array([0.5, 0.5, 3]))
        corners, label = solid.intersections[:, :2], [*labels.tolist(), *[-1] * 5]
        ends = defaultdict(list)
        for corner, meeting in enumerate(solid.dual_facets):
            for pair in combinations(sorted(meeting), 2):
                if label[pair[0]] != label[pair[1]]:
                    ends[pair].append(corner)
        edges: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for (face, other), (start, *rest) in ends.items():
            for end in rest[:1]:  # faces that share only a corner have no edge
                a, b = (faces[face, :2] if label[other] >= 0 else 0) - faces[other, :2]
                # (a, b) points into the face, and should point to the left of the edge.
                if (corners[end] - corners[start]) @ (b, -a) < 0:
                    start, end = end, start
                edges[label[face]][start].append(end)
                edges[label[other]][end].append(start)
        placed = self.ticks[:, 0] + corners * np.ptp(self.ticks, axis=1)
        return {c: [placed[loop] for loop in _loops(edges[c])] for c in self._outlined}

    @property
    def _outlined(self) -> range:
        return range(1, 2) if self.classes == 2 else range(self.classes)

    def traced(self) -> Regions:
        """Along the grid, with each of `points` inside the region of its predicted class."""
        surface, side = self.surface, len(self.surface)
        is_smooth = self.classes == 2 and len(np.unique(surface[::3, ::3])) >= side // 2
        labels = surface > LEVEL if self.classes == 2 else surface
        # Past the edge the values go on for a while, and then drop so that each line closes.
        low, step, pad = (
            self.ticks[:, 0],
            np.ptp(self.ticks, axis=1) / (side - 1),
            int(BEYOND * side) + 1,
        )
        x, y = (low + step * np.arange(-pad - 1, side + pad + 1)[:, None]).T
        regions = {}
        for c in (c for c in self._outlined if (labels == c).any() or c in self.predicted):
            height = np.array(surface, float) if is_smooth else _smoothed(labels == c)
            _pin(height, (self.points - low) / step, self.predicted == c)
            height = np.pad(np.pad(height, pad, mode="edge"), 1)
            regions[c] = list(map(np.asarray, contour_generator(x, y, height).lines(LEVEL)))
        return regions


def _loops(following: dict[int, list[int]]) -> list[list[int]]:
    """Edges, as the corners that follow each corner, joined into closed lines."""
    loops = []
    for start in list(following):
        while following[start]:
            loop = [start]
            while following[loop[-1]] and (len(loop) == 1 or loop[-1] != start):
                loop.append(following[loop[-1]].pop())
            loops.append(loop)
    return loops


def _smoothed(is_inside: Array) -> Array:
    """Over about one cell of the grid, which takes the stairs out of an edge."""
    height: Array = np.pad(is_inside.astype(float), 1, mode="edge")
    for _ in range(2):
        height = (height[1:, 1:] + height[:-1, 1:] + height[1:, :-1] + height[:-1, :-1]) / 4
    return height


def _pin(height: Array, places: Array, is_inside: Array) -> None:
    """Change the height just around each place that it leaves on the wrong side, or near it."""
    cells = places.astype(int).clip(0, len(height) - 2)
    rows, columns = cells[:, 1:] + [0, 0, 1, 1], cells[:, :1] + [0, 1, 0, 1]
    u, v = (places - cells).T
    weights = np.c_[(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v]
    side = np.where(is_inside, 1, -1)
    for _ in range(50):  # places that share a corner pull against each other
        around = height[rows, columns]
        # A line runs straight through a cell, so it may stray from the interpolated heights.
        twist = np.abs(around @ [1, -1, -1, 1]) / 4
        lacking = twist - side * (np.vecdot(around, weights) - LEVEL)
        if not len(wrong := np.flatnonzero(lacking >= 0)):
            return
        push = side * (lacking + 0.02)
        np.add.at(
            height, (rows[wrong], columns[wrong]), push[wrong, None] * (weights[wrong] + 0.25)
        )


def _on_grid(result: xr.Dataset, surface: xr.DataArray, classes: int) -> Map:
    return Map(np.array([result["grid_x"], result["grid_y"]]), surface.values, classes)


def of_bayes(fit: xr.Dataset) -> Regions:
    return _on_grid(fit, fit["bayes_surface"], fit.sizes["class"]).traced()


def of_estimator(analysis: Analysis, label: str) -> Regions:
    fit, contents = analysis.result.sel(estimator=label), analysis.contents
    found = _on_grid(fit, fit["surface"], fit.sizes["class"])
    # With more features the points lie off the plane.
    if fit.sizes["feature"] <= 2 and "shown_predicted" in fit:
        found = found._replace(
            points=fit["shown_x"].values, predicted=fit["shown_predicted"].values
        )
    is_in_plane = fit.sizes["feature"] == 2
    is_nearest = any(m.label == label and m.params["k"] == 1 for m in contents.of_family("knn"))
    if is_nearest and is_in_plane and len(found.points) == fit.attrs["n_train"]:
        return found.of_nearest(contents.keys["standardize"])
    if label == fit.attrs.get("coefficients_of") and (found.classes == 2 or is_in_plane):
        return found.of_planes(fit["coefficients"].values if found.classes > 2 else None)
    return found.traced()


def of_frame(resamples: Analysis, frame: int, k: int) -> list[Array]:
    """The region of class 1 on one of the stored training sets; k = 0 is least squares."""
    fitted = resamples.result.isel(frame=frame).sel(frame_k=k)
    found, points = _on_grid(fitted, fitted["frame_surface"], 2), fitted["frame_x"].values
    if k == 0:
        return found.of_planes()[1]
    if k == 1:
        found = found._replace(points=points, predicted=fitted["frame_y"].values)
        return found.of_nearest(resamples.contents.keys["standardize"])[1]
    if "frame_predicted" in fitted:
        found = found._replace(points=points, predicted=fitted["frame_predicted"].values)
    return found.traced().get(1, [])
