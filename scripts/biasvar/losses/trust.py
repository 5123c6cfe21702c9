"""Telling when a standard error cannot be trusted. See docs/method.md."""

from collections.abc import Sequence

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact, Truth

ROUNDING = 1e-11  # of a value; what is smaller than this is only rounding
ENOUGH_CARRIERS = 40
LEAST_CARRIERS = 5
# Where each of two rows helps to predict the other, the variance of their mean loss can double.
REUSE_FACTOR = 2**0.5
# A doubted standard error is made this much wider, and withheld if it then exceeds this share.
WIDENING, WIDEST = 10, 0.05


def carriers(variance: Estimate, replicates: int) -> Array:
    """How many replicates carry a variance: (sum z)^2 / sum z^2 of their shares z in it."""
    with np.errstate(invalid="ignore", divide="ignore"):
        count = 1 / ((variance.se / variance.value) ** 2 + 1 / replicates)
    return np.asarray(np.nan_to_num(count))


def trusted(terms: Estimates, replicates: int, truth: Truth, theory: Sequence[Exact]) -> Estimates:
    """The terms of squared loss, each with its standard error as it is, widened, or withheld.

    The reach of the target is the size of an event too rare to have been drawn. In a fixed design
    the inputs hold no such events.
    """
    reach, is_fixed = truth.reach, truth.is_fixed
    is_heavy = np.array([exact.has_heavy_tails for exact in theory])
    inputs, noise = terms["variance_inputs"], terms["variance_noise"]
    rounding = ROUNDING**2 * reach
    # Where the inputs move an unbiased fit by rounding alone, no rare event hides behind that.
    is_faultless = (inputs.value > 0) & (inputs.value + np.abs(terms["bias2"].value) < rounding)
    is_idle = is_faultless | ((inputs.value == 0) & (reach == 0))
    is_idle |= is_fixed & (inputs.value <= rounding + ROUNDING**2 * np.abs(terms["mse"].value))
    of_inputs = np.where(is_idle, np.inf, carriers(inputs, replicates))
    # Then only the test points scatter, as for a constant prediction.
    do_all_agree = (inputs.value == 0) & (noise.value == 0)
    if not truth.has_ties:  # a fit that heeded its responses would have moved
        bias2 = terms["bias2"]
        of_points = np.where(bias2.se <= rounding, np.inf, carriers(bias2, replicates))
        of_inputs = np.where(do_all_agree & ~is_idle, of_points, of_inputs)
    is_constant = noise.se <= ROUNDING * noise.value
    of_noise = np.where(is_constant, np.inf, carriers(noise, replicates))
    behind = {"bias2": of_inputs, "variance_inputs": of_inputs, "variance_noise": of_noise}
    # By the rule of three, an event that was never drawn has a chance below 3 / R.
    unseen = 1.5 * reach / replicates
    # Fewer carriers do where no event could be much larger than those that were drawn.
    enough = np.where(unseen < inputs.value, ENOUGH_CARRIERS / 2, ENOUGH_CARRIERS)
    required = np.clip(replicates / 12, LEAST_CARRIERS, enough)
    found = {"noise": terms["noise"]}
    for name in terms.keys() - found:
        count, size = behind.get(name, np.minimum(of_inputs, of_noise)), np.abs(terms[name].value)
        # The standard error of a few skewed values is too small, most of all when it misses.
        se = terms[name].se * np.clip(ENOUGH_CARRIERS / np.maximum(count, 1), 1, None) ** (1 / 3)
        doubted = np.where(do_all_agree, terms[name].se, WIDENING * se)
        widened = np.hypot(doubted, unseen)
        se = np.where(count >= required, se, np.where(widened < WIDEST * size, widened, np.nan))
        least = ROUNDING * size + rounding
        se = np.where(is_heavy & (se > least), np.nan, se)
        # A part that is zero or constant in theory still carries rounding errors.
        found[name] = terms[name].with_se(np.maximum(se, least) if name in behind else se)
    return found


def is_skewed(estimate: Estimate, replicates: int | Array) -> Array:
    """Whether a few replicates, all on one side, make up much of the standard error."""
    with np.errstate(invalid="ignore", divide="ignore"):
        skewness = ((estimate.moves / estimate.jackknife_se) ** 3).sum(0)
        return np.asarray(np.abs(skewness) > np.maximum(0.6, 6 / np.sqrt(replicates)))
