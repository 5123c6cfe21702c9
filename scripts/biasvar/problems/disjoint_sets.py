"""Training sets from a table, two at a time, that share no row. See docs/method.md."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, HeldOutRows, Origin, Size
from biasvar.core.predictions import Pairing, Truth
from biasvar.core.streams import stream
from biasvar.problems.folds import by_content
from biasvar.problems.partitions import draw_partition
from biasvar.problems.problem import Problem
from biasvar.problems.scaling import Scaling
from biasvar.problems.user_table import UserTable
lazy from biasvar.storage.results import open_result  # the planner does without xarray


class TableRows(NamedTuple):
    """In an order that their content decides."""

    X: Array
    y: Array
    group: Array  # numbered from 0 in that order
    group_sizes: Array
    row_index: (
        Array  # of each row in the stored table, where the test rows follow the training rows
    )
    # Each row's group under a fixed shuffle, so that pooling them does not stratify by outcome.
    shuffled_group: Array

    @classmethod
    def of(cls, X: Array, y: Array, group: Array | None = None, start: int = 0) -> TableRows:
        order = by_content(X, y)
        group = order if group is None else group[order]
        _, firsts, positions = np.unique(group, return_index=True, return_inverse=True)
        group = firsts.argsort().argsort()[positions]
        shuffled = stream(0, "jackknife groups").permutation(len(firsts))[group]
        return cls(X[order], y[order], group, np.bincount(group), start + order, shuffled)

    def list_rows(self, rng: np.random.Generator, groups: Array) -> Array:
        """Return the rows of `groups`, group by group, and shuffled within each."""
        if len(self.group_sizes) == len(self.y):
            return groups
        rank = np.full(len(self.group_sizes), -1)
        rank[groups] = np.arange(len(groups))
        rows = rng.permutation(np.flatnonzero(rank[self.group] >= 0))
        return np.asarray(rows[rank[self.group[rows]].argsort(kind="stable")])

    def sort_by_index(self, rows: Array) -> Array:
        return np.asarray(rows[self.row_index[rows].argsort()])


@dataclass(frozen=True)
class DisjointSets(Problem):
    """Replicates 2j and 2j + 1 are scored on the same rows, which neither has seen."""

    seed: int
    table: Any  # the dataset, or the path of its file
    table_digest: str  # of all that made that file
    shape: Size
    pairing: Pairing
    class_count: int
    loss: str
    standardize: bool | Literal["auto"]
    passes_indices: bool = False  # in place of features, as a user's estimator needs

    @property
    def classes(self) -> int:
        return self.class_count

    @property
    def size(self) -> Size:
        return self.shape

    @property
    def truth(self) -> Truth:
        return Truth(np.empty(0), np.empty(0), self.classes, "held out", pairing=self.pairing)

    @property
    def draw_seconds(self) -> float:
        return 1e-9 * (10**5 + 15 * self.size.n_train * self.size.dimension)

    def adapt_to_external(self) -> DisjointSets:
        return replace(self, passes_indices=True)

    @cached_property
    def _points(self) -> Any:
        return open_result(self.table) if isinstance(self.table, str) else self.table

    @cached_property
    def user_table(self) -> UserTable | None:
        if not self.passes_indices:
            return None
        return UserTable.from_points(self._points, self.standardize is True)

    @cached_property
    def rows(self) -> tuple[TableRows, TableRows]:
        """Those to train on, and those to score on."""
        table = self._points
        group = table["train_group"].values if "train_group" in table else None
        training = TableRows.of(table["train_x"].values, table["train_y"].values, group)
        if "test_y" not in table:
            return training, training
        test_x, test_y = table["test_x"].values, table["test_y"].values
        return training, TableRows.of(test_x, test_y, start=len(training.y))

    def _draw_scored_parts(self, round_index: int) -> list[Array]:
        """Return the groups that each pair of a round scores. A round scores every row once."""
        rng, pairing = stream(self.seed, "scored parts", round_index), self.pairing
        sizes = self.rows[1].group_sizes
        return draw_partition(rng, sizes, pairing.part_count, (0, pairing.max_part_size))

    def _split(self, pair: int, scored_groups: Array) -> tuple[Array, Array, Array]:
        """Return the rows of the pair's two training sets, and the rows that they are scored on."""
        (training, test), n = self.rows, self.size.n_train
        rng, pool = stream(self.seed, "disjoint sets", pair), np.arange(len(training.group_sizes))
        scored = test.list_rows(rng, scored_groups)
        if test is training:
            pool = np.delete(pool, scored_groups)
        if self.pairing.is_disjoint:
            halves = draw_partition(rng, training.group_sizes[pool], 2, (n, np.inf))
            first, second = (training.list_rows(rng, pool[half])[:n] for half in halves)
            return first, second, scored
        rows = training.list_rows(rng, rng.permutation(pool))
        return rows[:n], rows[-n:], scored  # from both ends, so that they overlap least

    def batches(self, start: int, stop: int, is_linear: bool = False) -> Iterator[Batch]:
        draw_scored_parts = lru_cache(maxsize=1)(self._draw_scored_parts)
        for pair in range(start // 2, (stop + 1) // 2):
            round_index, part = divmod(pair, self.pairing.part_count)
            *sets, scored = self._split(pair, draw_scored_parts(round_index)[part])
            for replicate, rows in enumerate(sets, 2 * pair):
                if start <= replicate < stop:
                    yield self._build_batch(replicate, rows, scored)

    def _build_batch(self, replicate: int, rows: Array, scored: Array) -> Batch:
        training, test = self.rows
        if self.passes_indices:
            rows, scored = training.sort_by_index(rows), test.sort_by_index(scored)
            X, points = training.row_index[rows, None], test.row_index[scored, None]
        else:
            scale = Scaling.of(X := training.X[rows], bool(self.standardize))
            X, points = scale(X), scale(test.X[scored])
        return Batch(
            Origin((self.seed, "disjoint sets"), "on training set {replicate}"),
            replicate,
            X[None],
            self.coding.responses(training.y[rows])[None],
            points[None],
            self.coding,
            held_out=HeldOutRows(test.y[scored][None], test.shuffled_group[scored][None]),
            groups=training.group[rows][None],
            table=self.user_table,
        )
