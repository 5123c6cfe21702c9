"""The terms of any loss on a table, from pairs of fits to disjoint rows. See docs/method.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact, Predictions, Truth
from biasvar.core.terms import Term, Terms
from biasvar.losses.loss import GROUPS, Decomposer, Loss
from biasvar.losses.means import Means
from biasvar.losses.table_errors import add_training_error

ROW_GROUPS = 192


@dataclass
class Pairs(Decomposer):
    loss: type[Loss]
    # Each (3, estimators), in the order of the terms.
    by_pair: Means
    by_row: Means
    blur: Means  # the variance of a pair's mean that comes from the choice of its scored rows
    loss_variance: Means  # (estimators,): the variance of a fit's loss over training sets
    waiting: Array  # the predictions of a fit whose partner is still to come, if there is one

    terms = Terms(
        [
            Term("loss", "expected loss", "total"),
            Term("bias_and_noise", "bias and noise, which real data cannot part", "part"),
            Term("variance", "half the mean disagreement of two fits to disjoint rows", "part"),
        ]
    )
    compared = "loss", "bias_and_noise", "variance"

    @classmethod
    def empty(cls, truth: Truth, loss: type[Loss], points: int, estimators: int) -> Self:
        sums = (Means.empty(groups, 3, estimators) for groups in (GROUPS, ROW_GROUPS, 1))
        by_pair, by_row, blur = sums
        nobody = np.empty((0, points, estimators))
        return cls(truth, loss, by_pair, by_row, blur, Means.empty(GROUPS, estimators), nobody)

    @property
    def replicates(self) -> int:
        return 2 * int(self.blur.count.sum()) + len(self.waiting)

    def add(self, predictions: Predictions) -> None:
        given = predictions.arrays
        for i, values in enumerate(given["values"]):
            if len(self.waiting):
                both = np.array([self.waiting[0], values])
                pair = (predictions.first + i) // 2
                self._add_pair(pair, both, given["outcomes"][i], given["row_groups"][i])
                self.waiting = self.waiting[:0]
            else:
                self.waiting = values[None].astype(float)

    def _add_pair(self, pair: int, both: Array, outcomes: Array, row_groups: Array) -> None:
        with np.errstate(invalid="ignore"):  # a loss may be infinite
            losses = self.loss.of_outcomes(both, outcomes[:, None])
            loss, variance = losses.mean(0), self.loss.disagreement(*both) / 2
            at_rows = np.stack([loss, loss - variance, variance], axis=1)
            self.by_pair.add(pair, at_rows.mean(0)[None], weight=len(at_rows))
            self.blur.add(pair, _compute_variance_of_mean(at_rows)[None])
            np.add.at(self.by_row.total, row_groups % ROW_GROUPS, at_rows)
            np.add.at(self.by_row.count, row_groups % ROW_GROUPS, 1)
            differences = losses[0] - losses[1]
            squared_difference = differences.mean(0) ** 2 - _compute_variance_of_mean(differences)
            self.loss_variance.add(pair, squared_difference[None] / 2)

    def merge(self, later: Self) -> None:
        """A block begins with a pair."""
        self.by_pair.merge(later.by_pair)
        self.by_row.merge(later.by_row)
        self.blur.merge(later.blur)
        self.loss_variance.merge(later.loss_variance)
        self.waiting = later.waiting

    def estimates(self, columns: slice, theory: Sequence[Exact]) -> Estimates:
        with np.errstate(invalid="ignore", divide="ignore"):
            by_pair, by_row = self.by_pair.mean(columns), self.by_row.mean(columns)
            values = by_pair.value
            # The pairs of a round share out the rows, so their choice adds no Monte Carlo error.
            scoring_variance = self.blur.mean(columns).value / self.blur.count.sum()
            monte_carlo_se = np.sqrt(np.maximum(by_pair.se**2 - scoring_variance, 0))
            sampling_se = add_training_error(
                values,
                by_row.se,
                self.loss_variance.mean(columns),
                self.truth.pairing,
                int(self.by_row.count.sum()),
                is_error_rate=self.loss.output == "class",
                is_bounded=bool(self.truth.classes) and self.loss.output != "logit",
            )
            se = np.hypot(sampling_se, monte_carlo_se)
        moves = np.concatenate([by_pair.moves, by_row.moves])
        # An infinite loss or disagreement leaves no finite remainder for bias and noise.
        is_unsplit = ~np.isfinite(values).all(0) | (not self.truth.pairing.is_disjoint)
        values[1:, is_unsplit] = se[1:, is_unsplit] = moves[:, 1:, is_unsplit] = np.nan
        return {
            name: Estimate(values[i], moves[:, i]).with_se(se[i]).with_exact(np.nan)
            for i, name in enumerate(self.terms.names())
        }


def _compute_variance_of_mean(values: Array) -> Array:
    return np.asarray(values.var(0) / max(len(values) - 1, 1))
