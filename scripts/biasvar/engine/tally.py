"""What is kept of a run of replicates. The tallies of two runs merge into that of both."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimates
from biasvar.core.predictions import Predictions
from biasvar.engine.warning_counts import WarningCounts
from biasvar.estimators.family import Estimator, measures_of
from biasvar.losses.loss import Decomposer, Loss
from biasvar.losses.means import Means
from biasvar.losses.pairs import Pairs
from biasvar.problems.problem import Problem
from biasvar.usercode import global_streams

KEPT_REPLICATES = 2000


@dataclass
class Tally:
    loss: Decomposer
    measures: dict[str, Means]  # each (estimators,)
    stored: list[Array]  # runs of predictions, with their noise
    stored_below: int
    each: dict[str, list[Array]]  # runs of the kept measures, and of the `error` beside them
    warnings: WarningCounts = field(default_factory=WarningCounts)
    refused_input: Array = field(default_factory=lambda: np.array(""))  # as in `Estimator`

    @classmethod
    def empty(cls, problem: Problem, estimators: Sequence[Estimator], is_linear: bool) -> Tally:
        count = len(estimators)
        with global_streams.restored():
            truth = problem.truth
        loss: Decomposer
        if truth.points == "held out":
            loss = Pairs.empty(truth, problem.loss_class, problem.size.points, count)
        else:
            loss = problem.loss_class.empty(truth, count, problem.noise_for(is_linear))
        terms = measures_of(estimators, problem.with_train_error)
        measures = {term.name: Means.empty(math.prod(loss.grouping), count) for term in terms}
        kept = [term.name for term in estimators[0].kept_measures if isinstance(loss, Loss)]
        each = {name: [np.empty((0, count))] for name in (kept and [*kept, "error"])}
        stored = [np.empty((0, problem.size.points, count))]
        return cls(loss, measures, stored, problem.stored_below, each)

    @property
    def replicates(self) -> int:
        return self.loss.replicates

    def add(self, predictions: Predictions) -> None:
        """How a run is cut into calls changes no bit of the tally."""
        first = predictions.first
        if predictions.values is not None and first < self.stored_below:
            assert isinstance(self.loss, Loss)
            drawn = predictions.values if predictions.noisy is None else predictions.noisy
            self.stored.append(self.loss.convert_for_storage(drawn[: self.stored_below - first]))
        self.loss.add(predictions)
        for name, values in predictions.measures.items():
            self.measures[name].add_defined(first, values)
        if self.each and first < KEPT_REPLICATES:
            assert isinstance(self.loss, Loss)
            found = predictions.measures | {"error": self.loss.errors(predictions)}
            for name, runs in self.each.items():
                runs.append(found[name][: KEPT_REPLICATES - first])

    def merge(self, later: Tally) -> None:
        self.loss.merge(later.loss)
        for name, means in self.measures.items():
            means.merge(later.measures[name])
        self.stored += later.stored
        for name, runs in self.each.items():
            runs += later.each[name]
        self.warnings.merge(later.warnings)

    def measured(self) -> Estimates:
        """NaN for a measure that the fits did not give."""
        run = self.loss.grouping[1]
        return {name: means.folded(run).mean() for name, means in self.measures.items()}


def merged(tallies: Iterator[Tally]) -> Tally:
    """Those of a cell's blocks in order, as one."""
    total = next(tallies)
    for later in tallies:
        total.merge(later)
    return total
