"""Reading the probabilities of two classes from a fitted classifier of the user's."""

from contextlib import suppress
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.estimators.maker import Maker

MIN_ROUNDED_LOGIT = 36  # a probability can round to 1 only beyond this
SUM_TOLERANCE = 1e-5


def predict_probabilities(maker: Maker, instance: Any, queries: Array) -> Array | None:
    """Return (queries, columns, 2), or None if `instance` has no probabilities of two classes."""
    if not hasattr(instance, "predict_proba") or len(getattr(instance, "classes_", "01")) != 2:
        return None
    output = maker.call_method(instance, "predict_proba", queries)
    return _check_probabilities(output, maker, queries)[..., _get_class_order(instance)]


def _get_class_order(instance: Any) -> Array:
    """Labels as written may sort otherwise than their class numbers."""
    return np.argsort(getattr(instance, "classes_", [0, 1]))


def predict_log_probabilities(maker: Maker, instance: Any, queries: Array) -> Array | None:
    """As `predict_probabilities`, and finite where the model shows that a 0 is due to rounding."""
    if (probabilities := predict_probabilities(maker, instance, queries)) is None:
        return None
    with np.errstate(divide="ignore"):
        log_probabilities = np.log(probabilities)
        # The logit comes first, since some models' `predict_log_proba` only floors the rounded 0.
        for method in "decision_function", "predict_log_proba":
            is_zero = np.isinf(log_probabilities)
            if not is_zero.any() or maker.columns or not hasattr(instance, method):
                continue
            # These methods are optional, so one that fails leaves the probability at 0.
            with suppress(BiasvarError, ValueError):
                output = np.asarray(maker.call_method(instance, method, queries), float)
                if method == "decision_function":
                    output = np.column_stack([-output, output])
                output = output.reshape(is_zero.shape)[..., _get_class_order(instance)]
                is_rounded = is_zero & (output < -MIN_ROUNDED_LOGIT)
                log_probabilities[is_rounded] = output[is_rounded]
    return np.asarray(log_probabilities)


def _check_probabilities(output: Any, maker: Maker, queries: Array) -> Array:
    """Return the `output` of `predict_proba` as (queries, columns, 2)."""
    values = maker.convert_output("predict_proba", output)
    shape = len(queries), *maker.columns, 2
    if maker.columns:
        if isinstance(output, list) and values.ndim == 3:  # as scikit-learn's multi-output form
            values = values.swapaxes(0, 1)
        elif values.shape == shape[:2]:
            values = np.stack([1 - values, values], axis=-1)
        elif values.ndim == 3 and not _sums_to_one(values):
            values = values.swapaxes(1, 2)
    if values.shape != shape:
        raise BiasvarError(f"predict_proba returned shape {values.shape}, not {shape}")
    if not (_sums_to_one(values) and values.min() > -SUM_TOLERANCE):
        raise BiasvarError("predict_proba must return two probabilities that sum to 1 for each row")
    return values.clip(0, 1).reshape(len(queries), -1, 2)


def _sums_to_one(values: Array) -> bool:
    return values.shape[-1] == 2 and bool((np.abs(values.sum(-1) - 1) < SUM_TOLERANCE).all())
