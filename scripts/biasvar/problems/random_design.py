"""A cell of a study: the draws of its training sets and test points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Origin, Size
from biasvar.core.errors import BiasvarError
from biasvar.core.predictions import Truth
from biasvar.core.streams import key, stream
from biasvar.losses.loss import NoiseIs
from biasvar.losses.registry import check_classes
from biasvar.problems.answers import answers
from biasvar.problems.classes import Classes
from biasvar.problems.inputs import READER, Custom, Inputs, TableRows
from biasvar.problems.noise import SignalToNoise
from biasvar.problems.problem import MAX_SET_SIZE, FreshPoints, Problem
from biasvar.problems.queries import FreshDraws, RandomPoints, TestPoints, TrainingPoints
from biasvar.problems.response import Response, UserFunction
from biasvar.problems.signal import noise_sd_for, sampled_variance
from biasvar.usercode import global_streams

# With random test points, the shared draw of them serves the first 64 of every 1,024 replicates.
SHARED_RUN, SHARED_EVERY = 64, 1024
EVERY_REPLICATE = 2**62


@dataclass(frozen=True)
class RandomDesign(Problem):
    seed: int
    given: Response  # whose noise may still be a SignalToNoise
    inputs: Inputs
    at: TestPoints
    n_train: int
    dimension: int
    loss: str
    is_fixed: bool = False  # one draw of the inputs serves all replicates
    with_train_error: bool = False
    stored_below: int = 0
    whole_sets_only: bool = False
    replay_keys: str = ""  # the arguments with which `replay` finds this cell
    planned_answers: str | None = None  # `answers`, as they were when the run was planned

    @property
    def size(self) -> Size:
        if isinstance(self.at, TrainingPoints):
            return Size(self.n_train, self.dimension, self.n_train)
        points = self.at.count if isinstance(self.at, RandomPoints) else len(self.at)
        return Size(self.n_train, self.dimension, points)

    @property
    def classes(self) -> int:
        """The planner does not ask, since the user's code may decide it."""
        if not isinstance(self.inputs, Classes):
            return 2 if self.given.has_classes else 0
        check_classes(self.loss_class, self.inputs.count)
        return self.inputs.count

    @property
    def code(self) -> list[str]:
        return [*super().code, *([READER] if isinstance(self.inputs, TableRows) else [])]

    @property
    def can_draw_whole_sets(self) -> bool:
        return self.n_train * self.dimension <= MAX_SET_SIZE

    @property
    def allows_other_draws(self) -> bool:
        needs_whole_sets = self.is_fixed or self.given.has_classes or self.with_train_error
        return not (self.whole_sets_only or needs_whole_sets or self.given.noise.is_users)

    @property
    def test_inputs(self) -> Inputs:
        return (self.at.inputs if isinstance(self.at, RandomPoints) else None) or self.inputs

    @cached_property
    def user_code(self) -> list[UserFunction]:
        both = self.inputs, self.test_inputs
        return [*(side.sampler for side in both if isinstance(side, Custom)), *self.given.user_code]

    def noise_for(self, is_linear: bool) -> NoiseIs:
        if self.loss_class.needs_classes:
            return "drawn"
        if is_linear and self.given.noise_sd == 0 and not self.given.has_classes:
            return "absent"
        # The user's noise may tie the rows together.
        return "integrated" if is_linear and not self.given.noise.is_users else "drawn"

    def enough_replicates(self, is_linear: bool) -> int | None:
        """With nothing random left, one fit gives the terms. The others are only stored."""
        is_random = isinstance(self.at, RandomPoints) or not self.is_fixed
        if (
            is_random
            or self.noise_for(is_linear) == "drawn"
            or self.stored_below == EVERY_REPLICATE
        ):
            return None
        return 30

    @cached_property
    def response(self) -> Response:
        if not isinstance(self.given.noise_sd, SignalToNoise):
            return self.given
        if isinstance(self.inputs, TableRows):
            variance = float(self.given.mean(self.inputs.rows).var())
        else:
            variance = self._sampled_variance()
        return replace(self.given, noise_sd=noise_sd_for(self.given.noise_sd.ratio, variance))

    def _sampled_variance(self) -> float:
        # The same sample for every seed, so that a seed does not change the problem.
        rng, rows = stream(0, "signal"), min(2**18, 2**24 // self.dimension)
        if isinstance(self.inputs, Custom):
            rows = min(rows, 4096 * self.n_train)
        with global_streams.restored():
            global_streams.seed(0)
            return sampled_variance(lambda: self.given.mean(self.draw_rows(rng, rows)))

    def stream(self, *purpose: str | int) -> np.random.Generator:
        if self.user_code:
            self._check_answers  # noqa: B018 (once, before any other call of the user's code)
            # The user's functions may draw from the global streams instead of this one.
            global_streams.seed(key(self.seed, "global", *purpose))
        return stream(self.seed, *purpose)

    def draw(self, rng: np.random.Generator, sets: int, n: int) -> Array:
        return self.inputs.draw(rng, sets, n, self.dimension)

    def draw_rows(self, rng: np.random.Generator, count: int) -> Array:
        """At least so many inputs. The user's sampler is asked only for whole training sets."""
        n = self.n_train if isinstance(self.inputs, Custom) else count
        return self.draw(rng, -(-count // n), n).reshape(-1, self.dimension)

    def draw_points(self, rng: np.random.Generator, sets: int, count: int) -> Array:
        """Random test points. The training sampler may be unable to give more than N at once."""
        inputs = self.at.inputs if isinstance(self.at, RandomPoints) else None
        if inputs or not isinstance(self.inputs, Custom):
            return (inputs or self.inputs).draw(rng, sets, count, self.dimension)
        sizes = [min(count - start, self.n_train) for start in range(0, count, self.n_train)]
        return np.concatenate([self.draw(rng, sets, n) for n in sizes], axis=1)

    @cached_property
    def points(self) -> Array:
        """The test points that every N and replicate share."""
        # Not keyed by p: dimensions share their first coordinates, so curves over p do not jump.
        rng = self.stream("test points")
        if isinstance(self.at, RandomPoints):
            return np.ascontiguousarray(self.draw_points(rng, 1, self.at.count)[0])
        return self._fixed_inputs if isinstance(self.at, TrainingPoints) else np.array(self.at)

    @cached_property
    def _fixed_inputs(self) -> Array:
        return np.array(self.draw(self.stream("design", self.n_train), 1, self.n_train)[0])

    @cached_property
    def truth(self) -> Truth:
        points, response = self.points, self.response
        values, noise = response.mean(points), response.sd(points) ** 2
        sample = self.draw_rows(self.stream("reach"), max(2, min(1000, 2**17 // self.dimension)))
        sampled = response.mean(sample)
        reach = float(np.ptp(np.append(sampled, values))) ** 2
        has_ties = len(np.unique(sampled)) < len(sampled) and not response.sd(sample).all()
        exact_noise = response.constant_variance
        truth = Truth(
            values, noise, self.classes, "given", exact_noise, reach, has_ties, self.is_fixed
        )
        if isinstance(self.at, RandomPoints):
            if isinstance(self.test_inputs, Classes):
                truth = truth._replace(bayes_error=self.test_inputs.exact_bayes_error)
            return truth._replace(points="fresh" if self._fresh_draws else "sampled")
        return truth._replace(exact_noise=noise.mean()) if math.isnan(exact_noise) else truth

    def batches(self, start: int, stop: int, is_linear: bool = False) -> Iterator[Batch]:
        n, p, points, response = self.n_train, self.dimension, self.points[None], self.response
        origin = Origin(
            (self.seed, n, p),
            f"at n_train={n}, dimension={p}, replicate {{replicate}}",
            "\nTo replay its training set (the estimator's own seed was {seed}):\n"
            f"    X, y = biasvar.replay({{replicate}}, {self.replay_keys})",
            self._draw_more,
        )
        coding = replace(self.coding, allows_classifiers=True)
        fixed = self._fixed_inputs if self.is_fixed else None
        sets = min(max(2**17 // (n * p), 1), 256)
        for number in range(start // sets, -(-stop // sets)):
            rng, first = self.stream("training sets", n, p, number), number * sets
            X = self.draw(rng, sets, n) if fixed is None else np.tile(fixed, (sets, 1, 1))
            rows = X.reshape(-1, p)
            if self.noise_for(is_linear) == "integrated":
                columns, noise = [response.mean(rows)], response.variance(X)
                if (
                    first < self.stored_below
                ):  # noise is drawn only for the predictions that are stored
                    columns.append(response.draw(rng, rows, n))
                Y = np.array(columns).T.reshape(sets, n, -1)
            else:
                Y, noise = coding.responses(response.draw(rng, rows, n).reshape(sets, n)), None
            batch = Batch(origin, first, X, Y, points, coding, noise)
            for begin, end in pairwise(self._cuts(max(first, start), min(first + sets, stop))):
                yield batch.part(begin, end)

    def _draw_more(self, replicate: int, count: int) -> tuple[Array, Array]:
        rng, n = self.stream("validation", self.n_train, self.dimension, replicate), self.n_train
        rows = self.draw_rows(rng, -(-count // n) * n)  # the user's noise comes in whole sets
        return rows[:count], self.coding.responses(self.response.draw(rng, rows, n)[:count])

    def _cuts(self, start: int, stop: int) -> list[int]:
        """Between two cuts, either all replicates predict at the shared points or none does."""
        edges = range(start // SHARED_RUN * SHARED_RUN + SHARED_RUN, stop, SHARED_RUN)
        is_shared = self.predicts_at_shared_points
        return [start, *(edge for edge in edges if is_shared(edge) != is_shared(edge - 1)), stop]

    def predicts_at_shared_points(self, replicate: int) -> bool:
        # In one dimension the pointwise values make a figure, so they get every replicate.
        is_always = not self._fresh_draws or self.dimension == 1
        first_few = max(self.stored_below, self.loss_class.first_at_shared_points)
        return is_always or replicate < first_few or replicate % SHARED_EVERY < SHARED_RUN

    def fresh_points(self, first: int, count: int) -> FreshPoints | None:
        return self._fresh_draws.of(first, count) if self._fresh_draws else None

    @cached_property
    def _fresh_draws(self) -> FreshDraws | None:
        # Kept votes are there to be counted, so they alone give the terms.
        is_counted = self.loss_class.needs_classes and self.stored_below == EVERY_REPLICATE
        if isinstance(self.at, RandomPoints) and not is_counted:
            return FreshDraws(self._draw_fresh, self.size, self.loss_class.sharing_fresh_points)
        return None

    def _draw_fresh(self, number: int, sets: int) -> FreshPoints:
        rng, inputs = self.stream("fresh points", number), self.test_inputs
        if isinstance(inputs, Classes) and self.loss_class.needs_classes:
            points = inputs.draw_evenly(rng, sets, self.size.points)
        else:
            points = self.draw_points(rng, sets, self.size.points)
        rows = points.reshape(-1, self.dimension)
        truth = self.response.mean(rows)
        noise = truth * (1 - truth) if self.classes else self.response.sd(rows) ** 2
        shape = *points.shape[:2], *truth.shape[1:]
        return FreshPoints(np.ascontiguousarray(points), truth.reshape(shape), noise.reshape(shape))

    @cached_property
    def _check_answers(self) -> None:
        if self.planned_answers not in (answers(self), None):
            raise BiasvarError(
                "the target, noise or sampler is not the function that it was when the run began; "
                "if you changed something that it reads, run again"
            )
