"""The keys of the `estimators` block."""

import math
from functools import cache
from importlib.util import find_spec
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    SerializeAsAny,
    SerializerFunctionWrapHandler,
    WrapValidator,
    create_model,
    model_serializer,
    model_validator,
)

from biasvar.config import nested
from biasvar.config.fields import (
    MAX_SWEEP,
    AutoOrBool,
    Count,
    Entries,
    Number,
    Section,
    Sweep,
    Whole,
    check_reference,
)
from biasvar.config.names import is_taken
from biasvar.config.raw import Raw
from biasvar.core.dotted import resolve
from biasvar.estimators.registry import FAMILIES, LISTED_FIRST
from biasvar.storage.contents import TUNED_ENTRY
from biasvar.usercode.objects import UserValue, mark_imports, recorded

ReplicateCount = Annotated[Count, Field(ge=2, le=10**10)]
Replicates = Annotated[
    ReplicateCount,
    WrapValidator(lambda given, check: given if given == "auto" else check(given)),
    PlainSerializer(lambda given: given),
]


class Tune(Section):
    folds: Annotated[Count, Field(ge=2)] | Literal["leave_one_out"] | None = None
    validation: Annotated[Count, Field(le=10**6)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, given: object) -> object:
        return {"folds": given} if given == "leave_one_out" else given

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.folds and self.validation:
            raise ValueError("give either `folds` or `validation`")
        self.folds = self.folds or (None if self.validation else 10)
        return self


def _measure_name(name: str) -> str:
    if not name.isidentifier() or is_taken(name, in_fits_too=True):
        raise ValueError(f"'{name}' cannot name a measure: it is not one word, or results use it")
    return name


Reference = Annotated[UserValue, AfterValidator(check_reference)]


class EstimatorEntry(Section):
    """That of a built-in family also has the family's own keys."""

    model: Annotated[UserValue, AfterValidator(check_reference)] | None = Field(
        default=None, alias="class"
    )
    params: Annotated[dict[str, Raw], BeforeValidator(nested.checked_params)] = {}
    steps: Annotated[list[Raw], BeforeValidator(nested.checked_steps)] | None = None
    replicates: Replicates | None = None
    tune: Tune | None = None
    linear: bool = False
    path: str | None = None
    encode: AutoOrBool = "auto"
    measures: dict[Annotated[str, AfterValidator(_measure_name)], Reference] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.is_built_in and (self.linear or self.path or self.measures):
            raise ValueError("`linear`, `path` and `measures` are for an entry with a `class`")
        if self.is_built_in and self.encode != "auto":
            raise ValueError("`encode` is for an entry with a `class`")
        if self.linear and self.measures:
            raise ValueError("`measures` need a fit to the responses, which `linear` does without")
        if self.path and self.path not in self.swept:
            raise ValueError(f"`path` should name a list under `params`, and '{self.path}' is none")
        if self.tune and not any(len(values) > 1 for values in self.swept.values()):
            raise ValueError("`tune` needs a sweep of two or more values to choose from")
        return self

    @model_serializer(mode="wrap")
    def _with_objects(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Pydantic would drop an object's class, and the names in a named tuple."""
        given = mark_imports({"class": self.model, "params": self.params, "steps": self.steps})
        return recorded(dump(self) | given | {"measures": self.measures})

    @property
    def is_built_in(self) -> bool:
        return self.model is None and not self.steps

    @property
    def as_nested(self) -> dict[str, Raw]:
        definition = {"steps": self.steps} if self.steps else {"class": self.model}
        return definition | {"params": self.params}

    @property
    def settings(self) -> dict[str, Raw]:
        """Every parameter by name, at any depth; of a built-in's switches, those that are off."""
        if not self.is_built_in:
            names = nested.leaf_names(self.as_nested)
            return {names[path]: value for path, value in nested.leaves(self.as_nested)}
        keys = [key for key in type(self).model_fields if key not in EstimatorEntry.model_fields]
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not True}

    @property
    def swept(self) -> dict[str, list[Raw]]:
        return {name: v for name, v in sorted(self.settings.items()) if isinstance(v, list)}


@cache
def entry_class_of(family: str) -> type[EstimatorEntry]:
    keys: dict[str, Any] = {}
    for name, parameter in resolve(FAMILIES[family]).parameters.items():
        limits = Field(ge=parameter.low, le=parameter.high)
        value = Annotated[Whole if parameter.kind is int else Number, limits]  # type: ignore[valid-type]
        keys[name] = Sweep[value], [parameter.default]  # type: ignore[valid-type]
    keys |= dict.fromkeys(resolve(FAMILIES[family]).switches, (bool, True))
    return create_model(family, __base__=EstimatorEntry, **keys)


class _Named(NamedTuple):
    name: str
    given: object


def _with_names(entries: object) -> object:
    """An entry's name decides its keys."""
    if not isinstance(entries, dict):
        return entries
    return {name: _Named(name, given) for name, given in entries.items() if given is not None}


def _as_entry(named: _Named) -> EstimatorEntry:
    name, given = named
    if callable(given) or hasattr(given, "fit"):
        given = {"class": given}
    if not isinstance(given, dict):
        return EstimatorEntry.model_validate(given)
    given = {key: value for key, value in given.items() if value is not None}
    if {"class", "steps"} <= given.keys():
        raise ValueError("give either `class` or `steps`")
    if given.keys() & {"class", "steps"}:
        if stray := given.keys() - {*EstimatorEntry.known_keys()}:
            raise ValueError(
                f"takes no `{min(stray)}`; the parameters of a class go under `params`"
            )
        return EstimatorEntry.model_validate(given)
    if name not in FAMILIES:
        raise ValueError(f"'{name}' needs a `class`; only {', '.join(FAMILIES)} are built in")
    if given.get("params"):
        raise ValueError(f"'{name}' is built in and takes no `params`")
    if (library := resolve(FAMILIES[name]).library) and not find_spec(library[0]):
        raise ValueError(f"'{name}' needs: pip install {library[1]}")
    return entry_class_of(name).model_validate(given)


def short(value: object) -> str:
    is_long = isinstance(value, float) and len(str(value)) > 12
    return f"{value:.6g}" if is_long else str(nested.shown(value))


def _checked(entries: dict[str, EstimatorEntry]) -> dict[str, EstimatorEntry]:
    if not entries:
        raise ValueError("at least one estimator is needed")
    for name, entry in entries.items():
        if name.endswith(TUNED_ENTRY):
            raise ValueError(f"the ending of '{name}' is kept for what `tune` adds")
        for parameter, values in entry.swept.items():
            if not values or len(set(map(short, values))) < len(values):
                under = name if entry.is_built_in else f"{name}.params"
                raise ValueError(f"{under}.{parameter} is empty or repeats a value")
    count = sum(math.prod(map(len, entry.swept.values())) for entry in entries.values())
    if count > MAX_SWEEP:
        raise ValueError(f"the sweeps make {count} estimators; the limit is {MAX_SWEEP}")
    first = [name for name in LISTED_FIRST if name in entries]
    return {name: entries[name] for name in [*first, *entries]}


Estimators = Annotated[
    Entries[Annotated[SerializeAsAny[EstimatorEntry], BeforeValidator(_as_entry)]],
    BeforeValidator(_with_names),
    AfterValidator(_checked),
]
