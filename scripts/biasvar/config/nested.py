"""Estimators inside the parameters of others, and the sweeps at any depth in them."""

import re
from collections import Counter
from collections.abc import Iterator

from biasvar.config.fields import check_reference, spelled_out
from biasvar.config.raw import Raw
from biasvar.core.masking import is_secret_name, masked, refuse_masked, secrets_in
from biasvar.estimators.family import Nested
from biasvar.usercode.objects import recorded
from biasvar.usercode.tuples import decode_key, is_written_tuple, with_tuples

PIPELINE = "sklearn.pipeline.Pipeline"
Path = tuple[str, ...]
Entry = dict[str, Raw]  # of an estimator: `class` or `steps`, and `params`


def is_estimator(value: object) -> bool:
    return (
        isinstance(value, dict)
        and bool(value.keys() & {"class", "steps"})
        and (value.keys() <= {"class", "steps", "params"})
    )


def _is_import(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == {"import"}


def checked_params(params: object) -> object:
    """With ranges and log grids spelled out, at any depth."""
    if not isinstance(params, dict):
        return params
    for name, value in params.items():
        refuse_masked(name, value)
    return {name: _checked(spelled_out(value)) for name, value in params.items()}


def _checked(value: Raw) -> Raw:
    if isinstance(value, list):
        return [_checked(part) for part in value]
    if type(value) is tuple:
        return {"tuple": _checked(list(value))}
    if _is_import(value):
        return {"import": check_reference(value["import"])}
    if not is_estimator(value):
        with_tuples(value)  # which refuses a malformed one
        return (
            {key: _checked(part) for key, part in value.items()} if type(value) is dict else value
        )
    params = checked_params(value.get("params") or {})
    if not isinstance(params, dict) or {"class", "steps"} <= value.keys():
        raise ValueError("an inner estimator needs `class` or `steps`, and `params` as keys")
    if "steps" in value:
        return {"steps": checked_steps(value["steps"]), "params": params}
    return {"class": check_reference(value["class"]), "params": params}


def checked_steps(steps: object) -> list[Entry]:
    if not isinstance(steps, list) or not steps:
        raise ValueError("`steps` should be a list of entries with a `class`")
    steps = [step if isinstance(step, dict) else {"class": step} for step in steps]
    if not all(map(is_estimator, steps)):
        raise ValueError("each of `steps` takes only `class` and `params`")
    return [_checked(step) for step in steps]


def short_name(entry: Entry) -> str:
    model = entry.get("class", PIPELINE)
    name = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
    return re.split("[.:]", name)[-1]


def _named_steps(entry: Entry) -> list[tuple[str, Entry]]:
    """Named as by scikit-learn's `make_pipeline`."""
    names = [short_name(step).lower() for step in entry.get("steps") or ()]
    numbered = (
        f"{name}-{names[: i + 1].count(name)}" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    )
    return list(zip(numbered, entry.get("steps") or (), strict=True))


def leaves(entry: Entry, path: Path = ()) -> Iterator[tuple[Path, Raw]]:
    """Every parameter that is not itself one estimator, with the way to it."""
    for name, value in [*_named_steps(entry), *entry["params"].items()]:
        if is_estimator(value):
            yield from leaves(value, (*path, name))
        else:
            yield (*path, name), value


def leaf_names(entry: Entry) -> dict[Path, str]:
    """A parameter goes by its own name, or where that is taken twice, as `step__name`."""
    paths = [path for path, _ in leaves(entry)]
    counts = Counter(path[-1] for path in paths)
    return {path: path[-1] if counts[path[-1]] == 1 else "__".join(path) for path in paths}


def built(entry: Entry, chosen: dict[Path, Raw], path: Path = ()) -> Nested:
    """The estimator, with one value chosen from each sweep."""

    def argument(name: str, value: Raw) -> Raw:
        way = *path, name
        if is_estimator(value):
            return built(value, chosen, way)
        return _literal(chosen.get(way, value))

    arguments = {name: argument(name, value) for name, value in entry["params"].items()}
    if entry.get("steps"):
        steps = [(name, argument(name, step)) for name, step in _named_steps(entry)]
        return Nested(PIPELINE, arguments | {"steps": steps})
    return Nested(entry["class"], arguments)


def _literal(value: Raw) -> Raw:
    """One value of a sweep may be, or hold, estimators; those cannot sweep in their turn."""
    if isinstance(value, list):
        return [_literal(part) for part in value]
    if is_written_tuple(value):
        return tuple(_literal(value["tuple"]))
    if _is_import(value):
        return Nested(value["import"], {}, is_called=False)
    if not is_estimator(value):
        if type(value) is dict:
            return {decode_key(key): _literal(part) for key, part in value.items()}
        return value
    inner = {path: sweep for path, sweep in leaves(value) if isinstance(sweep, list)}
    if any(len(sweep) != 1 for sweep in inner.values()):
        raise ValueError(
            f"{short_name(value)} is inside a list, so it cannot have a sweep of its own"
        )
    return built(value, {path: sweep[0] for path, sweep in inner.items()})


def without_secrets(path: Path, values: list[Raw]) -> list[Raw]:
    """The values of one parameter, which stay distinct."""
    name = next(filter(is_secret_name, path), "")
    return list(masked([_open_to_masking(value) for value in values], name))


def _open_to_masking(value: object) -> object:
    """An object's own text may show a secret, so one that holds any goes by its settings."""
    if isinstance(value, str | int | float):
        return value
    return next(filter(secrets_in, [recorded(value), str(value)]), value)


def shown(value: Raw) -> Raw:
    """A parameter's value for labels and coordinates."""
    if isinstance(value, list):
        return [shown(part) for part in value]
    if is_written_tuple(value) or type(value) is tuple:
        # As text, since a digest does not tell a tuple from a list.
        return str(tuple(shown(list(with_tuples(value)))))
    if _is_import(value):
        return short_name({"class": value["import"]})
    if not is_estimator(value):
        return str(with_tuples(value)) if type(value) is dict else value
    settings = ", ".join(f"{path[-1]}={shown(leaf)}" for path, leaf in leaves(value))
    return f"{short_name(value)}({settings})" if settings else short_name(value)
