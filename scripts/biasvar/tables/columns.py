"""What a column holds: numbers, categories, or nothing to learn from."""

import datetime
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.tables import numbers
from biasvar.tables.header import listed
from biasvar.tables.labels import settled_spellings, spellings, text_of
from biasvar.tables.raw_table import MAX_CELLS, RawTable
from biasvar.tables.source import TableSource
from biasvar.text.notes import note

ROWS_PER_LEVEL = 4  # on average, for text to be a feature unasked
FEW_LEVELS, MOST_LEVELS = 20, 500
# A category with more levels than both of these, the second per row, names the rows.
MIN_NAME_COUNT, NAME_SHARE = 5, 0.75
GAP = "NA"  # the name of the level that gaps make
_WITH_UNIT = r"-?[\d.,]+ (?:[a-z]{1,3}|°[CF])"
_DATE = re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}|\d{1,2}[- ]\w{3,9}[- ]\d{2,4}")


class Column(NamedTuple):
    name: str
    values: Array  # numbers, or positions in `levels`; NaN for a gap
    levels: list[str]

    @property
    def features(self) -> dict[str, Array]:
        """An indicator for each level; of two, for the second."""
        if not self.levels:
            return {self.name: self.values}
        shown = list(enumerate(self.levels))
        if len(shown) == 2:
            del shown[0]
        return {f"{self.name}={level}": (self.values == i) + 0 * self.values for i, level in shown}

    def with_levels(self, kept: list[int]) -> Column:
        """A value that is none of the `kept` levels gets a position past them."""
        positions = np.where(
            np.isin(self.values, kept), np.searchsorted(kept, self.values), len(kept)
        )
        return Column(self.name, positions + 0 * self.values, [self.levels[i] for i in kept])


class ColumnReader:
    """`numeric` are the columns that may hold numbers, which decide the decimal mark."""

    def __init__(self, raw: RawTable, source: TableSource, numeric: list[int]) -> None:
        self.raw, self._source = raw, source
        self.decimal = source.decimal or numbers.decimal_mark(raw, numeric)
        self._categorical = set(map(raw.find, source.categorical))
        self._gaps = [text_of(gap).casefold() for gap in source.gaps or ()]
        self._marks: dict[float, tuple[int, int]] = {}  # each with its first column and row

    def is_asked_for(self, column: int) -> bool:
        return bool(self._source.features) or column in self._categorical

    def is_category(self, column: int) -> bool:
        """By the config or by its type."""
        is_typed = isinstance(self.raw.cells[column].dtype, pd.CategoricalDtype)
        return is_typed or column in self._categorical

    def feature(self, column: int) -> Column | None:
        """None if it holds names, codes or dates, or nothing, and is not asked for."""
        cells = self.raw.cells[column]
        if self.is_category(column):
            texts = self._texts(cells)
            is_name = texts.nunique() > max(MIN_NAME_COUNT, NAME_SHARE * len(texts))
            return (
                None
                if is_name and not self.is_asked_for(column)
                else self._of_levels(column, texts)
            )
        values, is_word = numbers.read(cells, self.decimal, self._gaps)
        if is_word.any():
            return self._of_words(column, cells[is_word], int((~np.isnan(values)).sum()))
        is_gap = np.isnan(values)
        if is_gap.all() and not self.is_asked_for(column):
            return None
        if is_gap.any() and (values[~is_gap] == 1).all():  # a tick box
            return self._of_levels(column, self._texts(cells))
        return Column(self.raw.names[column], self._checked(column, values), [])

    def like(self, trained: Column, column: int) -> Column:
        """A test table's column, read as the training table's was."""
        if not trained.levels:
            return trained._replace(values=self.numbers(column))
        texts = self._texts(self.raw.cells[column])
        positions = _positions(texts, trained.levels)
        if unseen := sorted(set(texts[positions == len(trained.levels)])):
            if not (positions < len(trained.levels)).any():
                raise BiasvarError(
                    f"{self.raw.path}: the values of '{trained.name}' ({listed(unseen, 5)}) are "
                    f"not those of the training table ({listed(trained.levels, 5)})"
                )
            place = {"path": self.raw.path, "column": trained.name}
            self.raw.notes.append(note("unseen_levels", unseen, **place))
        return trained._replace(values=positions)

    def numbers(self, column: int) -> Array:
        values, is_word = numbers.read(self.raw.cells[column], self.decimal, self._gaps)
        if is_word.any():
            raise self._bad_cell(column, self.raw.cells.index[is_word][0], "is not a number")
        return self._checked(column, values)

    def settle_marks(self) -> None:
        """Of the numbers read so far that look like marks of gaps, and that `gaps` leaves out."""
        marks = [f"{mark:.12g}" for mark in self._marks]
        if marks and self._source.gaps is None:
            raise self._bad_cell(
                *next(iter(self._marks.values())),
                f"is repeated and far from the other values; set `gaps: [{', '.join(marks)}]` if "
                "such numbers mark gaps, or `gaps: []` if they are values",
            )
        if marks and self._source.gaps:
            self.raw.notes.append(note("marks", marks, path=self.raw.path))

    def _of_words(self, column: int, words: pd.Series[Any], numeric: int) -> Column | None:
        """Of a column that holds `words`, and a number in `numeric` other cells."""
        other, is_asked_for = "," if self.decimal == "." else ".", self.is_asked_for(column)
        is_misspelt = len(words) < 0.05 * numeric or any(
            isinstance(word, str) and numbers.parse(word, other) is not None
            for word in words[:1000]
        )
        has_dates = any(map(_is_date, words[:20]))
        texts, rows = self._texts(self.raw.cells[column]), len(self.raw.cells)
        count = len(set(spellings(texts.value_counts()).values()))
        if count <= min(FEW_LEVELS, rows / ROWS_PER_LEVEL) and not (is_misspelt or has_dates):
            found = self._of_levels(column, texts)
            is_constant = len(found.levels) == 1 and texts.notna().all()
            return None if is_constant and not is_asked_for else found
        is_numeric = numeric >= len(words) and (is_asked_for or words.nunique() <= 2)
        has_unit = words.astype(str).str.fullmatch(_WITH_UNIT).all()
        if is_misspelt or is_numeric or has_unit or (has_dates and is_asked_for):
            hint = "correct it, or list it under `gaps` or the column under `categorical`"
            hint += "" if is_asked_for else ", or list the columns to use in `features`"
            raise self._bad_cell(column, words.index[0], f"is not a number; {hint}")
        most = min(texts.count() / ROWS_PER_LEVEL, MOST_LEVELS, MAX_CELLS / rows)
        is_feature = is_asked_for or (count <= most and not has_dates)
        return self._of_levels(column, texts) if is_feature else None

    def _of_levels(self, column: int, texts: pd.Series[str]) -> Column:
        name = self.raw.names[column]
        rule = self._source.labels or ("exact" if self.is_category(column) else None)
        usual = settled_spellings(texts.value_counts(), f"{self.raw.path}: column '{name}'", rule)
        levels = sorted(set(usual.values()))
        if len(levels) > max(FEW_LEVELS, MAX_CELLS / len(texts)):
            raise BiasvarError(
                f"{self.raw.path}: indicators for the {len(levels):,} values of '{name}' would "
                f"exceed the limit of {MAX_CELLS:,} cells"
            )
        # Filling a gap's indicators with their means would make them nearly collinear.
        if texts.isna().any() and (self._source.missing != "drop" or not levels):
            levels = [GAP, *levels]
        return Column(name, _positions(texts, levels), levels)

    def _texts(self, cells: pd.Series[Any]) -> pd.Series[str]:
        codes, distinct = pd.factorize(cells.astype(object))
        texts = [text_of(cell, self.decimal) for cell in distinct]
        gaps = {*numbers.MISSING_LABELS, *self._gaps}
        known = [None if text.casefold() in gaps else text for text in [*texts, ""]]
        return pd.Series(np.array(known, object)[codes], dtype=object)

    def _checked(self, column: int, values: Array) -> Array:
        rows = self.raw.cells.index
        if (too_large := np.abs(values) > 1e100).any():
            raise self._bad_cell(column, rows[too_large][0], "is infinite or beyond 1e100")
        for mark in numbers.gap_marks(values):
            self._marks.setdefault(mark, (column, rows[values == mark][0]))
        return values

    def _bad_cell(self, column: int, row: int, cause: str) -> BiasvarError:
        cell, name = str(self.raw.cells[column][row]).strip(), self.raw.names[column]
        return BiasvarError(f"{self.raw.path}, row {row}, column '{name}': {cell!r:.60} {cause}")


def _positions(texts: pd.Series[str], levels: list[str]) -> Array:
    """A value that is none of the levels gets a position past them."""
    texts = texts.fillna(GAP) if GAP in levels else texts
    usual = spellings(texts.value_counts(), preferred=levels)
    position = {level: i for i, level in enumerate(levels)}
    codes = {text: position.get(spelling, len(levels)) for text, spelling in usual.items()}
    codes |= position  # two levels may be spellings that were kept apart
    return texts.map(codes).to_numpy(float)


def _is_date(cell: object) -> bool:
    is_typed = isinstance(cell, datetime.date | datetime.time | datetime.timedelta)
    return is_typed or bool(_DATE.match(str(cell).strip()))
