"""The keys that say what a study draws: its target, inputs, noise and test points."""

import inspect
import os
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    model_serializer,
    model_validator,
)

from biasvar.config.fields import (
    Count,
    Covariance,
    Number,
    OneOrSweep,
    Section,
    check_reference,
    each_of,
    spelled_out,
)
from biasvar.config.mistakes import unknown_key
from biasvar.config.raw import Raw
from biasvar.config.table_keys import TableKeys
from biasvar.core.masking import refuse_masked
from biasvar.problems import noise
from biasvar.problems.targets import TARGETS, is_built_in
from biasvar.tables.source import TableSource
from biasvar.usercode.objects import UserValue
from biasvar.usercode.tuples import with_tuples

INPUT_KEYS = {
    "uniform": ("low", "high"),
    "gaussian": ("mean", "sd", "correlation", "ar1", "covariance"),
    "custom": ("sampler", "params"),
    "table": (*TableKeys.model_fields, "standardize"),
}
PointCount = Annotated[Count, Field(le=10_000)]


def _checked_params(params: dict[str, Raw]) -> dict[str, Raw]:
    for name, value in params.items():
        refuse_masked(name, value)
        values = with_tuples(each_of(value))
        if isinstance(value, list) and len(values) != 1:
            if not all(isinstance(swept, int | float | str) for swept in values):
                raise ValueError(f"{name} can sweep only numbers or text")
            if not values or len(set(map(str, values))) < len(values):
                raise ValueError(f"{name} is empty or repeats a value")
    return params


# The keywords of a function. A list is a sweep.
Params = Annotated[
    dict[str, Annotated[Raw, BeforeValidator(spelled_out)]], AfterValidator(_checked_params)
]


def _as_text(path: object) -> object:
    return os.fspath(path) if isinstance(path, os.PathLike) else path


FilePath = Annotated[str, BeforeValidator(_as_text)]


class InputsEntry(TableKeys):
    kind: Literal["uniform", "gaussian", "custom", "table"] = "uniform"
    low: OneOrSweep[Number] = -1
    high: OneOrSweep[Number] = 1
    mean: OneOrSweep[Number] = 0
    sd: OneOrSweep[Annotated[Number, Field(gt=0)]] = 1
    correlation: OneOrSweep[Annotated[Number, Field(gt=-1, lt=1)]] = 0
    ar1: OneOrSweep[Annotated[Number, Field(gt=-1, lt=1)]] = 0
    covariance: Covariance | None = None
    sampler: Annotated[UserValue, AfterValidator(check_reference)] | None = None
    params: Params = {}
    path: OneOrSweep[FilePath] = ""  # type: ignore[assignment]
    standardize: OneOrSweep[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, given: object) -> object:
        if isinstance(given, str) and given in INPUT_KEYS:
            return {"kind": given}
        if isinstance(given, str) or callable(given):
            given = {"sampler": given}
        if isinstance(given, dict) and "sampler" in given:
            given = {"kind": "custom"} | given
        if isinstance(given, dict) and given.keys() & {"path", "data"}:
            given = {"kind": "table"} | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if stray := self.model_fields_set - {"kind", *INPUT_KEYS[self.kind]}:
            raise ValueError(f"`{min(stray)}` does not apply to kind '{self.kind}'")
        if each_of(self.low)[-1] >= each_of(self.high)[0]:
            raise ValueError("`low` must be below `high`")
        if self.covariance and (self.sd != 1 or self.correlation or self.ar1):
            raise ValueError("give either `covariance`, or `sd` and `correlation` or `ar1`")
        if self.correlation and self.ar1:
            raise ValueError("give either `correlation` or `ar1`")
        if self.kind == "table":
            self.check_table()
        if self.kind == "custom" and self.sampler is None:
            raise ValueError("kind 'custom' needs a `sampler`")
        return self

    @property
    def sources(self) -> dict[str, TableSource]:
        """Its tables, by their paths."""
        paths = each_of(self.path) if self.kind == "table" else []
        return {path: replace(self.source, path=path) for path in paths}

    @model_serializer
    def _keys_of_kind(self) -> dict[str, Any]:
        keys = (key for key in ("kind", *INPUT_KEYS[self.kind]) if key != "data")
        return {key.removesuffix("_"): getattr(self, key) for key in keys}


class TargetEntry(Section):
    function: UserValue
    params: Params = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.function = _as_function(self.function)
        if is_built_in(self.function):
            for name, value in self.params.items():
                _check_keyword(self.function, name, with_tuples(each_of(value)))
        return self


def _check_keyword(target: str, name: str, values: list[Raw]) -> None:
    keywords = dict(list(inspect.signature(TARGETS[target].function).parameters.items())[1:])
    if name not in keywords:
        raise ValueError(
            unknown_key(name, list(keywords)) if keywords else f"{target} has no params"
        )
    is_count = keywords[name].annotation is int
    for value in values:
        if type(value) not in ((int,) if is_count else (int, float)) or (is_count and value < 1):
            raise ValueError(f"params.{name} should be a {'count' if is_count else 'number'}")


def _as_function(given: object) -> object:
    return given if is_built_in(given) else check_reference(given, f"{', '.join(TARGETS)}, ")


def checked_target(given: object) -> Raw:
    """A name or a function; with keywords, a mapping of `function` and `params`."""
    if not isinstance(given, dict):
        return _as_function(given)
    entry = TargetEntry.model_validate(given)
    return dict(entry) if entry.params else entry.function


class NoiseEntry(Section):
    kind: UserValue = "gaussian"
    df: OneOrSweep[Annotated[Number, Field(gt=2)]] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind not in noise.KINDS:
            check_reference(self.kind, f"{', '.join(noise.KINDS)}, ")
        if (self.kind == "student_t") != (self.df is not None):
            raise ValueError("`df` goes with kind 'student_t', which needs it")
        return self


def checked_noise(given: object) -> dict[str, Raw]:
    entry = NoiseEntry.model_validate(given if isinstance(given, dict) else {"kind": given})
    return entry.model_dump(exclude_none=True)


_NOISE_SD: TypeAdapter[Raw] = TypeAdapter(OneOrSweep[Annotated[Number, Field(ge=0)]])


def checked_noise_sd(given: object) -> Raw:
    is_function = callable(given) or (
        isinstance(given, str) and not given[:1].isdigit() and given[:1] not in "-+."
    )
    is_function |= isinstance(given, str) and ".py:" in given
    return check_reference(given, "a number, ") if is_function else _NOISE_SD.validate_python(given)


class PointsEntry(Section):
    random: PointCount | None = None
    inputs: InputsEntry | None = None
    grid: Annotated[PointCount, Field(ge=2)] | None = None
    points: Annotated[list[list[Number]], Field(min_length=1, max_length=10_000)] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(way is not None for way in (self.random, self.grid, self.points)) != 1:
            raise ValueError("give one of `random`, `grid` and `points`")
        if self.inputs and not self.random:
            raise ValueError("`inputs` goes with `random`")
        if self.inputs and self.inputs.kind == "table":
            raise ValueError("a table can be the study's `inputs`, but not the test points' alone")
        return self


def checked_at(given: Raw) -> Raw:
    if isinstance(given, dict):
        lists = {
            key: value.tolist() if hasattr(value, "tolist") else value
            for key, value in given.items()
        }
        return {k: v for k, v in PointsEntry.model_validate(lists).model_dump().items() if v}
    if isinstance(given, str):
        if given not in ("origin", "training"):
            raise ValueError(f"{given!r} should be origin, training, a point, or {{random: COUNT}}")
        return given
    if hasattr(given, "__len__"):
        return TypeAdapter(list[Number]).validate_python(list(given))
    return TypeAdapter(Number).validate_python(given)
