"""Copying and describing estimator objects by scikit-learn's conventions, without importing it."""

import copy
import functools
import inspect
from annotationlib import Format
from contextlib import suppress
from typing import Any

type UserValue = Any  # a function, class or object of the user's, or an argument for one


def signature(function: UserValue) -> inspect.Signature:
    """With its annotations as text, since they may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.STRING)


def has_parameters(value: object) -> bool:
    return hasattr(value, "get_params") and not inspect.isclass(value)


def parameters(instance: UserValue, deep: bool) -> dict[str, UserValue]:
    """Not every `get_params` takes `deep`."""
    try:
        return dict(instance.get_params(deep=deep))
    except TypeError:
        return dict(instance.get_params())


def clone(value: UserValue) -> UserValue:
    """A copy in which each estimator has its parameters and nothing that it has learnt."""
    if type(value) in (list, tuple):
        return type(value)(map(clone, value))
    if type(value) is dict:
        return {name: clone(part) for name, part in value.items()}
    if hasattr(type(value), "__sklearn_clone__"):
        return value.__sklearn_clone__()
    if has_parameters(value):
        return type(value)(**clone(parameters(value, deep=False)))
    return copy.deepcopy(value)


def recorded(value: UserValue) -> UserValue:
    """A value as JSON can hold it, and as a config would give it."""
    if hasattr(value, "tolist") and not inspect.isclass(value):
        return recorded(value.tolist())
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, dict | frozendict):
        model = value.get("class")
        if hasattr(model, "fit") and not inspect.isclass(model):
            entry = _described(model)
            value = value | entry | {"params": entry["params"] | (value.get("params") or {})}
        return {_encode_key(name): recorded(part) for name, part in value.items()}
    if isinstance(value, list | range):
        return [recorded(part) for part in value]
    if isinstance(value, tuple) and not hasattr(value, "_asdict"):
        return {"tuple": recorded(list(value))}
    return recorded(_described(value))


def _encode_key(key: UserValue) -> str:
    """JSON has only text keys, so any other is written as `<0>`."""
    key = key.item() if hasattr(key, "item") else key
    return key if isinstance(key, str) else f"<{key!r}>"


def mark_imports(value: UserValue) -> UserValue:
    """Write each class or function among the arguments `value` as `{"import": its name}`."""
    if type(value) in (list, tuple):
        return type(value)(map(mark_imports, value))
    if isinstance(value, dict | frozendict):
        return {key: part if key == "class" else mark_imports(part) for key, part in value.items()}
    return {"import": _described(value)} if hasattr(value, "__qualname__") else value


def _described(value: UserValue) -> UserValue:
    """A class or function by name, and any other object with its settings."""
    if hasattr(value, "__qualname__"):
        return f"{getattr(value, '__module__', None) or 'builtins'}.{value.__qualname__}"
    if isinstance(value, functools.partial):
        with suppress(ValueError, TypeError):  # a function written in C may have no signature
            named = signature(value.func).bind_partial(*value.args).arguments
            return {"function": value.func, "params": named | value.keywords}
        return {"function": value.func, "args": list(value.args), "params": value.keywords}
    if has_parameters(value):
        settings = parameters(value, deep=False)
    elif hasattr(value, "get_n_splits"):
        attributes = vars(value).get("cvargs", {}) | vars(value)  # a repeated splitter nests some
        settings = {k: attributes[k] for k in signature(type(value)).parameters if k in attributes}
    elif hasattr(value, "_asdict"):
        settings = value._asdict()
    elif hasattr(value, "__dict__") or hasattr(value, "fit"):
        # By convention an underscore marks what is private, or was learnt from data.
        settings = {k: v for k, v in getattr(value, "__dict__", {}).items() if k == k.strip("_")}
    else:
        return repr(value) if " at 0x" not in repr(value) else type(value)
    found = {name: _shallow(mark_imports(setting)) for name, setting in settings.items()}
    # In a config a list is a sweep, so one that is meant as it is goes inside another.
    params = {name: [part] if _is_list(part) else part for name, part in found.items()}
    return {"class": type(value), "params": params}


def _is_list(value: UserValue) -> bool:
    """Whether `recorded` gives a list for it."""
    is_array = not inspect.isclass(value) and getattr(value, "ndim", 0) > 0
    return is_array or isinstance(value, list | range)


def _shallow(value: UserValue) -> UserValue:
    """An attribute can lead in a circle, so only estimators and splitters are followed."""
    if type(value) in (list, tuple):
        return type(value)(map(_shallow, value))
    if isinstance(value, dict | frozendict):
        return {name: _shallow(part) for name, part in value.items()}
    if not inspect.isclass(value) and getattr(value, "size", 0) > 1000:
        return f"an array of shape {value.shape}"
    is_followed = callable(value) or hasattr(value, "fit") or hasattr(value, "get_n_splits")
    return type(value) if hasattr(value, "__dict__") and not is_followed else value
