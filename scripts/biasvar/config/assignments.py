"""`--set a.b.c=value`, which replaces the value of one key."""

from biasvar.config import yaml_text
from biasvar.config.mistakes import full_width
from biasvar.config.raw import Raw
from biasvar.core.errors import BiasvarError, nearest

ENTRIES = ["studies"], ["datasets"]


def assigned(config: dict[str, Raw], assignment: str) -> dict[str, Raw]:
    key, _, value = assignment.partition("=")
    if not (value.strip() and all(parts := key.strip().split("."))):
        raise BiasvarError(f"--set {assignment}: write it as a.b.c=value{full_width(assignment)}")
    return _with_value(config, [], parts, value, f"--set {key}")


def _with_value(
    section: object, path: list[str], parts: list[str], value: str, name: str
) -> dict[str, Raw]:
    section = {} if section is None else section
    if not isinstance(section, dict):
        raise BiasvarError(f"{name}: {'.'.join(path)} has no keys, so set the whole of it")
    # A name may itself hold dots, or be a number.
    keys = {str(key): key for key in section}
    count = max((n for n in range(len(parts) + 1) if ".".join(parts[:n]) in keys), default=1)
    first, rest = ".".join(parts[:count]), parts[count:]
    key = keys.get(first, first)
    given = None if rest else yaml_text.load(value, name, under=[*path, first])
    if path in ENTRIES and first not in keys and given is None:  # a typo, and no new entry
        hint = nearest(first, keys, "to add it, set the whole of it")
        raise BiasvarError(f"{name}: the config has no {path[0]}.{first}{hint}")
    if rest:
        given = _with_value(section.get(key), [*path, first], rest, value, name)
    return section | {key: given}
