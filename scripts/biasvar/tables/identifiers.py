"""Columns that only tell rows or subjects apart."""

import re

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.tables.columns import FEW_LEVELS, ROWS_PER_LEVEL, Column
from biasvar.tables.header import blanks
from biasvar.tables.raw_table import RawTable

# These name an identifier whatever the column holds.
_ID = re.compile(
    r"(?i:(.*[ _.])?id[ _.]?(num\w*|n[or]\.?|code)?|(case|user|subj|subject|patient)id)"
    r"|.*[a-z](Id|ID)|.*[编学工]号"
)
# The others may name a measurement too: PID is a voter's party, and NO a gas.
_SHORT_ID = re.compile(r"[pus]id", re.IGNORECASE)
_COUNTER = re.compile(
    r"(?!NO$)(?i:row[ _.]?(names?|num\w*|no)?|index|(s\.? ?)?n[or]\.?|#|№|obs|[pus]id|[序番]号)"
)
_NUMBERING = re.compile(r"(.*[ _.])?(n[or]|num|number)\.?|s/n|case|sample", re.IGNORECASE)


def identifies(column: Column, classes: Array | None, is_category: bool) -> bool:
    known = ~np.isnan(column.values)
    values = column.values[known]
    if len(values) < 3 or (values % 1).any():
        return False
    if _ID.fullmatch(column.name):
        return not is_category or len(values) < ROWS_PER_LEVEL * len(column.levels)
    if column.levels:
        return False
    if _SHORT_ID.fullmatch(column.name) and len(np.unique(values)) > FEW_LEVELS:
        return True
    is_next = np.diff(values) == 1
    if values[0] in (0, 1) and is_next.all():
        return True
    if not (_COUNTER.fullmatch(column.name) or _NUMBERING.fullmatch(column.name)):
        return False
    rows = pd.DataFrame({"value": values, "class": 0 if classes is None else classes[known]})
    if _COUNTER.fullmatch(column.name):
        return bool(rows.duplicated().mean() < 0.05 or is_next.mean() > 0.7)
    return bool((rows.groupby("class")["value"].rank() == values).all())  # 1, 2, 3 in each class


def may_be_subjects(raw: RawTable, column: int) -> bool:
    """Whether it is named as an identifier but repeats, as that of a subject with several rows."""
    if not (_ID.fullmatch(raw.names[column]) or _SHORT_ID.fullmatch(raw.names[column])):
        return False
    cells = raw.cells[[column]]
    return bool(cells[~blanks(cells)[:, 0]].duplicated().any())
