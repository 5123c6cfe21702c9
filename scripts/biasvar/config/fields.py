"""Value types that the config's sections share."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    model_validator,
)

from biasvar.config.mistakes import unknown_key, wrong_level
from biasvar.config.raw import Raw
from biasvar.core.errors import nearest
from biasvar.core.masking import masked_config
from biasvar.losses.registry import LOSSES
from biasvar.usercode.objects import UserValue

DEFAULT_SEED = 2009
MAX_SWEEP = 200
T = TypeVar("T")
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="wrap")
    @classmethod
    def _name_unknown_keys(cls, given: object, check: Callable[[object], Self]) -> Self:
        """Each with a hint, and together with the mistakes in the known ones."""
        known = cls.known_keys()
        if not isinstance(given, dict) or given.keys() <= {*known}:
            return check(given)
        causes = "\n".join(
            f"unknown key '{key}'{hint}" if (hint := wrong_level(key)) else unknown_key(key, known)
            for key in given
            if key not in known
        )
        problems: list[Any] = [{"type": "value_error", "input": given, "ctx": {"error": causes}}]
        try:
            check({key: given[key] for key in given if key in known})
        except ValidationError as error:
            # A misspelt key is missing too, which is the same mistake.
            problems += [
                problem
                for problem in error.errors()
                if not (problem["type"] == "missing" and f"'{problem['loc'][0]}'?" in causes)
            ]
        raise ValidationError.from_exception_data(cls.__name__, problems)


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}")
    if isinstance(value, str) and not value.isdigit():
        with suppress(ValueError):
            return float(value)
    return value.item() if isinstance(value, Real) and hasattr(value, "item") else value


def spelled_out(value: Raw) -> Raw:
    """`1..5`, a log grid, a range or a flat array as a list; anything else as it is."""
    if isinstance(value, dict) and "log" in value and value.keys() <= {"log", "n"}:
        return _log_grid(value)
    if isinstance(value, str) and (ends := re.fullmatch(r"(\d+) *\.\. *(\d+)", value)):
        value = range(int(ends[1]), int(ends[2]) + 1)
    if isinstance(value, range) and value[MAX_SWEEP:]:
        raise ValueError(f"should hold 1 to {MAX_SWEEP} values")
    if getattr(value, "ndim", None) == 1:
        return value.tolist()
    return list(value) if isinstance(value, range) else value


class _LogGrid(list[float]):
    """Its values are rounded where a key takes whole numbers."""


def _log_grid(given: dict[str, Raw]) -> _LogGrid:
    ends, count = given["log"], given.get("n")
    is_pair = isinstance(ends, list | tuple) and len(ends) == 2
    if not (is_pair and all(isinstance(end, Real) and 0 < float(end) < 1e100 for end in ends)):
        raise ValueError("a log grid needs two positive ends, as in {log: [0.01, 100], n: 9}")
    if not (isinstance(count, int) and 2 <= count <= MAX_SWEEP):
        raise ValueError(f"a log grid needs `n`, from 2 to {MAX_SWEEP}")
    steps = (ends[0] * (ends[1] / ends[0]) ** (i / (count - 1)) for i in range(count))
    return _LogGrid(float(f"{step:.12g}") for step in steps)


def _swept(value: object, check: Callable[[object], list[Raw]]) -> list[Raw]:
    value = spelled_out(value)
    try:
        return sorted(set(check(_sweep(value))))
    except ValidationError as error:
        needs_whole = any("int" in problem["type"] for problem in error.errors())
        if isinstance(value, _LogGrid) and needs_whole:
            return sorted(set(check([round(step) for step in value])))
        raise


def _one_or_swept(value: object, check: Callable[[object], list[Raw]]) -> Raw:
    """A lone number stays one, and so makes no dimension."""
    spelled = spelled_out(value)
    values = _swept(spelled, check)
    return values if isinstance(spelled, list | tuple) else values[0]


def each_of(value: Raw) -> list[Raw]:
    return value if isinstance(value, list) else [value]


def _sweep(value: Raw) -> list[Raw]:
    if isinstance(value, str) and re.fullmatch(r"\d+ *[-:,] *\d[\d .:,-]*", value):
        raise ValueError(f"write {value!r} as a range like 1..10, or a list like [1, 5]")
    if isinstance(value, str | dict) or not hasattr(value, "__len__"):
        return [value]
    if not 1 <= len(value) <= MAX_SWEEP:
        raise ValueError(f"should hold 1 to {MAX_SWEEP} values, not {len(value)}")
    return list(value)


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w([\w.-]*\w)?", name) or _DEVICE_NAME.fullmatch(name):
        raise ValueError(
            f"{name!r} is not a plain file name: use letters, digits, '_', '-' and '.'"
        )
    if len(name.encode()) > 100:
        raise ValueError("the name is longer than 100 bytes")
    return name


def _known_loss(name: str) -> str:
    if name not in LOSSES:
        raise ValueError(
            f"unknown loss '{name}'{nearest(name, LOSSES, 'known: ' + ', '.join(LOSSES))}"
        )
    return name


def _validate_auto_or_bool(value: object) -> object:
    """Give one error for a wrong value, where the union would give two."""
    try:
        return value if value == "auto" else TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError(f"should be auto, true or false, not {value!r}") from None


def _switched_on(entries: object) -> object:
    if not isinstance(entries, dict):
        return {} if entries is None else entries
    return {name: entry for name, entry in entries.items() if entry is not None}


def _in_order[T](entries: dict[str, T]) -> dict[str, T]:
    """Key order carries no meaning, so fix one."""
    check_distinct(entries, "names")
    return dict(sorted(entries.items()))


Number = Annotated[float, BeforeValidator(_number), Field(ge=-1e100, le=1e100)]
Whole = Annotated[int, BeforeValidator(_number), Field(ge=0)]
Count = Annotated[int, BeforeValidator(_number), Field(ge=1)]
Seed = Annotated[Whole, Field(lt=2**63)]
Sweep = Annotated[list[T], WrapValidator(_swept)]
if TYPE_CHECKING:
    type OneOrSweep[T] = T | list[T]
else:
    OneOrSweep = Annotated[
        list[T], WrapValidator(_one_or_swept), PlainSerializer(lambda value: value)
    ]
AutoOrBool = Annotated[bool | Literal["auto"], BeforeValidator(_validate_auto_or_bool)]
LossName = Annotated[str, AfterValidator(_known_loss)]
Name = Annotated[str, AfterValidator(_plain_name)]
Entries = Annotated[dict[Name, T], BeforeValidator(_switched_on), AfterValidator(_in_order)]


class Seeded(Section):
    """An entry that may have a seed of its own."""

    seed: Seed | None = None

    def recorded(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """The keys that its result records, without secrets. The seed is stored apart."""
        return dict(masked_config(self.model_dump(exclude={"seed", "plot", *without})))


def check_distinct(names: Iterable[str], what: str) -> None:
    """As file names, on systems that ignore letter case."""
    seen: dict[str, str] = {}
    for name in names:
        if name.casefold() in seen:
            raise ValueError(
                f"the {what} '{seen[name.casefold()]}' and '{name}' would share a file"
            )
        seen[name.casefold()] = name


def check_reference(value: object, instead: str = "") -> UserValue:
    """Python objects pass; text must say where to find one."""
    if isinstance(value, str):
        if re.fullmatch(r".+\.py:\w+|\w+(\.\w+)*[.:]\w+", value) and not value.endswith(".py"):
            return value
    elif callable(value) or hasattr(value, "fit"):
        return value
    raise ValueError(f"{value!r} should be {instead}'file.py:name' or 'package.name'")


def _symmetrised(matrix: list[list[float]]) -> list[list[float]]:
    """A computed covariance is symmetric only up to rounding, perhaps in single precision."""
    places = range(len(matrix))
    for i, j in combinations(places, 2):
        if abs(matrix[i][j] - matrix[j][i]) > 1e-6 * abs(matrix[i][i] * matrix[j][j]) ** 0.5:
            raise ValueError("the covariance is not symmetric")
    return [[(matrix[i][j] + matrix[j][i]) / 2 for j in places] for i in places]


def check_covariance(matrix: list[list[float]]) -> list[list[float]]:
    if not 1 <= len(matrix) <= 100 or any(len(row) != len(matrix) for row in matrix):
        raise ValueError("a covariance must be a square matrix of at most 100 rows")
    matrix = _symmetrised(matrix)
    rest = matrix
    for i in range(len(matrix)):  # every pivot of the elimination must be positive
        (pivot, *top), *below = rest
        if pivot <= 1e-12 * abs(matrix[i][i]):
            raise ValueError("the covariance is not positive definite")
        rest = [
            [x - row[0] * t / pivot for x, t in zip(row[1:], top, strict=True)] for row in below
        ]
    return matrix


Covariance = Annotated[list[list[Number]], AfterValidator(check_covariance)]
