"""Finding the header among a table's first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError

HEADER_WITHIN = 100  # rows
Head = list[list[str]]
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)


def tidy(text: str) -> str:
    """Without stray, doubled or invisible spaces."""
    return " ".join(re.sub("[\0\u200b\ufeff]", "", unicodedata.normalize("NFC", text)).split())


def same(a: str, b: str) -> bool:
    return tidy(a).casefold() == tidy(b).casefold()


def is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def blanks(cells: pd.DataFrame) -> Array:
    """`is_blank` for every cell."""
    is_text = np.array([dtype.kind == "O" for dtype in cells.dtypes], bool)
    found = cells.isna().to_numpy(copy=True)
    texts = cells.loc[:, is_text].to_numpy(object)
    found[:, is_text] = np.frompyfunc(is_blank, 1, 1)(texts)
    return found


def listed(names: Sequence[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


@dataclass(frozen=True)
class Header:
    """It is the first full row that names `outcome`; a title above it is passed over."""

    path: str
    outcome: str
    exists: bool | None  # as the config says

    def fit(self, head: Head) -> tuple[bool, int]:
        """How well these rows serve: whether one names the outcome, and their usual width."""
        return self._find(head)[1:]

    def split(self, head: Head) -> tuple[list[str], int]:
        """The names of the columns, and the position of the first row of data."""
        if not any(map(filled, head)):
            raise BiasvarError(f"{self.path} is empty")
        position, is_named, _ = self._find(head)
        row = head[position]
        if self.exists is False:
            return [str(number + 1) for number in range(max(map(len, head[position:])))], position
        counted = [cell.strip() for cell in row if cell.strip()]
        is_numbered = counted in ([str(i + first) for i in range(len(counted))] for first in (0, 1))
        may_be_data = not self.outcome or (is_named and _NUMBER.fullmatch(self.outcome))
        is_data = may_be_data and not is_numbered
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in counted)
        if is_data and self.exists is None and 2 * numbers > len(counted):
            raise BiasvarError(
                f"{self.path}, row {position + 1} looks like data; set "
                "`header: false` to number the columns, or `header: true` if it is the header"
            )
        return row, position + 1

    def _is_in(self, cells: list[str]) -> bool:
        may_be = tidy(self.outcome).casefold() in tidy(" ".join(cells)).casefold()  # much quicker
        return bool(self.outcome) and may_be and any(same(cell, self.outcome) for cell in cells)

    def _find(self, head: Head) -> tuple[int, bool, int]:
        widths = list(map(filled, head))
        usual = next(iter(Counter(filter(None, widths[::-1])).most_common(1)), (0,))[0]
        for i, cells in enumerate(head if self.exists is not False else ()):
            if widths[i] >= max(2, usual / 2) and self._is_in(cells):
                return i, True, widths[i]
        least = max(usual - 1, usual // 2 + 1, 2)
        full = (i for i, width in enumerate(widths) if width >= least or width == usual > 0)
        return next(full, 0), False, usual
