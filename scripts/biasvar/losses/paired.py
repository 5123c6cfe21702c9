"""Differences and ratios of two estimates from the same replicates."""

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate
from biasvar.losses.trust import ROUNDING, is_skewed


def difference_and_ratio(
    a: Estimate, b: Estimate, replicates: Array | None, rounding: float
) -> tuple[Estimate, Estimate]:
    """`rounding` is the size below which a value is only rounding error.

    Without a count of `replicates`, the moves say nothing of skewness.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        difference, ratio = a.minus(b), a.over(b)
        factor = np.maximum(a.factor, b.factor)
        is_same = np.hypot(difference.value, difference.se) <= ROUNDING * np.abs(a.value)
        unpaired_a, unpaired_b = a.unpaired * ~is_same, b.unpaired * ~is_same
        if replicates is not None:
            is_rare = is_skewed(difference, replicates) & ~is_same & (unpaired_a + unpaired_b == 0)
            factor = np.where(is_rare, np.nan, factor)
        difference = difference._replace(factor=factor, unpaired=np.hypot(unpaired_a, unpaired_b))
        unpaired = np.hypot(unpaired_a, ratio.value * unpaired_b) / np.abs(b.value)
        # A ratio to a value that may be zero has no useful interval.
        may_be_zero = b.se > np.abs(b.value) / 2
        may_be_zero |= (np.abs(b.value) < rounding) & ~np.greater(b.exact, 0)
        ratio = ratio._replace(factor=factor, unpaired=np.where(may_be_zero, np.nan, unpaired))
        # Beside an infinite value, the size of a finite one does not matter.
        is_settled = np.isinf(a.value) | np.isinf(b.value)
        exact_a, exact_b = (np.where(is_settled, side.value, side.exact) for side in (a, b))
        is_zero = is_settled & (exact_a / exact_b == 0)
        ratio = ratio._replace(
            value=np.where(is_zero, 0, ratio.value),
            moves=np.where(is_zero, 0, ratio.moves),
            factor=np.where(is_zero, 1, ratio.factor),
            unpaired=np.where(is_zero, 0, ratio.unpaired),
        )
        # An exact zero below gives no ratio, so an infinite one must come from above.
        ratio = ratio.with_exact(np.where(is_settled, exact_a / exact_b, np.nan))
        return difference.with_exact(exact_a - exact_b), ratio._replace(exact=exact_a / exact_b)
