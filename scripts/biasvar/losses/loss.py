"""What the engine knows of a loss."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Coding, Output
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact, Predictions, Truth
from biasvar.core.terms import Terms

GROUPS = 64  # of replicates, and of sampled test points

# For a linear smoother, the noise in the responses is absent or integrated out where it can be.
type NoiseIs = Literal["absent", "integrated", "drawn"]


@dataclass
class Decomposer(ABC):
    """The class names some terms, and an instance estimates them from replicates' predictions.

    A subclass is a dataclass whose further fields are arrays, or dataclasses of them. An estimate
    is (estimators,).
    """

    truth: Truth

    terms: ClassVar[Terms]
    compared: ClassVar[tuple[str, ...]]  # the terms that get differences and ratios

    @property
    @abstractmethod
    def replicates(self) -> int: ...

    @property
    def grouping(self) -> tuple[int, int]:
        """How many groups the jackknife has, and how many replicates in a row go to one."""
        return GROUPS, 1

    @abstractmethod
    def add(self, predictions: Predictions) -> None:
        """How a run is cut into calls changes no bit of the sums."""

    @abstractmethod
    def merge(self, later: Self) -> None: ...

    @abstractmethod
    def estimates(self, columns: slice, theory: Sequence[Exact]) -> Estimates:
        """Each term over all test points, for some estimators. `theory` is about those."""


@dataclass
class Loss(Decomposer):
    """How predictions (replicates, points, estimators) are scored, and split given the truth."""

    needs_classes: ClassVar[bool] = False
    most_classes: ClassVar[float] = 2
    output: ClassVar[Output] = "probability"  # the form of the predictions that it scores
    # With random test points: how many replicates in a row get the same fresh ones, and how many
    # from the first must also predict at those that all share.
    sharing_fresh_points: ClassVar[int]
    first_at_shared_points: ClassVar[int] = 0

    @classmethod
    @abstractmethod
    def empty(cls, truth: Truth, estimators: int, noise_is: NoiseIs) -> Self: ...

    @staticmethod
    def predicted(values: Array, coding: Coding) -> Array:
        """What a fit's values count as under this loss."""
        return values

    @staticmethod
    def convert_for_storage(predicted: Array) -> Array:
        """Return the predictions in the form that a result stores."""
        return predicted.astype(float)

    @staticmethod
    @abstractmethod
    def of_outcomes(predicted: Array, outcomes: Array) -> Array:
        """The loss of each single prediction."""

    @classmethod
    def disagreement(cls, predicted: Array, other: Array) -> Array:
        """What one prediction loses if the other is right."""
        return cls.of_outcomes(predicted, other)

    @abstractmethod
    def expected(self, predicted: Array, truth: Array, noise: Array) -> Array:
        """The loss of each prediction, on average over a new outcome at its point."""

    def errors(self, predictions: Predictions) -> Array:
        """Each replicate's own error on new data, (replicates, estimators)."""
        arrays = predictions.arrays
        if "fresh_values" in arrays:
            losses = self.expected(*(arrays[f"fresh_{n}"] for n in ("values", "truth", "noise")))
        else:
            losses = self.expected(
                arrays["values"], self.truth.values[None], self.truth.noise[None]
            )
        return np.asarray(np.ascontiguousarray(losses).mean(1))

    @abstractmethod
    def mean_prediction(self) -> Array:
        """(points, estimators)"""

    def pointwise(self, columns: slice, theory: Sequence[Exact]) -> tuple[int, Estimates]:
        """Any terms that it has at each test point, and the number of replicates behind them."""
        return 0, {}

    def level(self, values: Array) -> Estimate:
        """The mean of values (points, estimators) that no training set affects."""
        level = self.over_points(values, np.zeros((GROUPS, values.shape[1])))
        return level.with_exact(level.value) if self.truth.points == "given" else level

    def over_points(self, values: Array, moves: Array) -> Estimate:
        """The mean of values (points, estimators), given the moves of that mean.

        Where the points are a sample, groups of them are left out as well.
        """
        with np.errstate(invalid="ignore"):
            mean, points = values.mean(0), len(values)
            if self.truth.points == "given":
                return Estimate(mean, moves).with_exact(np.nan)
            by_points, groups = np.zeros((GROUPS, *mean.shape)), min(points, GROUPS)
            np.add.at(by_points, np.arange(points) % GROUPS, values - mean)
        # One random point says nothing of the others.
        spread = groups / (groups - 1) if groups > 1 else np.nan
        by_points *= np.sqrt(spread) / points
        from_points = Estimate(mean, by_points).se
        moves = np.concatenate([moves, by_points])
        return Estimate(mean, moves, se_from_points=from_points).with_exact(np.nan)
