"""Drawing a query's nearest neighbours among N uniform points without drawing the N.

The method is in docs/method.md.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from biasvar.core.arrays import Array, doubling_ranges
from biasvar.core.predictions import Predictions
from biasvar.problems.inputs import Uniform
from biasvar.problems.random_design import RandomDesign
from biasvar.shortcuts.shortcut import Shortcut

BATCHES = 256, 16_384  # replicates drawn together, at first and at most


class DrawOnlyNeighbors(Shortcut):
    least_block = BATCHES[1]
    problem: RandomDesign

    def seconds(self) -> float:
        design = self.problem
        if not (isinstance(design, RandomDesign) and isinstance(design.inputs, Uniform)):
            return math.inf
        if not isinstance(design.at, tuple) or len(design.at) > 1:
            return math.inf
        return _seconds(
            design.inputs, design.at[0], design.n_train, self.estimators[-1].params["k"]
        )

    def _ranks(self, batch: range) -> Iterator[tuple[Array, Array]]:
        """Inputs and distances of the nearest neighbours, then the second, and so on."""
        design = self.problem
        rng = design.stream("neighbors", design.n_train, design.dimension, batch.start)
        return islice(nearest_in_turn(design, rng, len(batch)), self.estimators[-1].params["k"])

    def _noise_stream(self, batch: range) -> np.random.Generator:
        design = self.problem
        return design.stream("their noise", design.n_train, design.dimension, batch.start)

    def predictions(self, start: int, stop: int) -> Iterator[Predictions]:
        column = {estimator.params["k"]: i for i, estimator in enumerate(self.estimators)}
        design, response = self.problem, self.problem.response
        for batch in doubling_ranges(start, stop, *BATCHES):
            has_noise, noise_rng = response.noise_sd != 0, self._noise_stream(batch)
            draws_noise = has_noise and batch.start < design.stored_below
            mean, variance, drawn = np.zeros((3, len(batch)))
            found = np.empty((4, len(column), len(batch)))
            for k, (X, distance) in enumerate(self._ranks(batch), start=1):
                mean += response.mean(X)
                if has_noise:
                    variance += response.variance(X)
                if draws_noise:
                    drawn += response.draw(noise_rng, X, design.n_train)
                if k in column:
                    found[:, column[k]] = mean / k, variance / (k * k), drawn / k, distance
            first = max(start, batch.start)
            values, from_noise, noisy, distances = found.mT[
                :, first - batch.start : stop - batch.start
            ]
            yield Predictions(
                first,
                values[:, None],
                from_noise[:, None] if has_noise else None,
                noisy[:, None] if draws_noise else None,
                measures={"distance": distances},
            )

    def training_set(self, replicate: int) -> tuple[Array, Array]:
        """The neighbours, then the rest of a training set unless that is past the size limit."""
        design = self.problem
        (batch,) = doubling_ranges(replicate, replicate + 1, *BATCHES)
        noise_rng = self._noise_stream(batch)
        respond = partial(design.response.draw, n_train=design.n_train)
        ranks = ((X, respond(noise_rng, X), far) for X, far in self._ranks(batch))
        neighbors = [[np.array(part[replicate - batch.start]) for part in rank] for rank in ranks]
        X, y, distances = map(np.array, zip(*neighbors, strict=True))
        if not design.can_draw_whole_sets:
            return X, y
        rng = design.stream("the rest", design.n_train, design.dimension, replicate)
        rest = _farther_than(design, rng, distances[-1], design.n_train - len(y))
        return np.vstack([X, rest]), np.append(y, respond(rng, rest))


def nearest_in_turn(
    design: RandomDesign, rng: np.random.Generator, replicates: int
) -> Iterator[tuple[Array, Array]]:
    """Yield the nearest point (replicates, p) with its distance, then the second, and so on.

    Ranks are drawn in turn, so asking for more of them leaves the earlier ones as they were.
    """
    n, p = design.n_train, design.dimension
    assert isinstance(design.inputs, Uniform)
    low, high = design.inputs.low, design.inputs.high
    query = design.points[0]
    ball_radius = _equal_volume_radius(p, high - low)
    clearance = min(query.min() - low, high - query.max())
    undrawn = np.full(replicates, float(n))
    log_volume_left = np.zeros(replicates)
    beyond_ball: dict[int, Iterator[Array]] = {}

    def next_in_ball(which: slice | Array) -> tuple[Array, Array, Array]:
        """The next point (p, replicates), its distance, and the positions to draw again."""
        remaining = undrawn[which]
        steps = rng.standard_exponential(len(remaining)) / np.maximum(remaining, 1)
        log_volume_left[which] -= steps
        radius = ball_radius * (-np.expm1(log_volume_left[which])) ** (1 / p)
        x = rng.standard_normal((p, len(radius)))
        x *= radius / np.sqrt(np.einsum("pn,pn->n", x, x))
        if query.any():
            x += query[:, None]
        ran_out = np.flatnonzero(remaining < 1)
        undrawn[which] -= 1
        for position in ran_out.tolist():
            replicate = position if isinstance(which, slice) else which[position]
            if replicate not in beyond_ball:
                # Each discarded point stands for one in the part of the cube outside the ball.
                beyond_ball[replicate] = iter(_farther_than(design, rng, ball_radius, n - rank))
            x[:, position] = next(beyond_ball[replicate])
            radius[position] = np.linalg.norm(x[:, position] - query)
        far = np.flatnonzero(radius > clearance)
        near_wall = x if len(far) == len(radius) else x[:, far]
        return x, radius, far[(near_wall.min(0) < low) | (near_wall.max(0) > high)]

    for rank in range(n):  # noqa: B007 (next_in_ball reads it)
        x, radius, outside = next_in_ball(slice(None))
        while len(outside):
            x[:, outside], radius[outside], again = next_in_ball(outside)
            outside = outside[again]
        yield x.T, radius


def _farther_than(
    design: RandomDesign, rng: np.random.Generator, radius: float, count: int
) -> Array:
    """`count` inputs conditioned on lying beyond `radius` from the query, nearest first."""
    outside = np.empty((0, design.dimension))
    while len(outside) < count:
        X = design.draw(rng, 1, count + 32)[0]
        outside = np.vstack([outside, X[np.linalg.norm(X - design.points[0], axis=1) > radius]])
    outside = outside[:count]
    return np.asarray(outside[np.linalg.norm(outside - design.points[0], axis=1).argsort()])


def _equal_volume_radius(p: int, side: float) -> float:
    """The radius of the ball with the volume of a cube."""
    return side * math.exp(math.lgamma(p / 2 + 1) / p) / math.sqrt(math.pi)


def _seconds(inputs: Uniform, point: tuple[float, ...], n: int, k: int) -> float:
    """The cost of drawing k neighbours, with all that are discarded on the way."""
    p, low, high = len(point), inputs.low, inputs.high
    ball_radius = _equal_volume_radius(p, high - low)
    walls = [(x - low, high - x, point.count(x)) for x in set(point)]
    draws = float(k)
    while draws < n / 2:
        inside = _share_inside(walls, ball_radius * (draws / n) ** (1 / p), p)
        if draws * inside >= 0.9 * k:
            # The unlucky replicates, which discard the most, make it worse than the mean suggests.
            return 1e-9 * k * math.pow(draws / k, 1.2) * (60 + 12 * p)
        draws = max(1.25 * draws, k / max(inside, 1e-300))
    return math.inf


def _share_inside(walls: list[tuple[float, float, int]], radius: float, p: int) -> float:
    """Roughly how much of a sphere is inside the cube: a Chernoff bound, over Gaussian tilts."""
    bounds = []
    for tilt in 1.0, 0.85, 0.7, 0.55, 0.4, 0.25:
        spread = radius * math.sqrt(2 / p / tilt)
        factor = math.exp((tilt - 1) / 2) / math.sqrt(tilt) / 2
        bounds.append(
            math.prod(
                (factor * (math.erf(below / spread) + math.erf(above / spread))) ** times
                for below, above, times in walls
            )
        )
    return min(bounds)
