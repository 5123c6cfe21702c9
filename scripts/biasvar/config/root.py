"""The whole config, put together from its layers."""

from collections.abc import Sequence
from functools import reduce
from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from biasvar.config.assignments import assigned
from biasvar.config.dataset import DatasetEntry, entry_class
from biasvar.config.fields import DEFAULT_SEED, Count, Entries, Section, Seed, Seeded, Sweep, T
from biasvar.config.figures import Figures
from biasvar.config.mistakes import full_width, validated
from biasvar.config.raw import Raw
from biasvar.config.study import Study
from biasvar.core.errors import BiasvarError

_MAY_BE_BLANK = BeforeValidator(lambda given: given or {})
Few = Annotated[Sweep[T], Field(max_length=8)]


class Geometry(Seeded):
    dimensions: Few[Annotated[Count, Field(le=100)]] = [1, 2, 3, 10]
    n_points: Annotated[Count, Field(le=10_000)] = 1000
    replicates: Annotated[Count, Field(ge=2, le=100_000)] = 500
    n_shown: Annotated[Count, Field(ge=2, le=1000)] = 15
    density: Annotated[Count, Field(ge=2, le=1000)] = 100
    n_ball: Few[Annotated[Count, Field(le=10**12)]] = [50, 500, 5000]


AnyDataset = Annotated[
    SerializeAsAny[DatasetEntry],
    BeforeValidator(lambda given: entry_class(given).model_validate(given)),
]


class Report(Section):
    source: bool = True


class Config(Section):
    seed: Seed = DEFAULT_SEED
    datasets: Entries[AnyDataset] = {}
    geometry: Geometry | None = None
    studies: Entries[Study] = {}
    figures: Annotated[Figures, _MAY_BE_BLANK] = Field(default_factory=Figures)
    report: Annotated[Report, _MAY_BE_BLANK] = Field(default_factory=Report)

    def seed_of(self, entry: Seeded) -> int:
        return self.seed if entry.seed is None else entry.seed


def build_config(*layers: Raw, assignments: Sequence[str] = ()) -> Config:
    """Each layer is laid over those before it, key by key. The assignments come last."""
    try:
        for layer in layers:
            if not isinstance(layer, dict | None):
                raise BiasvarError(f"should be keys with values{full_width(str(layer))}")
        given = (layer for layer in layers if layer is not None)
        merged: dict[str, Raw] = reduce(_merged, given, {})
        return validated(Config, reduce(assigned, assignments, merged))
    except BiasvarError as error:
        raise BiasvarError(f"bad config\n{error}") from None


def _merged(base: Raw, override: Raw) -> Raw:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    if "kind" in base and override.get("kind", base["kind"]) != base["kind"]:
        return override  # the keys of one kind mean nothing to another
    return base | {key: _merged(base.get(key), value) for key, value in override.items()}
