"""Fitting a user's estimator to the rows of a table, given their indices."""

from functools import partial
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import RowSource
from biasvar.estimators.family import InputForm

SCORE_METHODS = "predict_proba", "predict_log_proba", "decision_function"


class TableModel:
    """Takes row indices and class numbers, and hands `estimator` the table in `form`."""

    def __init__(self, estimator: Any, table: RowSource, form: InputForm) -> None:
        self.estimator, self._table, self._form = estimator, table, form
        self._has_labels = False

    def fit(self, X: Array, y: Array) -> None:
        rows = X[:, 0].astype(int)
        self._get_features = self._table.fit_features(rows, self._form.encodes_features)
        self._has_labels = y.dtype.kind == "i" and not self._form.encodes_outcomes
        outcomes = y if self._form.encodes_outcomes else self._table.decode_outcomes(y, rows)
        if self._form.encodes_features and not self._form.encodes_outcomes:
            outcomes = np.array(outcomes)
        self.estimator.fit(self._get_features(rows), outcomes)

    def predict(self, X: Array) -> Any:
        return self._encode_labels(self._call("predict", X))

    def __getattr__(self, name: str) -> Any:
        """`classes_` and the `SCORE_METHODS` exist where the estimator has them."""
        if name == "classes_":
            return self._encode_labels(self.estimator.classes_)
        if name in SCORE_METHODS and hasattr(self.estimator, name):
            return partial(self._call, name)
        raise AttributeError(name)

    def _call(self, method: str, X: Array) -> Any:
        return getattr(self.estimator, method)(self._get_features(X[:, 0].astype(int)))

    def _encode_labels(self, output: Any) -> Any:
        return self._table.encode_labels(output) if self._has_labels else output
