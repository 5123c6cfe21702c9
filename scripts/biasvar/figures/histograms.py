"""The predictions at one point, over many training sets, along a sweep."""

from collections.abc import Sequence

import numpy as np

from biasvar.analysis.analysis import Analysis
from biasvar.figures.sheet import Sheet
from biasvar.figures.study_words import design, study_names
from biasvar.text.names import Names
from biasvar.text.numbers import number

BINS, MOST_ROWS = 90, 10


def predictions(sheet: Sheet, *studies: Analysis, along: str, names: Sequence[str] = ("",)) -> None:
    """All panels share their scale, so that widths can be compared."""
    words, described = sheet.words, [study.contents for study in studies]
    results = [study.result.dropna(along, subset=["replicates"]) for study in studies]
    results = [
        r.isel(
            {along: np.unique(np.linspace(0, r.sizes[along] - 1, MOST_ROWS).round().astype(int))}
        )
        for r in results
    ]
    drawn = [r["predictions" if "predictions" in r else "first_predictions"] for r in results]
    everything = np.concatenate([values.values.ravel() for values in drawn])
    ends = [
        *np.nanquantile(everything, [0.001, 0.999]),
        *(t for r in results for t in r["truth"].values.flat),
    ]
    edges = np.histogram_bin_edges(ends, BINS)
    panels = sheet.panels(len(studies), shape=0.6 * len(studies), sharex=True, sharey=True)
    titles = study_names(words, dict(zip(names, described, strict=True)))
    for axes, name, result, values in zip(panels, names, results, drawn, strict=True):
        ticks = result[along].values.tolist()
        rows = np.arange(len(ticks))
        for row, at_tick in enumerate(values.transpose(along, ...).values.reshape(len(ticks), -1)):
            counts = np.histogram(at_tick[~np.isnan(at_tick)], edges)[0]
            tops = row - 0.85 * counts / counts.max(initial=1)
            axes.stairs(
                tops, edges, baseline=row, fill=True, color=sheet.color("variance"), alpha=0.7
            )
        for term, looks in ("truth", {"ls": "--"}), ("mean_prediction", {"marker": "o", "ls": ""}):
            label = words(f"term.short.{term}")
            x = np.broadcast_to(result[term].values.ravel(), rows.shape)
            (line,) = axes.plot(x, rows, color=sheet.color(term), label=label, **looks)  # type: ignore[arg-type]
            sheet.sources[line] = {
                "variable": term,
                "at": {along: ticks},
                "lies": True,
                "result": name,
            }
            sheet.name(label, line, is_direct=False)
        axes.set_yticks(rows, list(map(number, ticks)))
        axes.set(xlabel=words("term.long.prediction"), ylim=(len(rows) - 0.6, -1.1))
        axes.set_title(titles[name] if len(studies) > 1 else "")
    panels[0].set_ylabel(sheet.text(words.axis(along)))
    estimator = Names(words, described[0]).title(described[0].members[0].label, inline=True)
    count = int(drawn[0].notnull().sum("replicate").min())
    sheet.head(
        words("figure.histograms.title", estimator=estimator),
        design(words, described),
        words("figure.histograms.subtitle", count=count),
    )
