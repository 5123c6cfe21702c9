"""What the public estimators share: checks on arrays, and scikit-learn's conventions."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.usercode.objects import signature


class Regressor(ABC):
    """Works in scikit-learn's `clone`, `Pipeline` and `GridSearchCV`, and never imports it."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` is (n, p), or a list or Series of one feature. `y` is (n,) or (n, responses).

        As in scikit-learn, a flat NumPy array is refused as `X`. The columns of a DataFrame are
        later matched by name.
        """
        if y is None:
            raise BiasvarError("fit requires y to be passed, but the target y is None")
        points = _as_points(_convert_to_floats("X", X), allows_flat=not isinstance(X, np.ndarray))
        responses = _convert_to_floats("y", y)
        if len(points) == 0:
            raise BiasvarError("X has no rows")
        if responses.ndim not in (1, 2) or len(responses) != len(points):
            raise BiasvarError(f"X has {len(points)} rows but y has shape {responses.shape}")
        if not np.isfinite(responses).all():
            raise BiasvarError("y holds NaN or infinity")
        self._response_shape = responses.shape[1:]
        self._fit(points, responses.reshape(len(points), -1))
        self.n_features_in_ = points.shape[1]
        self._feature_names, self._response_names = _column_names(X), _column_names(y)
        # scikit-learn has this attribute only where all names are text.
        vars(self).pop("feature_names_in_", None)
        if self._feature_names and all(isinstance(name, str) for name in self._feature_names):
            self.feature_names_in_ = np.array(self._feature_names, dtype=object)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """A value for each row of `X`, or a row of values if `y` had columns."""
        points = self._queries(X)
        return self._predict(points).reshape(len(points), *self._response_shape)

    def classify(self, X: ArrayLike) -> Array:
        """Class 1 where the prediction is above 0.5; of indicator columns, the first largest."""
        scores = np.c_[self.predict(X)]
        return np.where(scores[:, 0] > 0.5, 1, 0) if scores.shape[1] == 1 else scores.argmax(1)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of the variance of `y` that the predictions explain, R²."""
        predicted = np.c_[self.predict(X)]
        truth = np.c_[_in_fitted_order("y", y, self._response_names)]
        if truth.shape != predicted.shape:
            raise BiasvarError(f"y has shape {np.shape(y)}, but the predictions {predicted.shape}")
        missed = ((truth - predicted) ** 2).sum(0)
        spread = ((truth - truth.mean(0)) ** 2).sum(0)
        return float(np.mean(1 - np.divide(missed, spread, out=np.sign(missed), where=spread > 0)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **params: object) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise BiasvarError(f"{type(self).__name__} has no parameter '{min(unknown)}'")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def __getattr__(self, name: str) -> Any:
        # scikit-learn asks for its tags, so it has been imported wherever they matter.
        if name != "__sklearn_tags__" or "sklearn.utils" not in sys.modules:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        utils = sys.modules["sklearn.utils"]
        targets = utils.TargetTags(required=True, multi_output=True)
        return lambda: utils.Tags("regressor", targets, regressor_tags=utils.RegressorTags())

    def _queries(self, X: ArrayLike) -> Array:
        if not hasattr(self, "n_features_in_"):
            raise _create_not_fitted_error(f"this {type(self).__name__} has not been fitted")
        values, expected_count = _in_fitted_order("X", X, self._feature_names), self.n_features_in_
        points = _as_points(values, allows_flat=expected_count == 1)
        if points.shape[1] != expected_count:
            raise BiasvarError(
                f"X has {points.shape[1]} features, but {type(self).__name__} is expecting "
                f"{expected_count} features as input: shape (n, {expected_count})"
            )
        return points

    @abstractmethod
    def _fit(self, X: Array, Y: Array) -> None: ...

    @abstractmethod
    def _predict(self, X: Array) -> Array: ...


def _column_names(table: ArrayLike) -> list[Hashable]:
    """Empty for an array. The `columns` of an Arrow table are its data."""
    # Asked of the type, since pandas also offers a column or row of that name as an attribute.
    for attribute in "column_names", "columns":
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return []


def _in_fitted_order(what: str, table: ArrayLike, fitted: list[Hashable]) -> Array:
    """Columns go by name if both the table and the fit have names, and else by position."""
    names = _column_names(table)
    if not (names and fitted) or names == fitted:
        return _convert_to_floats(what, table)
    position, seen = {name: i for i, name in enumerate(names)}, set(fitted)
    if missing := [name for name in fitted if name not in position]:
        raise BiasvarError(f"{what} lacks the column {missing[0]!r}, which the fit saw")
    if new := [name for name in names if name not in seen]:
        raise BiasvarError(f"{what} has the column {new[0]!r}, which the fit did not see")
    if not len(names) == len(position) == len(fitted):
        raise BiasvarError(f"{what} repeats a column's name, so give the columns as in the fit")
    return _convert_to_floats(what, table)[:, [position[name] for name in fitted]]


def _create_not_fitted_error(message: str) -> Exception:
    """Create a `BiasvarError` that is also scikit-learn's `NotFittedError`, if that is imported."""
    exceptions = sys.modules.get("sklearn.exceptions")
    bases = (BiasvarError, exceptions.NotFittedError) if exceptions else (BiasvarError,)
    error: Exception = type("NotFittedError", bases, {})(message)
    return error


# `check_estimator` matches parts of the messages below.
def _convert_to_floats(name: str, values: ArrayLike) -> Array:
    if hasattr(type(values), "toarray"):
        raise BiasvarError(f"sparse input is not supported; pass {name}.toarray()")
    if np.iscomplexobj(array := np.asarray(values)):
        raise BiasvarError(f"Complex data not supported, and {name} has dtype {array.dtype}")
    return np.asarray(array, dtype=float)


def _as_points(points: Array, allows_flat: bool) -> Array:
    if points.ndim == 1 and allows_flat:
        points = points[:, None]
    if points.ndim != 2:
        raise BiasvarError(
            f"X must have shape (n, p), not {points.shape}. "
            "Reshape your data, as with X.reshape(-1, 1) for one feature"
        )
    if points.shape[1] == 0:
        raise BiasvarError(
            f"X has 0 feature(s) (shape={points.shape}) while a minimum of 1 is required."
        )
    if not np.isfinite(points).all():
        raise BiasvarError("X holds NaN or infinity")
    return points
