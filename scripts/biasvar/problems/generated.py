"""The points of a generated dataset."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.streams import stream
from biasvar.problems.classes import ByClass, Classes


@dataclass(frozen=True)
class GeneratedSource:
    """All that decides them."""

    seed: int
    classes: Classes
    n_per_class: list[int]
    n_test: int
    given: ByClass | None = None  # the training points, where they are not drawn

    def in_proportion(self, count: int) -> Array:
        """So many classes, of which every first few follow the priors as closely as can be."""
        priors = self.classes.components.priors
        turns = [(np.arange(int(count * prior) + 2) + 0.5) / prior for prior in priors]
        labels = np.repeat(range(len(priors)), list(map(len, turns)))
        return np.asarray(labels[np.concatenate(turns).argsort(kind="stable")[:count]])

    def outcomes(self, split: Literal["train", "test"]) -> Array:
        if split == "test":
            return self.in_proportion(self.n_test)
        sizes = list(map(len, self.given)) if self.given else self.n_per_class
        return np.repeat(range(len(sizes)), sizes)

    def sample(self, split: Literal["train", "test"]) -> tuple[Array, Array]:
        y = self.outcomes(split)
        if split == "train" and self.given:
            return np.vstack(self.given), y
        return self.classes.draw_given(stream(self.seed, "dataset", split), y), y
