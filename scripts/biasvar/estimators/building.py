"""Creating the user's objects from their description in the config."""

import inspect
from typing import Any

from biasvar.estimators.family import Nested
from biasvar.usercode import loading, objects
from biasvar.usercode.tuples import as_expected


class ModelBuilder:
    """Loads the code that `spec` names. Each instance is new, and so are its arguments."""

    def __init__(self, spec: Nested) -> None:
        self._arguments = spec.arguments
        self._inner = {id(inner): loading.load(inner).value for inner in spec.models[1:]}
        self.code = loading.load(spec.model)

    def create_instance(self, **further_arguments: object) -> Any:
        return self._instantiate(self.code.value, self._arguments | further_arguments)

    def _instantiate(self, model: Any, arguments: dict[str, Any]) -> Any:
        params = {name: self._build_argument(value) for name, value in arguments.items()}
        if not inspect.isclass(model) and (hasattr(model, "fit") or not callable(model)):
            return _set_configured_params(objects.clone(model), params)
        # As in scikit-learn, `step__name` is a parameter of a step.
        of_steps = {name: params.pop(name) for name in list(params) if "__" in name}
        instance = model(**{name: as_expected(model, name, arg) for name, arg in params.items()})
        if not inspect.isclass(model) and objects.has_parameters(instance):
            instance = objects.clone(instance)  # a factory's may have been fitted before
        return _set_configured_params(instance, of_steps)

    def _build_argument(self, value: Any) -> Any:
        if isinstance(value, Nested):
            model = self._inner[id(value.model)]
            return self._instantiate(model, value.arguments) if value.is_called else model
        if type(value) is dict:
            return {name: self._build_argument(part) for name, part in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self._build_argument, value))
        return objects.clone(value)


def set_params(instance: Any, params: dict[str, Any]) -> Any:
    """Set `params` by the method of that name, or else as attributes, and return `instance`."""
    if params and hasattr(instance, "set_params"):
        instance.set_params(**params)
    else:
        for name, value in params.items():
            setattr(instance, name, value)
    return instance


def _set_configured_params(instance: Any, params: dict[str, Any]) -> Any:
    """As `set_params`, for values from the config, where a list may stand for a tuple."""
    has_steps = any("__" in path for path in params) and objects.has_parameters(instance)
    steps = objects.parameters(instance, deep=True) if has_steps else {}
    expected = {}
    for path, value in params.items():
        step, _, name = path.rpartition("__")
        expected[path] = as_expected(type(steps.get(step, instance)), name, value)
    return set_params(instance, expected)
