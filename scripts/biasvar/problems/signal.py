"""The variance of a target over its inputs, from which `snr` sets the noise."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.problems.inputs import Gaussian, Uniform
from biasvar.problems.targets import BUMP_RATE, TARGETS

# The relative standard error that a sample grows towards, and the one that it must reach.
AIM, WORST, MOST_SAMPLES = 0.01, 0.02, 16


def noise_sd_for(snr: float, variance: float) -> float:
    if not variance > 0:
        raise BiasvarError(
            "`snr` cannot set the noise where the target is constant over the inputs, or too "
            "nearly so; give `noise_sd` instead"
        )
    return math.sqrt(variance / snr)


def exact_variance(
    target: str, params: dict[str, Any], inputs: Uniform | Gaussian, p: int
) -> float | None:
    """Of a built-in target; None where there is no closed form, or rounding would spoil it."""
    if target == "linear":
        slopes = TARGETS[target].function(np.eye(p), **params)
        return float(slopes @ inputs.covariance_in(p) @ slopes)
    if target == "cubic":
        nodes, weights = inputs.quadrature()
        values = TARGETS[target].function(nodes[:, None])
        return float(weights @ (values - weights @ values) ** 2)
    if target == "step":
        below, above = inputs.chances_around(0.5)
        return below * above
    if target == "bump":
        mean, square = (inputs.mean_of_bump(rate, p) for rate in (BUMP_RATE, 2 * BUMP_RATE))
    elif target == "sine":
        angle, amplitude = 2 * math.pi * params.get("frequency", 1), params.get("amplitude", 1)
        mean = amplitude * inputs.mean_of_wave(angle).imag
        square = amplitude**2 * (1 - inputs.mean_of_wave(2 * angle).real) / 2
        if square < 1e-8 * amplitude**2:
            return None
    else:
        return None
    return square - mean**2 if square - mean**2 >= 1e-8 * square else None


def sampled_variance(draw_values: Callable[[], Array]) -> float:
    """`draw_values` gives the target at more and more inputs."""
    values = np.empty(0)
    for _ in range(MOST_SAMPLES):
        values = np.append(values, draw_values())
        if not np.ptp(values):
            continue
        squares = (values - values.mean()) ** 2
        # By runs of rows, since those of one training set may be alike.
        means = [run.mean() for run in np.array_split(squares / squares.mean(), 256)]
        error = np.std(means) / 16
        if error <= AIM:
            break
    if not np.ptp(values):
        return 0.0
    if not error <= WORST:
        raise BiasvarError(
            f"`snr` needs the variance of the target, which {len(values):,} inputs do not resolve "
            f"to {WORST:.0%}, since a few of them carry it; give `noise_sd` instead"
        )
    return float(values.var())
