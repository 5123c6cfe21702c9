"""Linear fits that differ only in how much they keep of each of some orthogonal directions."""

from abc import abstractmethod

import numpy as np

from biasvar.core.arrays import Array
from biasvar.estimators.family import Fit, Scores


class ShrunkPath(Fit):
    """At x, an estimator gives y the weights 1/n + rows @ (along(x) * its shrinkage).

    `rows` (sets, n, directions) has orthogonal columns, and `shrinkage` is (sets or 1, directions,
    estimators). Without an intercept the 1/n is left out.
    """

    def __init__(
        self,
        rows: Array,
        shrinkage: Array,
        Y: Array,
        noise_variance: float | Array | None,
        intercept: bool = True,
    ) -> None:
        self.rows, self.shrinkage, self.noise_variance = rows, shrinkage, noise_variance
        self.level_weight = intercept / Y.shape[1]
        self.level = self.level_weight * Y.sum(1, keepdims=True)
        self.loadings = rows.mT @ (Y - self.level)

    @abstractmethod
    def along(self, points: Array) -> Array:
        """(sets, points, directions)"""

    def predict(self, points: Array) -> Scores:
        along = self.along(points)
        # (responses, sets, directions, estimators), so that each response's values are contiguous
        weights = self.shrinkage * self.loadings.transpose(2, 0, 1)[..., None]
        values = along @ weights
        values += self.level.transpose(2, 0, 1)[..., None]
        return Scores(values.transpose(1, 2, 3, 0), variance_noise=self._variance_noise(along))

    def leverage(self, X: Array) -> Array:
        return np.asarray(self.level_weight + (self.rows * self.along(X)) @ self.shrinkage)

    def left_out(self, X: Array, Y: Array) -> Array | None:
        room, responses = 1 - self.leverage(X)[..., None], Y[:, :, None]
        # Where a fit all but passes through a row, rounding would decide the result.
        room[room < 1e-7] = np.nan
        return np.asarray(responses + (self.predict(X).values - responses) / room)

    def _variance_noise(self, along: Array) -> Array | None:
        noise, level = self.noise_variance, self.level_weight
        if noise is None:
            return None
        if isinstance(noise, float):
            lengths = np.einsum("snm,snm->sm", self.rows, self.rows)[..., None]
            variance: Array = along**2 @ (noise * lengths * self.shrinkage**2)
            variance += noise * level
            return variance
        weighted = self.rows * noise[..., None]
        crossed, with_level = weighted.mT @ self.rows, 2 * level * weighted.sum(1, keepdims=True)
        shrunk = (along * factors[:, None] for factors in self.shrinkage.transpose(2, 0, 1))
        variances = [np.einsum("sqm,sqm->sq", w @ crossed + with_level, w) for w in shrunk]
        return np.asarray(np.stack(variances, -1) + level**2 * noise.sum(1)[:, None, None])
