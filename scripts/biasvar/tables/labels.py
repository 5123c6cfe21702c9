"""From the cells of the label column to classes."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.tables import numbers
from biasvar.tables.header import is_blank, listed, tidy
from biasvar.tables.source import TableSource

MAX_CLASSES = 500
MAY_BE_A_CLASS = {"na", "null"}
RARE = 0.05  # of the rows
_CODE = re.compile(r".|((.)\2)+", re.IGNORECASE)  # whose case may matter: a, or the genotype AaBb


def text_of(cell: object, decimal: str = ".") -> str:
    """`1.0` is the class `1`, and a spreadsheet's `TRUE` is Python's `True`."""
    text = "" if is_blank(cell) else tidy(str(cell))
    if text.casefold() in ("true", "false"):
        return text.capitalize()
    if isinstance(cell, str) and (parts := re.fullmatch(rf"(-?\d+)[{decimal}](\d+)", text)):
        text = f"{parts[1]}.{parts[2]}"
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def _folded(text: str) -> str:
    """The same for spellings that differ in case, width, a closing full stop or closing zeros."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = text.rstrip("0") if re.fullmatch(r"-?\d+\.\d+", text) else text
    return text.rstrip(".。") or text


def spellings(counts: pd.Series[int], preferred: Sequence[str] = ()) -> dict[str, str]:
    """For each text, the commonest of those that differ from it only as `_folded` allows."""
    by_use = sorted(map(str, counts.index), key=lambda text: (-counts[text], text))
    usual: dict[str, str] = {}
    for text in (*preferred, *by_use):
        usual.setdefault(_folded(text), text)
    return {text: usual[_folded(text)] for text in by_use}


def settled_spellings(counts: pd.Series[int], where: str, rule: str | None) -> dict[str, str]:
    """By the `labels` key. Without it, spellings that may mean two things are refused."""
    if rule == "exact":
        return {text: text for text in counts.index}
    usual = spellings(counts)
    for text, spelling in usual.items() if rule is None else ():
        narrow, other = (
            unicodedata.normalize("NFKC", one).rstrip(".。") for one in (text, spelling)
        )
        if narrow != other and (_CODE.fullmatch(narrow) or not math.isnan(_as_number(narrow))):
            raise BiasvarError(
                f"{where} holds both '{spelling}' and '{text}'; set `labels: exact` if they are "
                "different, or `labels: merged` if they are one"
            )
    return usual


def rows_with(cells: pd.Series[Any], where: str, source: TableSource) -> Array:
    """Which rows have a label in `keep_labels`."""
    key = str if source.labels == "exact" else _folded
    texts = cells.astype(object).map(lambda cell: text_of(cell, source.decimal or ".,"))
    wanted = {key(text_of(label)) for label in source.keep_labels or ()}
    is_kept = texts.map(key).isin(wanted).to_numpy()
    if not is_kept.any():
        found = listed(sorted(set(texts) - {""}))
        raise BiasvarError(f"{where} holds none of `keep_labels`; found: {found}")
    return is_kept


def check_kept(classes: list[str], where: str, source: TableSource) -> None:
    found = set(map(_folded, classes))
    for label in source.keep_labels or ():
        if _folded(text_of(label)) not in found:
            raise BiasvarError(f"{where} has no row with '{label}', which `keep_labels` lists")


def as_labels(texts: pd.Series[str], where: str, source: TableSource) -> pd.Series[str]:
    """One spelling for each class, and a blank where the label is missing."""
    counts, gaps = texts.value_counts(), source.missing_labels
    if gaps is None:
        gaps = [text for text in counts.index if text.casefold() in numbers.MISSING_LABELS]
        for text in gaps:
            if text.casefold() in MAY_BE_A_CLASS and counts[text] > max(1, RARE * len(texts)):
                raise BiasvarError(
                    f"{where} is '{text}' in {counts[text]:,} rows; set `missing_labels: []` if "
                    f"that is a class, or `missing_labels: ['{text}']` if it marks a gap"
                )
    counts = counts.drop(["", *gaps], errors="ignore")
    return texts.map(settled_spellings(counts, where, source.labels)).fillna("")


def _as_number(label: str) -> float:
    value = numbers.parse(label, ".")
    return math.nan if value is None else value


def classes_of(labels: list[list[str]], where: str, test_path: str) -> list[str]:
    """Of the training and the test labels: sorted, by value if all are numbers."""
    found, rows = set(labels[0]), len(labels[0])
    if len(found) == 1:
        raise BiasvarError(f"{where} holds a single class, '{min(found)}'; two or more are needed")
    # Numbered classes run on without gaps; measurements leave many.
    values = np.array([_as_number(label) for label in found])
    is_measured = np.ptp(values) > 2 * len(found) or (values % 1 > 0).any()
    if len(found) > min(MAX_CLASSES, max(20, rows / (10 if is_measured else 2))):
        raise BiasvarError(
            f"{where} has {len(found):,} different values in {rows:,} rows, too many for "
            "classes; for a numeric outcome, write `response` in place of `label`"
        )
    classes = sorted(found.union(*labels))
    if len(classes) > MAX_CLASSES or found.isdisjoint(labels[-1]):
        raise BiasvarError(
            f"{test_path}: its labels ({listed(sorted(set(labels[-1])), 5)}) are not those of "
            f"{where} ({listed(sorted(found), 5)})"
        )
    return sort_labels(classes)


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Sort by value if all are numbers, and else as text."""
    texts = sorted(labels)
    is_numeric = not any(math.isnan(_as_number(label)) for label in texts)
    return sorted(texts, key=_as_number) if is_numeric else texts
