"""0-1 loss, split as by Domingos (2000). See docs/method.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Coding
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact, Truth
from biasvar.core.terms import Term, Terms
from biasvar.losses.loss import GROUPS, NoiseIs
from biasvar.losses.means import Means
from biasvar.losses.of_classes import BIAS_INFLATION, LossOfClasses
from biasvar.losses.trust import LEAST_CARRIERS

# With this share of the inflation in a standard error, two of those reach past it.
REACH = 0.75


@dataclass
class ZeroOne(LossOfClasses):
    wrong: Means  # (points, estimators): how often the class was not the likeliest one
    votes: Array  # (points, estimators, classes)

    terms = Terms(
        [
            Term("loss", "expected 0-1 loss", "total"),
            Term("noise", "Bayes error", "level"),
            Term("bias", "loss from a most frequent prediction that is wrong", "part"),
            Term("variance_hurts", "loss added by leaving a right main prediction", "part"),
            Term("variance_helps", "loss saved by leaving a wrong main prediction", "part", -1),
            Term("variance", "spread of the predictions about the main prediction", "detail"),
            BIAS_INFLATION,
        ]
    )
    compared = "loss", "bias", "variance_hurts", "variance"
    most_classes = math.inf
    output = "class"

    @classmethod
    def empty(cls, truth: Truth, estimators: int, noise_is: NoiseIs) -> Self:
        shape = len(truth.values), estimators
        wrong, votes = Means.empty(GROUPS, *shape), np.zeros((*shape, truth.classes), int)
        return cls(truth, cls.no_fresh_points(estimators), wrong, votes)

    @staticmethod
    def predicted(values: Array, coding: Coding) -> Array:
        return coding.decide(values)

    @staticmethod
    def of_outcomes(predicted: Array, outcomes: Array) -> Array:
        return np.asarray(predicted != outcomes, float)

    @property
    def at_shared_points(self) -> int:
        return int(self.wrong.count.sum())

    @property
    def _best(self) -> Array:
        """The likeliest class, (points, 1)."""
        return np.asarray(self._of_each_class(self.truth.values).argmax(1)[:, None])

    def _of_each_class(self, truth: Array) -> Array:
        return truth if self.truth.classes > 2 else np.stack([1 - truth, truth], axis=-1)

    def level_and_loss(self, predicted: Array, truth: Array) -> tuple[Array, Array]:
        if self.truth.classes == 2:  # much quicker
            return np.minimum(truth, 1 - truth)[..., None], np.abs(predicted - truth[..., None])
        return 1 - truth.max(-1, keepdims=True), 1 - np.take_along_axis(truth, predicted, axis=-1)

    def add_shared(self, first: int, predicted: Array) -> None:
        self.wrong.add(first, self.of_outcomes(predicted, self._best))
        places = predicted + np.arange(0, self.votes.size, self.truth.classes).reshape(
            predicted.shape[1:]
        )
        self.votes += np.bincount(places.ravel(), None, self.votes.size).reshape(self.votes.shape)

    def merge(self, later: Self) -> None:
        super().merge(later)
        self.wrong.merge(later.wrong)
        self.votes += later.votes

    def mean_prediction(self) -> Array:
        return np.asarray(self.votes[..., -1] / self.at_shared_points)

    def estimates(self, columns: slice, theory: Sequence[Exact]) -> Estimates:
        replicates, votes = self.at_shared_points, self.votes[:, columns]
        wrong, moves = self.wrong.mean(columns)[:2]
        chances, shares = self._of_each_class(self.truth.values)[:, None], votes / replicates
        # What a vote for each class costs beyond the Bayes error, and a wrong vote on average.
        noise, costs = 1 - chances.max(2), chances.max(2, keepdims=True) - chances
        excess = (shares * costs).sum(2)
        cost = np.divide(excess, wrong, out=np.zeros(wrong.shape), where=wrong > 0)
        bias = np.take_along_axis(costs, votes.argmax(2)[..., None], axis=2)
        hurts, helps = ((shares * np.maximum(side * (costs - bias), 0)).sum(2) for side in (1, -1))
        # The share of the most frequent wrong class, its cost, and its part in all wrong votes.
        rivals = np.where(np.arange(votes.shape[2]) == self._best[..., None], -1, shares)
        rival = rivals.max(2)
        stake = np.take_along_axis(costs, rivals.argmax(2)[..., None], axis=2)[..., 0]
        part = np.divide(rival, wrong, out=np.ones(wrong.shape), where=wrong > 0)
        # The chance that as many new replicates would give a wrong majority, and its slope.
        lead = rival - (1 - wrong)
        spread = np.sqrt(((rival + 1 - wrong - lead**2) / 4 + 1 / replicates) / replicates)
        again = _chance_above_zero(lead / 2, spread)
        slope = 0.85 * (1 + part) * again * (1 - again) / spread
        inflation = _inflation(stake, again, _chance_above_zero(lead / 2, np.sqrt(3) * spread))
        inflation = np.minimum(inflation, bias.mean((0, 2)))
        # Between sampled points, the chance changes of a majority show already.
        flips = np.sqrt((stake**2 * again * (1 - again)).sum(0)) / len(noise)
        if self.truth.points != "given":
            flips = 0 * flips
        # Each term at each point, its slope in `wrong`, and its share in a change of the majority.
        pointwise = {
            "loss": (noise + excess, cost, 0.0),
            "bias": (bias[..., 0], stake * slope, 1.0),
            "variance_hurts": (hurts, cost * (1 - again - wrong * slope), 0.5),
            "variance_helps": (helps, cost * ((1 - wrong) * slope - again), 0.5),
            "variance": (1 - votes.max(2) / replicates, 1 - again * (1 + part), 0.0),
        }
        found = {"noise": self.level(noise + 0 * wrong)}
        for name, (values, by_wrong, _) in pointwise.items():
            found[name] = self.over_points(values, (by_wrong * moves).mean(1))
        found = self.over_all_x(found, excess, columns, self.truth.bayes_error)
        floors = self._compute_se_floors(columns)
        for name, (_, _, share) in pointwise.items():
            se = np.sqrt(found[name].se ** 2 + share**2 * ((REACH * inflation) ** 2 + flips**2))
            found[name] = found[name].with_se(np.maximum(se, floors[name]))
        return found | {"bias_inflation": Estimate.constant(inflation, GROUPS)}

    def _compute_se_floors(self, columns: slice) -> dict[str, Array]:
        """Return each term's least standard error, which allows for votes that were never seen.

        By the rule of three, an event that is absent from n trials has a probability below 3 / n.
        """
        is_rare = self._groups_that_dissent(columns) < LEAST_CARRIERS
        shared_floor = np.where(is_rare, 1.5 / self.at_shared_points, 0)
        floors = dict.fromkeys(self.terms.names(), shared_floor)
        if self.truth.points != "fresh":
            return floors
        # Every fresh point is a trial, and the parts are shares of the excess loss at those.
        excess = self.fresh.total[:, 1, columns]
        is_rare = (excess > 0).sum(0) < LEAST_CARRIERS
        fresh_floor = np.where(is_rare, 1.5 / (self.replicates * len(self.votes)), 0)
        mean_excess = excess.sum(0) / self.replicates
        part_floor = np.maximum(np.minimum(shared_floor, mean_excess), fresh_floor)
        return floors | dict.fromkeys(self.terms.names("part"), part_floor) | {"loss": fresh_floor}

    def _groups_that_dissent(self, columns: slice) -> Array:
        """How many hold a replicate that is right where most are wrong, or the reverse."""
        wrong, count = self.wrong.total[..., columns], self.wrong.count[:, None, None]
        is_mostly_wrong = 2 * wrong.sum(0) > self.at_shared_points
        return np.asarray((wrong != count * is_mostly_wrong).any(1).sum(0))


def _chance_above_zero(mean: Array, sd: Array) -> Array:
    """Of a Gaussian, to within 0.01."""
    return np.asarray((1 + np.tanh(0.85 * mean / sd)) / 2)


def _inflation(cost: Array, half: Array, quarter: Array) -> Array:
    """Of the bias, from the chances of a wrong majority with a half and a quarter of the votes.

    Halving the votes multiplies it by sqrt(2) where the truth jumps, and by 2 where it is smooth.
    The cost of the points whose majority is in doubt grows likewise, which tells the two apart.
    """
    less, more = ((cost * chance * (1 - chance)).sum(0) for chance in (half, quarter))
    growth = np.divide(more, less, out=np.ones(less.shape), where=less > 0) ** math.log(2, 3)
    growth = growth.clip(np.sqrt(2), 2)
    return np.asarray((cost * (quarter - half)).mean(0) / (growth * (growth - 1)))
