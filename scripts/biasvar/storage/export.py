"""Tidy tables, and CSV that a spreadsheet opens as data, never as formulas."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import pandas as pd
import xarray as xr

_FORMULA = re.compile(r"(?![-+][\d.]+(e[-+]?\d+)?$)[-=+@\t\r]")


def tidy_table(result: xr.Dataset, dims: Sequence[str]) -> pd.DataFrame:
    """A row for each position along `dims`: its coordinates, then the variables over just those."""
    names = [name for name, values in result.data_vars.items() if values.dims == tuple(dims)]
    table = result[names].to_dataframe(dims).reset_index()
    coordinates = [name for name in table if name not in (*dims, *names, "title")]
    return table[[*dims, *coordinates, *names]]


def with_whole_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """So that a count with gaps is written 1000, and not 1000.0."""
    floats = table.select_dtypes("float")
    is_whole = (((floats % 1 == 0) & (floats.abs() < 1e15)) | floats.isna()).all()
    return table.astype(dict.fromkeys(floats.columns[is_whole], "Int64"))


def _as_data(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(target: Path | TextIO, table: pd.DataFrame) -> None:
    safe = table.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(_as_data))
    header = [_as_data(name) for name in table.columns]
    safe.to_csv(target, header=header, index=False, lineterminator="\n", encoding="utf-8")
