"""Fitting a list of estimators to one training set."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Coding, Origin, RowSource
from biasvar.core.checkpoint import Checkpoint
from biasvar.engine.scoring import predict_in_parts
from biasvar.estimators.family import Estimator, Fit, by_family, family_of
from biasvar.estimators.probing import probe_estimators
from biasvar.problems.scaling import Scaling


@dataclass(frozen=True)
class Fitter:
    estimators: list[Estimator]
    coding: Coding
    standardize: bool
    seed: int
    checkpoint: Checkpoint = field(default_factory=Checkpoint, compare=False)
    threads: int = 1
    groups: Array | None = field(default=None, compare=False)  # of the training rows
    table: RowSource | None = field(default=None, compare=False)  # as in `Batch`

    def predict(self, X: Array, y: Array, points: Array, purpose: str) -> Array:
        """Values (points, estimators), as `Coding.values` gives them.

        `purpose` names the training set, and must tell it from the dataset's others.
        """
        scale = Scaling.of(X, self.standardize)
        batch = self._batch(scale(X), y, scale(points), purpose)
        column = {estimator.label: i for i, estimator in enumerate(self.estimators)}
        values = np.empty((len(points), len(column)))
        where = hashlib.sha256(np.ascontiguousarray(points).data).hexdigest()
        for group in by_family(self.estimators):
            key = group, self.standardize, self.seed, purpose, where
            found = self.checkpoint.remember(key, partial(self._predict, group, batch))
            values[:, [column[estimator.label] for estimator in group]] = found
        return values

    def coefficients(self, estimator: Estimator, X: Array, y: Array) -> Array:
        """The intercept and slopes (1 + p, responses), in the features' own units."""
        scale = Scaling.of(X, self.standardize)
        scaled = self._fit([estimator], self._batch(scale(X), y, X[:0], "")).coefficients()
        slopes = scaled[1:] / scale.unit[:, None]
        return np.vstack([scaled[0] - scale.centre @ slopes, slopes])

    def residual_sum_of_squares(self, estimator: Estimator, X: Array, y: Array) -> Array:
        """For each response."""
        scaled = Scaling.of(X, self.standardize)(X)
        batch = self._batch(scaled, y, scaled, "")
        fitted = self._fit([estimator], batch).predict(batch.points).values[0, :, 0]
        return np.asarray(((batch.Y[0] - fitted) ** 2).sum(0))

    def measures(
        self, group: list[Estimator], X: Array, y: Array, purpose: str
    ) -> dict[str, Array]:
        """Each (estimators,), of a family's fit."""
        batch = self._build_training_batch(X, y, purpose)
        return {
            name: found[0]
            for name, found in self._fit(group, batch).predict(batch.points).measures.items()
        }

    def probe(self, X: Array, y: Array) -> Fitter:
        """Return a copy whose estimators are probed on the whole training set."""
        build_batch = partial(self._build_training_batch, X, y, "")
        estimators = probe_estimators(
            self.estimators, self.coding.classes, self.table, build_batch, self.checkpoint
        )
        return replace(self, estimators=estimators)

    def on(self, rows: Array) -> Fitter:
        """For a training set of just these rows."""
        return self if self.groups is None else replace(self, groups=self.groups[rows])

    def _build_training_batch(self, X: Array, y: Array, purpose: str) -> Batch:
        """Return a batch for its fit alone, whose only point is the first training row."""
        scaled = Scaling.of(X, self.standardize)(X)
        return self._batch(scaled, y, scaled[:1], purpose)

    def _batch(self, X: Array, y: Array, points: Array, purpose: str) -> Batch:
        origin = Origin((self.seed, purpose), f"on {purpose}")
        Y, groups = self.coding.responses(y), None if self.groups is None else self.groups[None]
        return Batch(
            origin, 0, X[None], Y[None], points[None], self.coding, groups=groups, table=self.table
        )

    def _fit(self, group: list[Estimator], batch: Batch) -> Fit:
        return family_of(group, self.checkpoint).fit(batch)

    def _predict(self, group: list[Estimator], batch: Batch) -> Array:
        family = family_of(group, self.checkpoint)
        fit = family.fit(batch)
        scores = predict_in_parts(fit, self.coding, len(group), batch.points)
        family.check_fit(batch, fit, scores)
        return scores.values[0, ..., 0]
