"""Differences and ratios of estimators' stored terms, with paired standard errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from biasvar.core.estimate import Estimate
from biasvar.losses.paired import difference_and_ratio
from biasvar.storage.results import Variable, Variables, rounding_level, variable

type Stored = Mapping[Any, Variable | xr.DataArray]  # a result, or some of its variables


def stored_estimate(stored: Stored, term: str, ndim: int) -> Estimate:
    """With room in its moves for `ndim` dimensions, so that one can stand against several."""
    moves = stored[f"{term}_jackknife"].transpose("group", ...).values
    moves = np.expand_dims(moves, tuple(range(1, ndim + 2 - moves.ndim)))
    exact = stored[f"{term}_exact"].values if f"{term}_exact" in stored else np.nan
    estimate = Estimate(stored[term].values, moves).with_se(stored[f"{term}_se"].values)
    return estimate.with_exact(exact)


def list_paired_variables(term: str) -> list[str]:
    """Return the names of the variables that `paired` reads, where they exist."""
    suffixes = "", "_se", "_exact", "_jackknife", "_rerun", "_rerun_se", "_rerun_jackknife"
    return [*(term + suffix for suffix in suffixes), "replicates", "paired_replicates"]


def _select_estimate(stored: Stored, partner: Stored, term: str, ndim: int) -> Estimate:
    """Return the rerun on the training sets of `partner` where it exists, else the term itself."""
    estimate = stored_estimate(stored, term, ndim)
    if f"{term}_rerun" not in stored or "paired_replicates" not in partner:
        return estimate
    is_finite, is_resolved = np.isfinite(estimate.value), np.isfinite(estimate.se)
    is_resolved = is_resolved & np.isfinite(partner[f"{term}_se"].values)
    for index in range(stored[f"{term}_rerun"].sizes.get("rerun", 1)):
        at_index, partner_at_index = (
            {
                name: side[name].isel(rerun=index, missing_dims="ignore")
                for name in list_paired_variables(term)
                if name in side
            }
            for side in (stored, partner)
        )
        rerun = stored_estimate(at_index, f"{term}_rerun", ndim)
        is_paired = np.isfinite(partner_at_index["paired_replicates"].values + rerun.value)
        # A short rerun may be unresolved where the two terms themselves are resolved.
        loses_resolution = is_resolved & np.isnan(rerun.se)
        estimate = estimate.replace_where(is_paired & is_finite & ~loses_resolution, rerun)
    return estimate


def paired(these: Stored, other: Stored, term: str, rounding: float) -> tuple[Estimate, Estimate]:
    """The difference and the ratio. `other` holds one estimator, or as many as `these`."""
    ndim = these[term].ndim
    a, b = _select_estimate(these, other, term, ndim), _select_estimate(other, these, term, ndim)
    replicates = None
    if "replicates" in these:
        replicates = np.minimum(these["replicates"].values, other["replicates"].values)
    return difference_and_ratio(a, b, replicates, rounding)


def comparisons(these: Stored, other: Stored, whose: str) -> Variables:
    """Of each term that has its jackknife, and one value for each estimator."""
    variables = {}
    terms = [name for name in these if f"{name}_jackknife" in these and name in other]
    for term in (name for name in terms if not name.endswith("_rerun")):
        difference, ratio = paired(these, other, term, rounding_level(these))
        for kind, word, estimate in ("difference", "minus", difference), ("ratio", "over", ratio):
            name, text, dims = f"{term}_{kind}", f"{term} {word} that of {whose}", these[term].dims
            variables[name] = variable(dims, estimate.value, text)
            variables[f"{name}_se"] = variable(dims, estimate.se, f"standard error of {text}")
            variables[f"{name}_exact"] = variable(dims, estimate.exact, f"exact {text}")
    return variables
