"""Dividing a table's rows into folds."""

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.streams import stream


def by_content(X: Array, y: Array) -> Array:
    """Row numbers in an order that does not depend on that of the file."""
    return np.lexsort([*X.T[:16], np.nansum(X, 1), y])


def assign_folds(X: Array, y: Array, folds: int, seed: int, group: Array | None = None) -> Array:
    """Each row's fold: even in size and in outcomes, and the same for any row order.

    The rows of a group share a fold. With no more groups or rows than folds, each has its own.
    """
    group = np.arange(len(y)) if group is None else group
    order = by_content(X, y)
    # One row stands for each group.
    leaders = order[np.sort(np.unique(group[order], return_index=True)[1])]
    shuffled = leaders[stream(seed, "folds").permutation(len(leaders))]
    fold = np.empty(group.max() + 1, int)
    fold[group[shuffled[y[shuffled].argsort(kind="stable")]]] = np.arange(len(leaders)) % folds
    return np.asarray(fold[group])


def unstratified_folds(X: Array, folds: int, seed: int, group: Array | None) -> Array:
    """For judging a choice. Even folds would tell it which class the held-out rows have most of."""
    return assign_folds(X, np.zeros(len(X)), folds, seed, group)
