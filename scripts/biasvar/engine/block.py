"""The engine's unit of work."""

import math
from dataclasses import dataclass, replace

from biasvar.core.dotted import resolve
from biasvar.core.terms import Place
from biasvar.engine.tally import KEPT_REPLICATES, Tally
from biasvar.estimators.family import Estimator
from biasvar.problems.problem import Problem
from biasvar.shortcuts.shortcut import Shortcut

UNTIL_PRECISE = "biasvar.engine.until_precise.run_until_precise"


@dataclass(frozen=True)
class Block:
    """Replicates `start` to `stop` of one cell, for estimators that share a computation."""

    problem: Problem
    estimators: tuple[Estimator, ...]
    shortcut: str | None  # its dotted name
    start: int
    stop: int
    precision: float | None = None  # if given, it ends as soon as the error has this relative error
    first_look: int = 0  # the fewest replicates at which such a block may end
    # If not 0, it repeats a linear smoother on so many training sets of other estimators.
    rerun_count: int = 0

    @property
    def is_linear(self) -> bool:
        """Whether it may get the noise's variance in place of the noise."""
        return self.estimators[0].family_class.is_linear and not self.rerun_count

    @property
    def is_rerun_partner(self) -> bool:
        """Whether reruns are paired with it. They need its replicate count in advance."""
        return not (self.estimators[0].family_class.is_linear or self.precision)

    @property
    def replicates(self) -> int:
        """For a block that runs until it is precise, a first guess."""
        guess = math.ceil(1 / self.precision**2) if self.precision else self.stop
        return min(max(guess, self.first_look), self.stop) - self.start

    @property
    def beginning(self) -> Block:
        """The same for two blocks where the shorter is the start of the longer."""
        return replace(self, stop=self.start, precision=1 if self.precision else None)

    @property
    def code(self) -> tuple[str, ...]:
        """The dotted names of the parts of biasvar that it runs."""
        estimator = self.estimators[0]
        names = [
            *self.problem.code,
            *dict.fromkeys(e.family for e in estimator.parts),
            self.shortcut,
        ]
        if self.precision:
            names += [UNTIL_PRECISE, estimator.family_class.exact_values]
        return tuple(filter(None, names))

    @property
    def tally_bytes(self) -> int:
        """At most."""
        points = self.problem.size.points
        stored = min(self.problem.stored_below, self.stop - self.start)
        at_each_point = 3 * (256 if points == 1 else 64) + stored + 32
        kept = KEPT_REPLICATES * 2 * len(self.estimators[0].kept_measures)
        return 8 * len(self.estimators) * (points * at_each_point + 20 * 256 + kept)

    def new_tally(self) -> Tally:
        return Tally.empty(self.problem, self.estimators, self.is_linear)

    def new_shortcut(self) -> Shortcut | None:
        return resolve(self.shortcut)(self.problem, self.estimators) if self.shortcut else None


@dataclass(frozen=True)
class CellWork:
    """All replicates of one cell for estimators that share a computation, cut into blocks."""

    place: Place
    blocks: list[Block]

    @property
    def problem(self) -> Problem:
        return self.blocks[0].problem

    @property
    def estimators(self) -> tuple[Estimator, ...]:
        return self.blocks[0].estimators

    def place_of(self, columns: slice = slice(None)) -> Place:
        """In the result, for some of its estimators."""
        return {"estimator": [member.label for member in self.estimators[columns]]} | self.place
