"""A stored table in the forms that a user's estimator takes. See docs/datasets.md."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy import xarray as xr

from biasvar.core.arrays import Array
from biasvar.core.batch import RowSource
from biasvar.problems.scaling import Scaling

TRIAL_ROW_COUNT, TRIAL_ROWS_PER_CLASS = 1000, 10


class ColumnSchema(NamedTuple):
    """A stored table's attribute `schema` has one for each feature, then one for the outcome."""

    name: str
    dtype: str
    values: list[Any] | None = None  # what each code stands for; None for a column of numbers
    categories: list[Any] | None = None
    is_ordered: bool = False
    level_count: int = 0  # of the values, those that have indicators
    is_declared: bool = False  # whether the config lists it under `categorical`

    @property
    def feature_count(self) -> int:
        """Its columns in the encoded form, where two levels share one indicator."""
        return self.level_count if self.level_count > 2 else 1

    def decode(self, codes: Array) -> pd.Series[Any]:
        """Return the values of `codes`, where -1 is a missing value."""
        values = np.array(
            [np.nan if v is None else v for v in [*(self.values or ()), None]], object
        )
        series = pd.Series(values[codes], name=self.name, dtype=object)
        if self.categories is None:
            return series.astype(pd.api.types.pandas_dtype(self.dtype))
        return series.astype(pd.CategoricalDtype(self.categories, self.is_ordered))


@dataclass(frozen=True)
class UserTable(RowSource):
    """Row indices run over the training rows, the test rows, and then the points of a map."""

    columns: list[ColumnSchema]
    outcome: ColumnSchema
    encoded: Array  # (rows, features), with indicators and missing values
    codes: Array  # (rows, categorical columns)
    train_y: Array
    standardize: bool
    map_points: Array = field(default_factory=lambda: np.empty((0, 0)))  # in the encoded form

    @classmethod
    def from_points(cls, points: xr.Dataset, standardize: bool) -> UserTable:
        *columns, outcome = (ColumnSchema(*column) for column in json.loads(points.attrs["schema"]))
        splits = ["train", "test"] if "test_y" in points else ["train"]
        encoded = np.vstack([points[f"{split}_x"].values for split in splits])
        codes = np.empty((len(encoded), 0), int)
        if "train_codes" in points:
            codes = np.vstack([points[f"{split}_codes"].values for split in splits])
        return cls(columns, outcome, encoded, codes, points["train_y"].values, standardize)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self._build_frame(self.encoded, self.codes)

    @cached_property
    def _feature_starts(self) -> Array:
        """Each column's first index in the encoded form."""
        return np.cumsum([0, *(column.feature_count for column in self.columns[:-1])])

    def _build_frame(self, encoded: Array, codes: Array, dtype: str | None = None) -> pd.DataFrame:
        """`dtype` replaces that of each column of numbers."""
        by_dtype: dict[str, list[int]] = {}
        parts: list[Any] = []
        for index, column in enumerate(self.columns):
            if column.values is None:
                by_dtype.setdefault(dtype or column.dtype, []).append(index)
            else:
                parts.append(column.decode(codes[:, len(parts)]).rename(index))
        # One block for each dtype keeps a wide table quick to index.
        for name, indices in by_dtype.items():
            block = pd.DataFrame(encoded[:, self._feature_starts[indices]], columns=indices)
            is_integer = (block_dtype := pd.api.types.pandas_dtype(name)).kind in "iu"
            parts.append((block.round() if is_integer else block).astype(block_dtype))
        frame: pd.DataFrame = pd.concat(parts, axis=1).sort_index(axis=1)
        return frame.set_axis([column.name for column in self.columns], axis=1)

    def _select(self, rows: Array) -> tuple[Array, Array]:
        """Return the encoded form and the codes. A point of a map takes its nearest levels."""
        if rows[0] < len(self.encoded):
            return self.encoded[rows], self.codes[rows]
        points, codes = self.map_points[rows - len(self.encoded)], []
        for column, start in zip(self.columns, self._feature_starts, strict=True):
            indicators = points[:, start : start + column.feature_count]
            if column.level_count == 2:
                codes.append((indicators[:, 0] > 0.5).astype(int))
            elif column.values is not None:
                codes.append(indicators.argmax(1))
        return points, np.array(codes, int).reshape(-1, len(rows)).T

    def fit_features(self, train_rows: Array, is_encoded: bool) -> Callable[[Array], Any]:
        if is_encoded:
            scaling = Scaling.of(self.encoded[train_rows], self.standardize)
            return lambda rows: scaling(self._select(rows)[0])
        centre, unit = Scaling.of(self.encoded[train_rows])[:2] if self.standardize else (0, 1)

        def get_frame(rows: Array) -> pd.DataFrame:
            if rows[0] < len(self.encoded) and not self.standardize:
                return self.frame.take(rows)
            encoded, codes = self._select(rows)
            dtype = "float64" if self.standardize else None
            return self._build_frame((encoded - centre) / unit, codes, dtype).set_axis(rows)

        return get_frame

    def decode_outcomes(self, y: Array, rows: Array) -> pd.Series[Any]:
        if self.outcome.values is not None:
            return self.outcome.decode(y).set_axis(rows)
        dtype = pd.api.types.pandas_dtype(self.outcome.dtype)
        return pd.Series(y, rows, name=self.outcome.name).astype(dtype)

    def encode_labels(self, labels: Any) -> Array:
        labels, known = np.asarray(labels, object), self.outcome.values or []
        codes, distinct = pd.factorize(labels.ravel(), use_na_sentinel=False)
        if unknown := [label for label in distinct if label not in known]:
            raise ValueError(f"it predicts {unknown[0]!r}, which is not a label of the table")
        return np.array([known.index(label) for label in distinct])[codes].reshape(labels.shape)

    def list_trial_samples(self) -> list[tuple[Array, Array, Array]]:
        row_count, is_missing = len(self.train_y), np.isnan(self.encoded)
        required = is_missing[:, is_missing.any(0)].argmax(0).tolist()
        for column, codes in zip(self._categorical_columns, self.codes.T, strict=True):
            is_none = np.array([value is None for value in column.values or ()] + [True])[codes]
            required += np.flatnonzero(is_none)[:1].tolist()
        for label in range(len(self.outcome.values or ())):
            required += np.flatnonzero(self.train_y == label)[:TRIAL_ROWS_PER_CLASS].tolist()
        spread = np.linspace(0, row_count - 1, TRIAL_ROW_COUNT).astype(int)
        queries = np.union1d(spread, np.array(required, int))
        samples = [queries[queries < row_count]]
        if len(samples[0]) < row_count:
            samples.append(np.arange(row_count))
        return [(rows, self.train_y[rows], queries) for rows in samples]

    @property
    def _categorical_columns(self) -> list[ColumnSchema]:
        return [column for column in self.columns if column.values is not None]

    def rename_declared_levels(self) -> UserTable:
        def rename(values: list[Any] | None) -> list[Any]:
            return [None if value is None else f"level {value}" for value in values or ()]

        columns = [
            column._replace(values=rename(column.values), categories=rename(column.categories))
            if column.is_declared
            else column
            for column in self.columns
        ]
        return self if columns == self.columns else replace(self, columns=columns)
