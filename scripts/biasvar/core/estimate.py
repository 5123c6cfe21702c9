"""Estimates, with standard errors from leaving out one group of replicates at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from biasvar.core.arrays import Array

MOST_FACTOR = 2.01


class Estimate(NamedTuple):
    """A value, and how far it moves when each group is left out: `moves` is (groups, ...).

    The standard error is the jackknife's times `factor`, with `unpaired` added in quadrature. The
    first carries over to a paired difference, and the second cannot cancel there.
    """

    value: Array
    moves: Array
    factor: Array | float = 1.0
    unpaired: Array | float = 0.0  # NaN where the standard error is withheld
    exact: Array | float = np.nan  # where mathematics gives the value
    se_from_points: Array | None = None  # the part that is due to random test points

    @classmethod
    def jackknife(cls, statistic: Callable[..., Array], count: Array, *sums: Array) -> Estimate:
        """`statistic(count, *sums)` of the totals of per-group counts and sums."""
        count = count.reshape(-1, *[1] * (sums[0].ndim - 1))
        parts = count, *sums
        totals = [part.sum(0, keepdims=True) for part in parts]
        with np.errstate(invalid="ignore", divide="ignore"):
            value = statistic(*totals)
            left_out = statistic(*(total - part for total, part in zip(totals, parts, strict=True)))
            # The usual (G - 1) / G, in a form that allows uneven and empty groups.
            weight = np.sqrt(1 - count / totals[0]).reshape(-1, *[1] * (left_out.ndim - 1))
            return cls(value[0], (left_out - value) * weight)

    @classmethod
    def constant(cls, value: Array, groups: int) -> Estimate:
        return cls(value, np.zeros((groups, *value.shape)))

    @property
    def jackknife_se(self) -> Array:
        return np.asarray(np.sqrt(np.einsum("g...,g...->...", self.moves, self.moves)))

    @property
    def se(self) -> Array:
        return np.asarray(np.hypot(self.factor * self.jackknife_se, self.unpaired))

    def with_se(self, se: Array | float) -> Estimate:
        """Up to double, a wider error scales the jackknife's. Beyond that it is a new part."""
        plain = self.jackknife_se
        with np.errstate(invalid="ignore", divide="ignore"):
            is_scaled = se <= MOST_FACTOR * plain
            factor = np.where(is_scaled & (plain > 0), se / plain, 1)
            unpaired = np.where(is_scaled, 0, se * np.sqrt(1 - (plain / se) ** 2))
        return self._replace(factor=factor, unpaired=unpaired)

    def with_exact(self, exact: Array | float) -> Estimate:
        """An infinite mean is both the value and exact, whichever of the two shows it."""
        exact = np.where(np.isinf(self.value), self.value, exact)
        is_infinite = np.isinf(exact)
        value = np.where(is_infinite, exact, self.value)
        unpaired = np.where(is_infinite, np.nan, self.unpaired)
        return self._replace(value=value, unpaired=unpaired, exact=exact)

    def replace_where(self, condition: Array, other: Estimate) -> Estimate:
        """Take the value and standard error of `other` where `condition` holds."""
        fields = "value", "moves", "factor", "unpaired"
        return self._replace(
            **{
                name: np.where(condition, getattr(other, name), getattr(self, name))
                for name in fields
            }
        )

    def plus(self, other: Estimate) -> Estimate:
        return Estimate(self.value + other.value, self.moves + other.moves)

    def minus(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.moves - other.moves)

    def over(self, other: Estimate) -> Estimate:
        with np.errstate(invalid="ignore", divide="ignore"):
            # A denominator that is only rounding error gives no ratio.
            is_real = np.abs(other.value) > 1e-18 * np.abs(self.value)
            ratio = np.where(is_real, self.value / other.value, np.nan)
            return Estimate(ratio, (self.moves - ratio * other.moves) / other.value)


type Estimates = dict[str, Estimate]  # by the names of their terms
