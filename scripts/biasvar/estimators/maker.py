"""Making, fitting and asking a scikit-learn class or the user's own, in isolation."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import RowSource
from biasvar.core.errors import BiasvarError
from biasvar.core.streams import key
from biasvar.estimators.building import ModelBuilder, set_params
from biasvar.estimators.family import Estimator, InputForm
from biasvar.estimators.table_model import TableModel
from biasvar.usercode import global_streams, loading, objects


class Maker:
    """Makes a new, seeded instance for every fit, so that no state leaks between fits."""

    def __init__(self, estimator: Estimator) -> None:
        assert estimator.model
        self.label = estimator.path.fit if estimator.path else estimator.label
        self.columns = (estimator.path.columns,) if estimator.path else ()  # of what it predicts
        self._params = estimator.model.arguments
        global_streams.hold_generators_reached_by((estimator.model, estimator.measures))
        self._measures = {name: loading.load(code) for name, code in estimator.measures.items()}
        self._builder = ModelBuilder(estimator.model)
        self._code = self._builder.code
        model = self._code.value
        self._seed_keyword, is_class = False, inspect.isclass(model)
        if (is_class or not hasattr(model, "fit")) and self._params.get("random_state") is None:
            with suppress(ValueError, TypeError):  # a class written in C may have no signature
                self._seed_keyword = "random_state" in objects.signature(model).parameters
        self._unseeded: list[str] = []
        self._has_fitted = self._has_hidden_seeds = False
        making = f"making {self.label}"
        example = self._code.call(making, self._new, 0)
        # A stacking estimator hides `predict` until it is fitted, but its class has the method.
        has_predict = hasattr(example, "predict") or hasattr(type(example), "predict")
        if not (hasattr(example, "fit") and has_predict):
            raise BiasvarError(f"{self.label} needs the methods fit(X, y) and predict(X)")
        self._unseeded = self._code.call(making, _unset_seeds, example)
        self._code.call(making, set_params, example, dict.fromkeys(self._unseeded, 0))
        self._has_hidden_seeds = bool(self._code.call(making, _find_hidden_seeds, example))
        self.kind = _kind_of(example)
        self.has_parameters = objects.has_parameters(example)
        self.selects_columns = self._code.call(making, _contains_column_transformer, example)
        if type(example).__module__.startswith("sklearn."):
            # It then draws from NumPy's global stream, which is far cheaper to seed.
            self._seed_keyword = self._seed_keyword and not is_class
            self._unseeded = [name for name in self._unseeded if name != "random_state"]

    def _new(self, seed: int) -> Any:
        seeded = {"random_state": seed} if self._seed_keyword else {}
        instance = self._builder.create_instance(**seeded)
        # Two steps with one seed would draw the same numbers.
        set_params(instance, {name: key(seed, name) % 2**31 for name in self._unseeded})
        if self._has_hidden_seeds:
            for index, owner in enumerate(_find_hidden_seeds(instance)):
                owner.random_state = key(seed, "hidden", index) % 2**31
        return instance

    def fit(
        self,
        X: Array,
        y: Array,
        seed: int,
        table: RowSource | None = None,
        form: InputForm | None = None,
    ) -> Any:
        """The fitted instance. With a `table`, `X` holds row indices, and `form` is required."""

        def fitted() -> Any:
            instance = self._new(seed)
            if table and form:
                instance = TableModel(instance, table, form)
            instance.fit(X.copy(), y.copy())
            return instance

        global_streams.seed(seed)
        instance = self._code.call("fit", fitted)
        if not self._has_fitted:
            self._has_fitted = True
            # A generator that the first fit made for all later ones has not had our seed yet.
            if global_streams.hold_new_generators():
                return self.fit(X, y, seed, table, form)
        return instance

    def call_method(self, instance: Any, method: str, queries: Array) -> Any:
        return self._code.call(method, lambda: getattr(instance, method)(queries.copy()))

    def convert_output(self, method: str, output: object) -> Array:
        """Return the `output` of `method` as an array of finite floats."""
        return self._code.numbers(method, lambda: output, None)

    def predict(self, instance: Any, queries: Array, columns: tuple[int, ...] = ()) -> Array:
        """(queries, columns), of which there is one unless it has a path."""
        shape = len(queries), *(columns or self.columns)
        values = self._code.numbers("predict", lambda: instance.predict(queries.copy()), shape)
        return values.reshape(len(queries), -1)

    def measures(self, instance: Any) -> dict[str, Array]:
        """Each (columns,), and NaN without an `instance`. A path's may give one number for all."""
        if instance is None:
            return {name: np.full(self.columns or 1, np.nan) for name in self._measures}
        instance = instance.estimator if isinstance(instance, TableModel) else instance
        found = {}
        for name, code in self._measures.items():
            what = f"the measure {name}"
            value = code.call(what, code.value, instance)
            shape = self.columns if hasattr(value, "__len__") else ()
            number = code.numbers(what, lambda given: given, shape, value)
            found[name] = np.broadcast_to(number, self.columns or 1)
        return found


def _unset_seeds(instance: object) -> list[str]:
    has_parameters = objects.has_parameters(instance)
    shown = objects.parameters(instance, deep=True) if has_parameters else {}
    if not (has_parameters and hasattr(instance, "set_params")):  # which would refuse the name
        shown.setdefault("random_state", getattr(instance, "random_state", 0))
    return [name for name, seed in shown.items() if name.endswith("random_state") and seed is None]


def _find_hidden_seeds(value: Any) -> list[Any]:
    """Return the objects with an unset `random_state` that `get_params` does not reach.

    These are splitters, and the estimators in a parameter grid.
    """
    if isinstance(value, list | tuple | dict):
        parts = list(value.values() if isinstance(value, dict) else value)
    elif objects.has_parameters(value):
        parameters = objects.parameters(value, deep=True).values()
        parts = [part for part in parameters if not objects.has_parameters(part)]
    else:
        return []
    owners = {}
    for part in parts:
        if (
            not inspect.isclass(part)
            and getattr(part, "__dict__", {}).get("random_state", 0) is None
        ):
            owners[id(part)] = part
        owners |= {id(owner): owner for owner in _find_hidden_seeds(part)}
    return list(owners.values())


def _contains_column_transformer(instance: object) -> bool:
    has_parameters = objects.has_parameters(instance)
    parts = [
        instance,
        *(objects.parameters(instance, deep=True).values() if has_parameters else ()),
    ]
    return any(base.__name__ == "ColumnTransformer" for p in parts for base in type(p).__mro__)


def _kind_of(instance: Any) -> str | None:
    """`classifier` or `regressor`, where the estimator says which it is."""
    # A mixin's tags need BaseEstimator behind it.
    with suppress(AttributeError):
        tagged: str | None = instance.__sklearn_tags__().estimator_type
        return tagged
    mixins = {"ClassifierMixin": "classifier", "RegressorMixin": "regressor"}
    kinds = (mixins.get(base.__name__) for base in type(instance).__mro__)
    return next(filter(None, kinds), getattr(instance, "_estimator_type", None))
