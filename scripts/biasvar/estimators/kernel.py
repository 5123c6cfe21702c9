"""The Nadaraya-Watson average with a Gaussian kernel: every bandwidth from one set of distances."""

from collections.abc import Iterator

import numpy as np

from biasvar.core.arrays import CACHE_SIZED, Array, slices
from biasvar.core.batch import Batch, Size
from biasvar.estimators.family import Family, Fit, Parameter, Scores

NEGLIGIBLE = -60.0  # the log of a weight, beside the nearest point's 1; below this, exp is slow


class KernelAverages(Fit):
    def __init__(
        self, X: Array, Y: Array, bandwidths: Array, noise_variance: float | Array | None
    ) -> None:
        self._centre = X[:, :1]
        offsets = (X - self._centre).mT
        # With a 1 after x, a product with this gives -|x - row|^2 / 2, less a term in x alone.
        self._rows = np.concatenate([offsets, -(offsets**2).sum(1, keepdims=True) / 2], axis=1)
        self._with_ones = np.dstack([Y, np.ones(Y.shape[:2])])
        self._bandwidths, self._noise = bandwidths, noise_variance

    def _weights(self, points: Array) -> Iterator[Array]:
        """For each bandwidth (sets, points, n), where the nearest row's is 1."""
        offsets = points - self._centre
        closeness = np.dstack([offsets, np.ones(offsets.shape[:2])]) @ self._rows
        closeness -= closeness.max(2, keepdims=True)
        least, weights = closeness.min(), np.empty(closeness.shape)
        for bandwidth in self._bandwidths:
            np.multiply(closeness, bandwidth**-2, out=weights)
            if least < NEGLIGIBLE * bandwidth**2:
                np.maximum(weights, NEGLIGIBLE, out=weights)
            yield np.exp(weights, out=weights)

    def _parts(self, points: Array) -> list[Array]:
        step = CACHE_SIZED // self._with_ones[..., 0].size
        return [points[:, part] for part in slices(points.shape[1], max(step, 8))]

    def predict(self, points: Array) -> Scores:
        return Scores.joined([self._predict(part) for part in self._parts(points)])

    def _predict(self, points: Array) -> Scores:
        sums, squares = [], []
        for weights in self._weights(points):
            sums.append(weights @ self._with_ones)
            if isinstance(self._noise, float):
                squares.append(self._noise * np.vecdot(weights, weights))
            elif self._noise is not None:
                squares.append(np.vecdot(weights * self._noise[:, None], weights))
        totals = np.stack(sums, axis=2)
        variance = np.stack(squares, axis=2) / totals[..., -1] ** 2 if squares else None
        return Scores(totals[..., :-1] / totals[..., -1:], variance_noise=variance)

    def leverage(self, X: Array) -> Array:
        weights = [np.dstack([1 / w.sum(2) for w in self._weights(x)]) for x in self._parts(X)]
        return np.concatenate(weights, axis=1)


class KernelFamily(Family):
    parameters = {"bandwidth": Parameter(float, default=0.3, low=1e-50, high=1e100)}
    is_linear = True

    def fit(self, batch: Batch) -> KernelAverages:
        bandwidths = np.array([e.params["bandwidth"] for e in self.estimators], float)
        return KernelAverages(batch.X, batch.Y, bandwidths, batch.noise_variance)

    def seconds(self, size: Size) -> float:
        return 1e-9 * size.points * size.n_train * (size.dimension / 10 + 6 * len(self.estimators))

    def sets_at_once(self, size: Size) -> int:
        return max(1, CACHE_SIZED // (size.n_train * size.points))
