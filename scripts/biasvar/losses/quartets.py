"""The terms of squared loss, averaged over all x.

Every four replicates get test points of their own. Four predictions at a point estimate its bias
and variance without bias, so the quartets are independent estimates of the averages over all x.
"""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Predictions
from biasvar.losses.means import Means

SIZE = 4
GROUPS = 256
TERMS = "bias2", "variance_inputs", "variance_noise", "noise"


class Members(NamedTuple):
    """Replicates with what they predict at their fresh points, as in `Predictions`."""

    numbers: Array
    values: Array
    variance_noise: Array  # (replicates, 2, estimators): its mean and contrast over the points
    truth: Array
    noise: Array

    def picked(self, which: slice | Array) -> Members:
        return Members(*(array[which] for array in self))


@dataclass
class Quartets:
    # Each (2, estimators): the mean over the points, and a contrast between them that has the
    # same variance from the draw of the points but none from the training sets.
    terms: dict[str, Means]
    waiting: dict[str, Array]  # the `Members` of quartets that are not yet whole

    @classmethod
    def empty(cls, points: int, estimators: int) -> Quartets:
        shapes = (points, estimators), (2, estimators), (points,), (points,)
        nobody = Members(np.empty(0, int), *(np.empty((0, *shape)) for shape in shapes))
        return cls({name: Means.empty(GROUPS, 2, estimators) for name in TERMS}, nobody._asdict())

    @property
    def replicates(self) -> int:
        return int(self.terms["bias2"].count.sum()) + len(self.waiting["numbers"])

    def add(self, predictions: Predictions) -> None:
        values, truth, noise = (
            predictions.arrays[f"fresh_{n}"] for n in ("values", "truth", "noise")
        )
        count, points, estimators = values.shape
        from_noise = np.zeros((count, 2, estimators))
        if predictions.fresh_variance_noise is not None:
            from_noise = _mean_and_contrast(points) @ predictions.fresh_variance_noise
        members = Members(predictions.first + np.arange(count), values, from_noise, truth, noise)
        head = min(-predictions.first % SIZE, count)
        tail = head + (count - head) // SIZE * SIZE
        self._wait(members.picked(slice(head)))
        if tail > head:
            self._add_whole(members.picked(slice(head, tail)), SIZE)
        self._wait(members.picked(slice(tail, None)))

    def merge(self, later: Quartets) -> None:
        for name, means in self.terms.items():
            means.merge(later.terms[name])
        self._wait(Members(**later.waiting))

    def _wait(self, members: Members) -> None:
        if not len(members.numbers):
            return
        waiting = Members(*map(np.concatenate, zip(self.waiting.values(), members, strict=True)))
        for quartet in dict.fromkeys((waiting.numbers // SIZE).tolist()):
            is_member = waiting.numbers // SIZE == quartet
            if is_member.sum() == SIZE:
                self._add_whole(waiting.picked(is_member), SIZE)
                waiting = waiting.picked(~is_member)
        self.waiting = waiting._asdict()

    def _add_whole(self, members: Members, size: int) -> None:
        sets = Members(*(array.reshape(-1, size, *array.shape[1:]) for array in members))
        mean = sets.values.sum(1) / size
        if size < SIZE:  # a third is rounded, which would give equal values a variance
            mean = mean.clip(sets.values.min(1), sets.values.max(1))
        offsets = sets.values - mean[:, None]
        variance = np.einsum("qrpe,qrpe->qpe", offsets, offsets) / (size - 1)
        mean -= sets.truth[:, 0, :, None]
        weights = _mean_and_contrast(mean.shape[1])
        found = {"variance_inputs": weights @ variance}
        found["bias2"] = weights @ (mean * mean) - found["variance_inputs"] / size
        found["noise"] = np.broadcast_to(weights @ sets.noise[:, 0, :, None], found["bias2"].shape)
        found["variance_noise"] = sets.variance_noise.sum(1) / size
        for name, means in self.terms.items():
            means.add(members.numbers[0] // SIZE, found[name], weight=size)

    def estimates(self, columns: slice) -> tuple[Estimates, Estimates]:
        """The terms, and their contrasts, whose standard errors are the parts due to the points."""
        finished, left = self, len(self.waiting["numbers"])
        if left > 1:
            finished = copy.deepcopy(self)
            finished._add_whole(Members(**self.waiting), left)
        both = {name: means.mean(columns) for name, means in finished.terms.items()}
        terms, contrasts = (
            {name: Estimate(mean.value[i], mean.moves[:, i]) for name, mean in both.items()}
            for i in (0, 1)
        )
        return terms, contrasts


def _mean_and_contrast(points: int) -> Array:
    paired = points // 2 * 2
    contrast = np.zeros(points)
    contrast[:paired] = np.resize([1, -1], paired) / np.sqrt(points * max(paired, 1))
    return np.array([np.full(points, 1 / points), contrast])
