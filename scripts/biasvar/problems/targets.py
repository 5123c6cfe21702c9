"""The built-in regression functions. Each maps (n, p) to (n,), and may take keywords."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from biasvar.core.arrays import Array

BUMP_RATE = 8


class Target(NamedTuple):
    function: Callable[..., Array]
    least_dimension: Callable[[dict[str, Any]], float] = lambda params: 1


def bump(X: Array) -> Array:
    return np.asarray(np.exp(-BUMP_RATE * np.einsum("np,np->n", X, X)))


def cubic(X: Array) -> Array:
    shifted = X[:, 0] + 1
    return np.asarray(shifted * shifted * shifted / 2)


def linear(X: Array, norm: float = 1, nonzero: int = 1) -> Array:
    return np.asarray(X[:, :nonzero].sum(1) * (norm / nonzero**0.5))


def step(X: Array) -> Array:
    return (X[:, 0] > 0.5).astype(float)


def sine(X: Array, frequency: float = 1, amplitude: float = 1) -> Array:
    return np.asarray(amplitude * np.sin(2 * np.pi * frequency * X[:, 0]))


def friedman(X: Array) -> Array:
    x1, x2, x3, x4, x5 = X.T[:5]
    return np.asarray(10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5)


TARGETS = {
    "bump": Target(bump),
    "cubic": Target(cubic),
    "linear": Target(linear, least_dimension=lambda params: params.get("nonzero", 1)),
    "step": Target(step),
    "sine": Target(sine),
    "friedman": Target(friedman, least_dimension=lambda _: 5),
}


def is_built_in(target: object) -> bool:
    return isinstance(target, str) and target in TARGETS
