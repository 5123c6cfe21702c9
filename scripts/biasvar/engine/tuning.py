"""An estimator that chooses its setting inside each training set, around any family."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from biasvar.core.arrays import WORKSPACE, Array, slices
from biasvar.core.batch import Batch, Size
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.dotted import resolve
from biasvar.core.errors import BiasvarError
from biasvar.engine.cross_validation import cross_validate
from biasvar.engine.fitting import Fitter
from biasvar.engine.scoring import predict_in_parts
from biasvar.estimators.family import Estimator, Family, Fit, Scores, by_family, family_of
from biasvar.losses.loss import Loss
from biasvar.problems.folds import assign_folds

STACK_UP_TO = 400  # training rows; past this, a family's own cross-validation of each set pays


class TunedFamily(Family):
    def __init__(
        self, estimators: Sequence[Estimator], checkpoint: Checkpoint | None = None
    ) -> None:
        super().__init__(estimators, checkpoint)
        assert estimators[0].tuning
        self._tuning = estimators[0].tuning
        self._loss: type[Loss] = resolve(self._tuning.loss)
        self._families = cache(self._families_for)

    def _families_for(self, rows: float, dimension: int) -> list[Family]:
        """Those of the candidates that so many rows can fit."""
        possible = [e for e in self._tuning.candidates if e.rows_needed(dimension)[0] <= rows]
        if not possible:
            raise BiasvarError(
                f"{self.estimators[0].label} has only {rows} rows to fit on, too few for its sweep"
            )
        return [family_of(group, self.checkpoint) for group in by_family(possible)]

    def check(self) -> None:
        for family in self._families(math.inf, 1):
            family.check()

    def seconds(self, size: Size) -> float | None:
        n, p, points = size
        folds = min(self._tuning.folds or 0, n, 20)
        sizes = [Size(n, p, points + (self._tuning.validation or 0))]
        sizes += [Size(n, p, n // max(folds, 1))] * folds
        costs = [family.seconds(part) for family in self._families(math.inf, p) for part in sizes]
        return None if None in costs else sum(filter(None, costs))

    def sets_at_once(self, size: Size) -> int:
        size = size._replace(points=max(size.points, self._tuning.validation or size.n_train))
        counts = [family.sets_at_once(size) for family in self._families(math.inf, size.dimension)]
        return min(*counts, max(WORKSPACE // (size.points * size.dimension), 1))

    def fit(self, batch: Batch) -> TunedFit:
        coding = replace(batch.coding, output=self._loss.output)
        # A study scores as it tunes, so the fits that choose can serve to predict.
        fitted = cache(lambda family: family.fit(batch))
        families, errors = self._errors(replace(batch, coding=coding), fitted)
        position = {estimator.label: i for i, estimator in enumerate(self._tuning.candidates)}
        tried = np.array([position[e.label] for family in families for e in family.estimators])
        # Of equal errors the last, which for k is the steadier fit.
        order = tried.argsort()[::-1]
        best = order[errors[:, order].argmin(1)]
        measures = {"chosen": np.take(self._tuning.values, tried[best]), "cv_error": errors.min(1)}
        # Only the user's estimators have several families, and those get one set at a time.
        for family in families:
            if best[0] < len(family.estimators):
                break
            best -= len(family.estimators)
        return TunedFit(fitted(family), best, measures, list(self.estimators[0].measures))

    def _errors(self, batch: Batch, fitted: Callable[[Family], Fit]) -> tuple[list[Family], Array]:
        """The families that could be tried, and the errors (sets, their estimators)."""
        (sets, n, p), more, count = batch.X.shape, batch.origin.draw_more, self._tuning.validation
        if count and more:
            rows = [more(batch.first + i, count) for i in range(sets)]
            X, Y = map(np.array, zip(*rows, strict=True))
            families = self._families(n, p)
            errors = []
            for part in slices(count, WORKSPACE // len(self._tuning.candidates)):
                values = [_values(family, fitted(family), batch, X[:, part]) for family in families]
                share = Y[:, part].shape[1] / count
                errors.append(share * self._mean_loss(batch, np.dstack(values), Y[:, part]))
            return families, np.sum(errors, axis=0)
        fold = self._folds(batch)
        families = self._families(n - np.bincount(fold[fold >= 0]).max(), p)
        if count or (more and n <= STACK_UP_TO):
            values = [_held_out(family, fitted, batch, fold) for family in families]
            return families, self._mean_loss(
                batch, np.dstack(values)[:, fold >= 0], batch.Y[:, fold >= 0]
            )
        estimators, values = [e for family in families for e in family.estimators], []
        for i, (X, Y) in enumerate(zip(batch.X, batch.Y, strict=True)):
            seed = batch.origin.seed(self.estimators[0].label, batch.first + i)
            fitter = Fitter(estimators, batch.coding, False, seed, table=batch.table)
            values.append(cross_validate(fitter, X, batch.coding.outcomes(Y), fold)[0])
        return families, self._mean_loss(batch, np.array(values), batch.Y)

    def _folds(self, batch: Batch) -> Array:
        """Each row's; -1 for one that is never held out."""
        n, count = batch.X.shape[1], self._tuning.validation
        folds = min(self._tuning.folds or n, n)
        if batch.origin.draw_more:  # drawn rows have no order, so runs of them will do
            return np.repeat(range(folds), [len(run) for run in np.array_split(range(n), folds)])
        group = None if batch.groups is None else np.unique(batch.groups[0], return_inverse=True)[1]
        X, y = batch.X[0], batch.coding.outcomes(batch.Y[0])
        if not count:
            return assign_folds(X, y, folds, batch.origin.purpose[0], group)
        if count >= n:
            raise BiasvarError(
                f"`validation: {count}` leaves none of the {n} training rows to fit on"
            )
        # In the order of their outcomes, every so many rows or groups.
        rank = assign_folds(X, y, n, batch.origin.purpose[0], group)
        if (group_count := rank.max() + 1) < 2:
            raise BiasvarError(f"`validation: {count}` needs two groups of training rows, got 1")
        held_out_count = min(max(round(count * group_count / n), 1), group_count - 1)
        is_held_out = (rank * held_out_count + group_count // 2) % group_count < held_out_count
        return np.asarray(np.where(is_held_out, 0, -1))

    def _mean_loss(self, batch: Batch, values: Array, Y: Array) -> Array:
        predicted = self._loss.predicted(values, batch.coding)
        losses = self._loss.of_outcomes(predicted, batch.coding.outcomes(Y)[..., None])
        return np.asarray(np.ascontiguousarray(losses).mean(1))


def _values(family: Family, fit: Fit, batch: Batch, points: Array) -> Array:
    return predict_in_parts(fit, batch.coding, len(family.estimators), points).values[..., 0]


def _held_out(family: Family, fitted: Callable[[Family], Fit], batch: Batch, fold: Array) -> Array:
    """Values (sets, n, estimators), for a whole stack of training sets at once."""
    values = np.full((*batch.X.shape[:2], len(family.estimators)), np.nan)
    is_leave_one_out = fold.max() + 1 == len(fold) and family.is_linear
    if is_leave_one_out and (scores := fitted(family).left_out(batch.X, batch.Y)) is not None:
        values = np.where(np.isnan(scores[..., 0]), np.nan, batch.coding.values(scores))
    for index in np.unique(fold[np.isnan(values).any((0, 2)) & (fold >= 0)]):
        is_held = fold == index
        # Unlike indexing, this lays a set out the same way however many there are.
        X, Y = (rows.compress(~is_held, axis=1) for rows in (batch.X, batch.Y))
        fit = family.fit(replace(batch, X=X, Y=Y, groups=None))
        known, refitted = (
            values[:, is_held],
            _values(family, fit, batch, batch.X.compress(is_held, axis=1)),
        )
        values[:, is_held] = np.where(np.isnan(known), refitted, known)
    return values


@dataclass
class TunedFit(Fit):
    fit: Fit
    columns: Array  # of its estimators, the one that each training set chose
    of_choice: dict[str, Array]  # measures, each (sets,)
    users_measures: list[str]

    def predict(self, points: Array) -> Scores:
        scores, sets = self.fit.predict(points), np.arange(len(self.columns))
        measures = {name: scores.measures[name][sets, self.columns] for name in self.users_measures}
        measures = {name: found[:, None] for name, found in (self.of_choice | measures).items()}
        return Scores(scores.values[sets, :, self.columns][:, :, None], measures)
