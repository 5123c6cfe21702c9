"""The user's linear smoother, whose weights show in its fit to the columns of the identity."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import cloudpickle
import numpy as np

from biasvar.core.arrays import WORKSPACE, Array, slices
from biasvar.core.batch import Batch
from biasvar.core.errors import BiasvarError
from biasvar.core.streams import stream
from biasvar.estimators.family import Fit, Scores
from biasvar.estimators.foreign import ForeignFamily, failure
from biasvar.estimators.maker import Maker

MOST_ROWS = 5000
CHECK_EVERY = 128  # replicates
TOLERANCE = 1e-5  # of a prediction's size; an ill-conditioned fit has lost some digits
MAX_KEPT_BYTES = 5 * 10**7  # of one training set's fits, each of which may hold N x N numbers
CACHED_POINT_SETS = 4  # the test points, the training rows, and the points of the check


class Weights:
    """`at_once` says that one fit takes all the columns. Otherwise each gets its own.

    The first `kept_count` of those fits are kept, and the others repeated for each set of points.
    """

    def __init__(
        self, maker: Maker, X: Array, seed: int, at_once: bool, kept_count: int = 1
    ) -> None:
        self.maker, self.X, self.at_once, self._seed = maker, X, at_once, seed
        self._fits = [self._fit_column(index) for index in range(min(kept_count, len(X)))]
        self._cache: dict[bytes, Array] = {}

    def _fit_column(self, index: int) -> Any:
        n = len(self.X)
        y = np.eye(n) if self.at_once else np.eye(1, n, index)[0]
        return self.maker.fit(self.X, y, self._seed)

    def at(self, points: Array) -> Array:
        """(points, columns, rows)"""
        key = points.tobytes()
        weights = self._cache.pop(key) if key in self._cache else self._compute_weights(points)
        self._cache = dict([*self._cache.items(), (key, weights)][-CACHED_POINT_SETS:])
        return weights

    def _compute_weights(self, points: Array) -> Array:
        if self.at_once:
            return self.maker.predict(self._fits[0], points, (len(self.X),))[:, None]
        refits = map(self._fit_column, range(len(self._fits), len(self.X)))
        return np.dstack([self.maker.predict(fit, points) for fit in chain(self._fits, refits)])

    def hold_for(self, batch: Batch, seed: int) -> bool:
        """Whether real fits agree with them: to these responses, and to very different ones."""
        points, y = np.vstack([batch.points[0, :50], self.X[:10]]), batch.Y[0, :, 0]
        noise = (np.abs(y).max() or 1) * stream(0, "linear").standard_normal(len(y))
        for trial in y + noise / 10, 100 * noise:
            real = self.maker.predict(self.maker.fit(self.X, trial, seed), points)
            weights = self.at(points)
            size = (np.abs(weights) @ np.abs(trial)).max()
            if np.abs(real - weights @ trial).max() > TOLERANCE * size:
                return False
        return True


class LinearFamily(ForeignFamily):
    is_linear = True
    _weights: Weights | None = None  # those of the last training set
    _has_reused = False
    _kept_count = 1

    def fit(self, batch: Batch) -> LinearFit:
        where = batch.origin.text(batch.origin.words, batch.first)
        self.checkpoint.announce(f"the fit of estimator {self.maker.label} {where}")
        try:
            self._weights = self._weights_for(batch)
        except BiasvarError as error:
            raise failure(self.maker.label, batch, error) from error.__cause__
        return LinearFit(self._weights, self.columns, batch)

    def _weights_for(self, batch: Batch) -> Weights:
        X, last = batch.X[0], self._weights
        seed = batch.origin.seed(self.maker.label, batch.first)
        if len(X) > MOST_ROWS:
            raise BiasvarError(f"`linear: true` takes at most N = {MOST_ROWS:,}")
        if last and np.array_equal(X, last.X):  # as in a fixed design
            if not (self._has_reused or last.hold_for(batch, seed)):
                raise BiasvarError(
                    "`linear: true` does not hold, since its weights differ between fits to the "
                    "same inputs; set its `random_state`"
                )
            self._has_reused = True
            return last
        if last:
            weights = Weights(self.maker, X, seed, last.at_once, self._kept_count)
            if batch.first % CHECK_EVERY or weights.hold_for(batch, seed):
                return weights
        elif not self.maker.columns:
            with suppress(BiasvarError):  # it may take only one response
                if (weights := Weights(self.maker, X, seed, True)).hold_for(batch, seed):
                    return weights
        self._kept_count = _count_storable_fits(self.maker.fit(X, batch.Y[0, :, 0], seed))
        if (weights := Weights(self.maker, X, seed, False, self._kept_count)).hold_for(batch, seed):
            return weights
        raise BiasvarError(
            "`linear: true` does not hold, since its predictions are not a weighted sum of y with "
            "weights that X alone decides"
        )


def _count_storable_fits(instance: object) -> int:
    """Return how many fits like `instance` take at most `MAX_KEPT_BYTES`; 0 if that is unknown."""
    try:
        return MAX_KEPT_BYTES // len(cloudpickle.dumps(instance))
    except Exception:  # an object that cannot be pickled may raise anything
        return 0


class LinearFit(Fit):
    def __init__(self, weights: Weights, columns: list[int], batch: Batch) -> None:
        self._weights, self._columns, self._batch = weights, columns, batch

    def _in_parts(self, points: Array) -> Iterator[tuple[slice, Array]]:
        batch, width = self._batch, max([1, *self._weights.maker.columns])
        try:
            for part in slices(len(points), WORKSPACE // (width * batch.X.shape[1])):
                yield part, self._weights.at(points[part]).take(self._columns, axis=1)
        except BiasvarError as error:
            raise failure(self._weights.maker.label, batch, error) from error.__cause__

    def predict(self, points: Array) -> Scores:
        Y, noise, parts = self._batch.Y[0], self._batch.noise_variance, []
        for _, weights in self._in_parts(points[0]):
            values = (weights.reshape(-1, len(Y)) @ Y).reshape(1, *weights.shape[:2], -1)
            variance = None if noise is None else np.vecdot(weights * noise, weights)[None]
            parts.append(Scores(values, variance_noise=variance))
        return Scores.joined(parts)

    def leverage(self, X: Array) -> Array:
        parts = [np.einsum("qeq->qe", w[..., part]) for part, w in self._in_parts(X[0])]
        return np.concatenate(parts)[None]
