"""`replicates: auto`: running a cell until its error is precise enough."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from biasvar.engine.block import Block
from biasvar.engine.estimates import estimated, replicates_needed
from biasvar.engine.tally import Tally

FIRST_LOOK = 256  # fewer replicates could stop on a lucky standard error
GROWTH = 2**0.25


def looks(first: int, stop: int) -> Iterator[int]:
    """Fixed counts, so that a resumed or extended run stops where a fresh one would."""
    rounded = max(first, FIRST_LOOK)
    count = float(rounded)
    while rounded < stop:
        yield rounded
        count *= GROWTH
        rounded = 64 * math.ceil(round(count) / 64)
    yield stop


def run_until_precise(
    block: Block, tally: Tally, run_to: Callable[[int], None], expect: Callable[[float], None]
) -> None:
    """`expect` hears how many replicates the cell now seems to take."""
    for count in looks(block.first_look, block.stop):
        if count >= tally.replicates:
            run_to(count)
            needed = _needed(block, tally)
            if needed <= count:
                return
            expect(min(block.stop, needed if math.isfinite(needed) else 4 * count))


def _needed(block: Block, tally: Tally) -> float:
    """For the least precise estimator; infinite while one is not resolved."""
    most = 0.0
    for chunk in estimated(block.problem, block.estimators, tally):
        error = chunk.estimates[tally.loss.terms.error]
        needed, exact = replicates_needed(error, tally, block.precision or 0), error.exact
        # More replicates cannot improve on an exact value of zero or infinity.
        is_settled = (exact == 0) | np.isinf(exact)
        most = max(
            most, np.where(is_settled, 0, np.nan_to_num(needed, nan=np.inf, posinf=np.inf)).max()
        )
    return most
