"""What a summary is told."""

from dataclasses import dataclass, field
from typing import Any

from biasvar.core.provenance import Provenance
from biasvar.core.terms import Terms, terms_as_attrs
from biasvar.engine.block import CellWork
from biasvar.estimators.family import Estimator
from biasvar.text.notes import Note


@dataclass(frozen=True)
class Decomposition:
    """What every result with terms has."""

    estimators: list[Estimator]
    axes: dict[str, list[Any]]
    loss: str  # its name in the config
    terms: Terms
    provenance: Provenance

    @property
    def labels(self) -> dict[str, list[Any]]:
        """The coordinates of the estimators and of the cells."""
        return {"estimator": [estimator.label for estimator in self.estimators]} | self.axes

    @property
    def attrs(self) -> dict[str, str | int]:
        return self.provenance.attrs | terms_as_attrs(self.loss, self.terms)


@dataclass(frozen=True)
class StudySettings:
    decomposition: Decomposition
    axes_of_points: list[str]  # those along which the test points or the target differ
    points: int  # the most in any cell
    baseline: str
    precision: float
    stored_replicates: int  # replicates whose predictions are stored
    kept_replicates: int  # likewise, for the measures that are kept for each
    keep_predictions: bool
    stops_when_precise: bool
    notes: list[Note]  # on its table of inputs


@dataclass(frozen=True)
class SummarySettings[S]:
    """The names of a job's inputs stand for the last two, so these do not count as changes."""

    of: S
    work: list[CellWork] = field(compare=False)
    # For each block of each work: its file among the job's inputs, and its key in that file.
    locations: list[list[tuple[int, str]]] = field(compare=False)
