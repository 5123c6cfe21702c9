"""Running a stage in this process, with the numbers that a job would give."""

import inspect
import io
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial, wraps
from itertools import islice
from numbers import Integral
from typing import TextIO

import xarray as xr
from joblib import effective_n_jobs

from biasvar.config.mistakes import unknown_key, validated
from biasvar.config.root import Config
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.errors import BiasvarError
from biasvar.core.progress import Progress
from biasvar.core.threads import limit_threads
from biasvar.engine.block import Block, CellWork
from biasvar.engine.grid import Grid
from biasvar.engine.schedule import UNKNOWN_SECONDS, known_seconds, schedule
from biasvar.engine.simulate import simulate
from biasvar.engine.tally import Tally, merged
from biasvar.engine.workers import simulate_all
from biasvar.problems.problem import Problem
from biasvar.text import notes
from biasvar.text.words import Words
from biasvar.usercode import global_streams, loading

ROUTINE = {"features", "indicators", "used", "dropped_rows", "groups", "copies", "chosen"}


def hints_at_keywords[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """A misspelt keyword gets the error that it would get in a config."""
    known = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        if unknown := kwargs.keys() - known:
            raise BiasvarError(unknown_key(min(unknown), known))
        return function(*args, **kwargs)

    return checked


def given_keys(arguments: dict[str, object]) -> dict[str, object]:
    """A function's arguments as the keys of a config, where None means the default."""
    return {
        key: _as_dicts(value)
        for key, value in arguments.items()
        if key not in ("seed", "n_jobs") and value is not None
    }


def _as_dicts(value: object, name: object = None) -> object:
    """A section may be a frozendict. The values under `params` stay as they are."""
    if not isinstance(value, dict | frozendict):
        return value
    if name == "params":
        return dict(value)
    return {key: _as_dicts(part, key) for key, part in value.items()}


class _FirstLines(io.StringIO):
    """Shows the first lines that are printed, and sends the rest to the logger `biasvar`."""

    def __init__(self, shown: TextIO, lines: int = 10) -> None:
        super().__init__()
        self._shown, self._lines_left = shown, lines

    def write(self, text: str) -> int:
        if self._lines_left > 0:
            self._shown.write(text)
            self._lines_left -= text.count("\n")
            if self._lines_left <= 0:
                self._shown.write("(What else is printed goes to the logger `biasvar`.)\n")
        elif text.strip():
            logging.getLogger("biasvar").info("%s", text)
        return len(text)


@contextmanager
def like_a_job(seed: int) -> Iterator[int]:
    """The user's files read afresh, and one native thread, since more change the last bits."""
    try:
        with (
            limit_threads(),
            global_streams.restored(),
            redirect_stdout(_FirstLines(sys.stdout)),
        ):
            yield validated(Config, {"seed": seed}).seed
    finally:
        loading.forget()


def run_grid(
    grid: Grid[Problem], title: str, n_jobs: int | None = None
) -> Iterator[tuple[CellWork, Tally]]:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise BiasvarError("n_jobs should be a number of processes, or -1 for one on each core")
    work = schedule(grid)
    blocks = [block for cell in work for block in cell.blocks]
    cost = {id(block): known_seconds(block) or UNKNOWN_SECONDS for block in blocks}
    progress = Progress(title, sum(cost[id(block)] * block.replicates for block in blocks))

    def advance(block: Block, replicates: float) -> None:
        progress.advance(replicates * cost[id(block)])

    if (processes := effective_n_jobs(n_jobs)) > 1:
        tallies = simulate_all(blocks, processes, advance)
    else:
        tallies = (simulate(block, partial(advance, block), Checkpoint()) for block in blocks)
    for cell in work:
        yield cell, merged(islice(tallies, len(cell.blocks)))


def with_warning(result: xr.Dataset) -> xr.Dataset:
    if remarks := notes.sentences(Words(), notes.notes_of(result.attrs), 10, without=ROUTINE):
        warnings.warn(" ".join(remarks), stacklevel=4)
    return result
