"""k-NN on every fold, and on the training rows themselves, from one search."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from biasvar.core.arrays import Array, slices
from biasvar.estimators.family import Folds, HeldOut
from biasvar.estimators.neighbors.search import Neighborhoods, Search, safe_scale

HELD_OUT = 1e300  # stands for the distance to a row of the same fold


def search_once(folds: Folds, ks: Array) -> HeldOut:
    """A row's neighbours outside its fold are nearly always among a few more than k of all rows.

    Each fold has its own scaling, so their distances are measured again in that. A row whose
    answer could lie beyond them is left NaN.
    """
    X, k = folds.X * safe_scale(folds.X), int(ks[-1])
    share = min(np.bincount(folds.fold).max() / len(X), 0.5)
    count = min(int((k + 4 * np.sqrt(k * share) + 3) / (1 - share) * 1.1) + 2, len(X))
    search, weights = Search(X, pools_copies=False), 1 / folds.variances
    held_out, fitted = np.full((2, len(X), len(ks)), np.nan)

    def average(near: Neighborhoods, into: Array) -> None:
        means, _, is_sure = near.narrowed(k + 1).average(folds.Y, None, ks)
        into[is_sure] = folds.coding.values(means[is_sure])

    def work(part: slice) -> None:
        near, scales = search.nearest(X[part], count), weights[folds.fold[part]]
        average(near, fitted[part])
        squared = near.squared.copy()
        step = 2**15 // (count * X.shape[1])
        for few in slices(len(scales), step) if (scales != 1).any() else ():
            offsets = X[near.rows[few]] - X[part][few, None]
            squared[few] = (np.square(offsets, out=offsets) @ scales[few, :, None])[..., 0]
        is_held = folds.fold[near.rows] == folds.fold[part, None]
        squared = np.where(is_held, HELD_OUT * (1 + np.arange(count)), squared)
        order = np.arange(len(scales))[:, None], squared.argsort(1)
        horizon = np.minimum(near.horizon * scales.min(1, keepdims=True), HELD_OUT)
        average(Neighborhoods(near.rows[order], squared[order], horizon), held_out[part])

    with ThreadPoolExecutor(folds.threads) as pool:
        list(pool.map(work, slices(len(X), min(2048, 2**20 // (count * folds.Y.shape[1])))))
    return HeldOut(held_out, fitted)
