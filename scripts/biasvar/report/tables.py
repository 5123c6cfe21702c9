"""The report's tables, each as cells to show, numbers to sort by, and CSV and LaTeX to copy."""

import base64
import csv
import gzip
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.gaps import Measured
from biasvar.analysis.ranking import Standing, ranked
from biasvar.core.arrays import Array
from biasvar.report.latex import latex_parts
from biasvar.report.phrases import ABOUT_ZERO
from biasvar.storage.export import tidy_table, write_csv
from biasvar.text import describe
from biasvar.text.describe import Describer
from biasvar.text.names import Names
from biasvar.text.numbers import ROUNDING, setting, significant, with_error

FEW_ROWS, SHOWN_ROWS, MOST_OPTIONS = 8, 200, 500


@dataclass
class Column:
    heading: str
    cells: list[str]
    values: pd.Series | Array | list[str]  # to sort by

    @property
    def options(self) -> list[str]:
        order = np.argsort(np.asarray(self.values), kind="stable")
        return list(dict.fromkeys(self.cells[row] for row in order))


@dataclass
class Table:
    labels: list[Column]  # those that name a row
    numbers: list[Column]
    stored: pd.DataFrame  # at full precision, under the names that the NetCDF file uses
    ranks: pd.Series | None = None  # of the rows; where not all are shown, the lowest are
    unshown: Sequence[Column] = ()  # to choose rows by, besides the labels

    @property
    def header(self) -> list[str]:
        return [column.heading for column in (*self.labels, *self.numbers)]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in (*self.labels, *self.numbers)), strict=True))

    @property
    def first_rows(self) -> list[tuple[str, ...]]:
        rows = self.rows
        ranks = range(len(rows)) if self.ranks is None else self.ranks
        return [rows[i] for i in sorted(np.argsort(ranks, kind="stable")[:SHOWN_ROWS])]

    @property
    def lists(self) -> list[Column]:
        """The columns whose values the reader may choose from."""
        columns = (*self.unshown, *self.labels) if len(self.stored) > FEW_ROWS else ()
        return [column for column in columns if 1 < len(column.options) <= MOST_OPTIONS]

    @property
    def packed(self) -> str:
        """All of it for the page's script, compressed so that the page can still be mailed."""
        write_csv(text := io.StringIO(), self.stored)
        columns = (pd.Series(column.values) for column in (*self.labels, *self.numbers))
        data = {
            "rows": self.rows,
            "lists": [
                pd.Index(c.options).get_indexer(pd.Index(c.cells)).tolist() for c in self.lists
            ],
            "ranks": [
                values.rank(method="dense").fillna(0).astype(int).tolist() for values in columns
            ],
            "CSV": list(csv.reader(io.StringIO(text.getvalue()))),
            "LaTeX": latex_parts(self.header, self.rows, len(self.labels)),
        }
        return base64.b64encode(gzip.compress(json.dumps(data).encode(), 6, mtime=0)).decode()


def _settings(words: Describer, table: pd.DataFrame, dims: Sequence[str]) -> list[Column]:
    varying = (dim for dim in dims if table[dim].nunique() > 1)
    return [
        Column(words.symbol(dim), [*map(setting, table[dim].tolist())], table[dim])
        for dim in varying
    ]


def _estimators(heading: str, words: Describer, analysis: Analysis, labels: pd.Series) -> Column:
    names, order = Names(words, analysis.contents), analysis.result.get_index("estimator")
    titles = {label: names.title(label) for label in order}
    cells = [titles.get(label, "–") for label in labels]
    return Column(heading, cells, order.get_indexer(pd.Index(labels)))


def _methods(words: Describer, analysis: Analysis, labels: pd.Series) -> list[Column]:
    """Their entries, where that says more than the estimators themselves."""
    contents, names = analysis.contents, Names(words, analysis.contents)
    if not 1 < len(contents.entries) < len(contents.members):
        return []
    cells = [names.entry(contents.methods[label]) for label in labels]
    return [Column(words("report.table.method"), cells, pd.factorize(pd.Series(cells))[0])]


def of_result(words: Describer, analysis: Analysis, is_for_students: bool = False) -> Table:
    """A row for each estimator in each cell. Students get fewer digits, and no advice on runs."""
    words, variables = words.about(analysis.contents), analysis.main_variables
    if "replicates_needed" in analysis.result and not is_for_students:
        variables.append("replicates_needed")
    error, dims = variables[0], ["estimator", *analysis.contents.grid]
    table = tidy_table(analysis.result, dims).dropna(subset=[error])
    stored = table.filter([*dims, *(f"{name}{end}" for name in variables for end in ("", "_se"))])
    for entry, label in analysis.contents.tuned.items():
        if not analysis.contents.tuned_parameter(entry):  # positions in a sweep have no mean
            table.loc[table["estimator"] == label, "chosen"] = np.nan
    numbers = [
        _column(words, words(f"term.short.{name}"), table, name, 1 if is_for_students else 2)
        for name in variables
    ]
    if error == "test_error" and not describe.has_test_set(analysis.contents.keys):
        numbers[0].heading = words("term.short.cv_error")
    if "bias2" in variables:
        bias2, se, mse = (table[name].to_numpy() for name in ("bias2", "bias2_se", "mse"))
        cells = numbers[variables.index("bias2")].cells
        for row in np.flatnonzero(analysis.is_about_zero(Measured(bias2, se), mse) & ~np.isnan(se)):
            cells[row] = (
                f"{ABOUT_ZERO} ± {significant(se[row], 1 if is_for_students else 2)}"
                if se[row] > ROUNDING * mse[row]
                else ABOUT_ZERO
            )
    estimators = _estimators(words("report.table.estimator"), words, analysis, table["estimator"])
    # Each method's best setting in each cell comes first.
    method = table["estimator"].map(analysis.contents.methods)
    if len(analysis.contents.entries) == 1:
        method[:] = ""
    ranks = table.groupby([method, *dims[1:]])[error].rank()
    labels = [estimators, *_settings(words, table, dims[1:])]
    return Table(labels, numbers, stored, ranks, _methods(words, analysis, table["estimator"]))


def _column(
    words: Describer, heading: str, table: pd.DataFrame, name: str, digits: int = 2
) -> Column:
    """A value that is not resolved is sorted as if it were missing."""
    values = table[name]
    if name == "replicates_needed":
        return Column(heading, ["–" if pd.isna(n) else f"{n:,.0f}" for n in values], values)
    if f"{name}_se" not in table:
        count = digits + 2 if name.endswith("exact") else 3
        return Column(heading, [significant(value, count) for value in values], values)
    is_unresolved = np.isfinite(values) & table[f"{name}_se"].isna()
    cells = [
        words("closing.unresolved") if is_open else with_error(value, se, digits)
        for value, se, is_open in zip(values, table[f"{name}_se"], is_unresolved, strict=True)
    ]
    return Column(heading, cells, values.mask(is_unresolved))


def of_standings(words: Describer, study: Analysis, is_for_students: bool = False) -> Table:
    """A row for each cell, with its best estimator and the best of another method."""
    words, total, dims = words.about(study.contents), study.terms.error, [*study.contents.grid]
    table = pd.DataFrame(
        standing.cell
        | {"best_estimator": standing.best}
        | dict(zip((total, f"{total}_se"), standing.error, strict=True))
        | {"runner_up": standing.runner_up, "verdict": _outcome(standing)}
        | {"runner_up_gap": standing.gap.value, "runner_up_gap_se": standing.gap.se}
        for standing in (of_all.among_methods(study.contents) for of_all in ranked(study, total))
    )
    outcomes = [words(f"report.table.outcome.{outcome}") for outcome in table["verdict"]]
    best = _estimators(words("report.table.best"), words, study, table["best_estimator"])
    digits = 1 if is_for_students else 2
    numbers = [
        _column(words, words(f"term.short.{total}"), table, total, digits),
        _estimators(words("report.table.runner_up"), words, study, table["runner_up"]),
        _column(words, words("report.table.gap"), table, "runner_up_gap", digits),
        Column(words("report.claims.verdict"), outcomes, outcomes),
    ]
    return Table([*_settings(words, table, dims), best], numbers, table)


def of_methods(words: Describer, study: Analysis) -> Table | None:
    """A row for each method in each cell, at its best setting, if any method has several."""
    contents, total = study.contents, study.terms.error
    words, dims, table = words.about(contents), [*contents.grid], study.places(total)
    if not _methods(words, study, table["estimator"][:1]):
        return None
    # As in the standings: their best comes first, and of equal errors the last.
    best = {(standing.best, *standing.cell.values()) for standing in ranked(study, total)}
    is_best = [row in best for row in table.itertuples(index=False, name=None)]
    rank = np.where(is_best, -np.inf, study.to_rank(total, table))
    table = table.assign(rank=rank)[::-1].sort_values("rank", kind="stable")
    table = table[
        ~table.assign(estimator=table["estimator"].map(contents.methods)).duplicated(
            ["estimator", *dims]
        )
    ]
    table = table.sort_values(dims, kind="stable").drop(columns="rank")
    winners = table.assign(estimator=table.groupby(dims)["estimator"].transform("first"))
    gap, gap_se = study.gaps(total, table, winners)
    table[total], table[f"{total}_se"] = study.to_rank(total, table), study.known(total, table).se
    table = table.assign(gap=gap, gap_se=gap_se).reset_index(drop=True)
    numbers = [
        _estimators(words("report.table.best_setting"), words, study, table["estimator"]),
        _column(words, words(f"term.short.{total}"), table, total),
        _column(words, words("report.table.gap"), table, "gap"),
    ]
    return Table(
        [*_settings(words, table, dims), *_methods(words, study, table["estimator"])],
        numbers,
        table,
    )


def _outcome(standing: Standing) -> str:
    if standing.unresolved or np.isnan(standing.error.se):
        return "unresolved"
    return "tie" if standing.tied else "clear" if standing.runner_up else "alone"


def of_coefficients(words: Describer, fit: xr.Dataset) -> Table:
    """A row for each term. With more than two classes, also for each class."""
    table = fit["coefficients"].to_series().reset_index()
    terms = [words("report.table.intercept"), *fit["term"].values[1:]]
    positions = np.arange(len(terms)).repeat(len(table) // len(terms))
    labels = [Column(words("report.table.term"), [terms[i] for i in positions], positions)]
    if "class" in table:
        labels.append(Column(words("report.table.class"), table["class"].tolist(), table["class"]))
    values = table["coefficients"]
    cells = [significant(value, 4) for value in values]
    return Table(labels, [Column(words("report.table.coefficient"), cells, values)], table)
