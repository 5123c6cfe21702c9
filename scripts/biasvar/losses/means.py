"""Running sums by group. Item r belongs to group r mod G, so the groups stay even as they grow."""

from dataclasses import dataclass

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.estimate import Estimate


def add_by_group(totals: Array, start: int, values: Array) -> None:
    """Add items `start`, `start + 1`, ... in turn, so that how a run is cut changes no bit."""
    groups = len(totals)
    while len(values):
        offset = start % groups
        width = min(groups - offset, len(values))
        rounds = len(values) // groups if width == groups else 1
        touched = totals[offset : offset + width]
        if rounds == 1:
            touched += values[:width]
        else:
            whole = values[: rounds * groups].reshape(rounds, *totals.shape)
            np.concatenate([totals[None], whole]).sum(0, out=totals)
        start, values = start + rounds * width, values[rounds * width :]


@dataclass
class Means:
    count: Array
    total: Array

    @classmethod
    def empty(cls, groups: int, *shape: int) -> Means:
        return cls(np.zeros(groups, int), np.zeros((groups, *shape)))

    def add(self, start: int, values: Array, weight: int = 1) -> None:
        add_by_group(self.total, start, values if weight == 1 else weight * values)
        add_by_group(self.count, start, np.full(len(values), weight))

    def add_defined(self, start: int, values: Array) -> None:
        """Add `values` (items, estimators), but do not count an item that holds NaN."""
        is_defined = ~np.isnan(values).any(1)
        add_by_group(self.total, start, np.where(is_defined[:, None], values, 0))
        add_by_group(self.count, start, is_defined.astype(int))

    def merge(self, other: Means) -> None:
        self.count += other.count
        self.total += other.total

    def folded(self, run: int) -> Means:
        """With each `run` groups in a row as one."""
        total = self.total.reshape(-1, run, *self.total.shape[1:]).sum(1)
        return Means(self.count.reshape(-1, run).sum(1), total)

    def mean(self, columns: slice = slice(None)) -> Estimate:
        return Estimate.jackknife(lambda n, total: total / n, self.count, self.total[..., columns])
