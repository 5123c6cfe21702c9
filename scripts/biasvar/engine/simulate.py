"""Running the replicates of a block."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasvar.core.arrays import CACHE_SIZED
from biasvar.core.batch import Batch
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.dotted import resolve
from biasvar.core.predictions import Predictions
from biasvar.engine.block import UNTIL_PRECISE, Block
from biasvar.engine.scoring import scored
from biasvar.engine.tally import Tally
from biasvar.engine.warning_counts import WarningCounts
from biasvar.estimators.family import Estimator, Family, family_of
from biasvar.estimators.probing import probe_estimators
from biasvar.problems.problem import Problem
from biasvar.usercode import global_streams
from biasvar.usercode.warning_text import storable

GATHER_SECONDS = 0.2


@dataclass(frozen=True)
class SimulationSettings:
    blocks: dict[str, Block]  # by their keys


def simulate(
    block: Block,
    advance: Callable[[float], None],
    checkpoint: Checkpoint,
    earlier: Tally | None = None,
) -> Tally:
    """Run what is left of the block after `earlier`, or after an interrupted run.

    The calls of `advance` add up to `block.replicates`.
    """
    tally, key = earlier or block.new_tally(), (block.beginning, block.precision)
    saved: Tally | None = checkpoint.recall(key)
    if saved and tally.replicates < saved.replicates <= block.stop - block.start:
        tally = saved
    if tally.replicates == block.stop - block.start:
        advance(block.replicates)
        return tally
    shortcut = block.new_shortcut()
    family = create_family(block.problem, block.estimators, checkpoint)
    tally.refused_input = np.array(family.estimators[0].refused_input)
    reported, expected = 0.0, float(block.replicates)

    def report(share: float) -> None:
        nonlocal reported
        if share > reported:
            advance((share - reported) * block.replicates)
            reported = share

    def expect(replicates: float) -> None:
        nonlocal expected
        expected = replicates

    def run_to(stop: int) -> None:
        start = block.start + tally.replicates
        if start < stop:
            parts = (
                shortcut.predictions(start, stop) if shortcut else _fit(block, family, start, stop)
            )
            for predictions in _gathered(parts):
                tally.add(predictions)
                report(min(tally.replicates / expected, 1))
                checkpoint.save(key, tally)

    with global_streams.restored(), _warnings_counted(tally.warnings, family, block):
        if block.precision:
            expected = block.stop  # until the first look at the tally
            resolve(UNTIL_PRECISE)(block, tally, run_to, expect)
        else:
            run_to(block.stop)
    report(1)
    return tally


def create_family(
    problem: Problem, estimators: Sequence[Estimator], checkpoint: Checkpoint
) -> Family:
    """Create the family of `estimators`, probed on the table or first training set of `problem`."""

    def draw_batch() -> Batch:
        return next(problem.batches(0, 1))

    probed = probe_estimators(
        estimators, problem.classes, problem.user_table, draw_batch, checkpoint
    )
    return family_of(probed, checkpoint)


@contextmanager
def _warnings_counted(counts: WarningCounts, family: Family, block: Block) -> Iterator[None]:
    """Only the first of each kind is shown."""

    def count(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if category.__name__ not in counts.kinds:
            show(message, category, *place)
            message = storable(str(message), block)
        counts.add(category.__name__, str(message))

    family.check()  # the user's files may set filters as they load, and those hold
    with warnings.catch_warnings():
        show, warnings.showwarning = warnings.showwarning, count  # type: ignore[assignment]
        warnings.simplefilter("always", append=True)
        yield


def _fit(block: Block, family: Family, start: int, stop: int) -> Iterator[Predictions]:
    problem, step = block.problem, family.sets_at_once(block.problem.size)
    for batch in problem.batches(start, stop, block.is_linear):
        end = batch.first + len(batch.X)
        for first in range(batch.first, end, step):
            part = batch.part(first, first + step)
            yield scored(problem, family, part)
        family.checkpoint.announce(f"the draw of the training sets from replicate {end}")


def _gathered(parts: Iterator[Predictions]) -> Iterator[Predictions]:
    """Quick and small parts are joined, so that they share the cost of the bookkeeping."""
    waiting, size, since = list[Predictions](), 0, time.monotonic()
    for part in parts:
        if waiting and part.shapes != waiting[0].shapes:
            yield Predictions.joined(waiting)
            waiting, size = [], 0
        waiting.append(part)
        size += max(array.size for array in part.arrays.values())
        if size > CACHE_SIZED // 8 or time.monotonic() > since + GATHER_SECONDS:
            yield Predictions.joined(waiting)
            waiting, size, since = [], 0, time.monotonic()
    if waiting:
        yield Predictions.joined(waiting)
