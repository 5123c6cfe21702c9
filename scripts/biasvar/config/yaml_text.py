"""Reading and writing the config as YAML 1.2. Every route by which a config arrives ends here."""

import io
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

from ruamel.yaml import YAML, ScalarNode
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.representer import SafeRepresenter

from biasvar.config.mistakes import full_width
from biasvar.config.raw import Raw
from biasvar.core.errors import BiasvarError

MAX_VALUES = 100_000
_TAG = "tag:yaml.org,2002:"
# What these words mean, unquoted, as the argument of a class. Elsewhere they stay text, since a
# column may be called `no`.
_ARGUMENTS = {"yes": True, "on": True, "no": False, "off": False, "": None}
_ARGUMENTS |= {form(w): v for w, v in _ARGUMENTS.items() for form in (str.title, str.upper)}
_ARGUMENTS["None"] = None
_NAMED_BY_THE_USER = "studies", "datasets", "estimators"


class _Unquoted(str):
    """Text whose meaning depends on where it stands."""


class _Constructor(SafeConstructor):
    """Leaves dates and malformed numbers as text, for the config's own checks to judge."""


def _text(_: SafeConstructor, node: ScalarNode) -> str:
    return str(node.value) if node.style else _Unquoted(node.value)


def _number_or_text(construct: Callable[..., object]) -> Callable[..., object]:
    def number(constructor: SafeConstructor, node: ScalarNode) -> object:
        try:
            return construct(constructor, node)
        except ValueError, IndexError:
            return node.value

    return number


for _kind in "str", "timestamp", "value":
    _Constructor.add_constructor(_TAG + _kind, _text)
for _kind in "int", "float":
    _Constructor.add_constructor(
        _TAG + _kind, _number_or_text(SafeConstructor.yaml_constructors[_TAG + _kind])
    )
_Constructor.add_constructor(_TAG + "null", lambda _, node: None if node.value else _Unquoted())


def load(source: Path | str, name: str = "", under: Sequence[str] = ()) -> Raw:
    """The values in a file, or in a text that has a `name` and may lie `under` some keys."""
    name = name or str(source)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    content = source.read_bytes() if isinstance(source, Path) else source.encode()
    try:
        given = reader.load(content)
        _check_size(given)
        return _as_meant(given, ("", *under))
    except MarkedYAMLError as error:
        problem = error.problem
        if isinstance(error, DuplicateKeyError):
            problem = f"'{problem.split(chr(34))[1]}' is given twice"
        # The parser often stumbles only a line after the mistake.
        line = error.problem_mark.line
        lines = content.decode(errors="replace").split("\n")
        hint = full_width(
            "".join(text.partition("#")[0] for text in lines[max(line - 1, 0) : line + 1])
        )
        raise BiasvarError(f"{name}, line {line + 1}: {problem}{hint}") from None
    except YAMLError, RecursionError, TypeError:
        raise BiasvarError(f"{name} is not YAML text; save it as UTF-8") from None


def _check_size(given: object) -> None:
    """Aliases let a short file stand for an endless one."""
    values = [given]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if len(values) > MAX_VALUES:
            raise BiasvarError(f"the config holds more than {MAX_VALUES:,} values")


def _as_meant(value: object, path: tuple[object, ...]) -> object:
    if isinstance(value, dict):
        return {
            str(key) if isinstance(key, str) else key: _as_meant(part, (*path, key))
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_as_meant(part, path) for part in value]
    if not isinstance(value, _Unquoted):
        return value
    if any(
        key == "params" and above not in _NAMED_BY_THE_USER for above, key in pairwise(path[:-1])
    ):
        return _ARGUMENTS.get(value, str(value))
    return str(value) or {}  # `geometry:` with nothing after it is switched on


class _Representer(SafeRepresenter):
    """Quotes the text that `load` would otherwise take for something else."""


_Representer.add_representer(
    str,
    lambda self, text: self.represent_scalar(
        _TAG + "str", text, "'" if text in _ARGUMENTS else None
    ),
)


def dump(values: object) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.Representer, writer.width = _Representer, 72
    writer.dump(values, text)
    return text.getvalue()
