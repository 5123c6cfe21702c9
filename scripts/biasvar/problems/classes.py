"""A known distribution of classes, each an even mixture of Gaussians."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from biasvar.core.arrays import CACHE_SIZED, Array, slices
from biasvar.core.errors import BiasvarError
from biasvar.core.streams import stream
from biasvar.usercode import loading

MOST_CLASSES = 20
SHIFTS, NODES = 8, 2**15  # lattices for the Bayes error, and the points of each
GOLDEN = (5**0.5 - 1) / 2
type ByClass = list[list[list[float]]]  # for each class, some points or a matrix


class Components(NamedTuple):
    """Over the first d features, which tell the classes apart."""

    means: Array  # (components, d)
    classes: Array  # (components,), ascending
    priors: Array  # (classes,)
    covariances: Array | None  # (classes, d, d); None for the identity

    @property
    def weights(self) -> Array:
        return np.asarray((self.priors / np.bincount(self.classes))[self.classes])


@dataclass(frozen=True)
class Classes:
    """Features that the means and covariances do not reach are N(0, 1) in every class."""

    # The components of each class; or the user's function of p, with one mean for each class.
    means: ByClass | str | Callable[[int], ArrayLike] = field(hash=False)
    covariances: ByClass | None = field(hash=False)
    priors: Sequence[float] | None = field(hash=False)
    dimension: int

    @cached_property
    def components(self) -> Components:
        given = self.means if isinstance(self.means, list) else self._users_means()
        count, means = (
            len(given),
            np.vstack([np.asarray(part, float) for part in given])[:, : self.dimension],
        )
        priors = np.array(self.priors or [1] * count, float)
        if {len(priors), len(self.covariances or given)} != {count}:
            raise BiasvarError(f"there are {count} means, so give as many priors and covariances")
        covariances = None
        if self.covariances:
            part = np.array(self.covariances, float)[:, : self.dimension, : self.dimension]
            size, d = part.shape[1], max(part.shape[1], means.shape[1])
            means = np.pad(means, [(0, 0), (0, d - means.shape[1])])
            covariances = np.tile(np.eye(d), (count, 1, 1))
            covariances[:, :size, :size] = part
        classes = np.repeat(range(count), list(map(len, given)))
        return Components(means, classes, priors / priors.sum(), covariances)

    def _users_means(self) -> Array:
        code, p = loading.load(self.means), self.dimension
        means: Array = code.call("the means", lambda: np.array(code.value(p), float))
        if means.ndim != 2 or not (2 <= len(means) <= MOST_CLASSES and 1 <= means.shape[1] <= p):
            raise BiasvarError(
                f"the means have shape {means.shape}, not a row of {p} for each of 2 to "
                f"{MOST_CLASSES} classes"
            )
        if not np.isfinite(means).all():
            raise BiasvarError("the means hold NaN or infinity")
        return means[:, None]

    @property
    def count(self) -> int:
        return len(self.components.priors)

    @cached_property
    def _colouring(self) -> Array | None:
        covariances = self.components.covariances
        return None if covariances is None else np.linalg.cholesky(covariances)

    def _placed(self, white: Array, component: Array) -> Array:
        """Standard Gaussian rows, moved in place to those components."""
        means, classes = self.components[:2]
        telling = white[:, : means.shape[1]]
        for part in slices(len(white), CACHE_SIZED // means.shape[1] ** 2):
            offsets = telling[part]
            if self._colouring is not None:
                colouring = self._colouring.take(classes[component[part]], axis=0)
                offsets = np.einsum("nij,nj->ni", colouring, offsets)
            telling[part] = offsets + means.take(component[part], axis=0)
        return white

    def draw_given(self, rng: np.random.Generator, y: Array) -> Array:
        """A point of each class in `y`."""
        counts = np.bincount(self.components.classes)
        component = (counts.cumsum() - counts)[y] + rng.integers(counts[y])
        return self._placed(rng.standard_normal((len(y), self.dimension)), component)

    def draw(self, rng: np.random.Generator, sets: int, n: int, p: int) -> Array:
        """As a study's inputs, whose classes are then drawn from the posterior."""
        component = self.components.weights.cumsum()[:-1].searchsorted(rng.random(sets * n))
        return self._placed(rng.standard_normal((p, sets * n)).T, component).reshape(sets, n, p)

    @cached_property
    def _whitening(self) -> tuple[Array | None, Array]:
        """For each component: the inverse of its colouring, and the log of its density's peak."""
        classes, heights = self.components.classes, np.log(self.components.weights)
        if self._colouring is None:
            return None, heights
        return np.linalg.inv(self._colouring)[classes], heights - np.linalg.slogdet(
            self._colouring
        )[1][classes]

    def posterior(self, X: Array) -> Array:
        """P(class | x), (rows, classes)."""
        (means, classes, *_), (whitening, heights) = self.components, self._whitening
        is_of_class = (np.arange(self.count)[:, None] == classes).astype(float)
        posterior = np.empty((self.count, len(X)))
        for part in slices(len(X), 2**16 // means.size):
            white = np.ascontiguousarray(X[part, : means.shape[1]].T) - means[..., None]
            white = white if whitening is None else whitening @ white
            log_density = heights[:, None] - np.einsum("cdn,cdn->cn", white, white) / 2
            density = is_of_class @ np.exp(log_density - log_density.max(0))
            posterior[:, part] = density / density.sum(0)
        return posterior.T

    def mean_response(self, X: Array) -> Array:
        """Of two classes the chance of the second, (rows,); of more, the posterior."""
        return self.posterior(X)[:, 1] if self.count == 2 else self.posterior(X)

    @property
    def exact_bayes_error(self) -> float:
        """That of two Gaussians with one covariance; NaN for any others."""
        means, _, priors, covariances = self.components
        if len(means) > 2 or (covariances is not None and np.ptp(covariances, axis=0).any()):
            return math.nan
        gap, whitening = means[1] - means[0], self._whitening[0]
        distance = float(np.linalg.norm(gap if whitening is None else whitening[0] @ gap))
        if not distance:
            return float(priors.min())
        shift = math.log(priors[0] / priors[1]) / distance
        tails = [math.erfc((distance / 2 + side) / math.sqrt(2)) / 2 for side in (shift, -shift)]
        return float(priors @ tails)

    def draw_evenly(self, rng: np.random.Generator, sets: int, n: int) -> Array:
        """As `draw`, for averaging over x: the sets are independent, but not their points.

        A shifted lattice gives the component and, in polar form, the first two features. So it is
        as good for thin or distant components as for round ones. The other features are windows
        on one run of numbers, which saves drawing them for each point.
        """
        weights, p = self.components.weights, self.dimension
        starts, steps = rng.random((2, sets, 1)), np.arange(n)
        along, ends = ((starts[0] + steps) / n).ravel(), weights.cumsum()
        component = ends[:-1].searchsorted(along, "right")
        radius = np.sqrt(
            -2 * np.log(((ends[component] - along) / weights[component]).clip(1e-300, 1))
        )
        turned = np.exp(2j * np.pi * starts[1]) * np.exp(2j * np.pi * GOLDEN * steps)
        white = sliding_window_view(rng.standard_normal((sets, n + p - 1)), p, axis=1).copy()
        white = white.reshape(-1, p)
        white[:, :2] = (radius * turned.ravel()).view(float).reshape(-1, 2)[:, :p]
        return self._placed(white, component).reshape(sets, n, p)

    def bayes_error(self) -> tuple[float, float]:
        """With its standard error, which is 0 where it is exact."""
        if not math.isnan(exact := self.exact_bayes_error):
            return exact, 0.0
        rng = stream(0, "Bayes error")
        lattices = (self.draw_evenly(rng, 1, NODES)[0] for _ in range(SHIFTS))
        errors = [1 - self.posterior(nodes).max(1).mean() for nodes in lattices]
        return float(np.mean(errors)), float(np.std(errors, ddof=1) / SHIFTS**0.5)


def scattered(centres: list[list[float]], components: int, seed: int) -> ByClass:
    """ESL 2.3.3: the means of each class's components scatter about its centre."""
    shape = len(centres), components, len(centres[0])
    scatter = stream(seed, "mixture means").standard_normal(shape)
    return list((np.array(centres)[:, None] + scatter).tolist())
