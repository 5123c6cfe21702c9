"""Squared loss: bias, variance and noise. See docs/method.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact, Predictions, Truth
from biasvar.core.terms import Term, Terms
from biasvar.losses import quartets
from biasvar.losses.loss import GROUPS, Loss, NoiseIs
from biasvar.losses.means import Means
from biasvar.losses.quartets import Quartets
from biasvar.losses.sums import Sums
from biasvar.losses.trust import trusted


@dataclass
class Squared(Loss):
    shared: Sums  # (points, estimators), at the test points that all replicates share
    variance_noise: Means | None  # likewise, if the noise is integrated out
    fresh: Quartets | None
    is_split: bool  # whether the variance is known in its two parts

    terms = Terms(
        [
            Term("bias2", "squared bias", "part"),
            Term("variance", "variance", "part"),
            Term("variance_inputs", "variance from the draw of the training inputs", "detail"),
            Term("variance_noise", "variance from the noise in the training responses", "detail"),
            Term("mse", "mean squared error, bias2 + variance", "total"),
            Term("noise", "noise variance", "level"),
            Term("epe", "expected prediction error, mse + noise", "total"),
        ]
    )
    compared = "bias2", "variance", "mse", "epe"
    sharing_fresh_points = quartets.SIZE

    @classmethod
    def empty(cls, truth: Truth, estimators: int, noise_is: NoiseIs) -> Self:
        shape = len(truth.values), estimators
        # More groups make a steadier standard error, but each one holds every test point.
        groups = 256 if len(truth.values) == 1 else GROUPS
        from_noise = Means.empty(groups, *shape) if noise_is == "integrated" else None
        fresh = Quartets.empty(*shape) if truth.points == "fresh" else None
        return cls(truth, Sums.empty(groups, *shape), from_noise, fresh, noise_is != "drawn")

    @staticmethod
    def of_outcomes(predicted: Array, outcomes: Array) -> Array:
        return np.asarray((predicted - outcomes) ** 2)

    def expected(self, predicted: Array, truth: Array, noise: Array) -> Array:
        return np.asarray((predicted - truth[..., None]) ** 2 + noise[..., None])

    @property
    def replicates(self) -> int:
        return self.fresh.replicates if self.fresh else int(self.shared.count.sum())

    @property
    def grouping(self) -> tuple[int, int]:
        return (quartets.GROUPS, quartets.SIZE) if self.fresh else (len(self.shared.count), 1)

    def add(self, predictions: Predictions) -> None:
        if self.fresh:
            self.fresh.add(predictions)
        if predictions.values is not None:
            self.shared.add(predictions.first, predictions.values)
        if self.variance_noise and predictions.variance_noise is not None:
            self.variance_noise.add(predictions.first, predictions.variance_noise)

    def merge(self, later: Self) -> None:
        self.shared.merge(later.shared)
        if self.variance_noise and later.variance_noise:
            self.variance_noise.merge(later.variance_noise)
        if self.fresh and later.fresh:
            self.fresh.merge(later.fresh)

    def mean_prediction(self) -> Array:
        return np.asarray(self.shared.shift + self.shared.first.sum(0) / self.shared.count.sum())

    def estimates(self, columns: slice, theory: Sequence[Exact]) -> Estimates:
        truth = self.truth
        if truth.points == "sampled":
            at_each = self._at_shared_points(columns, is_averaged=False).items()
            return {name: self.over_points(t.value, t.moves.mean(1)) for name, t in at_each}
        if self.fresh:
            found, contrasts = map(_with_sums, self.fresh.estimates(columns))
            for name, contrast in contrasts.items():
                found[name] = found[name]._replace(se_from_points=contrast.se)
        else:
            found = self._at_shared_points(columns, is_averaged=True)
        if truth.is_fixed and self.is_split and not self.fresh:  # nothing random is left
            return {name: term.with_se(0).with_exact(term.value) for name, term in found.items()}
        found = trusted(found, self.replicates, truth, theory)
        if not self.is_split:
            for name in "variance_inputs", "variance_noise":
                found[name] = found[name]._replace(
                    value=np.nan * found[name].value, unpaired=np.nan
                )
        return {name: found[name].with_exact(exact) for name, exact in self._exact(theory).items()}

    def pointwise(self, columns: slice, theory: Sequence[Exact]) -> tuple[int, Estimates]:
        replicates, exact = int(self.shared.count.sum()), self._exact(theory)
        found = self._at_shared_points(columns, is_averaged=False)
        found = trusted(found, replicates, self.truth, theory)
        return replicates, {
            name: found[name].with_exact(np.where(np.isinf(exact[name]), np.inf, np.nan))
            for name in self.terms.names("part", "total", "level")
        }

    def _at_shared_points(self, columns: slice, is_averaged: bool) -> Estimates:
        sums, noise = self.shared.columns(columns), self.truth.noise[:, None]
        decompose = sums.decompose_average if is_averaged else sums.decompose
        bias2, variance = decompose(self.truth.values[:, None])
        from_noise = nothing = Estimate.constant(np.zeros(variance.value.shape), len(sums.count))
        if self.variance_noise:
            count, total = self.variance_noise.count, self.variance_noise.total[..., columns]
            from_noise = Means(count, total.mean(1) if is_averaged else total).mean()
        level = nothing._replace(value=nothing.value + (noise.mean() if is_averaged else noise))
        parts = {"variance_inputs": variance, "variance_noise": from_noise}
        return _with_sums({"bias2": bias2, "noise": level} | parts)

    def _exact(self, theory: Sequence[Exact]) -> dict[str, Array]:
        bias2, inputs, from_noise, _ = np.array(theory).T
        if not self.is_split:  # the closed forms are for independent noise
            inputs = from_noise = np.full(len(theory), np.nan)
        is_infinite, noise = np.isinf(from_noise), np.full(len(theory), self.truth.exact_noise)
        variance = np.where(is_infinite, np.inf, inputs + from_noise)
        mse = np.where(is_infinite, np.inf, bias2 + variance)
        exact = {"bias2": bias2, "variance_inputs": inputs, "variance_noise": from_noise}
        return exact | {"variance": variance, "mse": mse, "noise": noise, "epe": mse + noise}


def _with_sums(terms: Estimates) -> Estimates:
    variance = terms["variance_inputs"].plus(terms["variance_noise"])
    mse = terms["bias2"].plus(variance)
    return terms | {"variance": variance, "mse": mse, "epe": mse.plus(terms["noise"])}
