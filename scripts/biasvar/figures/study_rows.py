"""Studies as one table, with a row for each point that a view shows."""

from collections.abc import Sequence

import pandas as pd

from biasvar.analysis.analysis import Analysis
from biasvar.core.arrays import last_lowest
from biasvar.core.errors import BiasvarError
from biasvar.figures.settings import View
from biasvar.text.describe import Describer
from biasvar.text.names import Names

# Columns of our own, named so that no key of the user's can clash with them.
X, X_NAME, RUN, INLINE, ENTRY, STUDY = "(x)", "(x name)", "(run)", "(inline)", "(entry)", "(study)"


def study_rows(
    study: Analysis,
    words: Describer,
    view: View,
    terms: Sequence[str],
    at_best: bool,
    without_baseline: bool,
) -> pd.DataFrame:
    """`RUN` names the estimators that make one curve. `at_best` keeps the best of their sweeps."""
    contents, rows = study.contents, _tidy(study, terms)
    if without_baseline:
        rows = rows[rows["estimator"] != study.result.baseline].copy()
    members = {member.label: member for member in contents.members}
    rows[ENTRY] = rows["estimator"].map({label: member.entry for label, member in members.items()})

    def parameter(name_by_entry: dict[str, str]) -> pd.Series:
        values = {
            label: member.params.get(name_by_entry.get(member.entry, ""), "")
            for label, member in members.items()
        }
        return pd.Series([values[label] for label in rows["estimator"]], rows.index, object)

    along = view.x if isinstance(view.x, dict) else {}
    rows[X] = parameter(along) if along else rows[str(view.x)]
    rows[X_NAME] = rows[ENTRY].map(along) if along else view.x
    named = [
        key for key in (view.hue, view.col) if key and key not in ("estimator", *contents.grid)
    ]
    for name in named:
        rows[name] = parameter(dict.fromkeys(contents.entries, name)).map(
            lambda value: "None" if value is None else value
        )
    rows = rows[rows[X] != ""].astype({X: float})

    names = Names(words, contents)
    for column in RUN, INLINE:
        runs = {
            label: names.run(
                label,
                shown := [*named, along.get(member.entry, "")],
                [name for name in contents.varied[member.entry] if at_best and name not in shown],
                inline=column == INLINE,
            )
            for label, member in members.items()
        }
        rows[column] = rows["estimator"].map(runs)
    if not at_best:
        return rows
    errors = study.to_rank(contents.terms.error, rows)
    cells = rows.groupby(list(dict.fromkeys([RUN, X, *contents.grid, *named])), sort=False)
    best = (positions[last_lowest(errors[positions])] for positions in cells.indices.values())
    return rows.iloc[sorted(map(int, best))]


def known(term: str) -> str:
    """The column of a term's known values."""
    return f"({term} known)"


def _tidy(study: Analysis, terms: Sequence[str]) -> pd.DataFrame:
    """Each term with its `_se`, its `_exact` and what is known, for the cells that were run."""
    rows = study.result["replicates"].to_series().dropna().reset_index()
    for term in dict.fromkeys([*terms, *study.terms.names("level")]):
        rows[term], rows[f"{term}_se"], rows[f"{term}_exact"] = study.estimates(term, rows)
        rows[known(term)] = study.known(term, rows).value
    rows = rows[rows[list(terms)].notna().any(axis=1)]
    if rows.empty:
        raise BiasvarError(f"no estimator of this study has '{terms[0]}'")
    return rows
