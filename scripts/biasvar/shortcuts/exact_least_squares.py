"""The exact terms of least squares, where they are known. See docs/method.md."""

import numpy as np

from biasvar.core.predictions import Exact
from biasvar.estimators.family import Estimator
from biasvar.problems.inputs import Gaussian, Uniform
from biasvar.problems.problem import Problem
from biasvar.problems.queries import RandomPoints
from biasvar.problems.random_design import RandomDesign


def exact_terms(design: Problem, estimator: Estimator) -> Exact:
    # Ridge is least squares only without a penalty.
    if not isinstance(design, RandomDesign) or estimator.params.get("penalty") or design.is_fixed:
        return Exact()
    n, p, inputs = design.n_train, design.dimension, design.inputs
    intercept = estimator.params.get("intercept", True)
    free_rows, averaging = n - intercept, intercept / n
    if free_rows == 0 or not isinstance(inputs, Uniform | Gaussian):
        return Exact()
    noise = design.response.constant_variance
    gap, is_linear = abs(p - free_rows), design.response.target == "linear"
    # The smallest singular value is below t with a chance of about t^(gap + 1).
    found = Exact(has_heavy_tails=gap <= 3 and not (is_linear and noise == 0))
    if noise == 0 or (gap <= 1 and noise > 0):
        found = found._replace(variance_noise=np.inf if noise else 0.0)
    if is_linear and p <= free_rows:
        found = found._replace(bias2=0.0, variance_inputs=0.0)
    if not isinstance(inputs, Gaussian) or (inputs.mean and not intercept):
        return found
    is_shifted = isinstance(design.at, RandomPoints) and design.at.inputs is not None
    if is_shifted or (p > free_rows and not inputs.is_round):
        return found

    # Over the test points: the squared Mahalanobis distance from the mean, and f less its mean.
    covariance = inputs.covariance_in(p)
    slopes = design.response.mean(np.eye(p)) if is_linear else np.zeros(p)
    distance = float(p)
    signal = strength = slopes @ covariance @ slopes
    if not isinstance(design.at, RandomPoints):
        offsets = (design.points - inputs.mean).T
        distance = (offsets * np.linalg.solve(covariance, offsets)).sum(0).mean()
        signal = ((slopes @ offsets) ** 2).mean()
    if gap > 1:
        per_direction = min(1, free_rows / p) / (gap - 1)
        found = found._replace(
            variance_noise=noise * (averaging + (distance + p * averaging) * per_direction)
        )
    if is_linear and p > free_rows:
        # The slopes are projected onto a random subspace of `free_rows` dimensions.
        share = free_rows / p
        across = share * (p - free_rows) / ((p - 1) * (p + 2))
        variance = (share - p * across - share**2) * signal + across * strength * distance
        variance += strength * (1 - share) * averaging
        found = found._replace(bias2=(1 - share) ** 2 * signal, variance_inputs=variance)
    return found
