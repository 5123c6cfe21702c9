"""A line for each mistake in a config, with a hint where there is one."""

import re
import unicodedata
from contextlib import suppress
from functools import reduce
from operator import getitem

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from biasvar.config.raw import Raw
from biasvar.core.dotted import resolve
from biasvar.core.errors import BiasvarError, nearest

MOST_LINES = 40
_FULL_WIDTH = re.compile("[：，；（）［］｛｝＝．－\u3000、。【】“”‘’]")
_WITHOUT_NORMAL_FORM = str.maketrans("、。【】“”‘’", ",.[]\"\"''")


def unknown_key(key: object, known: list[str]) -> str:
    return f"unknown key '{key}'" + nearest(str(key), known, f"known: {', '.join(known)}")


def wrong_level(key: object) -> str:
    """A hint, if the key is known somewhere."""
    # By name, since that module imports every section, and those import this one.
    homes = resolve("biasvar.config.levels.homes_of")(key)
    return f"; `{key}` belongs {' or '.join(homes)}" if homes else ""


def full_width(text: str) -> str:
    """A hint, if the text has punctuation that a Chinese keyboard types and YAML does not know."""
    if not (found := _FULL_WIDTH.search(text)):
        return ""
    plain = unicodedata.normalize("NFKC", found[0].translate(_WITHOUT_NORMAL_FORM))
    plain = ": " if plain == ":" else plain
    return f"; type {plain!r} in place of the full-width '{found[0]}'"


def validated[S: BaseModel](section: type[S], given: object) -> S:
    try:
        return section.model_validate(given)
    except ValidationError as error:
        problems = error.errors()
    lines = [*dict.fromkeys(line for problem in problems for line in _lines(problem, given))]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"and {len(lines) - MOST_LINES} more"]
    raise BiasvarError("\n".join(lines))


def _lines(problem: ErrorDetails, given: object) -> list[str]:
    place = problem["loc"]
    key = ".".join(str(part) for part in place if part != "[key]")
    if not isinstance(_given_at(given, place[:-1]), list | tuple):
        key = key.removesuffix(".0")  # a lone value, checked as a list of one
    cause = re.sub("^(Value error,|Input) ", "", problem["msg"])
    cause, is_no_section = re.subn(r"a valid dictionary.*", "keys with values", cause)
    if problem["type"] == "missing":
        cause = "is required"
    elif problem["type"] != "value_error":
        cause += f", got {problem['input']!r:.60}"
    if is_no_section and len(place) > 1 and place[-2] in ("studies", "datasets", "estimators"):
        cause += wrong_level(place[-1])
    lines = [f"{key}: {line}" if key else line for line in cause.split("\n")]
    return [line.removesuffix("?") + hint if (hint := full_width(line)) else line for line in lines]


def _given_at(given: Raw, place: tuple[int | str, ...]) -> object:
    with suppress(LookupError, TypeError):
        return reduce(getitem, place, given)
    return None
