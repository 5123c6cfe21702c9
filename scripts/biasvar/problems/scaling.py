"""Preparing features as a fit's training rows say: filling their gaps, and standardising."""

from typing import NamedTuple, Self

import numpy as np

from biasvar.core.arrays import Array

ROUNDING = 16 * np.finfo(float).eps


class Scaling(NamedTuple):
    centre: Array
    unit: Array
    mean: Array  # which fills a gap
    tolerance: Array  # for a column that is constant up to rounding, how far that goes; else 0

    @classmethod
    def of(cls, X: Array, standardize: bool = True) -> Self:
        high, low = (np.nan_to_num(end.reduce(X, axis=0)) for end in (np.fmax, np.fmin))
        tolerance = ROUNDING * np.maximum(np.abs(high), np.abs(low))
        is_constant = high - low <= tolerance
        offsets, is_gap = X - low, np.isnan(X)
        offsets[:, is_constant], known = 0, np.full(len(low), len(X))
        if has_gaps := is_gap.any():
            offsets[is_gap], known = 0, np.maximum(known - is_gap.sum(0), 1)
        shift = offsets.sum(0) / known
        mean, tolerance = low + shift, tolerance * is_constant
        if not standardize:
            return cls(0 * mean, np.ones(len(mean)), mean, tolerance)
        offsets -= shift
        if has_gaps:
            offsets[is_gap] = 0
        sd = np.sqrt(np.einsum("np,np->p", offsets, offsets) / len(X))
        return cls(mean, np.where(sd > 0, sd, 1), mean, tolerance)

    def filled(self, X: Array) -> Array:
        is_mean, constant = np.isnan(X), np.flatnonzero(self.tolerance)
        offsets = X[:, constant] - self.mean[constant]
        is_mean[:, constant] |= (np.abs(offsets) <= self.tolerance[constant]) & (offsets != 0)
        return np.where(is_mean, self.mean, X) if is_mean.any() else X

    def __call__(self, X: Array) -> Array:
        scaled = self.filled(X) - self.centre
        if (self.unit != 1).any():
            scaled /= self.unit
        return np.asarray(scaled)
