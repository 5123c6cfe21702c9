"""Detecting rows in time order, for which shuffled folds understate the error of a forecast."""

import warnings

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.problems.scaling import Scaling
from biasvar.tables import numbers
from biasvar.tables.raw_table import RawTable

MIN_CORRELATION, MIN_Z_SCORE = 0.2, 4
MIN_DATE_COUNT = 10
MAX_ROW_COUNT, MAX_FEATURE_COUNT = 10_000, 200  # for the regression


def find_sorted_date(raw: RawTable, rows: Array, feature_names: set[str]) -> str | None:
    """Return the name of a column of dates that ascend or descend over `rows`."""
    for index, cells in raw.cells.select_dtypes(exclude=["number", "bool"]).items():
        name = raw.names[int(str(index))]
        if name in feature_names:
            continue
        texts = cells.loc[rows[:MAX_ROW_COUNT].tolist()].dropna().astype(str)
        if texts.empty or numbers.parse(texts.iloc[0], ",") is not None:  # 1001 is not a year
            continue
        for is_day_first in False, True:
            with warnings.catch_warnings(action="ignore"):  # that the format was guessed
                if pd.to_datetime(texts[:1], errors="coerce").isna().all():
                    break
                dates = pd.to_datetime(texts, errors="coerce", dayfirst=is_day_first, utc=True)
            is_sorted = dates.is_monotonic_increasing or dates.is_monotonic_decreasing
            if is_sorted and dates.nunique() >= MIN_DATE_COUNT:
                return name or str(int(str(index)) + 1)
    return None


def has_serial_correlation(X: Array, y: Array, has_classes: bool) -> bool:
    """Whether the least-squares residuals of consecutive rows are clearly correlated."""
    X, y = X[:MAX_ROW_COUNT, : min(len(y) // 2, MAX_FEATURE_COUNT)], y[:MAX_ROW_COUNT]
    responses = (y[:, None] == np.unique(y) if has_classes else y[:, None]).astype(float)
    responses, scaled = responses - responses.mean(0), Scaling.of(X)(X)
    residuals = responses - scaled @ np.linalg.lstsq(scaled, responses)[0]
    threshold = max(MIN_CORRELATION, MIN_Z_SCORE / np.sqrt(len(y)))
    return bool((residuals[1:] * residuals[:-1]).sum() > threshold * (residuals**2).sum())
