"""Bias^2 and variance from running sums of predictions and their squares."""

from dataclasses import dataclass

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate
from biasvar.losses.means import add_by_group


@dataclass
class Sums:
    """Sums of values and of their squares per group, about `shift` to avoid cancellation."""

    count: Array
    shift: Array
    first: Array
    second: Array

    @classmethod
    def empty(cls, groups: int, *shape: int) -> Sums:
        by_group = groups, *shape
        return cls(np.zeros(groups, int), np.zeros(shape), np.zeros(by_group), np.zeros(by_group))

    def add(self, start: int, values: Array) -> None:
        """Add replicates `start`, `start + 1`, ... How a run is cut into calls changes no bit."""
        if not self.count.any():
            self.shift = values[0].copy()
        offsets = np.subtract(values, self.shift, order="C")
        add_by_group(self.first, start, offsets)
        add_by_group(self.second, start, np.square(offsets, out=offsets))
        add_by_group(self.count, start, np.ones(len(values), int))

    def merge(self, other: Sums) -> None:
        if not self.count.any():
            self.shift = other.shift
        step = other.shift - self.shift
        moved = np.multiply.outer(other.count, step)
        self.second += other.second + step * (2 * other.first + moved)
        self.first += other.first + moved
        self.count += other.count

    def columns(self, which: slice) -> Sums:
        return Sums(self.count, *(a[..., which] for a in (self.shift, self.first, self.second)))

    def decompose(self, truth: Array) -> tuple[Estimate, Estimate]:
        """Unbiased bias^2 and variance at each point, whose sum is the mean squared error."""

        def terms(n: Array, first: Array, second: Array) -> Array:
            return _terms(n, (self.shift - truth + first / n) ** 2, first * first, second)

        return self._apart(Estimate.jackknife(terms, self.count, self.first, self.second))

    def decompose_average(self, truth: Array) -> tuple[Estimate, Estimate]:
        """As `decompose`, averaged over the points, with no array of every group and point."""
        total, missed = self.first.sum(0), self.shift - truth

        def along(weights: Array) -> Array:
            return np.asarray(np.einsum("gp...,p...->g...", self.first, weights) / len(total))

        group_squares = np.einsum("gp...,gp...->g...", self.first, self.first) / len(total)
        # The mean square of the total, and of the total less each group.
        all_squares = (total * total).mean(0)
        rest_squares = all_squares - 2 * along(total) + group_squares

        def terms(n: Array, crossed: Array, second: Array) -> Array:
            squares = all_squares if len(n) == 1 else rest_squares
            plug_in = (missed * missed).mean(0) + 2 * crossed / n + squares / n**2
            return _terms(n, plug_in, squares, second)

        return self._apart(
            Estimate.jackknife(terms, self.count, along(missed), self.second.mean(1))
        )

    def _apart(self, both: Estimate) -> tuple[Estimate, Estimate]:
        bias2, variance = (Estimate(both.value[i], both.moves[:, i]) for i in (0, 1))
        # A mean that lands on the truth by chance may hide a bias of 1.96 of its standard errors.
        least = 2.5 * variance.value / self.count.sum()
        return bias2.with_se(np.maximum(bias2.se, least)), variance


def _terms(n: Array, squared_miss: Array, squared_sum: Array, sum_of_squares: Array) -> Array:
    """bias^2 and variance, along the second axis."""
    variance = np.maximum(sum_of_squares - squared_sum / n, 0) / np.where(n > 1, n - 1, np.nan)
    return np.stack([squared_miss - variance / n, variance], axis=1)
