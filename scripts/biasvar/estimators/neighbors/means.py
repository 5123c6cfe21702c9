"""The mean response of the k nearest points, for every k at once."""

import numpy as np

from biasvar.core.arrays import WORKSPACE, Array, slices
from biasvar.estimators.neighbors.search import TIE, Search


def means_by_search(
    search: Search,
    Y: Array,
    queries: Array,
    ks: Array,
    ends_with_variance: bool = False,
    widening: int = 0,
) -> tuple[Array, Array]:
    """Mean responses (queries, ks, responses) and k-th squared distances, for ascending ks."""
    count = min((int(ks[-1]) + (1 if search.uses_tree else 2)) * 4**widening, len(search.X))
    pooled = search.pool(Y)
    means = np.empty((len(queries), len(ks), Y.shape[1]))
    reach = np.empty(means.shape[:2])
    sure = np.empty(len(queries), bool)
    for part in slices(len(queries), WORKSPACE // 4 // (count * Y.shape[1])):
        found = search.nearest(queries[part], count, np.float64 if widening else np.float32)
        means[part], reach[part], sure[part] = found.average(*pooled, ks, ends_with_variance)
    if count < len(search.X) and not sure.all():
        means[~sure], reach[~sure] = means_by_search(
            search, Y, queries[~sure], ks, ends_with_variance, widening + 1
        )
    return means, reach


def means_by_sorting(
    X: Array, Y: Array, queries: Array, ks: Array, ends_with_variance: bool = False
) -> tuple[Array, Array]:
    """As `means_by_search`, for a stack.

    X is (sets, n, p), Y is (sets, n, responses), and `queries` is (sets or 1, count, p).
    """
    sets, n, p = X.shape
    # Near the queries, so that a large offset costs no precision.
    centre = queries[:, :1]
    left = np.empty((len(queries), p + 2, queries.shape[1]))
    np.subtract(centre.mT, queries.mT, out=left[:, :p])
    np.einsum("spq,spq->sq", left[:, :p], left[:, :p], out=left[:, p + 1])
    left[:, :p] *= 2
    left[:, p] = 1
    left = left.mT
    right = np.ones((sets, p + 2, n))
    offsets = np.subtract(X.mT, centre.mT, out=right[:, :p])
    np.einsum("spn,spn->sn", offsets, offsets, out=right[:, p])
    squared = left @ right

    # With the row number in the low bits, a plain sort does the work of the slower argsort.
    low_bits = (1 << n.bit_length()) - 1
    bits = squared.view(np.int64)
    bits &= ~low_bits
    bits |= np.arange(n)
    k = int(ks[-1])
    if n > 128 + 2 * k:
        squared.partition(k)
        squared = squared[..., : k + 1].copy()
    squared.sort()
    # From here on the rank is the first axis, which makes every step run along long rows.
    squared = squared[..., : k + 1].transpose(2, 0, 1).copy()
    rows = squared.view(np.int64)[:k] & low_bits
    rows += n * np.arange(sets)[:, None]
    means = Y.reshape(sets * n, -1).take(rows, axis=0, mode="clip")
    if means[0].size > 100:
        for rank in range(1, k):
            means[rank] += means[rank - 1]
    else:
        means.cumsum(0, out=means)
    wanted = slice(k) if len(ks) == k else ks - 1
    means = means[wanted]
    means /= ks[:, None, None, None]
    means, reach = means.transpose(1, 2, 0, 3), np.abs(squared[wanted]).transpose(1, 2, 0)

    # Rounding may have decided the order of distances this close: search those exactly.
    rounding = 4 * (TIE + (low_bits + 2 * p + 8) * np.finfo(float).eps)
    blur = rounding * (left[..., p + 1] + right[:, p].max(1, keepdims=True)) + np.finfo(float).tiny
    edges = ks[ks < n]
    gaps = squared[1:] - squared[:-1] if len(edges) == k else squared[edges] - squared[edges - 1]
    if not gaps.min(initial=np.inf) > blur.max():
        unsure = ~(gaps > blur).all(0)
        for index in np.flatnonzero(unsure.any(1)):
            redo = index, unsure[index]
            means[redo], reach[redo] = means_by_search(
                Search(X[index]),
                Y[index],
                queries[index % len(queries), unsure[index]],
                ks,
                ends_with_variance,
            )
    return means, reach
