"""How many of a table's rows go to each training set, and into how many parts to score."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from biasvar.core.predictions import Pairing
from biasvar.core.streams import stream
from biasvar.datasets.settings import Shape
from biasvar.problems.partitions import partition_groups

MAX_SCORED_ROWS = 250  # by one pair of fits, unless a group is larger
# Each divides the default 100 pairs, so that every row is scored equally often.
PART_COUNTS = 1, 2, 5, 10, 20, 25, 50, 100
DEFAULT_PART_COUNT = 5
TRIAL_PARTITION_COUNT = 9


class Capacity(NamedTuple):
    """Row counts that partitions into `part_count` parts usually reach."""

    part_count: int
    max_part_size: int
    disjoint_size: int  # of each of two training sets outside any one part


def compute_max_size(shape: Shape) -> int:
    """Return the largest `n_train` that leaves rows to score."""
    if shape.test_rows:
        return shape.rows
    finest = _compute_capacity(shape, _list_part_counts(shape)[-1])
    return shape.rows - max(_get_min_held_out(shape), finest.max_part_size)


def compute_default_size(shape: Shape, min_size: int) -> int:
    """Return the largest size of two disjoint sets, beside a fifth to score or a test table."""
    counts = _list_part_counts(shape)
    count = next((count for count in counts if count >= DEFAULT_PART_COUNT), counts[-1])
    size = _compute_capacity(shape, count).disjoint_size or shape.rows
    return max(min(max(size, min_size), compute_max_size(shape)), 1)


def plan_pairing(shape: Shape, n_train: int) -> Pairing:
    """Choose the largest parts that leave two disjoint training sets, or else two that differ."""
    sizes = shape.rows, shape.test_rows, shape.group_count, n_train
    min_held_out, capacities = _get_min_held_out(shape), []
    for count in _list_part_counts(shape):
        capacities.append(capacity := _compute_capacity(shape, count))
        if n_train <= min(capacity.disjoint_size, (shape.rows - min_held_out) // 2):
            return Pairing(*sizes, 0, True, *capacity[:2])
    if shape.test_rows:
        capacity, pool_size = capacities[0], shape.rows
    else:
        # Holding out only half of the spare rows lets the two sets differ.
        limit = max((shape.rows - n_train) // 2, min_held_out)
        capacity = next((c for c in capacities if c.max_part_size <= limit), capacities[-1])
        pool_size = shape.rows - capacity.max_part_size
    overlap = max(2 - pool_size / n_train, 0)
    return Pairing(*sizes, overlap, False, *capacity[:2])


def _get_min_held_out(shape: Shape) -> int:
    return 0 if shape.test_rows else min(max(shape.rows // 20, 2), MAX_SCORED_ROWS)


def _list_part_counts(shape: Shape) -> list[int]:
    """Return the possible counts, in ascending order."""
    min_count = -(-(shape.test_rows or shape.rows) // MAX_SCORED_ROWS)
    counts = [count for count in PART_COUNTS if count >= min_count] or [min_count]
    if shape.test_rows:
        return counts[:1]
    return sorted({min(max(count, 2), shape.group_count) for count in counts})


def _compute_capacity(shape: Shape, part_count: int) -> Capacity:
    histogram = tuple(map(tuple, shape.group_sizes))
    if shape.test_rows:
        disjoint_size = _simulate_partitions(histogram, 0).disjoint_size
        return Capacity(part_count, -(-shape.test_rows // part_count), disjoint_size)
    return _simulate_partitions(histogram, part_count)


@lru_cache(maxsize=64)
def _simulate_partitions(histogram: tuple[tuple[int, ...], ...], part_count: int) -> Capacity:
    """`histogram` has each group size with its count. A `part_count` of 0 holds out no row.

    The stream is fixed, so that the size of the training sets does not depend on the seed.
    """
    sizes, rng = np.repeat(*np.transpose(histogram)), stream(0, "partition sizes")
    largest_parts, disjoint_sizes = [], []
    for _ in range(TRIAL_PARTITION_COUNT if len(histogram) > 1 else 1):
        parts = partition_groups(rng, sizes, part_count) if part_count else [np.empty(0, int)]
        parts.sort(key=lambda part: -sizes[part].sum())
        largest_parts.append(int(sizes[parts[0]].sum()))
        for part in parts[:DEFAULT_PART_COUNT]:
            remaining = np.delete(sizes, part)
            halves = partition_groups(rng, remaining, 2)
            disjoint_sizes.append(min(int(remaining[half].sum()) for half in halves))
    return Capacity(part_count, int(np.median(largest_parts)), min(disjoint_sizes))
