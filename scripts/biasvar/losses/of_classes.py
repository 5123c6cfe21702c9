"""What the losses for classes share. See docs/method.md.

Their parts need many fits at each point, and so one draw of test points. Their total does not, so
each replicate gives it at fresh points, and the shared points only say how it divides.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Predictions
from biasvar.core.terms import Term
from biasvar.losses.loss import GROUPS, Loss
from biasvar.losses.means import Means

UNSEEN = 0.5
BIAS_INFLATION = Term(
    "bias_inflation", "by how much so few replicates inflate the estimate of bias", "detail"
)


@dataclass
class LossOfClasses(Loss):
    fresh: Means  # (2, estimators): the level, and the loss beyond it

    needs_classes = True
    sharing_fresh_points, first_at_shared_points = 1, 1024

    @staticmethod
    def no_fresh_points(estimators: int) -> Means:
        return Means.empty(GROUPS, 2, estimators)

    @property
    @abstractmethod
    def at_shared_points(self) -> int:
        """How many replicates predicted there."""

    @abstractmethod
    def add_shared(self, first: int, predicted: Array) -> None: ...

    @abstractmethod
    def level_and_loss(self, predicted: Array, truth: Array) -> tuple[Array, Array]:
        """Their expectations over a new class at each point. The first is for any estimator."""

    def expected(self, predicted: Array, truth: Array, noise: Array) -> Array:
        return self.level_and_loss(predicted, truth)[1]

    @property
    def replicates(self) -> int:
        return int(self.fresh.count.sum()) or self.at_shared_points

    def add(self, predictions: Predictions) -> None:
        if predictions.values is not None:
            self.add_shared(predictions.first, predictions.values)
        if predictions.fresh_values is not None and predictions.fresh_truth is not None:
            level, loss = self.level_and_loss(predictions.fresh_values, predictions.fresh_truth)
            level, loss = np.broadcast_arrays(
                *(np.einsum("rpe->re", a) / a.shape[1] for a in (level, loss))
            )
            self.fresh.add(predictions.first, np.stack([level, loss - level], axis=1))

    def merge(self, later: Self) -> None:
        self.fresh.merge(later.fresh)

    def over_all_x(
        self, shared: Estimates, excess: Array, columns: slice, exact_level: float = np.nan
    ) -> Estimates:
        """`excess` is the loss less the level at each shared point."""
        if self.truth.points != "fresh":
            return shared
        value, moves = self.fresh.mean(columns)[:2]
        moves = np.concatenate([moves, np.zeros(moves.shape)])  # no shared point moves these
        level, beyond = (Estimate(value[i], moves[:, i]) for i in (0, 1))
        if not np.isnan(exact_level):
            level = Estimate.constant(0 * level.value + exact_level, len(moves))
        with np.errstate(invalid="ignore", divide="ignore"):
            whole = shared["loss"].minus(shared["noise"])
            loss = level.plus(beyond)._replace(se_from_points=np.zeros(len(beyond.value)))
            loss = loss._replace(value=np.where(np.isinf(whole.value), np.inf, loss.value))
            found = {"noise": level.with_exact(exact_level), "loss": loss.with_exact(np.nan)}
            is_split = (whole.value > 0) & np.isfinite(loss.value)
            # A point of a kind that was not drawn could take about this much from any part.
            unseen = np.where(is_split, (excess**2).sum(0) / excess.sum(0) ** 2, 1) * beyond.value
            for name in self.terms.names("part"):
                share = shared[name].over(whole)
                moved = share.moves * beyond.value + share.value * beyond.moves
                unsplit = self._compute_unsplit_part(name, shared, beyond)
                part = Estimate(
                    np.where(is_split, share.value * beyond.value, unsplit.value),
                    np.where(is_split, moved, unsplit.moves),
                    unpaired=np.where(np.isfinite(unseen), UNSEEN * unseen, 0),
                )
                from_points = np.linalg.norm(part.moves[GROUPS:], axis=0)
                found[name] = part._replace(se_from_points=from_points).with_exact(np.nan)
        return shared | found

    def _compute_unsplit_part(self, name: str, shared: Estimates, excess: Estimate) -> Estimate:
        """Return part `name` where the shared points give no shares of the `excess` loss."""
        part, is_finite = shared[name], np.isfinite(shared["loss"].value)
        # Only fresh points show an infinite loss, and they cannot split it.
        part = part._replace(value=np.where(is_finite & np.isinf(excess.value), np.nan, part.value))
        if name != self.terms.names("part")[1]:
            return part
        # No shared point shows a bias, so the excess counts as variance.
        return part.replace_where(is_finite & np.isfinite(excess.value), excess)
