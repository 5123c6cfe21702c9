"""New training sets from a generated dataset's distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Origin, Size
from biasvar.core.predictions import Truth
from biasvar.core.streams import stream
from biasvar.problems.generated import GeneratedSource
from biasvar.problems.problem import Problem
from biasvar.problems.scaling import Scaling

MAX_SCORED = 2000  # test points


@dataclass(frozen=True)
class FreshSets(Problem):
    """Each has the dataset's class sizes, or else `n_train` rows in the same proportions."""

    source: GeneratedSource
    standardize: bool
    loss: str
    n_train: int | None = None

    @cached_property
    def _outcomes(self) -> Array:
        return (
            self.source.in_proportion(self.n_train)
            if self.n_train
            else self.source.outcomes("train")
        )

    @property
    def classes(self) -> int:
        return self.source.classes.count

    @property
    def size(self) -> Size:
        return Size(
            len(self._outcomes), self.source.classes.dimension, min(self.source.n_test, MAX_SCORED)
        )

    @cached_property
    def _points(self) -> Array:
        return self.source.sample("test")[0][:MAX_SCORED]

    @cached_property
    def truth(self) -> Truth:
        chances = self.source.classes.mean_response(self._points)
        return Truth(chances, chances * (1 - chances), self.classes, "sampled")

    def sample(self, replicate: int) -> Array:
        rng = stream(self.source.seed, "fresh", replicate)
        return self.source.classes.draw_given(rng, self._outcomes)

    def batches(self, start: int, stop: int, is_linear: bool = False) -> Iterator[Batch]:
        origin = Origin((self.source.seed, "fresh"), "on fresh training set {replicate}")
        Y = self.coding.responses(self._outcomes)[None]
        for replicate in range(start, stop):
            X = self.sample(replicate)
            scale = Scaling.of(X, self.standardize)
            points = scale(self._points)[None]
            yield Batch(origin, replicate, scale(X)[None], Y, points, self.coding)
