"""Loading a part of biasvar by its dotted name, so that only the jobs that use it depend on it."""

from importlib import import_module
from typing import Any


def resolve(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(module), attribute)


def name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"
