"""The keys that say how figures look, and which view of a study they give."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter
lazy from matplotlib.colors import is_color_like  # slow to import, and few configs need it

from biasvar.config.fields import Count, Number, Section, Sweep, each_of
from biasvar.config.mistakes import unknown_key
from biasvar.config.raw import Raw
from biasvar.estimators.registry import FAMILIES
from biasvar.text.words import Language

INCHES_PER = {"cm": 1 / 2.54, "mm": 1 / 25.4, "in": 1, "pt": 1 / 72}
MEANINGS = [
    *("error", "bias", "variance", "variance_helps", "noise", "training", "validation", "truth"),
    *FAMILIES,
    *(f"class_{number}" for number in range(10)),
]


def inches(length: str) -> float:
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(cm|mm|in|pt)\s*", length.lower())
    if not found:
        raise ValueError(f"{length!r} should be a length with its unit: 8.5cm, 85mm, 3.3in, 240pt")
    return float(found[1]) * INCHES_PER[found[2]]


def _width(length: str) -> str:
    if not 6 <= round(2.54 * inches(length), 6) <= 100:
        raise ValueError(f"should be from 6cm to 100cm, got {length}")
    return length


def _colors(given: object) -> dict[str, Raw] | list[Raw]:
    """A list, or a colour for some of the meanings."""
    if not given:
        return {}
    for meaning in given if isinstance(given, dict) else ():
        if meaning not in MEANINGS:
            raise ValueError(unknown_key(meaning, MEANINGS))
    for color in given.values() if isinstance(given, dict) else each_of(given):
        if not is_color_like(color):
            raise ValueError(f"{color!r} is not a colour; write a name, or '#0072B2' in quotes")
    return given if isinstance(given, dict) else each_of(given)


def _two_ends(ends: list[float | None]) -> list[float | None]:
    if ends[0] == ends[1]:
        raise ValueError("should be two different ends, as in [0, 1]")
    return ends


Scale = Literal["linear", "log"]
Limits = Annotated[
    list[Number | None], Field(min_length=2, max_length=2), AfterValidator(_two_ends)
]
Title = Annotated[str, Field(min_length=1, max_length=200)]
_TITLES_BY_PATH = TypeAdapter(
    dict[str, Title], config={"coerce_numbers_to_str": True, "defer_build": True}
)


def _titles(given: object) -> bool | dict[str, str]:
    if not isinstance(given, bool | dict):
        raise ValueError("should be true, false, or figures' paths with a title for each")
    return given if isinstance(given, bool) else _TITLES_BY_PATH.validate_python(given)


class Figures(Section):
    formats: Sweep[Literal["png", "svg", "pdf"]] = ["png"]
    dpi: Annotated[Count, Field(ge=30, le=600)] | None = None
    language: Language = "en"
    preset: Literal["screen", "slide", "paper"] = "screen"
    width: Annotated[str, AfterValidator(_width)] | None = None
    font_size: Annotated[Number, Field(ge=5, le=72)] | None = None
    font: str | None = None
    titles: Annotated[Raw, AfterValidator(_titles)] = True
    colors: Annotated[Raw, AfterValidator(_colors)] = {}
    style: str | None = None
    bayes_boundary: bool = True


class Plot(Section):
    x: str | None = None
    y: Annotated[list[str], BeforeValidator(each_of), Field(min_length=1, max_length=6)] | None = (
        None
    )
    hue: str | None = None
    col: str | None = None
    xscale: Scale | None = None
    yscale: Scale | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None
    title: Title | None = None
    show: (
        Annotated[list[Literal["points", "regions", "bayes"]], BeforeValidator(each_of)] | None
    ) = None
