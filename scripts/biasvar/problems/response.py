"""How a study's responses follow from its inputs: a target, and noise about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.problems.classes import Classes
from biasvar.problems.noise import Noise, SignalToNoise
from biasvar.problems.targets import TARGETS, is_built_in
from biasvar.usercode import loading

# One of the user's functions, or a reference to it.
type UserFunction = str | Callable[..., ArrayLike]


@dataclass(frozen=True)
class Response:
    """Each method takes inputs X (rows, p)."""

    target: UserFunction | Classes  # or a name in TARGETS
    target_params: dict[str, Any] = field(default_factory=dict)
    noise_sd: float | UserFunction | SignalToNoise = 0.0
    noise: Noise = field(default_factory=Noise)
    has_classes: bool = False  # the target is P(class 1 | x), or that of each class

    @property
    def user_code(self) -> list[UserFunction]:
        functions = [self.noise.kind] if self.noise.is_users else []
        if not isinstance(self.noise_sd, float | SignalToNoise):
            functions.append(self.noise_sd)
        target = self.target.means if isinstance(self.target, Classes) else self.target
        if not (is_built_in(target) or isinstance(target, list)):
            functions.append(target)
        return functions

    @property
    def constant_variance(self) -> float:
        """That of the noise, or NaN if it depends on x."""
        if self.has_classes or not isinstance(self.noise_sd, float):
            return math.nan
        return self.noise_sd**2

    def mean(self, X: Array) -> Array:
        if isinstance(self.target, Classes):
            return self.target.mean_response(X)
        if isinstance(self.target, str) and self.target in TARGETS:
            values = TARGETS[self.target].function(X, **self.target_params)
        else:
            values = _at_each("the target", self.target, X, **self.target_params)
        if self.has_classes and not 0 <= values.min() <= values.max() <= 1:
            raise BiasvarError("under this loss the target must be a probability, from 0 to 1")
        return values

    def sd(self, X: Array) -> Array:
        if self.has_classes:
            chance = self.mean(X)
            return np.asarray(np.sqrt(chance * (1 - chance)))
        if isinstance(self.noise_sd, float):
            return np.broadcast_to(self.noise_sd, len(X))
        assert not isinstance(self.noise_sd, SignalToNoise)
        sd = _at_each("noise_sd", self.noise_sd, X)
        if (sd < 0).any():
            raise BiasvarError("noise_sd returned a negative value")
        return sd

    def variance(self, X: Array) -> float | Array:
        """For X (..., p): one number if it is constant."""
        if not math.isnan(self.constant_variance):
            return self.constant_variance
        return self.sd(X.reshape(-1, X.shape[-1])).reshape(X.shape[:-1]) ** 2

    def draw(self, rng: np.random.Generator, X: Array, n_train: int) -> Array:
        if self.has_classes:
            chances, drawn = self.mean(X), rng.random(len(X))
            if chances.ndim == 1:
                return np.asarray(drawn < chances, float)
            return np.asarray((drawn[:, None] > chances[:, :-1].cumsum(1)).sum(1))
        if self.noise_sd == 0:
            return self.mean(X)
        return np.asarray(self.mean(X) + self.sd(X) * self.noise.draw(rng, len(X), n_train))


def _at_each(what: str, function: UserFunction, X: Array, /, **keywords: object) -> Array:
    code = loading.load(function)
    return code.numbers(what, partial(code.value, **keywords), (len(X),), X.copy())
