"""What the engine knows of a shortcut."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from biasvar.core.arrays import Array
from biasvar.core.predictions import Predictions
from biasvar.estimators.family import Estimator
from biasvar.problems.problem import Problem


class Shortcut(ABC):
    """A way to a family's predictions that draws less than whole training sets."""

    least_block: ClassVar[int] = 1  # replicates, below which a block wastes work

    def __init__(self, problem: Problem, estimators: Sequence[Estimator]) -> None:
        self.problem, self.estimators = problem, estimators

    @abstractmethod
    def seconds(self) -> float:
        """The rough cost of one replicate; infinite for a problem that it does not suit."""

    @abstractmethod
    def predictions(self, start: int, stop: int) -> Iterator[Predictions]: ...

    @abstractmethod
    def training_set(self, replicate: int) -> tuple[Array, Array]:
        """X and y that give that replicate's predictions."""
