"""The names, types and values of a table's columns, as pandas would give them to an estimator."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.problems.user_table import ColumnSchema
from biasvar.tables.labels import text_of
from biasvar.tables.numbers import MISSING_LABELS
from biasvar.tables.raw_table import RawTable


class SchemaBuilder:
    """`tables` are the training table and any test table, and `rows` the rows in use of each."""

    def __init__(self, tables: Sequence[RawTable], rows: Sequence[Array]) -> None:
        self._tables, self._rows, self._train = tables, rows, tables[0]
        self._dtypes = self._train.cells.dtypes.tolist()

    def _get_name(self, name: str) -> str:
        return (self._train.frame_names or self._train.names)[self._train.find(name)]

    def _get_cells(self, name: str, split_index: int) -> Array:
        table = self._tables[split_index]
        cells = table.cells[table.find(name)]
        return np.asarray(cells.loc[self._rows[split_index].tolist()], object)

    def describe_numbers(self, name: str, values: Array) -> ColumnSchema:
        """`values` are those of all tables. Its dtype is float64 unless another holds them."""
        dtype, is_integral = self._dtypes[self._train.find(name)], bool((values % 1 == 0).all())
        if dtype.kind not in "iuf":
            has_marks = is_integral and any(
                isinstance(cell, str) and re.search(r"[.,]0+$", cell)
                for cell in self._get_cells(name, 0)
            )
            dtype = np.dtype(np.int64 if is_integral and not has_marks else np.float64)
        return ColumnSchema(self._get_name(name), _find_lossless_dtype(dtype, values))

    def describe_levels(
        self, name: str, levels: Sequence[str | None], codes: Sequence[Array], is_declared: bool
    ) -> tuple[ColumnSchema, list[Array]]:
        """Return the schema, and for each table its rows' indices in the schema's `values`.

        `levels` has None for a missing value. A code past them marks a test row's unseen level.
        `is_declared` says that the config lists the column under `categorical`.
        """
        texts, indices = list(levels), [np.nan_to_num(c, nan=-1).astype(np.int32) for c in codes]
        if (is_unseen := indices[-1] == len(levels)).any():
            unseen = map(text_of, self._get_cells(name, -1)[is_unseen])
            present = [None if text.casefold() in MISSING_LABELS else text for text in unseen]
            unseen_codes, unseen_texts = pd.factorize(np.array(present, object))
            indices[-1][is_unseen] = np.where(unseen_codes < 0, -1, len(levels) + unseen_codes)
            texts += unseen_texts.tolist()
        values, source_dtype = _parse_levels(texts), self._dtypes[self._train.find(name)]
        has_missing = None in texts or any((split < 0).any() for split in indices)
        dtype = str(pd.Series([*values, *[None] * has_missing]).dtype)
        categories, is_ordered = None, False
        if self._train.frame_names:
            cells, (used, first_rows) = self._get_cells(name, 0), np.unique(indices[0], True)
            for index, row in zip(used, first_rows, strict=True):
                if index >= 0 and texts[index] is not None:
                    values[index] = _convert_to_scalar(cells[row])
            is_plain = all(isinstance(cell, str | int | float | np.generic) for cell in cells[:1])
            if is_plain and not (has_missing and str(source_dtype) in ("bool", "int64")):
                dtype = str(source_dtype)
        if isinstance(source_dtype, pd.CategoricalDtype):
            categories = list(map(_convert_to_scalar, source_dtype.categories))
            is_ordered = bool(source_dtype.ordered)
        if is_declared or categories is not None:
            known = [value for value in values if value is not None]
            dtype, categories = "category", list(dict.fromkeys([*(categories or ()), *known]))
        schema = ColumnSchema(self._get_name(name), dtype, values, categories, is_ordered)
        return schema._replace(level_count=len(levels), is_declared=is_declared), indices


def _find_lossless_dtype(dtype: Any, values: Array) -> str:
    if isinstance(dtype, np.dtype):
        with np.errstate(invalid="ignore", over="ignore"):
            is_lossless = np.array_equal(values.astype(dtype), values, equal_nan=True)
        return str(dtype) if is_lossless else "float64"
    with suppress(TypeError, ValueError):
        pd.Series(values).astype(dtype)
        return str(dtype)
    return "float64"


def _parse_levels(texts: list[str | None]) -> list[Any]:
    """Return booleans or numbers if all `texts` are such and stay distinct, and else the texts."""
    present = [text for text in texts if text is not None]
    values: dict[str | None, Any] = {}
    if set(present) <= {"True", "False"}:
        values = {text: text == "True" for text in present}
    elif all(re.fullmatch(r"-?\d{1,18}", text) for text in present):
        values = {text: int(text) for text in present}
    elif all(re.fullmatch(r"-?\d{1,18}(\.\d+)?", text) for text in present):
        values = {text: float(text) for text in present}
    return list(map(values.get, texts)) if len(set(values.values())) == len(present) else texts[:]


def _convert_to_scalar(cell: object) -> object:
    """Return a value that JSON can hold."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if isinstance(cell, str | int | float) else str(cell)
