"""Running blocks in several processes, with the numbers that one would give."""

import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple, Self

import cloudpickle
import numpy as np
from joblib import Parallel, delayed

from biasvar.core.checkpoint import Checkpoint
from biasvar.core.errors import BiasvarError
from biasvar.core.predictions import Predictions
from biasvar.core.threads import limit_threads
from biasvar.engine.block import Block
from biasvar.engine.schedule import known_seconds
from biasvar.engine.simulate import simulate
from biasvar.engine.tally import Tally
from biasvar.engine.warning_counts import WarningCounts
from biasvar.usercode import loading

PIECES = 16  # for each process, so that all finish at about the same time
MOST_NUMBERS = 2**22  # predicted in one piece
SENDING_SECONDS = 2e-7  # a fit that is quicker than this for each prediction is not worth sending


class Recording:
    """In place of a tally for a piece of a block, since sums of pieces would round otherwise."""

    def __init__(self) -> None:
        self.parts: list[Predictions] = []
        self.replicates, self.warnings = 0, WarningCounts()
        self.refused_input = np.array("")

    def add(self, predictions: Predictions) -> None:
        self.parts.append(predictions)
        self.replicates += len(next(iter(predictions.arrays.values())))


class ProcessState(NamedTuple):
    """The caller's settings that can change a fit. A worker may be left from an earlier call."""

    working_directory: str
    environment: dict[str, str]
    import_path: list[str]
    warning_filters: list[Any]
    sklearn_config: dict[str, Any] | None

    @classmethod
    def capture(cls) -> Self:
        sklearn = sys.modules.get("sklearn")
        config = sklearn.get_config() if sklearn else None
        return cls(os.getcwd(), dict(os.environ), sys.path, list(warnings.filters), config)

    @contextmanager
    def apply(self) -> Iterator[None]:
        loky_limits = {name: os.environ[name] for name in os.environ if name.endswith("_THREADS")}
        os.chdir(self.working_directory)
        os.environ.clear()
        os.environ.update(self.environment | loky_limits)
        sys.path[:] = self.import_path
        config = self.sklearn_config
        with (
            limit_threads(),
            import_module("sklearn").config_context(**config) if config else nullcontext(),
            warnings.catch_warnings(),
        ):
            warnings.filters = self.warning_filters
            yield


def simulate_all(
    blocks: list[Block], processes: int, advance: Callable[[Block, float], None]
) -> Iterator[Tally]:
    """The tally of each block, in order."""
    share = max(PIECES * processes // len(blocks), 1)
    pieces = [_pieces(block, share) for block in blocks]
    state = ProcessState.capture()
    tasks = (
        delayed(_run)(_packed(piece), len(of_block) > 1, state)
        for of_block in pieces
        for piece in of_block
    )
    results = Parallel(processes, "loky", return_as="generator", batch_size=1)(tasks)
    for block, of_block in zip(blocks, pieces, strict=True):
        tally = block.new_tally()
        for piece, result in zip(of_block, results, strict=False):
            if isinstance(result, Recording):
                for predictions in result.parts:
                    tally.add(predictions)
                tally.warnings.merge(result.warnings)
                tally.refused_input = result.refused_input
            else:
                tally = result
            advance(block, piece.replicates)
        yield tally


def _pieces(block: Block, count: int) -> list[Block]:
    width, seconds = block.problem.size.points * len(block.estimators), known_seconds(block)
    if block.precision or block.shortcut or (seconds and seconds < SENDING_SECONDS * width):
        return [block]
    step = max(min(-(-block.replicates // count), MOST_NUMBERS // width), 1)
    starts = range(block.start, block.stop, step) if count > 1 else [block.start]
    stops = [*starts[1:], block.stop]
    return [replace(block, start=a, stop=b) for a, b in zip(starts, stops, strict=True)]


def _packed(block: Block) -> bytes:
    try:
        return bytes(cloudpickle.dumps(block))
    except (pickle.PicklingError, TypeError, ImportError) as error:
        raise BiasvarError(f"`n_jobs` must copy your objects to other processes: {error}") from None


def _run(packed: bytes, is_piece: bool, state: ProcessState) -> Any:
    recording: Any = Recording() if is_piece else None
    with state.apply():
        try:
            return simulate(pickle.loads(packed), lambda _: None, Checkpoint(), recording)
        finally:
            loading.forget()
