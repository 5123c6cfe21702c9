"""The terms of a loss, for predictions that the user has made."""

import numpy as np
from numpy.typing import ArrayLike

from biasvar.core.arrays import Array
from biasvar.core.batch import Coding
from biasvar.core.errors import BiasvarError
from biasvar.core.estimate import Estimates
from biasvar.core.predictions import Predictions, Truth
from biasvar.losses.sums import Sums
from biasvar.losses.zero_one import ZeroOne


def _as_replicates(predictions: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    """Predictions as (replicates, points), and the truth as (points,)."""
    predictions, truth = np.asarray(predictions), np.ravel(truth)
    if predictions.ndim not in (1, 2) or len(predictions) < 2:
        raise BiasvarError("predictions must be (replicates,) or (replicates, points), at least 2")
    predictions = predictions.reshape(len(predictions), -1)
    if len(truth) != predictions.shape[1]:
        raise BiasvarError(f"{predictions.shape[1]} points but {len(truth)} true values")
    return predictions, truth


def _as_numbers(estimates: Estimates) -> dict[str, float]:
    values = {name: term.value.item() for name, term in estimates.items()}
    return values | {f"{name}_se": term.se.item() for name, term in estimates.items()}


def decompose_squared(
    predictions: ArrayLike, truth: ArrayLike, noise_sd: float = 0
) -> dict[str, float]:
    """bias2, variance, mse, noise and epe of predictions (replicates[, points]).

    Parameters
    ----------
    predictions
        One row for each training set, and one column for each test point if there are several.
    truth
        The target at each test point.
    noise_sd
        That of a new response; its square is `noise`.

    Returns
    -------
    The terms averaged over the points, with standard errors under `<term>_se`.

    Examples
    --------
    >>> decompose_squared([0.25, 0.75], 0.5)["mse"]
    0.0625
    """
    values, true = _as_replicates(predictions, truth)
    sums = Sums.empty(min(len(values), 256), len(true))
    sums.add(0, values.astype(float))
    bias2, variance = sums.decompose_average(true)
    numbers = _as_numbers({"bias2": bias2, "variance": variance, "mse": bias2.plus(variance)})
    noise = float(noise_sd) ** 2
    return numbers | {"noise": noise, "epe": numbers["mse"] + noise, "epe_se": numbers["mse_se"]}


def decompose_zero_one(predictions: ArrayLike, truth: ArrayLike) -> dict[str, float]:
    """loss = bias + variance_hurts - variance_helps, for labels (replicates[, points]).

    Parameters
    ----------
    predictions
        One row for each training set, and one column for each test point if there are several.
    truth
        The right label at each test point.

    Returns
    -------
    The terms averaged over the points, with standard errors under `<term>_se`.

    Examples
    --------
    >>> terms = decompose_zero_one([1, 1, 0], 0)
    >>> [round(terms[name], 3) for name in ("loss", "bias", "variance_helps")]
    [0.667, 1.0, 0.333]
    """
    labels, true = _as_replicates(predictions, truth)
    classes, codes = np.unique(np.vstack([true, labels]), return_inverse=True)
    coding = Coding(max(len(classes), 2))
    chances = coding.responses(codes[0]) if coding.classes > 2 else codes[0]
    tally = ZeroOne.empty(Truth(chances, np.zeros(len(true)), coding.classes), 1, "drawn")
    tally.add(Predictions(0, codes[1:, :, None]))
    return _as_numbers(tally.estimates(slice(None), []))
