"""Random partitions of groups of rows into parts of nearly equal size."""

import numpy as np

from biasvar.core.arrays import Array

GREEDY_GROUPS_PER_PART = 20


def partition_groups(rng: np.random.Generator, sizes: Array, part_count: int) -> list[Array]:
    """Return the group indices of each part, in random order. `sizes` are the groups' row counts.

    Each of the largest groups goes to the smallest part so far, and the others fill the parts up.
    """
    order = rng.permutation(len(sizes))
    if sizes.min() == sizes.max():
        return np.array_split(order, part_count)
    part_of_group, part_sizes = np.full(len(sizes), -1), np.zeros(part_count)
    by_size = np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes)))
    for group in by_size[: GREEDY_GROUPS_PER_PART * part_count]:
        part_of_group[group] = part = part_sizes.argmin()
        part_sizes[part] += sizes[group]
    if len(others := order[part_of_group[order] < 0]):
        shortfalls = np.maximum(sizes.sum() / part_count - part_sizes, 0).cumsum()
        midpoints = (sizes[others].cumsum() - sizes[others] / 2) / sizes[others].sum()
        part_of_group[others] = np.searchsorted(shortfalls / shortfalls[-1], midpoints)
    return [order[part_of_group[order] == part] for part in rng.permutation(part_count)]


def draw_partition(
    rng: np.random.Generator,
    sizes: Array,
    part_count: int,
    size_limits: tuple[float, float],
    max_attempts: int = 200,
) -> list[Array]:
    """Return the first partition whose row counts are within `size_limits`, or the closest."""
    best_excess, best_parts = np.inf, []
    for _ in range(max_attempts):
        parts = partition_groups(rng, sizes, part_count)
        part_sizes = [sizes[part].sum() for part in parts]
        excess = max(size_limits[0] - min(part_sizes), max(part_sizes) - size_limits[1])
        if excess < best_excess:
            best_excess, best_parts = excess, parts
        if excess <= 0:
            break
    return best_parts
