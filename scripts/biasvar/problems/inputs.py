"""The distributions of a study's inputs.

`draw` gives (sets, n, p), laid out so that each coordinate is contiguous. The other
methods are closed forms, and are about the first coordinate unless they take p.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.core.dotted import resolve
from biasvar.problems.classes import Classes
from biasvar.problems.scaling import Scaling
from biasvar.usercode import loading

READER = "biasvar.tables.plain.rows_and_notes"  # by name, since only these inputs need pandas


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    @property
    def span(self) -> tuple[float, float]:
        return self.low, self.high

    def covariance_in(self, p: int) -> Array:
        return (self.high - self.low) ** 2 / 12 * np.eye(p)

    def quadrature(self) -> tuple[Array, Array]:
        """Nodes and weights that give the mean of any polynomial up to degree 7."""
        nodes, weights = np.polynomial.legendre.leggauss(4)
        return self.low + (self.high - self.low) * (nodes + 1) / 2, weights / 2

    def chances_around(self, x: float) -> tuple[float, float]:
        below = min(max((x - self.low) / (self.high - self.low), 0), 1)
        return below, 1 - below

    def mean_of_wave(self, angle: float) -> complex:
        """Of exp(i angle x)."""
        damping = float(np.sinc(angle * (self.high - self.low) / 2 / math.pi))
        return damping * cmath.exp(1j * angle * (self.low + self.high) / 2)

    def mean_of_bump(self, rate: float, p: int) -> float:
        """Of exp(-rate |x|^2)."""
        # On the positive side, erfc keeps its digits far into the tail.
        low, high = (self.low, self.high) if self.high > 0 else (-self.high, -self.low)
        mass = math.erfc(rate**0.5 * low) - math.erfc(rate**0.5 * high)
        return (mass * math.sqrt(math.pi / rate) / 2 / (high - low)) ** p

    def draw(self, rng: np.random.Generator, sets: int, n: int, p: int) -> Array:
        X = rng.random((p, sets * n))
        X *= self.high - self.low
        X += self.low
        return X.T.reshape(sets, n, p)


@dataclass(frozen=True)
class Gaussian:
    mean: float
    sd: float
    correlation: float
    covariance: list[list[float]] | None = field(hash=False)
    ar1: float = 0

    @property
    def is_round(self) -> bool:
        return not (self.covariance or self.correlation or self.ar1)

    @property
    def _first_sd(self) -> float:
        return math.sqrt(self.covariance[0][0]) if self.covariance else self.sd

    @property
    def span(self) -> tuple[float, float]:
        return self.mean - 2 * self._first_sd, self.mean + 2 * self._first_sd

    def quadrature(self) -> tuple[Array, Array]:
        nodes, weights = np.polynomial.hermite_e.hermegauss(4)
        return self.mean + self._first_sd * nodes, weights / weights.sum()

    def chances_around(self, x: float) -> tuple[float, float]:
        scaled = (x - self.mean) / self._first_sd / math.sqrt(2)
        return math.erfc(-scaled) / 2, math.erfc(scaled) / 2

    def mean_of_wave(self, angle: float) -> complex:
        return cmath.exp(1j * angle * self.mean - (angle * self._first_sd) ** 2 / 2)

    def mean_of_bump(self, rate: float, p: int) -> float:
        widened, mean = np.eye(p) + 2 * rate * self.covariance_in(p), np.full(p, self.mean)
        distance = mean @ np.linalg.solve(widened, mean)
        return math.exp(-np.linalg.slogdet(widened)[1] / 2 - rate * distance)

    def covariance_in(self, p: int) -> Array:
        if self.covariance is not None:
            return np.array(self.covariance)
        if self.ar1:
            return np.asarray(self.sd**2 * self.ar1 ** np.abs(np.arange(p) - np.arange(p)[:, None]))
        return np.asarray(self.sd**2 * (self.correlation + (1 - self.correlation) * np.eye(p)))

    def draw(self, rng: np.random.Generator, sets: int, n: int, p: int) -> Array:
        X = rng.standard_normal((p, sets * n))
        if self.is_round:
            X *= self.sd
        else:
            X = _colouring(self, p) @ X
        X += self.mean
        return X.T.reshape(sets, n, p)


@lru_cache(maxsize=1)
def _colouring(inputs: Gaussian, p: int) -> Array:
    return np.linalg.cholesky(inputs.covariance_in(p))


@dataclass(frozen=True)
class Custom:
    sampler: str | Callable[..., ArrayLike]  # a function of (rng, n, p), or a reference to one
    params: dict[str, Any] = field(default_factory=dict, hash=False)

    def draw(self, rng: np.random.Generator, sets: int, n: int, p: int) -> Array:
        code, drawn = loading.load(self.sampler), np.empty((sets, n, p))
        sampler = partial(code.value, **self.params)
        for X in drawn:
            X[:] = code.numbers("the input sampler", sampler, X.shape, rng, n, p)
        return drawn


@dataclass(frozen=True)
class TableRows:
    """Those of the user's table, drawn with replacement."""

    source: object  # what `READER` takes
    standardize: bool

    @cached_property
    def rows(self) -> Array:
        rows = resolve(READER)(self.source)[0]
        return Scaling.of(rows, self.standardize)(rows)

    def draw(self, rng: np.random.Generator, sets: int, n: int, p: int) -> Array:
        return np.asarray(self.rows[rng.integers(len(self.rows), size=(sets, n))])


type Inputs = Uniform | Gaussian | Custom | TableRows | Classes
KINDS: dict[str, type[Inputs]] = {"uniform": Uniform, "gaussian": Gaussian}
