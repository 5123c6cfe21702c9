"""A tuned estimator in one cell, beside its entry at the best setting."""

from typing import NamedTuple

import numpy as np

from biasvar.analysis.analysis import Analysis, Places
from biasvar.analysis.gaps import Measured
from biasvar.core.arrays import Array, last_lowest
from biasvar.core.terms import Place

EACH = "chosen", "cv_error", "error"


class Tuned(NamedTuple):
    label: str
    cell: Place  # along the keys that are swept
    settings: Places  # those of the entry that were run
    best: str  # the label of the best of them
    error: Measured[float]
    best_error: Measured[float]
    cost: Measured[float]  # of not knowing the best setting
    each: dict[str, Array]  # `chosen`, `cv_error` and `error`, for each replicate

    @property
    def correlation(self) -> float:
        """Of the held-out error with the true one; NaN if either is constant or infinite."""
        both = np.array([self.each["cv_error"], self.each["error"]])
        return (
            float(np.corrcoef(both)[0, 1])
            if np.isfinite(both).all() and np.ptp(both, 1).all()
            else np.nan
        )


def tuned_in_first_cell(study: Analysis, entry: str) -> Tuned | None:
    """The first in which it and some of the entry's settings were run."""
    term, label = study.terms.error, study.contents.tuned[entry]
    grid, members = study.contents.grid, [m.label for m in study.contents.entries[entry]]
    for _, rows in study.places(term).groupby(list(grid), sort=False):
        place, settings = rows[rows["estimator"] == label], rows[rows["estimator"].isin(members)]
        if len(place) and len(settings):
            break
    else:
        return None
    best = settings.iloc[[last_lowest(study.to_rank(term, settings))]]
    cell = {dim: place[dim].tolist()[0] for dim in grid}
    stored = study.result[[f"{name}_each" for name in EACH]].sel(cell | {"estimator": label})
    stored = stored.dropna("measured_replicate")
    errors = study.known(term, place), study.known(term, best), study.gaps(term, place, best)
    error, best_error, cost = (Measured(value.item(), se.item()) for value, se in errors)
    each = {name: stored[f"{name}_each"].values for name in EACH}
    swept = {dim: at for dim, at in cell.items() if len(grid[dim]) > 1}
    return Tuned(label, swept, settings, best["estimator"].item(), error, best_error, cost, each)
