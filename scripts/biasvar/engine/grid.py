"""The cells of a study or of a dataset's resampling, and how much to run in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from biasvar.core.terms import Place
from biasvar.estimators.family import Estimator
from biasvar.problems.problem import Problem


@dataclass(frozen=True)
class Cell[P: Problem]:
    place: Place
    problem: P


@dataclass(frozen=True)
class Grid[P: Problem]:
    cells: Sequence[Cell[P]]
    estimators: list[Estimator]
    replicates: dict[str, int]  # by the name of the estimators' entry
    block_size: int | None = None
    # The entries that stop sooner, at this relative standard error of the MSE.
    precisions: dict[str, float] = field(default_factory=dict)
    # The entries that get at least so many where a replicate costs next to nothing.
    if_cheap: dict[str, int] = field(default_factory=dict)

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The values along each dimension."""
        dims = self.cells[0].place
        return {dim: list(dict.fromkeys(cell.place[dim] for cell in self.cells)) for dim in dims}

    def __iter__(self) -> Iterator[Cell[P]]:
        return iter(self.cells)
