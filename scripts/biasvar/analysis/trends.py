"""How a term goes along a sweep, and which of its parts is behind that."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from biasvar.analysis.analysis import Analysis, Places
from biasvar.analysis.gaps import Measured, is_clear
from biasvar.core.arrays import Array, last_lowest

MOSTLY = 2 / 3


class Course(NamedTuple):
    """It `rises` or `falls` only if it never clearly turns, and `dips` or `peaks` at `turn`."""

    kind: Literal["rises", "falls", "level", "dips", "peaks", "wavers", "unknown"]
    turn: int = 0


def course(analysis: Analysis, term: str, places: Places) -> Course:
    """Along places in their order."""
    values = analysis.known(term, places).value
    if not np.isfinite(values).all():
        return Course("unknown")

    def exceeds(these: Sequence[int], those: Sequence[int]) -> Array:
        return is_clear(analysis.gaps(term, places.iloc[list(these)], places.iloc[list(those)]))

    least, most, steps = last_lowest(values), int(values.argmax()), range(len(values))
    if exceeds([0, -1], [least, least]).all():
        return Course("dips", least)
    if exceeds([most, most], [0, -1]).all():
        return Course("peaks", most)
    ends_higher, ends_lower = exceeds([-1, 0], [0, -1])
    steps_up, steps_down = exceeds(steps[1:], steps[:-1]), exceeds(steps[:-1], steps[1:])
    if ends_higher and not steps_down.any():
        return Course("rises")
    if ends_lower and not steps_up.any():
        return Course("falls")
    return Course("wavers" if steps_up.any() or steps_down.any() else "level")


def part_that_drives(analysis: Analysis, total: str, places: Places) -> str | None:
    """Of a total that rises: the part that rises too, and makes up most of the rise."""
    first, last = analysis.known(total, places.iloc[[0, -1]]).value
    for part in analysis.terms.names("part"):
        start, end = analysis.known(part, places.iloc[[0, -1]]).value
        if end - start > MOSTLY * (last - first) and course(analysis, part, places).kind == "rises":
            return part
    return None


def part_that_remains(analysis: Analysis, total: str, places: Places) -> str | None:
    """Of a total that falls: the part that is most of it in the end, and has not grown."""
    last = analysis.known(total, places).value[-1]
    for part in analysis.terms.names("part"):
        is_most = analysis.known(part, places).value[-1] > MOSTLY * last
        if is_most and course(analysis, part, places).kind in ("falls", "level"):
            return part
    return None


class Crossing(NamedTuple):
    """Positions along a sweep. Between the two, the estimators tie."""

    last_ahead: int
    first_behind: int


def crossing(analysis: Analysis, term: str, places: Places, others: Places) -> Crossing | None:
    """Whether the first estimator is clearly lower at first, and clearly higher in the end."""
    gap, se = analysis.gaps(term, places, others)
    side = is_clear(Measured(gap, se)).astype(int) - is_clear(Measured(-gap, se))
    if np.isnan(gap + se).any() or (side[0], side[-1]) != (-1, 1) or (np.diff(side) < 0).any():
        return None
    return Crossing(int((side < 0).sum()) - 1, int((side <= 0).sum()))
