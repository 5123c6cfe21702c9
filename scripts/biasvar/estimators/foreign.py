"""Running a scikit-learn class or the user's own, as a family."""

from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Size
from biasvar.core.errors import BiasvarError
from biasvar.estimators.family import Family, Fit, Scores
from biasvar.estimators.maker import Maker
from biasvar.estimators.probabilities import predict_log_probabilities, predict_probabilities


class ForeignFamily(Family):
    @cached_property
    def maker(self) -> Maker:
        return Maker(self.estimators[0])

    @cached_property
    def columns(self) -> list[int]:
        """Those of the predictions that belong to its estimators."""
        return [estimator.path.column if estimator.path else 0 for estimator in self.estimators]

    def fit(self, batch: Batch) -> Fit:
        return ForeignFit(self, batch)

    def seconds(self, size: Size) -> None:
        return None

    def sets_at_once(self, size: Size) -> int:
        return 1

    def check(self) -> None:
        self.maker  # noqa: B018 (making it loads the class and makes one instance)


class ForeignFit(Fit):
    """Of one training set. A classifier learns the class numbers; a regressor, each indicator."""

    def __init__(self, family: ForeignFamily, batch: Batch) -> None:
        maker = self._maker = family.maker
        self._batch, self._columns = batch, family.columns
        seed = batch.origin.seed(maker.label, batch.first)
        form = family.estimators[0].input_form
        self._fit = partial(maker.fit, seed=seed, table=batch.table, form=form)
        X, Y, classes = batch.X[0], batch.Y[0], batch.coding.classes
        if maker.kind == "classifier" and not (classes or batch.coding.allows_classifiers):
            raise BiasvarError(
                f"{maker.label} is a classifier, but a numeric outcome needs a regressor"
            )
        where = batch.origin.text(batch.origin.words, batch.first)
        family.checkpoint.announce(f"the fit of estimator {maker.label} {where}")
        try:
            if classes > 2 and family.estimators[0].is_regressor:
                self._fits = [self._fit(X, column) for column in Y.T]
            else:
                self._fits = [self._fit_outcomes(X, batch.coding.outcomes(Y))]
            self._measures = self._compute_measures()
        except BiasvarError as error:
            raise failure(maker.label, batch, error) from error.__cause__

    def _fit_outcomes(self, X: Array, y: Array) -> Any:
        try:
            return self._fit(X, y)
        except BiasvarError:
            # Many classifiers refuse a sample that lacks a class.
            present, codes = np.unique(y, return_inverse=True)
            if len(present) >= self._batch.coding.classes:
                raise
        fitted = self._fit(X, codes) if len(present) > 1 else None
        return _OfSomeClasses(fitted, present, self._maker.columns)

    def _compute_measures(self) -> dict[str, Array]:
        """Return the mean of each measure over the fits, and NaN if no model could be fitted."""
        instances = [fit.fitted if isinstance(fit, _OfSomeClasses) else fit for fit in self._fits]
        measures = list(map(self._maker.measures, instances))
        return {name: np.mean([m[name] for m in measures], axis=0) for name in measures[0]}

    def predict(self, points: Array) -> Scores:
        try:
            values = self._predict_scores(points[0])
        except BiasvarError as error:
            raise failure(self._maker.label, self._batch, error) from error.__cause__
        measures = {name: found[None, self._columns] for name, found in self._measures.items()}
        return Scores(values[None].take(self._columns, axis=2), measures)

    def _predict_scores(self, queries: Array) -> Array:
        """Return (queries, columns, responses)."""
        maker, coding = self._maker, self._batch.coding
        if coding.classes == 2 and coding.output in ("probability", "logit"):
            if (scores := self._predict_probabilities(queries)) is not None:
                return scores
            if maker.kind == "classifier" and np.ptp(self._batch.Y):
                raise BiasvarError("this loss needs probabilities, and it has no predict_proba")
        values = np.stack([maker.predict(fit, queries) for fit in self._fits], axis=-1)
        if coding.classes > 2 and len(self._fits) == 1:
            if not np.isin(values, range(coding.classes)).all():
                raise BiasvarError(
                    f"predict must return class numbers from 0 to {coding.classes - 1}; "
                    'if it is a regressor, set `_estimator_type = "regressor"`'
                )
            return coding.responses(values[..., 0])
        is_map = coding.classes == 2 and coding.output == "surface"
        if is_map and (scores := self._predict_probabilities(queries)) is not None:
            return np.where((scores > 0.5) == (values > 0.5), scores, values)
        return values

    def _predict_probabilities(self, queries: Array) -> Array | None:
        """Return the scores that `Coding.values` expects, or None without `predict_proba`."""
        if self._batch.coding.output == "logit":
            return predict_log_probabilities(self._maker, self._fits[0], queries)
        probabilities = predict_probabilities(self._maker, self._fits[0], queries)
        return None if probabilities is None else probabilities[..., 1:]


def failure(label: str, batch: Batch, error: BiasvarError) -> BiasvarError:
    origin, replicate = batch.origin, batch.first
    where = origin.text(origin.words, replicate)
    advice = origin.text(origin.advice, replicate, origin.seed(label, replicate))
    return BiasvarError(f"estimator {label} failed {where}: {error}{advice}")


class _OfSomeClasses(NamedTuple):
    """A classifier that learnt the classes in `present` under the numbers 0, 1, ..."""

    fitted: Any  # None if there is only one
    present: Array
    columns: tuple[int, ...]

    def predict(self, X: Array) -> Array:
        codes = np.zeros((len(X), *self.columns)) if self.fitted is None else self.fitted.predict(X)
        return np.asarray(self.present[np.asarray(codes, int)])
