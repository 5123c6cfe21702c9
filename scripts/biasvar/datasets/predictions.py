"""Predictions on a dataset: fitted, cross-validated, on the test rows and on the map."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.datasets.settings import FitSettings
from biasvar.datasets.validation import Validation
from biasvar.engine.fitting import Fitter
from biasvar.estimators.family import Estimator, by_family
from biasvar.problems.user_table import UserTable

TRAINING = "the training set"


class FitInputs(NamedTuple):
    """Some estimators, and the arrays that `fitter` takes: features, or a table's row indices."""

    fitter: Fitter
    X: Array
    y: Array
    test_x: Array
    map_points: Array


def prepare_inputs(
    fitter: Fitter, points: xr.Dataset, map_points: Array, settings: FitSettings
) -> list[FitInputs]:
    """Return those of the built-in estimators and those of the user's, which are probed."""
    X, y = points["train_x"].values, points["train_y"].values
    test_x = points["test_x"].values if "test_x" in points else X[:0]
    built_in = replace(fitter, estimators=[e for e in fitter.estimators if not e.model])
    external = replace(fitter, estimators=[e for e in fitter.estimators if e.model])
    inputs = [FitInputs(built_in, X, y, test_x, map_points)] if built_in.estimators else []
    if not external.estimators:
        return inputs
    if "schema" in points.attrs:
        table = UserTable.from_points(points, settings.standardize is True)
        external = replace(external, standardize=False, table=replace(table, map_points=map_points))
        indices = np.arange(len(table.encoded) + len(map_points), dtype=float)[:, None]
        X, test_x, map_points = np.split(indices, [len(y), len(table.encoded)])
    return [*inputs, FitInputs(external.probe(X, y), X, y, test_x, map_points)]


def predict_all(inputs: FitInputs, settings: FitSettings, validation: Validation) -> xr.Dataset:
    """Return the values `fitted`, `validated` and `test`, NaN where they are not needed."""
    fitter, X, y, test_x, _ = inputs
    labels = [estimator.label for estimator in fitter.estimators]
    validated, fitted, test = (
        np.full((row_count, len(labels)), np.nan)
        for row_count in (len(validation.rows), len(y), len(test_x))
    )
    checked = fitter.estimators
    if len(test_x):  # then cross-validation only chooses k
        curve = [estimator for estimator in checked if estimator in settings.curve]
        checked = [e for e in curve if e.rows_needed(0)[0] <= validation.min_train_size]
    for is_tuned in False, True:
        if group := [estimator for estimator in checked if bool(estimator.tuning) == is_tuned]:
            folds = validation.remove_stratification(X, fitter.seed) if is_tuned else validation
            columns = [labels.index(estimator.label) for estimator in group]
            validated[:, columns], fitted[:, columns] = folds.predict(
                replace(fitter, estimators=group), X, y
            )
    listed = {estimator.label for estimator in settings.estimators}
    on_map: dict[str, Array] = {}
    for group in by_family(fitter.estimators):
        columns = [labels.index(estimator.label) for estimator in group]
        rows = np.flatnonzero(np.isnan(fitted[:, columns]).any(1))
        mapped = [estimator for estimator in group if estimator.label in listed]
        values, map_values = _predict_with_map(inputs, group, mapped, np.vstack([X[rows], test_x]))
        fitted[rows[:, None], columns], test[:, columns] = np.split(values, [len(rows)])
        on_map |= {e.label: column for e, column in zip(mapped, map_values.T, strict=True)}
    variables = {
        "fitted": (("row", "estimator"), fitted),
        "validated": (("held_out_row", "estimator"), validated),
        "test": (("test_row", "estimator"), test),
        "on_map": (("mapped", "map_point"), np.array(list(on_map.values()))),
    }
    return xr.Dataset(variables, {"estimator": labels, "mapped": list(on_map)})


def _predict_with_map(
    inputs: FitInputs, group: list[Estimator], mapped: list[Estimator], queries: Array
) -> tuple[Array, Array]:
    """Return the values of `group` at `queries`, and those of `mapped` on the map."""
    fitter, X, y, _, map_points = inputs

    def predict(estimators: list[Estimator], points: Array) -> Array:
        if not len(points):
            return np.empty((0, len(estimators)))
        coding = replace(fitter.coding, output="surface")
        return replace(fitter, estimators=estimators, coding=coding).predict(X, y, points, TRAINING)

    if mapped == group and not fitter.table:  # one fit serves both
        values = predict(group, np.vstack([queries, map_points]))
        return values[: len(queries)], values[len(queries) :]
    values = predict(group, queries)
    try:
        return values, predict(mapped, map_points)
    except BiasvarError:  # the map leaves the table's domain, as with a negative count
        return values, np.full((len(map_points), len(mapped)), np.nan)
