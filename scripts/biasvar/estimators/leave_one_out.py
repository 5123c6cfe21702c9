"""Leave-one-out predictions of least squares and ridge, from one decomposition."""

import numpy as np

from biasvar.core.arrays import Array
from biasvar.estimators.family import Folds, HeldOut

LEAST_FOLDS = 20  # below this, a fit for each fold costs no more
PASSES = 30


def linear_leave_one_out(folds: Folds, penalties: list[float]) -> HeldOut | None:
    """For the rows that are alone in their folds. Each row's removal is a rank-one change."""
    (n, p), is_alone = folds.X.shape, np.bincount(folds.fold)[folds.fold] == 1
    if p >= n - 1 or is_alone.sum() < LEAST_FOLDS:
        return None
    X, level = folds.X - folds.X.mean(0), folds.Y.mean(0)
    Y, grown = folds.Y - level, n / (n - 1)
    _, singular, right = np.linalg.svd(X, full_matrices=False)
    is_real = singular > np.finfo(float).eps * n * singular[0]
    if is_real.any() and singular[is_real][-1] < 1e-5 * singular[0]:
        return None  # the normal equations would lose too many digits
    values = np.full((n, len(penalties)), np.nan)
    for column, penalty in enumerate(penalties):
        is_used = is_real | (penalty > 0)
        inverse = right[is_used].T / (singular[is_used] ** 2 + penalty) @ right[is_used]
        with np.errstate(all="ignore"):
            # Standardising without a row changes the penalty on each slope a little.
            solved, is_sure = _solve_each(X, inverse, penalty * (folds.variances[folds.fold] - 1))
            leverage = np.vecdot(solved, X)[:, None]
            scores = level - Y / (n - 1) + grown * (solved @ (X.T @ Y) - grown * leverage * Y)
        values[is_alone & is_sure, column] = folds.coding.values(scores[is_alone & is_sure])
    return HeldOut(values)


def _solve_each(X: Array, inverse: Array, added: Array) -> tuple[Array, Array]:
    """For each row x, solve (A - c x x' + diag(added)) u = x, given the inverse of A."""
    grown, plain = len(X) / (len(X) - 1), X @ inverse
    room = 1 - grown * np.vecdot(plain, X)[:, None]
    solved = first = plain / room
    is_settled = np.full(len(X), not added.any())
    for _ in range(PASSES):
        if is_settled.all():
            break
        pull = added * solved
        before = solved
        solved = first - pull @ inverse - first * grown * np.vecdot(plain, pull)[:, None]
        is_settled = np.abs(solved - before).max(1) <= 1e-12 * np.abs(solved).max(1)
    return solved, is_settled & (room[:, 0] > 1e-6)
