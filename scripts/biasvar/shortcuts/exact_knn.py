"""Bias and variance of k-NN at the centre of a cube, by quadrature. See docs/method.md."""

import math
from functools import lru_cache

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.core.predictions import Exact
from biasvar.estimators.family import Estimator
from biasvar.problems.inputs import Gaussian, Uniform
from biasvar.problems.problem import Problem
from biasvar.problems.queries import RandomPoints
from biasvar.problems.random_design import RandomDesign

TARGETS = "bump", "cubic", "linear"
MAX_DIMENSION = 100
MAX_HALF_WIDTH = 2.0  # past this the bump is too narrow for the grid


def exact_terms(design: Problem, estimator: Estimator) -> Exact:
    if not isinstance(design, RandomDesign):
        return Exact()
    inputs, response, k = design.inputs, design.response, estimator.params["k"]
    has_no_ties = isinstance(inputs, Uniform | Gaussian) or response.noise_sd == 0
    noise = response.constant_variance / k if has_no_ties else np.nan
    if not (
        response.target in TARGETS
        and isinstance(inputs, Uniform)
        and -inputs.low == inputs.high <= MAX_HALF_WIDTH
        and not (isinstance(design.at, RandomPoints) or design.points.any())
        and not design.is_fixed
        and design.dimension <= MAX_DIMENSION
    ):
        return Exact(variance_noise=noise)
    n, p = design.n_train, design.dimension
    bias2, variance = exact_knn(
        str(response.target), n_train=n, dimension=p, k=k, half_width=inputs.high
    )
    # By symmetry only the length of a linear target's slopes matters.
    return Exact(bias2, variance * response.target_params.get("norm", 1) ** 2, noise)


def exact_knn(
    target: str,
    *,
    n_train: int,
    dimension: int,
    k: int = 1,
    noise_sd: float = 0,
    half_width: float = 1,
) -> tuple[float, float]:
    """(bias^2, variance) of k-NN at the origin, for X uniform on [-half_width, half_width]^p.

    Parameters
    ----------
    target
        `bump`, `cubic` or `linear`.
    n_train, dimension, k
        N, p up to 100, and the number of neighbours.
    noise_sd
        That of the training responses.
    half_width
        At most 2.

    Examples
    --------
    >>> [round(term, 4) for term in exact_knn("bump", n_train=1000, dimension=10)]
    [0.9874, 0.0002]
    """
    if target not in TARGETS:
        raise BiasvarError(f"exact values are known for {', '.join(TARGETS)}, not {target!r}")
    if not (1 <= k <= n_train and 1 <= dimension <= MAX_DIMENSION):
        raise BiasvarError(f"exact values need 1 <= k <= N and 1 <= dimension <= {MAX_DIMENSION}")
    if not 0 < half_width <= MAX_HALF_WIDTH:
        raise BiasvarError(f"exact values need 0 < half_width <= {MAX_HALF_WIDTH}")
    log_probability, moments = _ball_moments(target, dimension, half_width)
    log_ball, weights = _ball_of_next_neighbor(n_train, k)

    def mean_and_variance(log_m1: Array, log_m2: Array) -> tuple[float, float]:
        m1, m2 = (np.exp(np.interp(log_ball, log_probability, m)) for m in (log_m1, log_m2))
        mean = weights @ m1
        return float(mean), float(weights @ ((m1 - mean) ** 2 + (m2 - m1**2) / k))

    bias, variance = mean_and_variance(*moments[:2])
    if target == "bump" and bias > 0.5:
        # Near 0, the prediction's own moments avoid the cancellation in its error's.
        variance = mean_and_variance(*moments[2:])[1]
    return 0.0 if target == "linear" else bias**2, variance + noise_sd**2 / k


def _ball_of_next_neighbor(n: int, k: int) -> tuple[Array, Array]:
    """Log nodes and weights for the probability inside neighbour k + 1: Beta(k + 1, N - k)."""
    if k == n:
        return np.zeros(1), np.ones(1)
    a, b = k + 1, n - k
    logit = math.log(a / b) + math.sqrt(1 / a + 1 / b) * np.linspace(-30, 30, 601)
    log_inside, log_outside = -np.logaddexp(0, -logit), -np.logaddexp(0, logit)
    log_weights = a * log_inside + b * log_outside
    weights = np.exp(log_weights - log_weights.max())
    return log_inside, weights / weights.sum()


@lru_cache(maxsize=4)
def _ball_moments(target: str, p: int, a: float) -> tuple[Array, list[Array]]:
    """Over growing balls: log probability, and logs of the first two moments of |error|."""
    s, log_density, x4, x6 = _squared_radius(p, with_powers=target == "cubic")
    x2 = a**2 * s / p
    if target == "bump":
        log_f = -8 * a**2 * s
        log_error = np.log(-np.expm1(log_f))
        on_sphere = [log_error, 2 * log_error, log_f, 2 * log_f]
    elif target == "cubic":
        # f - f(0) = (x^3 + 3 x^2 + 3 x) / 2, and odd powers of x average to zero.
        on_sphere = [np.log(1.5 * x2), np.log((a**6 * x6 + 15 * a**4 * x4 + 9 * x2) / 4)]
    else:
        on_sphere = [np.log(x2) - 500, np.log(x2)]  # the mean is zero
    log_s = np.log(s)
    total, *integrals = (_log_integral(log_s, log_density + h) for h in [0, *on_sphere])
    return total - total[-1], [integral - total for integral in integrals]


def _log_integral(log_s: Array, log_values: Array) -> Array:
    """The running integral from 0, exact where the integrand is a power of s."""
    height = log_values + log_s
    width, rise = np.diff(log_s), np.diff(height)
    steep = np.maximum(np.abs(rise), 1e-12)
    parts = np.maximum(height[1:], height[:-1]) + np.log(width * -np.expm1(-steep) / steep)
    head = height[0] - math.log(rise[0] / width[0])
    return np.logaddexp.accumulate(np.append(head, parts))


def _squared_radius(p: int, with_powers: bool) -> tuple[Array, Array, Array, Array]:
    """A grid of s = |X|^2 on [-1, 1]^p, its log density, E[X1^4 | s] and E[X1^6 | s]."""
    # Up to s = 1 the sphere lies inside the cube, and all is closed form.
    s = np.append(np.geomspace(1e-60, 1e-4, 400, endpoint=False), np.geomspace(1e-4, 1, 4000))
    log_density = p / 2 * math.log(math.pi / 4) - math.lgamma(p / 2) + (p / 2 - 1) * np.log(s)
    x4 = 3 * s**2 / (p * (p + 2))
    inner = np.array([s, log_density, x4, 5 * s * x4 / (p + 4)])
    both = np.hstack([inner, _beyond_the_walls(p, with_powers)]) if p > 1 else inner
    return both[0], both[1], both[2], both[3]


def _beyond_the_walls(p: int, with_powers: bool) -> Array:
    """The same for 1 < s < p, by convolving the law of one coordinate's square."""
    nodes = min(max(64 * p, 1024), 4096)
    t = np.arange(nodes + 1) / nodes
    # Each cell's mass is split between its two ends so as to keep its mean.
    mass = np.diff(np.sqrt(t))
    upper = (np.diff(t**1.5) / 3 - t[:-1] * mass) * nodes
    one = np.append(mass - upper, 0) + np.append(0, upper)
    size = 1 << (p * nodes).bit_length()
    beyond = slice(nodes + 1, p * nodes)
    s = np.arange(size)[beyond] / nodes
    table = np.ones((4, len(s)))
    table[0] = s
    log_scale = np.full(len(s), np.inf)
    # An FFT resolves only the bulk of a density; tilting moves the bulk into the left tail.
    for tilt in (tilt for tilt in (0, 4, 16) if tilt <= p / 4):
        tilted = one * np.exp(-tilt * t)
        scale = p * math.log(tilted.sum()) + tilt * s
        tilted /= tilted.sum()
        others = np.fft.rfft(tilted, size) ** (p - 1)
        density, *powers = (
            np.fft.irfft(others * np.fft.rfft(tilted * t**power, size), size)[beyond]
            for power in ((0, 2, 3) if with_powers else (0,))
        )
        better = scale < log_scale
        log_scale[better] = scale[better]
        density = np.maximum(density[better], 1e-30)
        table[1, better] = np.log(density * nodes) + scale[better]
        for row, weighted in enumerate(powers, start=2):
            table[row, better] = np.clip(weighted[better] / density, 1e-30, 1)
    return table
