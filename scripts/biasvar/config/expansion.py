"""From the entries under `estimators` to labelled estimators."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Self

from pydantic import (
    model_validator,
)

from biasvar.config import nested
from biasvar.config.estimators import EstimatorEntry, Estimators, short
from biasvar.config.fields import (
    Seeded,
    each_of,
)
from biasvar.config.raw import Raw
from biasvar.estimators.family import Estimator, PathPlace, Tuning
from biasvar.estimators.registry import FAMILIES, FOREIGN, LINEAR, TUNED
from biasvar.losses.registry import LOSSES
from biasvar.storage.contents import TUNED_ENTRY
from biasvar.text.names import built_in_title
from biasvar.text.words import Words
from biasvar.usercode.objects import UserValue

LEAVE_ONE_OUT = 10**12  # folds


def _label(name: str, shown: dict[str, Raw]) -> str:
    settings = ", ".join(f"{key}={short(value)}" for key, value in shown.items())
    return f"{name}({settings})" if shown else name


def built_in(name: str, params: dict[str, Raw]) -> Estimator:
    numbers = {key: value for key, value in params.items() if not isinstance(value, bool)}
    # 1 and 1.0 are one value of a built-in parameter, so they get one label.
    label = _label(name, {k: int(v) if v % 1 == 0 and v < 1e15 else v for k, v in numbers.items()})
    return Estimator(
        label, built_in_title(Words(), name, numbers, label), name, FAMILIES[name], params
    )


def _built_ins(name: str, entry: EstimatorEntry) -> Iterator[Estimator]:
    for values in product(*entry.swept.values()):
        yield built_in(name, entry.settings | dict(zip(entry.swept, values, strict=True)))


def _foreign(name: str, entry: EstimatorEntry) -> Iterator[Estimator]:
    """Only the model holds the real secrets. The label and `params` are for showing."""
    paths = {key: path for path, key in nested.leaf_names(entry.as_nested).items()}
    swept = entry.swept
    visible = {
        key: nested.without_secrets(paths[key], each_of(value))
        for key, value in entry.settings.items()
    }
    for positions in product(*(range(len(values)) for values in swept.values())):
        chosen = dict(zip(swept, positions, strict=True))
        values = {paths[k]: swept[k] if k == entry.path else swept[k][i] for k, i in chosen.items()}
        params = {key: nested.shown(sweep[chosen.get(key, 0)]) for key, sweep in visible.items()}
        label = _label(name, {key: params[key] for key in swept})
        place = None
        if entry.path:
            of_fit = _label(name, {key: params[key] for key in swept if key != entry.path})
            place = PathPlace(of_fit, chosen[entry.path], len(swept[entry.path]))
        family, model = LINEAR if entry.linear else FOREIGN, nested.built(entry.as_nested, values)
        encode = None if entry.encode == "auto" else entry.encode
        yield Estimator(
            label, label, name, family, params, model, place, entry.measures, encode=encode
        )


def _tuned(name: str, entry: EstimatorEntry, members: list[Estimator], loss: str) -> Estimator:
    """What it chose is recorded as the one swept number, or else as a position from 1."""
    assert entry.tune
    swept = [key for key, values in entry.swept.items() if len(values) > 1]
    values = [member.params[swept[0]] for member in members]
    if len(swept) > 1 or not all(type(value) in (int, float) for value in values):
        values = list(range(1, len(members) + 1))
    candidates = (replace(m, family=FOREIGN) if m.model else m for m in members)
    folds = LEAVE_ONE_OUT if isinstance(entry.tune.folds, str) else entry.tune.folds
    tuning = Tuning(
        (*candidates,), (*map(float, values),), folds, entry.tune.validation, LOSSES[loss]
    )
    label = f"{name}(tuned)"
    title = built_in_title(Words(), name + TUNED_ENTRY, {}, label) if entry.is_built_in else label
    return Estimator(
        label, title, name + TUNED_ENTRY, TUNED, {}, members[0].model, None, entry.measures, tuning
    )


def models_of(estimators: Iterable[Estimator]) -> list[UserValue]:
    """Those that are not built in, at any depth, and their measures, as references or objects."""
    parts = [part for estimator in estimators for part in estimator.parts]
    models = [model for part in parts if part.model for model in part.model.models]
    return [*models, *(function for part in parts for function in part.measures.values())]


class WithEstimators(Seeded):
    estimators: Estimators
    depends_on: list[str] = []

    @model_validator(mode="after")
    def _sort_files(self) -> Self:
        self.depends_on = sorted(set(self.depends_on))
        return self

    @property
    def tuning_loss(self) -> str:
        raise NotImplementedError

    @property
    def entries(self) -> dict[str, EstimatorEntry]:
        """By their names in the results, where a tuned estimator is an entry of its own."""
        tuned = {name + TUNED_ENTRY: entry for name, entry in self.estimators.items() if entry.tune}
        return self.estimators | tuned

    @cached_property
    def expanded(self) -> list[Estimator]:
        expanded: list[Estimator] = []
        for name, entry in self.estimators.items():
            members = [*(_built_ins if entry.is_built_in else _foreign)(name, entry)]
            expanded += members
            if entry.tune:
                expanded.append(_tuned(name, entry, members, self.tuning_loss))
        return expanded

    @property
    def labels(self) -> list[str]:
        return [estimator.label for estimator in self.expanded]

    @property
    def models(self) -> list[UserValue]:
        return models_of(self.expanded)

    def beyond_rows(self, rows: int, dimension: int) -> str:
        """A setting that needs more training rows than these, in words; or nothing."""
        for estimator in reversed(self.expanded):
            needed, words = estimator.rows_needed(dimension)
            if needed > rows:
                return f"estimators.{estimator.name.removesuffix(TUNED_ENTRY)}.{words}"
        return ""
