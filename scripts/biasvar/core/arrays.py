"""Working on arrays a part at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
CACHE_SIZED = 2**16  # array elements that stay in the processor's cache
WORKSPACE = 2**21  # array elements held at a time


def slices(length: int, step: int) -> list[slice]:
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, length, step)]


def doubling_ranges(start: int, stop: int, first: int, largest: int) -> Iterator[range]:
    """Cut 0, 1, 2, ... into ranges that double in size, and yield those that meet start..stop."""
    begin = 0
    while begin < stop:
        size = min(max(first, begin), largest)
        if size == largest and begin < start:
            begin += (start - begin) // size * size
        if begin + size > start:
            yield range(begin, begin + size)
        begin += size


def last_lowest(errors: Array) -> int:
    """The position of the lowest, NaN aside; of equal ones, the last."""
    return int(len(errors) - 1 - np.nan_to_num(errors[::-1], nan=np.inf, posinf=1e308).argmin())
