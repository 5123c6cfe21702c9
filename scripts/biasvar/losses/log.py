"""Log loss for two classes, split about the prediction with the mean logit. See docs/method.md.

A prediction is the logit of class 1. A probability would round to 1 beyond a logit of 37.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact, Truth
from biasvar.core.terms import Term, Terms
from biasvar.losses.loss import GROUPS, NoiseIs
from biasvar.losses.means import Means
from biasvar.losses.of_classes import BIAS_INFLATION, LossOfClasses


@dataclass
class Log(LossOfClasses):
    # All are (points, estimators). The first two sum -log of the probability given to a class.
    surprise_at_0: Means
    surprise_at_1: Means
    # How often that probability was zero, which adds nothing to the sums.
    ruled_out_0: Array
    ruled_out_1: Array
    chances: Means  # of class 1

    terms = Terms(
        [
            Term("loss", "expected log loss, noise + bias + variance", "total"),
            Term("noise", "entropy of the true classes", "level"),
            Term("bias", "divergence from the truth to the central prediction", "part"),
            Term("variance", "mean divergence from the central prediction to a fit", "part"),
            BIAS_INFLATION,
        ]
    )
    compared = "loss", "bias", "variance"
    output = "logit"

    @classmethod
    def empty(cls, truth: Truth, estimators: int, noise_is: NoiseIs) -> Self:
        shape = len(truth.values), estimators
        at_0, at_1, chances = (Means.empty(groups, *shape) for groups in (GROUPS, GROUPS, 1))
        fresh, never = cls.no_fresh_points(estimators), np.zeros(shape, int)
        return cls(truth, fresh, at_0, at_1, never, never.copy(), chances)

    @staticmethod
    def convert_for_storage(predicted: Array) -> Array:
        return _expit(predicted)

    @staticmethod
    def of_outcomes(predicted: Array, outcomes: Array) -> Array:
        return _softplus(np.where(outcomes, -predicted, predicted))

    @classmethod
    def disagreement(cls, predicted: Array, other: Array) -> Array:
        """The mean of the divergences both ways."""
        with np.errstate(invalid="ignore"):
            difference = predicted - other
            divergence = (_expit(predicted) - _expit(other)) * difference / 2
        return np.select([predicted == other, np.isinf(difference)], [0, np.inf], divergence)

    @property
    def at_shared_points(self) -> int:
        return int(self.chances.count.sum())

    def level_and_loss(self, predicted: Array, truth: Array) -> tuple[Array, Array]:
        chance = truth[..., None]
        return _entropy(chance), _expected(chance, _softplus(predicted), _softplus(-predicted))

    def add_shared(self, first: int, predicted: Array) -> None:
        excludes_0, excludes_1 = predicted == np.inf, predicted == -np.inf
        self.surprise_at_0.add(first, np.where(excludes_0, 0, _softplus(predicted)))
        self.surprise_at_1.add(first, np.where(excludes_1, 0, _softplus(-predicted)))
        self.ruled_out_0 += excludes_0.sum(0)
        self.ruled_out_1 += excludes_1.sum(0)
        self.chances.add(first, _expit(predicted))

    def merge(self, later: Self) -> None:
        super().merge(later)
        self.surprise_at_0.merge(later.surprise_at_0)
        self.surprise_at_1.merge(later.surprise_at_1)
        self.ruled_out_0 += later.ruled_out_0
        self.ruled_out_1 += later.ruled_out_1
        self.chances.merge(later.chances)

    def mean_prediction(self) -> Array:
        return self.chances.mean().value

    def estimates(self, columns: slice, theory: Sequence[Exact]) -> Estimates:
        finite_0, finite_1 = self.surprise_at_0.mean(columns), self.surprise_at_1.mean(columns)
        at_0 = np.where(self.ruled_out_0[:, columns], np.inf, finite_0.value)
        at_1 = np.where(self.ruled_out_1[:, columns], np.inf, finite_1.value)
        truth, logit_moves = self.truth.values[:, None], finite_0.moves - finite_1.moves
        with np.errstate(invalid="ignore", divide="ignore"):
            noise = _entropy(truth) + 0 * finite_0.value
            # Where each class was ruled out by some fit, there is no centre, and so no split.
            centre_at_0, centre_at_1 = np.logaddexp(0, at_0 - at_1), np.logaddexp(0, at_1 - at_0)
            centre = np.exp(-centre_at_1)
            bias = _expected(truth, centre_at_0, centre_at_1) - noise
            variance = _expected(centre, at_0 - centre_at_0, at_1 - centre_at_1)
            variance = np.maximum(variance, 0)  # rounding, for a constant prediction
        loss_moves = ((1 - truth) * finite_0.moves + truth * finite_1.moves).mean(1)
        bias_moves = ((centre - truth) * logit_moves).mean(1)
        # The mean logit of a few replicates scatters, which to second order adds this to the bias.
        inflation = (centre * (1 - centre) * (logit_moves**2).sum(0)).mean(0) / 2
        loss = _expected(truth, at_0, at_1)
        found = {
            "loss": self.over_points(loss, loss_moves),
            "noise": self.level(noise),
            "bias": self.over_points(bias, bias_moves),
            "variance": self.over_points(variance, loss_moves - bias_moves),
        }
        found = self.over_all_x(found, loss - noise, columns)
        for name in "bias", "variance":
            found[name] = found[name].with_se(np.hypot(found[name].se, inflation))
        return found | {"bias_inflation": Estimate.constant(inflation, GROUPS)}


def _softplus(logit: Array) -> Array:
    """Return log(1 + exp(logit)), which is -log P(class 0)."""
    return np.asarray(np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit))))


def _expit(logit: Array) -> Array:
    return np.asarray(np.exp(-_softplus(-logit)))


def _entropy(probability: Array) -> Array:
    with np.errstate(divide="ignore"):
        return _expected(probability, -np.log1p(-probability), -np.log(probability))


def _expected(chance: Array, at_0: Array, at_1: Array) -> Array:
    """The mean over a class that is 1 with that chance. One that never occurs costs nothing."""
    return np.asarray(
        (1 - chance) * np.where(chance == 1, 0, at_0) + chance * np.where(chance == 0, 0, at_1)
    )
