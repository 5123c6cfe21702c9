"""Finding a free place beside a curve for its name. All lengths are in pixels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from biasvar.core.arrays import Array

ANCHORS = 24
DIRECTIONS = np.array([(x, y) for y in (1, -1, 0) for x in (0, -1, 1) if x or y])


class Room:
    """What lines and text leave free of one panel. `em` is the size of the labels' font."""

    def __init__(self, axes: Axes, em: float) -> None:
        self._frame, self._em = axes.get_window_extent(), em
        self._ink = {line: self._along(line) for line in axes.lines}
        self._taken = [text.get_window_extent() for text in axes.texts]

    def _along(self, line: Line2D) -> Array:
        """Discs (x, y, radius) that cover what is drawn of it."""
        with np.errstate(invalid="ignore", divide="ignore"):
            points = line.get_transform().transform(np.asarray(line.get_xydata(), float))
        points = np.clip(points, *self._frame.padded(20 * self._em).get_points())
        per_point = line.figure.dpi / 72 / 2
        marker_size = 0 if line.get_marker() in ("", "None") else line.get_markersize()
        parts = [np.c_[points, np.full(len(points), per_point * marker_size)]]
        if line.get_linestyle() != "None":
            lengths = np.r_[0, np.nan_to_num(np.hypot(*np.diff(points, axis=0).T)).cumsum()]
            steps = np.arange(0, lengths[-1], self._em / 4)
            path = [np.interp(steps, lengths, coordinate) for coordinate in points.T]
            parts.append(np.c_[*path, np.full(len(steps), per_point * line.get_linewidth())])
        discs = np.concatenate(parts)
        low, high = self._frame.padded(1).get_points()
        return np.asarray(discs[((low <= discs[:, :2]) & (discs[:, :2] <= high)).all(1)])

    def take(self, lines: Sequence[Line2D], width: float, height: float) -> Array | None:
        """The centre for a label of that size, or None if there is no room."""
        size = np.array([width, height])
        curve = np.concatenate([self._ink[line] for line in lines])
        if not len(curve):
            return None
        others = [points for line, points in self._ink.items() if line not in lines]
        anchors = curve[curve[:, 0].argsort()][
            np.linspace(0, len(curve) - 1, ANCHORS).astype(int), :2
        ]
        steps = [DIRECTIONS * (size / 2 + gap * self._em) for gap in (0.4, 0.7, 1.05)]
        centres = (anchors[:, None] + np.concatenate(steps)).reshape(-1, 2)
        centres = centres[self._are_free(centres, size)]
        to_curve = _distances(centres, size, curve)
        to_others = _distances(centres, size, np.concatenate([np.empty((0, 3)), *others]))
        is_clear = np.minimum(to_curve, to_others) > 0.22 * self._em
        if len(curve) > 1:  # a curve's name must lie nearest to it; a point may be on any curve
            is_clear &= to_others >= to_curve + 0.1 * self._em
        if not is_clear.any():
            return None
        rightwards = (centres[:, 0] - self._frame.x0) / self._frame.width
        score = np.minimum(to_others, 2.5 * self._em) - 2 * to_curve + 0.4 * self._em * rightwards
        best = np.where(is_clear, score, -np.inf).argmax()
        self._taken.append(Bbox([centres[best] - size / 2, centres[best] + size / 2]))
        return np.asarray(centres[best])

    def _are_free(self, centres: Array, size: Array) -> Array:
        low, high = centres - size / 2, centres + size / 2
        inner = self._frame.padded(-0.15 * self._em)
        is_free = ((low >= inner.min) & (high <= inner.max)).all(1)
        for box in (taken.padded(0.9 * self._em, 0.2 * self._em) for taken in self._taken):
            is_free &= ((high < box.min) | (low > box.max)).any(1)
        return np.asarray(is_free)


def _distances(centres: Array, size: Array, points: Array) -> Array:
    """From each box to the nearest of the discs."""
    centres, points = centres.astype(np.float32), points.astype(np.float32)
    x, y = (
        np.maximum(np.abs(centres[:, i, None] - points[:, i]) - np.float32(size[i] / 2), 0)
        for i in (0, 1)
    )
    return np.asarray((np.sqrt(x * x + y * y) - points[:, 2]).min(1, initial=np.inf))
