"""Sharing a study's rows out among panels and curves, so that none has to be left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from biasvar.core.terms import Place
from biasvar.figures.settings import View
from biasvar.figures.study_rows import ENTRY, RUN, STUDY, X_NAME
from biasvar.storage.contents import TUNED_ENTRY

FEW_PANELS, FEW_CURVES = 6, 8
Group = tuple[Place, pd.DataFrame]  # the values that its rows share, and the rows


@dataclass(frozen=True)
class Arrangement:
    rows: pd.DataFrame
    terms: Sequence[str]
    hue: list[str]  # the columns that tell a panel's curves apart
    col: list[str]  # and those that tell the panels apart

    def count(self, columns: list[str]) -> int:
        return len(self.rows[columns].drop_duplicates()) if columns else 1

    @property
    def panels(self) -> list[Group]:
        return list(split_by(self.rows, self.col))

    @property
    def is_by_entry(self) -> bool:
        """Whether each curve is a method of its own, or that method tuned."""
        entries = self.rows.drop_duplicates(RUN)[ENTRY].str.removesuffix(TUNED_ENTRY)
        most_of_one = 2 if entries.nunique() > 1 else 1
        return {*self.hue} <= {RUN} and (
            not self.hue or entries.value_counts().max() <= most_of_one
        )

    @property
    def is_ramp(self) -> bool:
        """Whether the curves are so many that they run from light to dark, with few named."""
        return self.count(self.hue) > FEW_CURVES * (2 if self.is_by_entry else 1)

    def is_easy_to_read(self, most_panels: int) -> bool:
        are_curves_few = self.count(self.hue) <= (FEW_CURVES if len(self.terms) == 1 else 1)
        return are_curves_few and self.count(self.col) <= most_panels


def split_by(rows: pd.DataFrame, columns: list[str]) -> Iterator[Group]:
    if not columns:
        yield {}, rows
        return
    for values, group in rows.groupby(columns, sort=False):
        plain = (value.item() if hasattr(value, "item") else value for value in values)
        yield dict(zip(columns, plain, strict=True)), group


def arrange(
    rows: pd.DataFrame, terms: Sequence[str], view: View, grid: Sequence[str], most_panels: int
) -> Arrangement:
    """What the view does not place goes to the panels, and to the curves once those are many."""
    hue, col = ([RUN if key == "estimator" else key] if key else [] for key in (view.hue, view.col))
    candidates = [name for name in (STUDY, RUN, *grid) if name not in (view.x, *hue, *col)]
    free = [name for name in candidates if rows[name].nunique() > 1]
    if rows[X_NAME].nunique() > 1:  # each panel has a parameter of its own along x
        col.append(X_NAME)
    shown = Arrangement(rows, terms, hue, col)
    count = shown.count(col)
    by_size = sorted(free, key=lambda name: -rows[name].nunique())
    if len(terms) == 1 and not hue:
        rivals = [name for name in free if name in (STUDY, RUN)]
        hue += rivals if rivals and shown.count(rivals) <= FEW_CURVES else by_size[:1]
    left = [name for name in by_size if name not in hue]
    while left and shown.count([*col, *left]) > max(most_panels, count):
        hue.append(left.pop(0))
    col += [name for name in free if name in left]
    return shown
