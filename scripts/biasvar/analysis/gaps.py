"""The one rule by which two numbers are called different."""

from typing import NamedTuple

import numpy as np

from biasvar.core.arrays import Array

CLEAR = 2  # standard errors, beyond which a gap counts
ROUNDING = 1e-9  # of a value; a smaller gap is none


class Measured[T: (float, Array)](NamedTuple):
    """The standard error is 0 for an exact value, and NaN for one that is not resolved."""

    value: T
    se: T


def is_clear[T: (float, Array)](gap: Measured[T]) -> Array:
    """Whether it is above zero by more than chance."""
    return np.asarray(gap.value > CLEAR * gap.se)


def independent_gap(a: Measured[Array], b: Measured[Array]) -> Measured[Array]:
    with np.errstate(invalid="ignore"):
        return Measured(a.value - b.value, np.hypot(a.se, b.se))
