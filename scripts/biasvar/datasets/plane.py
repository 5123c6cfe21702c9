"""The plane on which decision maps are drawn."""

from typing import NamedTuple, Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.problems.scaling import Scaling


class Plane(NamedTuple):
    origin: Array  # (p,)
    axes: Array  # (2, p): the step in the features for a unit step along each axis
    positions: Array  # (rows, 2): the training points, projected
    names: list[str]
    kinds: tuple[str, str] = "feature", "feature"  # by which figures name the axes

    @classmethod
    def through(cls, X: Array, y: Array, features: list[str]) -> Self:
        """The features themselves; of more than two, what best separates the classes."""
        (n, p), scaling = X.shape, Scaling.of(X)
        if p == 2:
            return cls(np.zeros(2), np.eye(2), scaling.filled(X), features)
        if p == 1:
            spread = np.arange(n) * 0.618034 % 1
            names = [features[0], "points spread out for clarity"]
            return cls(
                np.zeros(1),
                np.eye(2, 1),
                np.c_[scaling.filled(X), spread],
                names,
                ("feature", "spread"),
            )
        centred = scaling(X)
        positions, kinds = _discriminants(centred, y)
        # Each place on the map stands for the features that are typical of it.
        axes = np.linalg.lstsq(positions, centred)[0]
        signs = np.where(axes[[0, 1], np.abs(axes).argmax(1)] < 0, -1, 1)
        steps, names = axes * signs[:, None] * scaling.unit, [k.replace("_", " ") for k in kinds]
        return cls(scaling.centre, steps, positions * signs, names, kinds)

    def ticks(self, count: int) -> Array:
        """(2, count) positions that cover the points with a margin."""
        low, high = self.positions.min(0), self.positions.max(0)
        margin = 0.06 * np.where(high > low, high - low, 10)
        return np.linspace(low - margin, high + margin, count).T

    def at(self, positions: Array) -> Array:
        """The points in feature space."""
        return np.asarray(self.origin + positions @ self.axes)

    def grid(self, ticks: Array) -> Array:
        """The points at every (y, x) of the ticks."""
        return self.at(np.dstack(np.meshgrid(*ticks)).reshape(-1, 2))


def _discriminants(centred: Array, y: Array) -> tuple[Array, tuple[str, str]]:
    """Fisher's two leading ones, each of unit variance. Two classes have only one."""
    is_class = (y[:, None] == np.unique(y)).astype(float)
    is_class = (is_class - is_class.mean(0)) / np.sqrt(is_class.sum(0))
    fitted = centred @ np.linalg.lstsq(centred, is_class, rcond=1e-10)[0]
    left, strength, _ = np.linalg.svd(fitted, full_matrices=False)
    if strength[1] > 1e-6 * strength[0]:
        return left[:, :2] * np.sqrt(len(y)), ("first_discriminant", "second_discriminant")
    rest = centred - np.outer(left[:, 0], left[:, 0] @ centred)
    widest = np.linalg.svd(rest, full_matrices=False)[0][:, 0]
    return np.c_[left[:, 0], widest] * np.sqrt(len(y)), (
        "discriminant",
        "widest_direction_across_it",
    )
