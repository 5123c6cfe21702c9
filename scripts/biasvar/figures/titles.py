"""Titles that word what the analysis finds in a study's figure, or else only name its subject."""

import math

import numpy as np
import pandas as pd

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.gaps import independent_gap, is_clear
from biasvar.analysis.trends import course, crossing, part_that_drives, part_that_remains
from biasvar.figures.arrangement import Arrangement, split_by
from biasvar.figures.study_rows import INLINE, RUN, X_NAME, X, known
from biasvar.text.describe import Describer
from biasvar.text.numbers import number, rounded, significant, typeset


def _is_one_curve(shown: Arrangement) -> bool:
    return shown.count([*shown.hue, *shown.col]) == 1 and len(shown.rows) > 1


def _trend(study: Analysis, term: str, rows: pd.DataFrame) -> str | None:
    kind = course(study, term, rows.sort_values(X)).kind
    return kind if kind in ("rises", "falls") else None


def _subject(words: Describer, rows: pd.DataFrame) -> dict[str, str]:
    return {"estimator": rows[INLINE].iloc[0], "x": words.symbol(rows[X_NAME].iloc[0])}


def _ends(rows: pd.DataFrame, term: str) -> dict[str, str]:
    first, last = (
        typeset(f"{end:.2f}")
        if 0.1 <= abs(end) < 10
        else significant(end, 1 if abs(end) < 1 else 3)
        for end in rows.sort_values(X)[term].iloc[[0, -1]]
    )
    return {"first": first, "last": last}


def of_errors(words: Describer, study: Analysis, shown: Arrangement) -> str:
    rows, term = shown.rows, shown.terms[0]
    if term in study.terms.names("total"):
        if _is_one_curve(shown) and (title := _of_one_curve(words, study, shown)):
            return title
        if rows[RUN].nunique() == 2 and (title := _of_two_estimators(words, study, shown)):
            return title
        if title := _of_crossing(words, study, shown):
            return title
    what = "terms" if study.terms.names("part")[0] in shown.terms[1:] else "plain"
    count = "one" if rows[RUN].nunique() == 1 else "several"
    return words(f"figure.study.{what}_{count}", term=words.term(term), **_subject(words, rows))


def _of_one_curve(words: Describer, study: Analysis, shown: Arrangement) -> str | None:
    rows, total = shown.rows.sort_values(X), shown.terms[0]
    (kind, turn), subject = course(study, total, rows), _subject(words, rows)
    if kind == "dips":
        key = "least_at" if rows[f"{total}_exact"].notna().all() else "least_near"
        value = number(rounded(rows[X].iloc[turn], 4))
        return words(f"figure.study.{key}", value=value, **subject)
    if kind not in ("rises", "falls"):
        return None
    part = (part_that_drives if kind == "rises" else part_that_remains)(study, total, rows)
    bias, variance = study.terms.names("part")[:2]
    if part not in shown.terms or part not in (bias, variance):
        return None
    return words(f"figure.study.{kind}_{'bias' if part == bias else 'variance'}", **subject)


def _of_two_estimators(words: Describer, study: Analysis, shown: Arrangement) -> str | None:
    """If one of them is clearly better throughout."""
    cell, total = [X, *(name for name in (*shown.hue, *shown.col) if name != RUN)], shown.terms[0]
    better, worse = sorted(
        (rows.set_index(cell, drop=False) for _, rows in split_by(shown.rows, [RUN])),
        key=lambda rows: rows[known(total)].mean(),
    )
    if not better.index.equals(worse.index) or not (better[known(total)] > 0).all():
        return None
    ratios = worse[known(total)] / better[known(total)]
    # By the error that the report ranks them by, so that the two agree.
    is_ahead = is_clear(study.gaps(study.terms.error, worse, better)) & (ratios > 1)
    if not (is_ahead & np.isfinite(ratios)).all():
        return None
    names = {"estimator": worse[INLINE].iloc[0], "other": better[INLINE].iloc[0]}
    # With enough digits that a clear lead does not read as 1.00 times.
    digits = 1 - math.floor(math.log10(ratios.min() - 1))
    return words(f"figure.study.times_{total}", times=_span(words, ratios, digits), **names)


def _of_crossing(words: Describer, study: Analysis, shown: Arrangement) -> str | None:
    """If the best estimator at one end of a single panel is not the best at the other."""
    total, rows = shown.terms[0], shown.rows
    if shown.count(shown.col) > 1 or rows.duplicated([RUN, X]).any():
        return None
    errors = rows.pivot(index=X, columns=RUN, values=known(total))
    if errors.isna().any(axis=None) or rows[X_NAME].nunique() > 1:
        return None
    early, late = (
        rows[rows[RUN] == run].sort_values(X) for run in errors.idxmin(axis=1).iloc[[0, -1]]
    )
    if not (found := crossing(study, study.terms.error, early, late)):
        return None
    x = [rounded(value, 4) for value in errors.index]
    place = words.place(rows[X_NAME].iloc[0], x[found.last_ahead])
    tied = x[found.last_ahead + 1 : found.first_behind]
    return words(
        "figure.study.crosses_with_tie" if tied else "figure.study.crosses",
        estimator=early[RUN].iloc[0],
        other=late[INLINE].iloc[0],
        ahead=words(f"figure.study.ahead_{'up_to' if found.last_ahead else 'at'}", place=place),
        tied=words.joined(list(map(number, tied))),
        behind=number(x[found.first_behind]),
    )


def _span(words: Describer, ratios: pd.Series[float], least_digits: int = 2) -> str:
    digits = max(least_digits, 3 if ratios.min() > 0.8 and ratios.max() < 1.25 else 2)
    least, most = (
        significant(rounded(end, digits), digits) for end in (ratios.min(), ratios.max())
    )
    return least if least == most else words("list.run", first=least, last=most)


def of_best(words: Describer, study: Analysis, shown: Arrangement) -> str:
    runs = shown.rows[RUN].nunique()
    if runs == 1:
        return of_errors(words, study, shown)
    title = _of_two_estimators(words, study, shown) if runs == 2 else None
    return title or _of_crossing(words, study, shown) or words("figure.study.best")


def of_distance(words: Describer, study: Analysis, shown: Arrangement) -> str:
    curves = split_by(shown.rows, [*shown.hue, *shown.col])
    trends = {_trend(study, "distance", rows) for _, rows in curves}
    trend = trends.pop() if len(trends) == 1 else None
    which = "nearest" if (shown.rows["estimator"] == "knn(k=1)").all() else "kth"
    if trend and which == "nearest" and _is_one_curve(shown):
        ends = _ends(shown.rows, "distance") | _subject(words, shown.rows)
        return words("figure.distance.nearest_ends", **ends)
    return words(f"figure.distance.{which}_{trend or 'plain'}", **_subject(words, shown.rows))


def of_ratio(words: Describer, shown: Arrangement, baseline: str) -> str:
    rows, ratios = shown.rows, shown.rows[known("epe_ratio")]
    if rows[RUN].nunique() > 1 or not (np.isfinite(ratios) & (ratios > 0)).all():
        return words("figure.ratio.plain", other=baseline)
    times = _span(words, ratios)
    return words("figure.ratio.times", times=times, other=baseline, **_subject(words, rows))


def of_mean_prediction(words: Describer, study: Analysis, shown: Arrangement) -> str:
    rows = shown.rows
    has_one_truth = _is_one_curve(shown) and rows["truth"].nunique() == 1
    if not (has_one_truth and _trend(study, "mean_prediction", rows)):
        return words("figure.mean_prediction.plain")
    truth = number(rounded(rows["truth"].iloc[0], 3))
    return words("figure.mean_prediction.drifts", truth=truth, **_ends(rows, "mean_prediction"))


def of_training(words: Describer, study: Analysis, shown: Arrangement) -> str:
    test, training = (study.known(term, shown.rows) for term in shown.terms[:2])
    gap = independent_gap(test, training)
    flatters = (gap.value > 0).all() and is_clear(gap).any()
    return words(f"figure.training.{'flatters' if flatters else 'plain'}")


TITLES = {
    "errors": of_errors,
    "all": of_errors,
    "best": of_best,
    "distance": of_distance,
    "mean_prediction": of_mean_prediction,
    "training": of_training,
}
