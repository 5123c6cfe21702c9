"""Where a study's fits predict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from biasvar.core.batch import Size
from biasvar.problems.inputs import Inputs
from biasvar.problems.problem import FreshPoints


@dataclass(frozen=True)
class RandomPoints:
    count: int
    inputs: Inputs | None = None  # where they differ from the training inputs


@dataclass(frozen=True)
class TrainingPoints:
    """Those of a fixed design."""


type TestPoints = tuple[tuple[float, ...], ...] | RandomPoints | TrainingPoints


class FreshDraws:
    """Fresh points for every `sharing` replicates. `draw(number, sets)` gives many sets at once."""

    def __init__(self, draw: Callable[[int, int], FreshPoints], size: Size, sharing: int) -> None:
        self._draw, self._sharing = lru_cache(maxsize=1)(draw), sharing
        self._sets = min(max(2**13 // size.points, 1), 64)

    def of(self, first: int, count: int) -> FreshPoints:
        together, parts = self._sharing * self._sets, []
        for number in range(first // together, -(-(first + count) // together)):
            start = first - number * together
            sets = np.arange(max(start, 0), min(start + count, together)) // self._sharing
            parts.append([values[sets] for values in self._draw(number, self._sets)])
        return FreshPoints(
            *map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
        )
