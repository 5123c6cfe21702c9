"""What makes a table's errors look better than they are: copied rows, and telltale features."""

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.streams import stream
from biasvar.tables.columns import Column

FEW_VALUES = 10
MIN_DISTINCT_SHARE = 0.8
MAX_ADJACENCY_COLUMNS = 5  # each costs a pass over the table


def copy_groups(columns: list[Column]) -> Array | None:
    """A number for each row, shared by those with equal features. None if that is only by chance.

    The outcome has no part in this. Grouping by it would leave a held-out row only those
    neighbours that have another outcome.
    """
    table = pd.DataFrame(dict(enumerate(column.values + 0 for column in columns)))
    group = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    sizes, rows = np.bincount(group), len(table)
    if len(sizes) == rows:
        return None
    # The pairs that would agree if the columns were independent, counting each row once.
    distinct = table[~pd.Series(group).duplicated().to_numpy()]
    by_chance, measured_columns = rows * (rows - 1) / 2, []
    for column in range(table.shape[1]):
        counts = distinct[column].value_counts(dropna=False).sort_index()
        if len(counts) > FEW_VALUES:
            by_chance *= _agreeing_pairs(counts) / len(distinct) ** 2
            measured_columns.append(column)
        else:
            by_chance *= (table[column].value_counts(normalize=True, dropna=False) ** 2).sum()
    # Columns of few values that go together repeat far more often than independent ones.
    if not measured_columns and by_chance > 0.1:
        return None
    # So do correlated measurements. That matters only where many rows repeat.
    if len(sizes) < MIN_DISTINCT_SHARE * rows:
        for column in measured_columns[:MAX_ADJACENCY_COLUMNS]:
            by_chance = max(by_chance, _count_adjacent_pairs(distinct, sizes, column))
    # Real columns are not independent, and a small count varies by its square root.
    allowed = 4 * by_chance + 3 * by_chance**0.5
    return group if (sizes * (sizes - 1) / 2).sum() > allowed else None


def _agreeing_pairs(counts: pd.Series[int]) -> float:
    """Rounded values agree about as often as they lie one step apart, which copies never do."""
    times, steps = counts.to_numpy(), np.diff(counts.index)
    is_next = steps < 1.5 * np.nanmin(steps)
    return float(max(times @ (times - 1), times[1:] @ (times[:-1] * is_next)))


def _count_adjacent_pairs(distinct: pd.DataFrame, sizes: Array, column: int) -> float:
    """Count the pairs of rows that differ only in `column`, at its commonest difference.

    Row i of `distinct` occurs `sizes[i]` times. Rows agree by chance about as often as that.
    """
    others = pd.util.hash_pandas_object(distinct.assign(key=0).drop(columns=column), index=False)
    rows = pd.DataFrame({"others": others, "value": distinct[column], "size": sizes})
    rows = rows.sort_values(["others", "value"])
    previous = rows.groupby("others").shift()
    steps = (rows["value"] - previous["value"]).astype(np.float32)
    return float(max((rows["size"] * previous["size"]).groupby(steps).sum(), default=0))


def gives_away(column: Column, y: Array, has_classes: bool) -> bool:
    """Whether this column alone all but decides the outcome."""
    known = np.flatnonzero(~np.isnan(column.values))
    if len(known) < max(20, len(y) / 2):
        return False
    # Shuffled, so that rows which tie in the column do not keep an order that follows the outcome.
    shuffled = stream(0, "ties").permutation(known)
    in_order = y[shuffled[column.values[shuffled].argsort(kind="stable")]]
    if not has_classes:
        return bool(
            np.diff(in_order).var()
            < 1e-3 * np.diff(y[shuffled]).var() * max(1, (100 / len(y)) ** 2)
        )
    allowed = max(len(column.levels), y.max() + 1) - 1 + 0.002 * len(y)
    changes = np.count_nonzero(np.diff(in_order))
    by_chance = np.count_nonzero(np.diff(y[shuffled]))
    return bool(changes <= allowed < by_chance / 5)
