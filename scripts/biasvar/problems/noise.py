"""The shape of a study's noise. Each has mean 0 and variance 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.core.streams import stream
from biasvar.usercode import global_streams, loading

KINDS = "gaussian", "laplace", "student_t"


@dataclass(frozen=True)
class SignalToNoise:
    """In place of a noise level: Var f / noise variance."""

    ratio: float


@dataclass(frozen=True)
class Noise:
    # One of KINDS, or the user's function of (rng, n) or a reference to it.
    kind: str | Callable[..., ArrayLike] = "gaussian"
    df: float | None = None

    @property
    def is_users(self) -> bool:
        return self.kind not in KINDS

    def draw(self, rng: np.random.Generator, count: int, n_train: int) -> Array:
        """The user's noise may tie the rows of a training set together, so it gets whole sets."""
        if self.is_users:
            code, sets = loading.load(self.kind), range(count // n_train)
            return np.concatenate(
                [code.numbers("the noise", code.value, (n_train,), rng, n_train) for _ in sets]
            )
        if self.df:
            return np.asarray(rng.standard_t(self.df, count) * np.sqrt(1 - 2 / self.df))
        if self.kind == "laplace":
            return rng.laplace(0, 0.5**0.5, count)
        return rng.standard_normal(count)

    def checked_sample(self, n_train: int) -> Array:
        """A few draws of the user's noise. The term `noise` relies on its mean and variance."""
        if not self.is_users:
            return np.empty(0)
        global_streams.seed(0)
        sets = min(max(100_000 // n_train, 30), 2000)
        drawn = self.draw(stream(0, "trial"), sets * n_train, n_train).reshape(sets, n_train)
        # A series that starts from 0, as an autoregression often does, takes some rows to settle.
        has_variance_one = _is_near(drawn**2, 1) or _is_near(drawn[:, n_train // 2 :] ** 2, 1)
        if not (_is_near(drawn, 0) and has_variance_one):
            raise BiasvarError(
                f"the noise has mean {drawn.mean():.2f} and variance {drawn.var():.2f}; "
                "scale it to 0 and 1, and give its size as `noise_sd`"
            )
        return np.asarray(drawn[0, :8])


def _is_near(values: Array, expected: float) -> bool:
    """Whether the mean of values (sets, rows) may be that. Only the sets are independent."""
    means = values.mean(1)
    return bool(abs(means.mean() - expected) <= 0.01 + 5 * means.std() / len(means) ** 0.5)
