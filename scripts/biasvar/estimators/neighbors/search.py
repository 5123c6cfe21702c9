"""Exact nearest-neighbour search, and averages over the neighbours it finds."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree

from biasvar.core.arrays import WORKSPACE, Array, slices

# Squared distances this close, relatively, are tied: 0.2 lies midway between 0.1 and 0.3.
TIE = 1e-12


def safe_scale(X: Array) -> float:
    """A factor that keeps squares from overflowing. It is a power of two, and so exact."""
    return float(2.0 ** -max(np.frexp(max(X.max(), -X.min()))[1], -1000))


class Neighborhoods(NamedTuple):
    """Candidate neighbours of each query, nearest first."""

    rows: Array  # (queries, count)
    squared: Array  # their exact squared distances
    horizon: Array  # (queries, 1): no other training point is nearer than this

    def narrowed(self, count: int) -> Neighborhoods:
        """To the nearest few, with a horizon that allows for the others."""
        beyond = self.squared[:, count : count + 1].min(1, keepdims=True, initial=np.inf)
        horizon = np.minimum(self.horizon, beyond)
        return Neighborhoods(self.rows[:, :count], self.squared[:, :count], horizon)

    def average(
        self, Y: Array, copies: Array | None, ks: Array, ends_with_variance: bool = False
    ) -> tuple[Array, Array, Array]:
        """Mean response (queries, ks, responses), k-th squared distance, and whether sure.

        `Y` and `copies` come from `Search.pool`. Points tied for the last place share its weight.
        A query is unsure if a point beyond the candidates could matter. If Y `ends_with_variance`,
        that column gives k times the variance that such noise adds to the mean.
        """
        queries, count = self.rows.shape
        apart = self.squared[:, 1:] > self.squared[:, :-1] * (1 + TIE)
        if copies is None and apart.all():
            reach = self.squared[:, ks - 1]
            means = Y[self.rows].cumsum(1)[:, ks - 1] / ks[:, None]
            return means, reach, reach[:, -1] * (1 + TIE) < self.horizon[:, 0]

        weights = np.ones(self.rows.shape, int) if copies is None else copies[self.rows]
        counted = np.pad(weights.cumsum(1), ((0, 0), (1, 0)))
        summed = np.pad(Y[self.rows].cumsum(1), ((0, 0), (1, 0), (0, 0)))
        query = np.arange(queries)[:, None]
        # One search serves all rows once each row's counts are lifted above the last row's.
        lift = query * (counted[:, -1].max() + ks[-1] + 1)
        last = np.searchsorted((counted[:, 1:] + lift).ravel(), ks + lift) - query * count
        last = np.minimum(last, count - 1)
        run = np.pad(apart, ((0, 0), (1, 0))).cumsum(1) + query * count
        first, after = (
            np.searchsorted(run.ravel(), run[query, last], side) - query * count
            for side in ("left", "right")
        )
        tied = np.maximum(counted[query, after] - counted[query, first], 1)[..., None]
        places = (ks - counted[query, first])[..., None]
        nearer = summed[query, first]
        # One division of whole numbers, so that an even vote is exactly even.
        means = (nearer * tied + (summed[query, after] - nearer) * places) / (tied * ks[:, None])
        if ends_with_variance:
            shared = (summed[query, after] - nearer)[..., -1:] * (places / tied) ** 2
            means[..., -1:] = (nearer[..., -1:] + shared) / ks[:, None]
        reach = self.squared[query, last]
        sure = (reach[:, -1] * (1 + TIE) < self.horizon[:, 0]) & (counted[:, -1] >= ks[-1])
        return means, reach, sure


class Search:
    """A k-d tree in few dimensions; otherwise a matrix product that screens the points."""

    def __init__(self, X: Array, pools_copies: bool = True) -> None:
        # Repeated rows make long ties, so where a sample shows some, they become one point.
        sample = X[:: max(1, len(X) // 256)]
        sketch = np.sort((sample * np.cos(np.arange(X.shape[1]))).sum(1))
        self.X = X
        self._point_of: Array | None = None
        if pools_copies and (sketch[1:] == sketch[:-1]).any():
            self.X, self._point_of = np.unique(X, axis=0, return_inverse=True)
        n, p = self.X.shape
        self.uses_tree = n > 400 and n > 20 * 2.6 ** min(p, 50)
        self._screens: dict[type, Array] = {}

    def pool(self, Y: Array) -> tuple[Array, Array | None]:
        """Each point's summed responses, and its number of copies."""
        if self._point_of is None:
            return Y, None
        sums = [np.bincount(self._point_of, column) for column in Y.T]
        return np.column_stack(sums), np.bincount(self._point_of)

    def nearest(self, queries: Array, count: int, precision: type = np.float32) -> Neighborhoods:
        n, p = self.X.shape
        count = min(count, n)
        if self.uses_tree:
            distances, rows = self._tree.query(queries, range(1, count + 1))
            squared = distances**2
            horizon = squared[:, -1:] if count < n else np.full((len(queries), 1), np.inf)
            return Neighborhoods(rows, squared, horizon)
        rows = np.empty((len(queries), count), int)
        horizon = np.full((len(queries), 1), np.inf)
        if count == n:
            rows[:] = np.arange(n)
        else:
            for part in slices(len(queries), min(max(WORKSPACE // n, 64), 8 * WORKSPACE // n)):
                rows[part], horizon[part] = self._screen(queries[part], count, precision)
        squared = np.empty(rows.shape)
        for part in slices(len(queries), 2**15 // (count * p)):
            offsets = self.X[rows[part]]
            offsets -= queries[part, None]
            squared[part] = np.einsum("qcp,qcp->qc", offsets, offsets)
        order = np.arange(len(queries))[:, None], squared.argsort(1)
        return Neighborhoods(rows[order], squared[order], horizon)

    @cached_property
    def _tree(self) -> Any:
        return KDTree(self.X, leafsize=16, balanced_tree=False)

    @cached_property
    def _frame(self) -> tuple[Array, float]:
        """A centre and a unit that keep single precision useful."""
        sample = self.X[:: max(1, len(self.X) // 32)]
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        return centre, float(np.abs(sample - centre).max()) or 1.0

    def _lifted(self, points: Array, precision: type, rows: int) -> Array:
        """Points as (x, |x|^2, 1), the square lowered by more than rounding can add."""
        centre, unit = self._frame
        n, p = points.shape
        lifted: Array = np.zeros((rows, p + 2), precision)
        x = lifted[:n, :p]
        np.subtract(points, centre, out=x, casting="same_kind")
        x *= 1 / unit
        lifted[:n, p] = np.einsum("np,np->n", x, x) * (1 - 2 * (p + 8) * np.finfo(precision).eps)
        lifted[n:, p] = np.finfo(precision).max / 4
        lifted[:, p + 1] = 1
        return lifted

    def _screen(self, queries: Array, count: int, precision: type) -> tuple[Array, Array]:
        """The `count` points with the least lower bound on distance, and a bound for the rest."""
        n, p = self.X.shape
        query = np.arange(len(queries))[:, None]
        with np.errstate(all="ignore"):
            if precision not in self._screens:
                self._screens[precision] = self._lifted(self.X, precision, -(-n // 64) * 64)
            lifted = self._lifted(queries, precision, len(queries))
            lifted[:, :p] *= -2
            lifted[:, p:] = lifted[:, : p - 1 : -1].copy()
            bounds = lifted @ self._screens[precision].T
            # The least `count` lie in the `count` groups with the least minima.
            size = 2 ** int(np.clip(np.log2(n / count) / 2, 0, 6))
            groups = bounds.shape[1] // size
            minima = bounds.reshape(len(queries), size, groups).min(1)
            best = minima.argpartition(count - 1, axis=1)[:, :count, None]
            rows = (best + groups * np.arange(size)).reshape(len(queries), -1)
            bounds = bounds[query, rows]
            chosen = bounds.argpartition(count - 1, axis=1)[:, :count]
            horizon = bounds[query, chosen[:, -1:]].astype(float) - np.finfo(precision).tiny * p
        # Where the screen overflowed, nothing is ruled out.
        usable = (
            np.isfinite(minima).all(1, keepdims=True) & (rows[query, chosen] < n).all(1)[:, None]
        )
        horizon = np.where(usable, horizon * self._frame[1] ** 2, 0)
        return np.minimum(rows[query, chosen], n - 1), horizon
