"""The few lines that a run ends with."""

import io

import xarray as xr
from rich.console import Console
from rich.table import Table
from rich.text import Text

from biasvar.analysis.analysis import Analysis
from biasvar.report import verdicts
from biasvar.report.stored import Results, of_kind
from biasvar.text import notes
from biasvar.text.describe import Describer
from biasvar.text.names import Names

WIDTH, MOST_CELLS = 120, 3
COLUMNS = "name", "measure", "best", "error", "remark"


def headlines(words: Describer, results: Results) -> str:
    fits, studies = of_kind(results, "fit"), of_kind(results, "study")
    entries = [(name, verdicts.of_fit(words, fit)) for name, fit in fits.items()]
    entries += [(name, verdicts.of_study(words, study)) for name, study in studies.items()]
    comments = [
        (name, words.sentences(notes.sentences(words, of_entry, 30, without={"dropped_rows"})))
        for name, analysis in [*fits.items(), *studies.items()]
        if (of_entry := notes.notes_of(analysis.result.attrs))
    ]
    for name, analysis in [*of_kind(results, "resamples").items(), *studies.items()]:
        comments += [(name, text) for text in remarks(words, analysis)]
    lines = [words("closing.named", name=name, text=text) for name, text in comments]
    table = [*_table(words, entries), ""] if entries else []
    return "\n".join([*table, *lines, words("closing.places"), ""])


def _table(words: Describer, entries: list[tuple[str, list[verdicts.Verdict]]]) -> list[str]:
    table = Table(box=None, pad_edge=False)
    for key in COLUMNS:
        table.add_column(words(f"closing.column.{key}"), overflow="fold")
    for name, of_entry in entries:
        for i, verdict in enumerate(of_entry):
            measure = words.clauses([verdict.measure, verdict.where])
            cells = ["" if i else name, measure, verdict.best, verdict.error, verdict.remark]
            # As `Text`, so that brackets in a user's label are not taken for markup.
            table.add_row(*map(Text, cells))
    text = io.StringIO()
    Console(file=text, width=WIDTH, color_system=None, legacy_windows=False).print(table)
    return [line.rstrip() for line in text.getvalue().splitlines()]


def remarks(words: Describer, analysis: Analysis) -> list[str]:
    """Sentences about the cells whose numbers need care."""
    words, result, error = words.about(analysis.contents), analysis.result, analysis.terms.error
    is_infinite = result[error] == float("inf")
    marked = {
        "infinite": is_infinite,
        "unresolved": analysis.is_unresolved(error),
        "warnings": result["warnings"] > 0,
    }
    if "stopped_short" in result:
        marked["short"] = (result["stopped_short"] == 1) & ~is_infinite
    return [
        words(f"closing.remark.{what}", cells=_cells(words, analysis, is_marked))
        for what, is_marked in marked.items()
        if is_marked.any()
    ]


def _cells(words: Describer, analysis: Analysis, is_marked: xr.DataArray) -> str:
    names, marks = Names(words, analysis.contents), is_marked.to_series()
    places = marks[marks].index.to_frame()
    texts = []
    for row in places[:MOST_CELLS].to_dict("records"):
        cell = {str(dim): value for dim, value in row.items()}
        title = names.title(cell.pop("estimator"), inline=True)
        at_cell = words("closing.estimator_at", estimator=title, cell=words.places(cell))
        texts.append(at_cell if cell else title)
    listed = words("list.parts").join(texts)
    left = len(places) - MOST_CELLS
    return words("list.more", items=listed, count=left) if left > 0 else listed
