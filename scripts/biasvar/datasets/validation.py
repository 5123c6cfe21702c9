"""A dataset's cross-validation: by a number of folds, or by a scikit-learn splitter."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.core.estimate import Estimate
from biasvar.core.streams import key
from biasvar.datasets.points import groups_of
from biasvar.datasets.settings import Shape
from biasvar.engine.cross_validation import cross_validate, mean_loss
from biasvar.engine.fitting import Fitter
from biasvar.estimators.building import ModelBuilder
from biasvar.estimators.family import Nested
from biasvar.problems.folds import assign_folds, unstratified_folds
from biasvar.problems.user_table import UserTable
from biasvar.storage.results import config_of
from biasvar.usercode import global_streams

MAX_SPLIT_INDICES = 5 * 10**7  # over all of a splitter's training and test sets

type Split = tuple[Array, Array]  # the training rows and the test rows


class Validation(NamedTuple):
    """`rows` and `fold` have an entry for each held-out prediction."""

    rows: Array  # a splitter may hold out a row several times, or never
    fold: Array
    method: str
    min_train_size: int
    groups: Array | None  # of all the dataset's rows
    splits: list[Split] | None = None  # a splitter's; otherwise a fold trains on all other rows

    @property
    def fold_count(self) -> int:
        return int(self.fold.max()) + 1

    @property
    def units(self) -> Array | None:
        """Predictions with the same number are of one row or group; None if there are none such."""
        if not self.splits:
            return self.groups
        units = self.rows if self.groups is None else self.groups[self.rows]
        return np.unique(units, return_inverse=True)[1]

    @property
    def leaks_groups(self) -> bool:
        if not self.splits or self.groups is None:
            return False
        return any(
            np.isin(self.groups[test], self.groups[train]).any() for train, test in self.splits
        )

    def remove_stratification(self, X: Array, seed: int) -> Validation:
        """Return the folds on which to judge a tuned estimator."""
        if self.splits:
            return self
        return self._replace(fold=unstratified_folds(X, self.fold_count, seed, self.groups))

    def predict(self, fitter: Fitter, X: Array, y: Array) -> tuple[Array, Array]:
        """Return the held-out values, and those of the fit to all rows where known, else NaN."""
        if not self.splits:
            return cross_validate(fitter, X, y, self.fold)
        values = [
            fitter.on(train).predict(X[train], y[train], X[test], f"split {i} of {self.method}")
            for i, (train, test) in enumerate(self.splits, 1)
        ]
        return np.vstack(values), np.full((len(y), len(fitter.estimators)), np.nan)

    def compute_error(self, losses: Array, training_errors: Array) -> Estimate:
        """Return the mean of `losses`; for a splitter, the mean of its folds' means."""
        if not self.splits:
            return mean_loss(losses, self.groups, training_errors)
        count, fold_sizes = self.fold_count, np.bincount(self.fold)
        weights = len(losses) / count / fold_sizes[self.fold]
        error = mean_loss(losses, self.units, training_errors, weights)
        is_blocked = all(np.ptp(test) + 1 == len(test) > 1 for _, test in self.splits)
        if count < 2 or not is_blocked:
            return error
        # Consecutive rows may have correlated losses, which only the scatter between folds shows.
        fold_means = np.add.reduceat(losses, fold_sizes.cumsum() - fold_sizes) / fold_sizes[:, None]
        deviations = (fold_means - error.value) / np.sqrt(count * (count - 1))
        combined = np.linalg.qr(np.nan_to_num(np.vstack([error.moves, deviations])), "r")
        return error._replace(moves=np.where(np.isnan(error.value), np.nan, combined))


def plan_validation(points: xr.Dataset, folds: int | Nested, seed: int) -> Validation:
    X, y, groups = points["train_x"].values, points["train_y"].values, groups_of(points)
    if isinstance(folds, int):
        fold = assign_folds(X, y, folds, seed, groups)
        method = f"{fold.max() + 1}-fold cross-validation"
        size = len(y) - int(np.bincount(fold).max())
        return Validation(np.arange(len(y)), fold, method, size, groups)
    builder = ModelBuilder(folds)
    with global_streams.restored():
        global_streams.seed(key(seed, "splitter"))
        splitter = builder.code.call("making `folds`", builder.create_instance)
        splits = builder.code.call("`folds`", _list_splits, splitter, points)
    tests = [test for _, test in splits]
    fold = np.repeat(np.arange(len(splits)), list(map(len, tests)))
    method, size = f"{type(splitter).__name__} cross-validation", min(len(t) for t, _ in splits)
    return Validation(np.concatenate(tests), fold, method, size, groups, splits)


def _list_splits(splitter: Any, points: xr.Dataset) -> list[Split]:
    X: Any = points["train_x"].values
    y: Any = points["train_y"].values
    all_rows = np.arange(len(y), dtype=np.int32)
    if "schema" in points.attrs:
        table = UserTable.from_points(points, standardize=False)
        X, y = table.frame.take(all_rows), table.decode_outcomes(y, all_rows)
    groups = groups_of(points) if config_of(points).get("group") else None
    splits, index_count = list[Split](), 0
    for train, test in splitter.split(X, y, groups):
        if not (len(train := all_rows[train]) and len(test := all_rows[test])):
            raise BiasvarError(f"split {len(splits) + 1} has no training rows or no test rows")
        splits.append((train, test))
        if (index_count := index_count + len(train) + len(test)) > MAX_SPLIT_INDICES:
            raise BiasvarError(f"the splits exceed the limit of {MAX_SPLIT_INDICES:,} rows in all")
    if not splits:
        raise BiasvarError("the splitter gives no split")
    return splits


def shape_of(points: xr.Dataset, folds: int | Nested, seed: int) -> Shape:
    rows, features, classes, test_rows = (
        points.sizes.get(dim, 0) for dim in ("train_row", "feature", "class", "test_row")
    )
    validation = plan_validation(points, folds, seed)
    sizes = np.ones(rows, int) if validation.groups is None else np.bincount(validation.groups)
    histogram = np.transpose(np.unique(sizes, return_counts=True)).tolist()
    largest_fold = rows - validation.min_train_size
    return Shape(rows, features, classes, test_rows, largest_fold, validation.fold_count, histogram)
