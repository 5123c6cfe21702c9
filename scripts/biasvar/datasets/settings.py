"""What the stages of a dataset are told."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from biasvar.core.provenance import Provenance
from biasvar.engine.settings import Decomposition
from biasvar.estimators.family import Estimator, Nested
from biasvar.problems.fresh_sets import FreshSets
from biasvar.text.notes import Note


class Shape(NamedTuple):
    """The size of a dataset."""

    rows: int
    features: int
    classes: int  # 0 for a numeric outcome
    test_rows: int
    largest_fold: int  # the most rows that a fit in cross-validation lacks
    fold_count: int
    # Each size of the groups that are held out together, with its count. A lone row is a group.
    group_sizes: list[list[int]]

    @property
    def group_count(self) -> int:
        return sum(count for _, count in self.group_sizes)

    @property
    def fitted_rows(self) -> int:
        """The fewest that a fit has whose error is reported."""
        return self.rows if self.test_rows else self.rows - self.largest_fold


@dataclass(frozen=True)
class PointsSettings[S]:
    source: S
    provenance: Provenance


@dataclass(frozen=True)
class FitSettings:
    seed: int
    estimators: list[Estimator]
    curve: list[Estimator]  # one for each k of the error curve
    folds: int | Nested  # their number, or a splitter
    standardize: bool | Literal["auto"]
    notes: list[Note]
    provenance: Provenance


@dataclass(frozen=True)
class ResampleSettings:
    decomposition: Decomposition
    method: str  # where the training sets come from, in words
    n_train: int | None  # their size, unless there is a learning curve
    # What the report's sliders show, if anything: these estimators on some of those sets.
    framed: list[Estimator]
    framed_sets: FreshSets | None
    notes: list[Note]
