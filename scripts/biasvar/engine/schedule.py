"""From a grid to blocks, and from blocks to jobs.

Where blocks begin depends on fixed rough costs and never on a timing, so that every machine adds
up the same numbers in the same order. A timing only decides which blocks share a job.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from biasvar.core.arrays import doubling_ranges
from biasvar.core.dotted import resolve
from biasvar.core.errors import BiasvarError
from biasvar.engine.block import Block, CellWork
from biasvar.engine.grid import Cell, Grid
from biasvar.estimators.family import Estimator, by_family, family_of
from biasvar.problems.problem import MAX_SET_SIZE, Problem

JOB_SECONDS = 4.0
CHEAP_SECONDS = 1e-5  # for one replicate
MAX_BLOCKS = 20_000
UNKNOWN_COST_BLOCKS = 1000, 16_000  # replicates in the first block, and in the largest
UNKNOWN_SECONDS = 1e-3  # for one fit, until it is timed
MAX_SHARING, MAX_SHARED_BYTES = 200, 10**8  # the blocks of one job, and their tallies


def schedule(grid: Grid[Problem]) -> list[CellWork]:
    wholes = [(cell, whole) for cell in grid for whole in _add_reruns([*_uncut_blocks(grid, cell)])]
    sizes = [_block_sizes(grid, whole) for _, whole in wholes]
    count = sum(math.ceil(w.stop / size[1]) for (_, w), size in zip(wholes, sizes, strict=True))
    if count > MAX_BLOCKS:
        raise BiasvarError(
            f"replicates make {count:,} blocks, over {MAX_BLOCKS:,}; raise block_size"
        )
    return [
        CellWork(cell.place, _cut(whole, *size))
        for (cell, whole), size in zip(wholes, sizes, strict=True)
    ]


def _uncut_blocks(grid: Grid[Problem], cell: Cell[Problem]) -> Iterator[Block]:
    (n, p, _), external_problem = cell.problem.size, cell.problem.adapt_to_external()
    for group in by_family(grid.estimators):
        by_shortcut: dict[str | None, list[Estimator]] = {}
        # An estimator that needs more rows than the cell has leaves its place empty.
        for estimator in (e for e in group if e.rows_needed(p)[0] <= n):
            by_shortcut.setdefault(choose_shortcut(cell.problem, estimator), []).append(estimator)
        if None in by_shortcut and not cell.problem.can_draw_whole_sets:
            raise BiasvarError(
                f"n_train = {n:,} in {p} dimensions needs whole training sets for "
                f"{by_shortcut[None][0].label}, whose limit is N x p = {MAX_SET_SIZE:,}"
            )
        for shortcut, estimators in by_shortcut.items():
            entry = estimators[0].name
            stop, precision = grid.replicates[entry], grid.precisions.get(entry)
            if enough := cell.problem.enough_replicates(estimators[0].family_class.is_linear):
                stop, precision = min(stop, enough), None
            problem = external_problem if estimators[0].model else cell.problem
            block = Block(problem, tuple(estimators), shortcut, 0, stop, precision)
            if _gets_many(grid, block):
                many = grid.if_cheap[entry]
                block = replace(block, first_look=many) if precision else replace(block, stop=many)
            yield block


def _gets_many(grid: Grid[Problem], block: Block) -> bool:
    """Whether its replicates are cheap, and their number is left to us."""
    shortcut = block.new_shortcut() if block.estimators[0].name in grid.if_cheap else None
    return shortcut is not None and shortcut.seconds() < CHEAP_SECONDS


def _add_reruns(blocks: list[Block]) -> list[Block]:
    """Repeat each linear smoother on the other estimators' training sets, unless it has those."""
    counts = sorted({block.stop for block in blocks if block.is_rerun_partner})
    return blocks + [
        replace(block, shortcut=None, stop=count, precision=None, first_look=0, rerun_count=count)
        for block in blocks
        for count in counts
        if block.is_linear and not _has_drawn_sets(block, count)
    ]


def _has_drawn_sets(block: Block, count: int) -> bool:
    """Whether `block` fits exactly the first `count` training sets, noise included."""
    if block.shortcut or block.problem.noise_for(block.is_linear) == "integrated":
        return False
    return block.stop == count and not block.precision


def choose_shortcut(problem: Problem, estimator: Estimator) -> str | None:
    """Decided for each estimator alone, so that its numbers do not depend on the others."""
    if not problem.allows_other_draws:
        return None
    # Other draws are not paired with the other estimators', so they must save much.
    worth_it_below = problem.draw_seconds / 2 if problem.can_draw_whole_sets else 1
    for name in estimator.family_class.shortcuts:
        if resolve(name)(problem, [estimator]).seconds() < worth_it_below:
            return name
    return None


def known_seconds(block: Block) -> float | None:
    """The rough cost of one replicate, or None where only a timing can tell."""
    if shortcut := block.new_shortcut():
        return shortcut.seconds()
    fitting = family_of(block.estimators).seconds(block.problem.size)
    return None if fitting is None else fitting + block.problem.draw_seconds


def _block_sizes(grid: Grid[Problem], whole: Block) -> tuple[int, int]:
    """Replicates in the first block, and in the largest."""
    if whole.precision:
        return whole.stop, whole.stop  # only the whole cell can tell when it is done
    if grid.block_size and not _gets_many(grid, whole):  # it was chosen with fewer in mind
        return grid.block_size, grid.block_size
    if (seconds := known_seconds(whole)) is None:
        return UNKNOWN_COST_BLOCKS
    size = 2 ** max(1, round(math.log2(JOB_SECONDS / seconds)))  # even, so that pairs stay whole
    if shortcut := whole.new_shortcut():
        size = max(size, shortcut.least_block)
    return size, size


def _cut(whole: Block, first: int, largest: int) -> list[Block]:
    ranges = doubling_ranges(0, whole.stop, first, largest)
    return [replace(whole, start=span.start, stop=min(span.stop, whole.stop)) for span in ranges]


def share_jobs(
    work: list[CellWork], seconds: Callable[[Block], float], chosen_size: int | None
) -> list[list[Block]]:
    """The blocks of each job. The cheap ones of one entry go together, to save starting up."""
    jobs: list[list[Block]] = []
    filling: dict[tuple[str, tuple[str, ...]], tuple[list[Block], float, int]] = {}
    for block, is_cut in ((block, len(cell.blocks) > 1) for cell in work for block in cell.blocks):
        cost = seconds(block)
        if cost > JOB_SECONDS / 2 or (chosen_size and is_cut):
            jobs.append([block])
            continue
        # Blocks that run other code stay apart, so that an edit to it does not rerun them.
        kind = block.estimators[0].name, block.code
        members, spent, size = filling.get(kind, ([], 0, 0))
        if spent > JOB_SECONDS or len(members) == MAX_SHARING or size > MAX_SHARED_BYTES:
            members, spent, size = [], 0, 0
        if not members:
            jobs.append(members)
        members.append(block)
        filling[kind] = members, spent + cost, size + block.tally_bytes
    return jobs
