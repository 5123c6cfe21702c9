"""Tuples and keys for the user's code, from a config, which has only lists and text keys."""

import ast
import re
from contextlib import suppress

from biasvar.usercode.objects import UserValue, signature

_TUPLE_ANNOTATION = re.compile(r"(None \| |(\w+\.)?Optional\[)?(\w+\.)?[Tt]uple\b")


def is_written_tuple(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == {"tuple"}


def decode_key(key: object) -> object:
    """Return the number, tuple, boolean or None that a stored config writes as `<key>`."""
    if isinstance(key, str) and key.startswith("<") and key.endswith(">"):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(key[1:-1])
    return key


def with_tuples(value: UserValue) -> UserValue:
    """With a tuple in place of each `{tuple: [...]}`, and each key decoded.

    >>> with_tuples({"sizes": [{"tuple": [1, 2]}, [3]], "<0>": 5})
    {'sizes': [(1, 2), [3]], 0: 5}
    """
    if is_written_tuple(value):
        if not isinstance(value["tuple"], list):
            raise ValueError("`tuple` needs a list, as in {tuple: [0, 1]}")
        return tuple(map(with_tuples, value["tuple"]))
    if type(value) is dict:
        return {decode_key(name): with_tuples(part) for name, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(with_tuples, value))
    return value


def as_expected(model: UserValue, name: str, value: UserValue) -> UserValue:
    """A list becomes a tuple if the class or function shows that this parameter takes one."""
    # scikit-learn lists the types that each parameter may have.
    allowed = getattr(model, "_parameter_constraints", {}).get(name)
    needs_tuple = allowed in ([tuple], [tuple, None])
    if not isinstance(value, list):
        if needs_tuple and not isinstance(value, tuple | None):
            raise TypeError(f"{name} takes a tuple; a list is a sweep, so write it like [[0, 1]]")
        return value
    with suppress(KeyError, ValueError, TypeError):  # a class written in C may have no signature
        parameter = signature(model).parameters[name]
        if isinstance(parameter.default, tuple):
            return _shaped_like(parameter.default, value)
        needs_tuple |= bool(_TUPLE_ANNOTATION.match(str(parameter.annotation)))
    return tuple(value) if needs_tuple else value


def _shaped_like(default: object, value: object) -> object:
    if not (isinstance(default, tuple) and isinstance(value, list)):
        return value
    return tuple(_shaped_like(default[0] if default else None, part) for part in value)
