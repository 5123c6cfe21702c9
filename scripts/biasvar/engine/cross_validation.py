"""Cross-validation of a list of estimators."""

from dataclasses import replace
from functools import partial

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate
from biasvar.engine.fitting import Fitter
from biasvar.estimators.family import Estimator, Folds, HeldOut, by_family, family_of
from biasvar.losses.trust import REUSE_FACTOR
from biasvar.problems.scaling import Scaling

STEADY = 1e-3  # a fold that keeps less than this share of a feature's variance is fitted afresh


def cross_validate(fitter: Fitter, X: Array, y: Array, fold: Array) -> tuple[Array, Array]:
    """Each row's out-of-fold values (rows, estimators).

    Also those of the fit to all rows, where a family got them on the way; else NaN.
    """
    held_out, fitted = np.full((2, len(y), len(fitter.estimators)), np.nan)
    column = {estimator.label: i for i, estimator in enumerate(fitter.estimators)}
    count = fold.max() + 1
    for group in by_family(fitter.estimators):
        columns = [column[estimator.label] for estimator in group]
        key = group, fitter.standardize, fitter.seed, "all folds", int(count)
        if found := fitter.checkpoint.remember(key, partial(_at_once, fitter, group, X, y, fold)):
            held_out[:, columns] = found.values
            fitted[:, columns] = np.nan if found.fitted is None else found.fitted
    # What is left gets a fit for each fold.
    is_left = np.isnan(held_out)
    for index in np.unique(fold[is_left.any(1)]):
        held = fold == index
        for rows, lacking in _by_rows_left(by_family(fitter.estimators), column, is_left, held):
            purpose = f"fold {index + 1} of {count}"
            of_fold = replace(fitter.on(~held), estimators=lacking)
            values = of_fold.predict(X[~held], y[~held], X[rows], purpose)
            held_out[rows[:, None], [column[estimator.label] for estimator in lacking]] = values
    return held_out, fitted


def _by_rows_left(
    families: list[list[Estimator]], column: dict[str, int], is_left: Array, held: Array
) -> list[tuple[Array, list[Estimator]]]:
    """The rows of this fold that still lack values, with the estimators that lack just those."""
    found: dict[bytes, tuple[Array, list[Estimator]]] = {}
    in_fold = np.flatnonzero(held)
    for group in families:
        columns = [column[estimator.label] for estimator in group]
        rows = in_fold[is_left[in_fold[:, None], columns].any(1)]
        if len(rows):
            found.setdefault(rows.tobytes(), (rows, []))[1].extend(group)
    return list(found.values())


def _at_once(
    fitter: Fitter, group: list[Estimator], X: Array, y: Array, fold: Array
) -> HeldOut | None:
    """By the family's own way, if it has one and no gaps must be filled anew in each fold."""
    family = family_of(group, fitter.checkpoint)
    if not family.cross_validates or np.isnan(X).any():
        return None
    scaled = Scaling.of(X, fitter.standardize)(X)
    variances = (
        _variances_without(scaled, fold) if fitter.standardize else np.ones((fold.max() + 1, 1))
    )
    is_steady = variances.min(1) > STEADY
    variances[~is_steady] = 1
    Y = fitter.coding.responses(y)
    folds = Folds(scaled, Y, fold, variances, fitter.coding, fitter.threads)
    if found := family.cross_validate(folds):
        found.values[~is_steady[fold]] = np.nan
    return found


def _variances_without(scaled: Array, fold: Array) -> Array:
    """For each fold, the variance of each standardised feature among the other rows."""
    left = len(fold) - np.bincount(fold)[:, None]
    first, second = (
        (power.sum(0) - np.column_stack([np.bincount(fold, column) for column in power.T])) / left
        for power in (scaled, scaled**2)
    )
    return np.asarray(np.where(scaled.any(0), second - first**2, 1))


def mean_loss(
    losses: Array,
    group: Array | None = None,
    training: Array | None = None,
    weights: Array | None = None,
) -> Estimate:
    """Of losses (rows, estimators), with the spread between rows, or between groups of rows.

    If the losses are cross-validated, `training` is each estimator's error on these same rows.
    `weights` are those of the rows, with a mean of 1.
    """
    row_weights = 1 if weights is None else weights[:, None]
    mean = (row_weights * losses).mean(0)
    offsets = row_weights * np.nan_to_num(losses - mean)
    if group is not None:
        offsets = np.column_stack([np.bincount(group, column) for column in offsets.T])
    units, estimators = offsets.shape
    # A triangle with the same sums of squares and products stands for all the rows.
    moves = np.zeros((estimators, estimators))
    moves[:units] = np.linalg.qr(offsets, "r") * np.sqrt(units / max(units - 1, 1)) / len(losses)
    if training is not None:
        # A fit that follows single rows has skewed losses, of which few rows show too little.
        optimism = np.divide(mean - training, mean, out=np.zeros(estimators), where=mean > training)
        moves *= REUSE_FACTOR * (1 + 8 * optimism / units)
    return Estimate(mean, np.where(np.isnan(mean), np.nan, moves))
