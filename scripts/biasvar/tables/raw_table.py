"""A table's cells under their header."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from biasvar.core.errors import BiasvarError
from biasvar.tables.header import blanks, listed, tidy
from biasvar.text.notes import Note, note

MAX_CELLS = 3 * 10**7
TOTALS = {"total", "totals", "grand total", "sum", "summe", "合计", "总计"}


@dataclass
class RawTable:
    path: str
    names: list[str]  # blank where the header is
    # Columns are numbered from 0, and rows as a spreadsheet shows them. A cell is text, unless the
    # file or pandas has given it a type.
    cells: pd.DataFrame
    delimiter: str | None = None
    notes: list[Note] = field(default_factory=list)
    guessed_encoding: str | None = None
    # Where the source has types, as a DataFrame does: the names before they were tidied.
    frame_names: list[str] | None = None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for column, name in enumerate(self.names):
            columns[name.casefold()].append(column)
        return columns

    def find(self, name: str) -> int:
        """By the exact name, or else ignoring letter case."""
        alike = self._by_folded_name.get(tidy(name).casefold(), [])
        matches = [column for column in alike if self.names[column] == tidy(name)] or alike
        if len(matches) > 1:
            raise BiasvarError(f"{self.path}: more than one column is called '{name}'")
        if not matches:
            found = listed([heading for heading in self.names if heading], 40)
            hint = "; to number the columns, set `header: false`" if name.isdecimal() else ""
            if self.guessed_encoding:
                hint += (
                    f"; it was read as {self.guessed_encoding}, so set `encoding` if that is wrong"
                )
            raise BiasvarError(f"{self.path}: there is no column '{name}'; found: {found}{hint}")
        return matches[0]


def of_frame(name: str, frame: pd.DataFrame) -> RawTable:
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):  # it shows the rows' order
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(1, len(frame) + 1))
    for column in cells.select_dtypes(exclude=["number", "bool", "category"]):
        if not all(map(is_hashable, cells[column])):  # such as lists, which count as their text
            cells[column] = cells[column].map(str, na_action="ignore")
    names = list(map(str, frame.columns))
    return replace(tidied(name, names, cells), frame_names=names)


def tidied(
    path: str, header: list[str], cells: pd.DataFrame, delimiter: str | None = None
) -> RawTable:
    """Less the empty rows, a repeated header and a closing row of totals."""
    if cells.size > MAX_CELLS:
        raise BiasvarError(f"{path} has more than the limit of {MAX_CELLS:,} cells")
    is_passed_over = blanks(cells).all(axis=1)
    if len(cells) and cells.select_dtypes("number").empty:
        is_passed_over |= (cells.to_numpy(object, na_value="") == header).all(axis=1)
    cells = cells.iloc[np.flatnonzero(~is_passed_over)]
    if not len(cells):
        raise BiasvarError(f"{path} has no rows below its header")
    # pandas and R's readr name the row numbers like this when such a file is saved again.
    names = [re.sub(r"^(Unnamed: [\d.]+|\.\.\.\d+)$", "", tidy(name)) for name in header]
    for column, last in cells.iloc[-1].items():
        is_total = isinstance(last, str) and tidy(last).casefold() in TOTALS
        if is_total and (cells[column] == last).sum() == 1 < len(cells):
            totals = note("totals", path=path, row=int(cells.index[-1]))
            return RawTable(path, names, cells.iloc[:-1], delimiter, [totals])
    return RawTable(path, names, cells, delimiter)
