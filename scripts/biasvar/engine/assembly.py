"""Putting a result together."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from biasvar.core.terms import Place
from biasvar.estimators.family import Estimator
from biasvar.storage.results import Variables, variable


class Assembly:
    """The result's variables, filled one cell at a time. What is never filled stays NaN."""

    def __init__(self, labels: dict[str, list[Any]], sizes: dict[str, int]) -> None:
        self.variables: Variables = {}
        self._sizes = sizes | {dim: len(values) for dim, values in labels.items()}
        self._positions = {
            dim: {v: i for i, v in enumerate(ticks)} for dim, ticks in labels.items()
        }

    def put(
        self, name: str, place: Place, values: ArrayLike, long_name: str, free: str = ""
    ) -> None:
        """`values` run along the estimators of `place`, if it has any, and then along `free`."""
        if name not in self.variables:
            dims = [*place, *free.split()]
            shape = [self._sizes[dim] for dim in dims]
            empty = (
                np.full(shape, "", object) if isinstance(values, str) else np.full(shape, np.nan)
            )
            self.variables[name] = variable(dims, empty, long_name)
        index = [
            [self._positions[dim][label] for label in at]
            if dim == "estimator"
            else self._positions[dim][at]
            for dim, at in place.items()
        ]
        filled = np.shape(values)[np.ndim(values) - len(free.split()) :]
        self.variables[name].data[(*index, *map(slice, filled))] = values


def with_estimators(result: xr.Dataset, estimators: Sequence[Estimator]) -> xr.Dataset:
    """Their labels, entries, titles and parameters become coordinates."""
    taken = {*result.variables, *result.dims}
    coords = {
        "estimator": variable("estimator", [e.label for e in estimators], "estimator"),
        "family": variable("estimator", [e.name for e in estimators], "its entry in the config"),
        "title": variable("estimator", [e.title for e in estimators], "its name in figures"),
    }
    for name in dict.fromkeys(name for estimator in estimators for name in estimator.params):
        values = [estimator.params.get(name) for estimator in estimators]
        if all(isinstance(v, Real | None) and not isinstance(v, bool) for v in values):
            column: list[Any] = [np.nan if value is None else value for value in values]
            column = column if np.asarray(column).dtype.kind in "if" else list(map(float, column))
        else:
            column = [
                str(estimator.params[name]) if name in estimator.params else ""
                for estimator in estimators
            ]
        free_name = f"param_{name}" if name in taken or name in coords else name
        coords[free_name] = variable("estimator", column, f"the parameter {name}")
    return result.assign_coords(coords)
