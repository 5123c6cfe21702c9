"""Training sets as a problem gives them and a family takes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.streams import key

_key = lru_cache(maxsize=16)(key)

# What a classifier gives for two classes: the class, the probability of the second, its logit, or
# for a map that probability where it has one and it agrees with the class.
type Output = Literal["class", "probability", "logit", "surface"]


class Size(NamedTuple):
    n_train: int
    dimension: int
    points: int


@dataclass(frozen=True)
class Origin:
    """Where training sets come from, for an estimator's own seed and for messages."""

    purpose: tuple[int, *tuple[str | int, ...]]  # the seed, then what tells these sets from others
    words: str  # with {replicate} for a set's number
    advice: str = ""  # what to add to the message of a failure, likewise
    # Of a study: so many further rows (X, Y) for a replicate. A dataset has no others.
    draw_more: Callable[[int, int], tuple[Array, Array]] | None = None

    def text(self, template: str, replicate: int, seed: int = 0) -> str:
        return template.replace("{replicate}", str(replicate)).replace("{seed}", str(seed))

    def seed(self, label: str, replicate: int) -> int:
        return (_key(self.purpose[0], "estimator", label, *self.purpose[1:]) + replicate) % 2**32


@dataclass(frozen=True)
class Coding:
    """How classes are regressed on and read back. With no classes the outcome is a number."""

    classes: int = 0
    allows_classifiers: bool = False  # without classes, as where a target is 0 or 1
    output: Output = "class"

    def responses(self, y: Array) -> Array:
        """y itself, or with more than two classes an indicator for each."""
        column = y[..., None]
        return (column == np.arange(self.classes) if self.classes > 2 else column).astype(float)

    def outcomes(self, responses: Array) -> Array:
        """The inverse of `responses`."""
        outcomes = responses.argmax(-1) if self.classes > 2 else responses[..., 0]
        return outcomes.astype(int if self.classes else float)

    def values(self, scores: Array) -> Array:
        """One number from the scores of all responses: with over two classes, the class.

        For the output "logit", a classifier has two scores, the log probabilities of the classes.
        A regressor has one, which is clipped to a probability.
        """
        if self.classes > 2:
            return np.asarray(scores.argmax(-1))
        if self.output != "logit":
            return scores[..., 0]
        if scores.shape[-1] == 2:
            return np.asarray(scores[..., 1] - scores[..., 0])
        probability = scores[..., 0].clip(0, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(probability) - np.log1p(-probability))

    def decide(self, values: Array) -> Array:
        if self.classes == 2:
            return (values > 0.5).astype(np.int16)
        return values.astype(np.int16) if self.classes else values


class RowSource(ABC):
    """A table from which a user's estimator takes the rows whose indices a batch holds."""

    @abstractmethod
    def fit_features(self, train_rows: Array, is_encoded: bool) -> Callable[[Array], Any]:
        """Return a function from row indices to a DataFrame, or to floats if `is_encoded`.

        Any scaling and imputation are fitted on `train_rows`.
        """

    @abstractmethod
    def decode_outcomes(self, y: Array, rows: Array) -> Any:
        """Return the responses or class numbers `y` of `rows` as they were written."""

    @abstractmethod
    def encode_labels(self, labels: Any) -> Array:
        """Return the class numbers of `labels`. Raise ValueError for an unknown one."""

    @abstractmethod
    def list_trial_samples(self) -> list[tuple[Array, Array, Array]]:
        """Return training rows, their outcomes and query rows: a subset first, then all rows.

        Each has every class, and a missing value of every column that has one.
        """

    @abstractmethod
    def rename_declared_levels(self) -> RowSource:
        """Return a copy in which no column listed under `categorical` converts to numbers."""


class HeldOutRows(NamedTuple):
    """Each (sets, count)."""

    outcomes: Array
    groups: Array  # rows with the same number may be as alike as copies


@dataclass(frozen=True)
class Batch:
    """Training sets that were drawn together, and the points to predict at."""

    origin: Origin
    first: int  # the replicate of the first set
    X: Array  # (sets, n, p)
    Y: Array  # (sets, n, responses)
    points: Array  # (sets, count, p), or (1, count, p) where all sets share them
    coding: Coding
    # If given, a fit reports the variance that such noise in Y would add: one number, or (sets, n).
    noise_variance: float | Array | None = None
    held_out: HeldOutRows | None = None  # where the points are rows of a table
    groups: Array | None = None  # (sets, n), where some rows must be held out together
    table: RowSource | None = None  # if given, X and the points have one column: row indices

    def part(self, start: int, stop: int) -> Batch:
        """The sets of those replicates."""
        sets = slice(max(start - self.first, 0), stop - self.first)
        points = self.points[sets] if len(self.points) > 1 else self.points
        noise = self.noise_variance
        noise = noise[sets] if isinstance(noise, np.ndarray) else noise
        first, X, Y = self.first + sets.start, self.X[sets], self.Y[sets]
        held_out = self.held_out and HeldOutRows(*(rows[sets] for rows in self.held_out))
        groups = None if self.groups is None else self.groups[sets]
        return Batch(
            self.origin, first, X, Y, points, self.coding, noise, held_out, groups, self.table
        )
