"""k-nearest neighbours: every k from one search."""

from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from biasvar.core.arrays import CACHE_SIZED, Array, slices
from biasvar.core.batch import Batch, Size
from biasvar.core.errors import BiasvarError
from biasvar.core.terms import Term
from biasvar.estimators.family import Family, Fit, Folds, HeldOut, Parameter, Scores
from biasvar.estimators.neighbors.all_folds import search_once
from biasvar.estimators.neighbors.means import means_by_search, means_by_sorting
from biasvar.estimators.neighbors.search import Search, safe_scale
from biasvar.estimators.regressor import Regressor

SORT_UP_TO = 400  # training rows; past this a search is faster than sorting every distance


class Neighbors(Fit):
    """`ks` ascend. `is_reused` says that a search is worth building even for few points."""

    def __init__(
        self,
        X: Array,
        Y: Array,
        ks: Array,
        noise_variance: float | Array | None = None,
        is_reused: bool = False,
    ) -> None:
        self._has_noise = noise_variance is not None
        if noise_variance is not None:
            Y = np.dstack([Y, np.broadcast_to(noise_variance, Y.shape[:2])])
        self._unit = 1.0
        if len(X) == 1:
            self._unit = safe_scale(X)
            X = X * self._unit
        self._X, self._Y, self._ks, self._is_reused = X, Y, ks, is_reused

    @cached_property
    def _search(self) -> Search:
        return Search(np.ascontiguousarray(self._X[0]))

    def predict(self, points: Array, ks: Array | None = None) -> Scores:
        ks = self._ks if ks is None else ks
        (sets, n, p), count = self._X.shape, points.shape[1]
        points, noisy = points * self._unit, self._has_noise
        is_large = self._is_reused or (count > 1 and n * count * max(p / 32, 1) > 4 * CACHE_SIZED)
        if sets == 1 and n > SORT_UP_TO and is_large:
            found = means_by_search(self._search, self._Y[0], points[0], ks, noisy)
            means, squared = (part[None] for part in found)
        elif n * count <= 4 * CACHE_SIZED:
            means, squared = means_by_sorting(self._X, self._Y, points, ks, noisy)
        else:
            parts = slices(count, 2 * CACHE_SIZED // n)
            by_part = [
                means_by_sorting(self._X, self._Y, points[:, part], ks, noisy) for part in parts
            ]
            means, squared = (np.concatenate(a, axis=1) for a in zip(*by_part, strict=True))
        measures = {"distance": np.sqrt(squared, out=squared).mean(1) / self._unit}
        if noisy:
            return Scores(means[..., :-1], measures, means[..., -1] / ks)
        return Scores(means, measures)

    def leverage(self, X: Array) -> Array:
        """1/k, unless a row has more than k copies to share the places with."""
        copies, first = np.ones(X.shape[:2]), np.sort(X[..., 0])
        for i in np.flatnonzero((first[:, 1:] == first[:, :-1]).any(1)):
            _, which, counts = np.unique(X[i], axis=0, return_inverse=True, return_counts=True)
            copies[i] = counts[which]
        return np.asarray(1 / np.maximum(copies[..., None], self._ks))


class KnnFamily(Family):
    parameters = {"k": Parameter(int, default=1, low=1, high=100_000)}
    is_linear = cross_validates = True
    measures = (Term("distance", "mean distance to the k-th nearest neighbour"),)
    curve_parameter = "k"
    exact_values = "biasvar.shortcuts.exact_knn.exact_terms"
    shortcuts = ("biasvar.shortcuts.only_neighbors.DrawOnlyNeighbors",)

    def fit(self, batch: Batch) -> Neighbors:
        ks = np.array([estimator.params["k"] for estimator in self.estimators])
        return Neighbors(batch.X, batch.Y, ks, batch.noise_variance)

    def cross_validate(self, folds: Folds) -> HeldOut:
        return search_once(folds, np.array([e.params["k"] for e in self.estimators]))

    def seconds(self, size: Size) -> float:
        return 1e-9 * size.points * size.n_train * (5 + size.dimension / 20)

    def sets_at_once(self, size: Size) -> int:
        return max(1, 4 * CACHE_SIZED // (size.n_train * size.points))

    @classmethod
    def rows_needed(cls, params: dict[str, int], dimension: int) -> tuple[float, str]:
        return params["k"], f"k = {params['k']}"


class KNN(Regressor):
    """The mean response of the k nearest training points by Euclidean distance.

    Points tied for the last place share its weight, so row order never matters.

    Parameters
    ----------
    k
        From 1 to the number of training rows.

    Examples
    --------
    >>> KNN(k=1).fit([-1, 1], [0, 1]).predict([0, 0.2]).tolist()
    [0.5, 1.0]
    """

    def __init__(self, k: int = 1) -> None:
        self.k = k

    def _fit(self, X: Array, Y: Array) -> None:
        if not isinstance(self.k, Integral) or not 1 <= self.k <= len(X):
            raise BiasvarError(f"k = {self.k} must be a whole number from 1 to N = {len(X)}")
        self._rows: int = len(X)
        self._neighbors: Neighbors = Neighbors(
            X[None], Y[None].copy(), np.array([self.k]), is_reused=True
        )

    def _predict(self, X: Array) -> Array:
        return self.predict_each_k(X, [self.k])

    def predict_each_k(self, X: ArrayLike, ks: ArrayLike) -> Array:
        """Predictions (queries, ks, responses) for several k, from one search."""
        queries = self._queries(X)
        ascending, order = np.unique(ks, return_inverse=True)
        if not 1 <= ascending[0] <= ascending[-1] <= self._rows:
            raise BiasvarError(f"each k must be from 1 to N = {self._rows}")
        if not len(queries):
            return np.empty((0, len(order), *(self._response_shape or (1,))))
        return self._neighbors.predict(queries[None], ascending).values[:, :, order].squeeze(0)
