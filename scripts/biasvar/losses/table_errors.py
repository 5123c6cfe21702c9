"""The standard errors of a table's terms, whose training rows are a sample too. See docs/method.md.

The constants were set on the calibration designs of benchmarks/table_intervals.py.
"""

import numpy as np
lazy from scipy.special import ndtri, stdtrit  # only a table's summary needs SciPy

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate
from biasvar.core.predictions import Pairing
from biasvar.losses.trust import REUSE_FACTOR

BIAS_AND_NOISE_FACTOR = 1.2
# The loss depends on the training rows through its variance term. Their part in its squared
# relative error is that of as many scored rows, times the variance's share, times this.
SHARE_FACTOR = 1.5
# The squared coefficient of variation of the rows' losses is 2 for Gaussian errors. Over this
# range, the tails go from counting as light to counting as heavy.
TAIL_RANGE = 2.5, 4
SKEW_FACTOR = 1.5  # times the loss's relative error: how much heavy tails widen the scored part
# The relative error of the variance is that of the loss from the rows and from the training sets,
# times these. Heavy tails multiply the first by up to `TAIL_FACTOR`, but not past the maximum.
ROWS_FACTOR, SETS_FACTOR, TAIL_FACTOR, MAX_WIDENED_ERROR = 1.3, 1.5, 3, 0.5
# Under 0-1 loss the variance scatters like a count of rows, of which so many may be unseen.
COUNT_FACTOR, UNSEEN_ROW_COUNT = 0.6, 5


def add_training_error(
    values: Array,
    scored_se: Array,
    loss_variance: Estimate,
    pairing: Pairing,
    scored_count: int,
    is_error_rate: bool,
    is_bounded: bool,
) -> Array:
    """Return the standard errors (3, estimators) of the loss, the bias and noise, and the variance.

    `scored_se` are their parts from the `scored_count` scored rows, repeats included.
    `loss_variance` is the variance of a fit's loss over the table's training sets.
    A loss that `is_bounded` has no heavy tails.
    """
    (loss, rest, variance), (loss_se, rest_se, variance_se) = values, scored_se
    scored_units = min(pairing.test_rows or pairing.group_count, scored_count)
    relative_se = np.where(loss > 0, loss_se / loss, 0)
    training_relative_se = relative_se * np.sqrt(scored_units / pairing.group_count)
    distinct_share = max(1 - pairing.overlap, 0.1)
    variance_share = np.where(loss > 0, variance / loss / distinct_share, 0).clip(0, 1)
    modeled_se = loss * training_relative_se * np.sqrt(SHARE_FACTOR * variance_share)
    # Hoeffding's bound for the mean over all training sets. It is measured with much noise, so it
    # counts only beyond one standard error, and where it exceeds the model.
    between_sets = (loss_variance.value - loss_variance.se).clip(0) / distinct_share
    sets_se = np.fmax(modeled_se, np.sqrt(between_sets * pairing.n_train / pairing.rows))
    if is_error_rate:
        row_count = _compute_effective_rows(loss, loss_se, pairing)
        training_se = COUNT_FACTOR * np.sqrt((variance + UNSEEN_ROW_COUNT / row_count) / row_count)
    else:
        tail_weight = np.interp(
            relative_se**2 * scored_units, TAIL_RANGE, (0, 0 if is_bounded else 1)
        )
        from_rows = ROWS_FACTOR * training_relative_se
        widened = np.minimum(from_rows * (1 + (TAIL_FACTOR - 1) * tail_weight), MAX_WIDENED_ERROR)
        from_sets = SETS_FACTOR * np.where(loss > 0, sets_se / loss, 0)
        training_se = variance * np.hypot(np.maximum(from_rows, widened), from_sets)
        loss_se, rest_se = scored_se[:2] * (1 + SKEW_FACTOR * relative_se * tail_weight)
    if pairing.test_rows:
        rest_share = np.where(loss > 0, rest / loss, 0).clip(0, 1)
        loss_se = np.hypot(loss_se, sets_se)
        rest_se = np.hypot(rest_se, sets_se * np.sqrt(rest_share))
    else:  # each row has both roles, so its two errors go together
        loss_se = np.maximum(loss_se + sets_se, REUSE_FACTOR * loss_se)
        rest_se = BIAS_AND_NOISE_FACTOR * rest_se
    # With few groups, 1.96 standard errors must reach as far as Student's t.
    student_factor = stdtrit(max(scored_units - 1, 1), 0.975) / ndtri(0.975)
    return np.asarray(
        student_factor * np.array([loss_se, rest_se, np.hypot(variance_se, training_se)])
    )


def _compute_effective_rows(error_rate: Array, se: Array, pairing: Pairing) -> Array:
    """Return the number of independent rows that the training table is worth."""
    if pairing.test_rows or pairing.group_count == pairing.rows:
        return np.array(pairing.rows)
    row_count = np.where(se > 0, error_rate * (1 - error_rate) / se**2, pairing.rows)
    return np.asarray(row_count.clip(pairing.group_count, pairing.rows))
