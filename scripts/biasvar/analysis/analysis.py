"""What is known of a result's values, and of the gaps between them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from biasvar.analysis.gaps import ROUNDING, Measured, independent_gap, is_clear
from biasvar.core.arrays import Array
from biasvar.core.terms import Terms
from biasvar.engine.comparisons import list_paired_variables, paired
from biasvar.storage.contents import Contents
from biasvar.storage.results import Variables, rounding_level

# A row for each place, with a column for each dimension of a term: the estimator, and the cell.
type Places = pd.DataFrame


class Analysis:
    def __init__(self, result: xr.Dataset) -> None:
        self.result = result

    @cached_property
    def contents(self) -> Contents:
        return Contents.stored(self.result)

    @property
    def terms(self) -> Terms:
        return self.contents.terms

    @cached_property
    def variables(self) -> xr.Dataset:
        """The result, with the standard errors that follow from its other values."""
        result = self.result
        if "bayes_error" in result and "curve_train_error" in result:
            rate = result["curve_train_error"]
            se = (rate * (1 - rate) / result.attrs["n_train"]) ** 0.5
            return result.assign(curve_train_error_se=se)
        if self.contents.has_mean_prediction:
            result = result.isel(point=0)
            # Where the noise is integrated out, the true error is smaller than this.
            se = (result["variance"] / result["replicates"]) ** 0.5
            se = se.where(result["mse_se"].notnull())
            return result.assign(mean_prediction_se=se, truth_se=0 * result["truth"])
        return result

    @property
    def main_variables(self) -> list[str]:
        """Those that a short table shows. The first is its error."""
        result, terms = self.result, self.terms
        error, whole = terms.error, terms.whole
        # Where a second total holds the level, the level itself needs no column.
        names = [error, *(terms.names("level", "part") if whole == error else terms.names("part"))]
        if f"{error}_exact" in result and np.isfinite(result[f"{error}_exact"]).any():
            names.append(f"{error}_exact")
        if whole != error and result[terms.names("level")[0]].max() > 0:
            names.append(whole)
        if len(self.contents.entries) > 1:
            names.append(f"{whole}_ratio")
        names += terms.names("measure")
        return [name for name in names if name in result and result[name].notnull().any()]

    @cached_property
    def rounding(self) -> float:
        return rounding_level(self.result)

    def places(self, term: str) -> Places:
        """Those where it was computed, cell by cell."""
        values = self.variables[term]
        computed = values.transpose(..., values.dims[0]).to_series().dropna()
        return computed.index.to_frame(index=False)[list(values.dims)]

    def _stored(self, term: str, places: Places, *names: str) -> Variables:
        """Those of these variables that exist, at the places of that term."""
        positions = {
            dim: xr.Variable(
                "place", self.variables.get_index(dim).get_indexer(pd.Index(places[dim]))
            )
            for dim in map(str, self.variables[term].dims)
        }
        held = {name: self.variables.variables[name] for name in names if name in self.variables}
        return {name: held[name].isel(positions, missing_dims="ignore") for name in held}

    def estimates(self, term: str, places: Places) -> tuple[Array, Array, Array]:
        """The estimates, their standard errors and the exact values; NaN where there are none."""
        names = term, f"{term}_se", f"{term}_exact"
        stored, unknown = self._stored(term, places, *names), np.full(len(places), np.nan)
        value, se, exact = (stored[name].values if name in stored else unknown for name in names)
        return value, se, np.where(np.isinf(value), value, exact)

    def known(self, term: str, places: Places) -> Measured[Array]:
        """Exact where that is known, else the estimate, and NaN where that is not resolved."""
        value, se, exact = self.estimates(term, places)
        resolved, is_estimated = np.where(np.isnan(se), np.nan, value), np.isnan(exact)
        return Measured(np.where(is_estimated, resolved, exact), np.where(is_estimated, se, 0))

    def at(self, term: str, place: Mapping[str, object]) -> Measured[float]:
        """`known` at one place."""
        value, se = self.known(term, pd.DataFrame([place]))
        return Measured(value.item(), se.item())

    def is_unresolved(self, term: str) -> xr.DataArray:
        """Where it has a finite estimate, but no standard error."""
        return (abs(self.result[term]) < np.inf) & self.result[f"{term}_se"].isnull()

    def to_rank(self, term: str, places: Places) -> Array:
        """An estimate without an error bar may still be the lowest, and then nobody else is."""
        value, _, exact = self.estimates(term, places)
        return np.where(np.isnan(exact), value, exact)

    def gaps(self, term: str, places: Places, others: Places) -> Measured[Array]:
        """Each place less the other. Within a cell it is paired, since the draws are shared."""
        a, b = self.known(term, places), self.known(term, others)
        gap, se = independent_gap(a, b)
        if f"{term}_jackknife" in self.variables:
            cell = list(self.variables[term].dims[1:])
            is_one_cell = (places[cell].to_numpy() == others[cell].to_numpy()).all(1)
            names = list_paired_variables(term)
            these, those = (self._stored(term, side, *names) for side in (places, others))
            difference = paired(these, those, term, self.rounding)[0]
            # The sum of two standard errors bounds that of their difference.
            bound = a.se + b.se
            is_paired = is_one_cell & (difference.se < bound) & np.isfinite(gap)
            gap = np.where(is_paired, difference.value, gap)
            se = np.where(is_paired, difference.se, np.where(is_one_cell, bound, se))
        smaller = np.minimum(np.abs(a.value), np.abs(b.value))
        least = self.rounding + ROUNDING * smaller
        return Measured(np.where(np.abs(gap) < least, 0, gap), np.where(se < least, 0, se))

    def is_about_zero[T: (float, Array)](self, bias2: Measured[T], mse: T) -> Array:
        """Whether a squared bias that is not 0 lies within its error of it, or within rounding."""
        beyond_rounding = bias2.value - 1e-12 * np.nan_to_num(mse, posinf=0) - self.rounding
        return np.asarray((bias2.value != 0) & ~is_clear(Measured(beyond_rounding, bias2.se)))
