"""Numbers as spreadsheets write them."""

import re
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from biasvar.core.errors import BiasvarError

if TYPE_CHECKING:
    from biasvar.core.arrays import Array
    from biasvar.tables.raw_table import RawTable

MISSING_LABELS = {"", "na", "n/a", "nan", "#n/a", "<na>", "null", "?"}
MISSING_NUMBERS = MISSING_LABELS | {"none", "-", "--", ".", "\u2013", "\u2014"}
_PLAIN = str.maketrans("\u2212．，－", "-.,-")
_SPACES = "[ \u00a0\u202f\u2009'\u2019]"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{thousands}|{_SPACES})\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][-+]?\d+)?")


_NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def _bare(cell: str) -> str:
    """Without currency and percent signs, and with a plain minus."""
    text = re.sub(r"\s*[$€£¥%]\s*", "", cell.translate(_PLAIN).strip())
    return re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)  # an accountant's minus


def parse(cell: str, decimal: str) -> float | None:
    """NaN for a missing value, and None for text."""
    if cell.strip().casefold() in MISSING_NUMBERS:
        return np.nan
    text = _bare(cell)
    if not _NUMBER[decimal].fullmatch(text):
        return None
    digits = re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", ".")
    return float(digits) / (100 if "%" in cell else 1)


def decimal_mark(raw: RawTable, columns: list[int]) -> str:
    """The mark that the cells which can be read in only one way agree on."""
    votes = {".": 0, ",": 0}
    doubt = None
    for column in raw.cells[columns].select_dtypes(exclude="number"):
        if sum(votes.values()) > 10_000:
            break
        texts = ((row, cell) for row, cell in raw.cells[column].items() if isinstance(cell, str))
        decided = 0
        for row, cell in (pair for pair in texts if "." in pair[1] or "," in pair[1]):
            fits = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(_bare(cell))]
            if len(fits) == 1:
                votes[fits[0]] += 1
                if (decided := decided + 1) == 50:
                    break
            elif fits and not doubt and ("," in cell or raw.delimiter == ";"):
                doubt = f"row {row}, column '{raw.names[int(str(column))]}': '{cell.strip()}'"
    if doubt and not any(votes.values()):
        raise BiasvarError(
            f"{raw.path}, {doubt} may hold a decimal mark or a thousands separator; "
            "set `decimal` to '.' or ','"
        )
    return "," if votes[","] > votes["."] else "."


def read(cells: pd.Series[Any], decimal: str, gaps: list[str]) -> tuple[Array, Array]:
    """A column's numbers, NaN where there is none; and which cells hold something else."""
    if cells.dtype.kind in "iuf":
        values, is_word = cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
    else:
        codes, distinct = pd.factorize(cells.to_numpy(object))
        known = [
            np.nan if gaps and str(cell).strip().casefold() in gaps else _number_in(cell, decimal)
            for cell in distinct
        ]
        known.append(np.nan)  # a gap has the code -1
        values = np.array(known, float)[codes]
        is_word = np.array([value is None for value in known])[codes]
    if gaps:
        marks = np.array([parse(gap, ".") for gap in gaps], float)
        values = np.where(np.isin(values, marks), np.nan, values)
    return values, is_word


def gap_marks(values: Array) -> list[float]:
    """Numbers such as -999 that are repeated, and far from all the others."""
    suspects = [
        float(end)
        for end in (np.fmin.reduce(values), np.fmax.reduce(values))
        if re.fullmatch(r"-?99+(\.9+)?", f"{end:.12g}") and (values == end).sum() > 1
    ]
    if not suspects:
        return []
    others = values[~np.isnan(values) & ~np.isin(np.abs(values), np.abs(suspects))]
    if not len(others):
        return []
    return [
        mark
        for mark in suspects
        if np.abs(others - mark).min() > np.ptp(others) or mark < 0 <= others.min()
    ]


def _number_in(cell: object, decimal: str) -> float | None:
    """A cell that is a number already is never read as text."""
    if not isinstance(cell, str):
        return (
            float(cell) if isinstance(cell, Real | Decimal) and not isinstance(cell, bool) else None
        )
    if "_" not in cell and (decimal == "." or "." not in cell):
        with suppress(ValueError):
            return float(cell.replace(decimal, "."))
    return parse(cell, decimal)
