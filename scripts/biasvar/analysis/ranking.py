"""Who is best in each cell, and whether the lead is more than chance."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from biasvar.analysis.analysis import Analysis, Places
from biasvar.analysis.gaps import Measured, is_clear
from biasvar.core.arrays import Array, last_lowest
from biasvar.core.terms import Place
from biasvar.storage.contents import Contents


class Standing(NamedTuple):
    """Estimators go by their labels."""

    cell: Place
    best: str
    error: Measured[float]  # its standard error is NaN if it is not resolved
    rivals: dict[str, Measured[float]]  # by how much each trails it, the closest first
    unresolved: list[str]  # the rivals whose error is not known

    @property
    def runner_up(self) -> str | None:
        return next(iter(self.rivals), None)

    @property
    def gap(self) -> Measured[float]:
        return next(iter(self.rivals.values()), Measured(np.nan, np.nan))

    @property
    def tied(self) -> list[str]:
        """The rivals that it does not clearly lead."""
        return [label for label, gap in self.rivals.items() if not is_clear(gap)]

    def among_methods(self, contents: Contents) -> Standing:
        """Against only those of another method than the best, and so not its next setting."""
        kinds = contents.methods
        best_kind = kinds[self.best]
        return self._replace(
            rivals={label: gap for label, gap in self.rivals.items() if kinds[label] != best_kind},
            unresolved=[label for label in self.unresolved if kinds[label] != best_kind],
        )


@lru_cache(maxsize=64)  # the page, its tables and the closing lines all ask
def ranked(analysis: Analysis, term: str) -> list[Standing]:
    """For each cell that was run. The rivals lie along the term's first dimension."""
    places = analysis.places(term)
    rival_dim, *cell_dims = places.columns
    errors, se = analysis.to_rank(term, places), analysis.known(term, places).se
    is_new_cell = ~places[cell_dims].duplicated() if cell_dims else places.index == 0
    cells = np.split(np.arange(len(places)), np.flatnonzero(is_new_cell)[1:])
    winners = [int(rows[last_lowest(errors[rows])]) for rows in cells]
    winners, (gap, gap_se) = _resolve_winners(analysis, term, places, cells, winners)
    labels, standings = places[rival_dim].astype(str).tolist(), []
    ticks = {dim: places[dim].tolist() for dim in cell_dims}
    for rows, best in zip(cells, winners, strict=True):
        others = [row for row in rows[np.lexsort([errors[rows], gap[rows]])] if row != best]
        unresolved = [labels[row] for row in others if np.isnan(se[row])]
        beatable = (row for row in others if not np.isnan(se[row] + se[best]))
        rivals = {labels[row]: Measured(gap[row], gap_se[row]) for row in beatable}
        cell = {dim: values[best] for dim, values in ticks.items()}
        error = Measured(errors[best], se[best])
        standings.append(Standing(cell, labels[best], error, rivals, unresolved))
    return standings


def _resolve_winners(
    analysis: Analysis, term: str, places: Places, cells: list[Array], winners: list[int]
) -> tuple[list[int], Measured[Array]]:
    """Return each cell's best row, and every row's difference from it.

    A paired difference can be far more precise than the two errors. A rival that clearly leads by
    it therefore replaces the row of `winners`, which has the lowest error.
    """

    def compute_differences(best_rows: list[int]) -> Measured[Array]:
        return analysis.gaps(term, places, places.iloc[np.repeat(best_rows, [*map(len, cells)])])

    difference = compute_differences(winners)
    lead = np.where(is_clear(Measured(-difference.value, difference.se)), -difference.value, 0)
    if not lead.any():
        return winners, difference
    winners = [
        rows[lead[rows].argmax()] if lead[rows].any() else best
        for rows, best in zip(cells, winners, strict=True)
    ]
    return winners, compute_differences(winners)


def clear_leader(analysis: Analysis, term: str, places: Places) -> str | None:
    """The estimator whose term is clearly above those of all the others at these places."""
    most = int(np.nan_to_num(analysis.to_rank(term, places), nan=-np.inf).argmax())
    others = places.iloc[np.arange(len(places)) != most]
    gaps = analysis.gaps(term, places.iloc[[most] * len(others)], others)
    return str(places["estimator"].iloc[most]) if len(others) and is_clear(gaps).all() else None
