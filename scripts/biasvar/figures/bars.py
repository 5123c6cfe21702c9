"""Bars that split each estimator's error into its terms, with the sum written out."""

import math

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.ranking import clear_leader
from biasvar.core.arrays import Array
from biasvar.core.terms import Place, Term
from biasvar.figures.choosing import best_few
from biasvar.figures.curves import Z95
from biasvar.figures.resampling_words import resampling
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet
from biasvar.figures.study_words import design
from biasvar.figures.wrapping import shortened
from biasvar.text.names import Names
from biasvar.text.numbers import significant

MOST_BARS = 10
BAR = 1.6  # its height, in lines of text


def _most_bars(sheet: Sheet) -> int:
    return max(3, min(MOST_BARS, int((72 * sheet.look.most_height / sheet.em - 13) / 3.8)))


def decomposition(sheet: Sheet, resamples: Analysis) -> None:
    chosen, note = best_few(sheet, resamples, resamples.terms.error, {}, _most_bars(sheet))
    _draw(sheet, resamples, chosen, {})
    method = resampling(sheet.words, resamples, "figure.bars.split")
    sheet.head(_title(sheet, resamples, chosen, {}), method, note)


def side_by_side(sheet: Sheet, study: Analysis) -> None:
    """Of the study's first cell, since it has no axis to draw the others along."""
    words, contents = sheet.words, study.contents
    first = {dim: values[0] for dim, values in contents.grid.items()}
    chosen, note = best_few(sheet, study, study.terms.error, first, _most_bars(sheet))
    _draw(sheet, study, chosen, first)
    shown = study.result.sel(first | {"estimator": chosen})
    swept = {dim: value for dim, value in first.items() if len(contents.grid[dim]) > 1}
    is_exact = contents.keys["design"] == "fixed" and (shown[f"{study.terms.error}_se"] == 0).all()
    replicates = words.replicates(shown["replicates"].values)
    sheet.head(
        _title(sheet, study, chosen, first),
        design(words, [contents]),
        words("figure.bars.cell", cell=words.places(swept)) if swept else "",
        words("figure.study.all_exact")
        if is_exact
        else words("figure.bars.replicates", replicates=replicates),
        words("figure.bars.split"),
        note,
    )


def _title(sheet: Sheet, analysis: Analysis, labels: list[str], cell: Place) -> str:
    """Who has the most bias and who the most variance, if all are shown and both lead clearly."""
    places = pd.DataFrame({"estimator": labels}).assign(**cell)
    biased, variable = (
        clear_leader(analysis, part, places) for part in analysis.terms.names("part")[:2]
    )
    if (
        not (biased and variable)
        or biased == variable
        or len(labels) < len(analysis.contents.members)
    ):
        return sheet.words("figure.bars.plain")
    names = Names(sheet.words, analysis.contents)
    titles = {"biased": names.title(biased), "variable": names.title(variable, inline=True)}
    return sheet.words("figure.bars.leaders", **titles)


def _draw(sheet: Sheet, analysis: Analysis, labels: list[str], cell: Place) -> None:
    """Heights are counted in lines of text."""
    names, at = Names(sheet.words, analysis.contents), cell | {"estimator": labels}
    shown, total = analysis.result.sel(at), analysis.terms.whole
    parts = [analysis.terms.named(name) for name in analysis.terms.names("level", "part")]
    room = sheet.inner_width - 2 * sheet.em
    titles = [sheet.wrapped(title, room) for title in shortened([*map(names.title, labels)], 80)]
    sums = [
        sheet.wrapped(_written_sum(sheet, shown.sel(estimator=label), total, parts), room)
        for label in labels
    ]
    widths = [
        sheet.width_of(f"{title}    {text}".replace("\n", " "))
        for title, text in zip(titles, sums, strict=True)
    ]
    if max(widths) > room:
        titles, sums = (
            [f"{title}\n{text}" for title, text in zip(titles, sums, strict=True)],
            [""] * len(sums),
        )
    ends = np.cumsum([1.25 * (title.count("\n") + 1) + BAR + 1.4 for title in titles])
    (axes,) = sheet.panels(lines=ends[-1] * sheet.small / sheet.em + 4.5)
    rows = ends - BAR / 2 - 1
    for row, title, text in zip(rows, titles, sums, strict=True):
        for x, side, caption in (0, "left", title), (1, "right", text):
            place: Keywords = {"transform": axes.get_yaxis_transform(), "ha": side, "va": "bottom"}
            axes.text(x, row - BAR / 2 - 0.15, caption, size=sheet.small, **place)
    _stack(sheet, axes, shown.where(shown[f"{total}_se"].notnull()), rows, total, parts, at)
    for_legend = 1.6 * (len(parts) + 2) if sheet.given else 0  # it stands inside there
    axes.set(xlabel=sheet.words("term.unit.error"), ylim=(ends[-1] + for_legend, 0), yticks=[])
    axes.set_xlim(left=0)
    axes.spines["left"].set_visible(False)
    axes.grid(False)


def _stack(
    sheet: Sheet,
    axes: Axes,
    shown: xr.Dataset,
    rows: Array,
    total: str,
    parts: list[Term],
    at: Place,
) -> None:
    end = np.zeros(len(rows))
    for term, _, _, sign in parts:
        values, label = shown[term].values, sheet.words(f"term.short.{term}")
        looks: Keywords = {"color": sheet.color(term), "label": label}
        if sign < 0:  # it takes back a part of what the others have added
            bars = axes.barh(rows + BAR * 0.68, values, BAR * 0.36, end - values, **looks)
        else:
            bars = axes.barh(rows, values, BAR, end, **looks)
            end = end + np.fmax(values, 0)
        sheet.sources[bars] = {"variable": term, "at": at}
        sheet.name(label, bars[0], is_direct=False)
    values, se = shown[total].values, shown[f"{total}_se"].values
    label = sheet.words("figure.bars.total")
    axes.hlines(rows, values - Z95 * se, values + Z95 * se, color=sheet.color("error"))
    (point,) = axes.plot(
        values,
        rows,
        "o",
        color=sheet.color("error"),
        mec=sheet.color.paper,
        ms=0.7 * sheet.em,
        label=label,
    )
    sheet.sources[point] = {"variable": total, "at": at, "lies": True}
    sheet.name(label, point, is_direct=False)


def _written_sum(sheet: Sheet, bar: xr.Dataset, total: str, terms: list[Term]) -> str:
    """Such as `0.198 + 0.051 + 0.014 = 0.263`, in the order of the legend."""
    value = bar[total].item()
    if bar[f"{total}_se"].isnull():
        is_infinite = math.isinf(value) or np.isinf(bar.get(f"{total}_exact", 0))
        return sheet.words(f"figure.mark.{'infinite' if is_infinite else 'unresolved'}")

    if any(bar[term.name].isnull() for term in terms):
        return significant(value)
    signs = {term.name: term.sign for term in terms}
    decimals = 2 - math.floor(math.log10(value)) if value > 0 else 0
    rounded = {term: max(round(bar[term].item(), decimals), 0) for term in signs}
    adds_up = math.isclose(
        sum(signs[term] * rounded[term] for term in signs), round(value, decimals)
    )

    def written(part: float) -> str:
        return f"{part:z,.{max(0, decimals)}f}" if 1e-3 <= value < 1e6 else significant(part)

    parts = " ".join(
        f"{'−' if signs[term] < 0 else '+'} {written(rounded[term])}" for term in signs
    )
    return f"{parts.removeprefix('+ ')} {'=' if adds_up else '≈'} {written(round(value, decimals))}"
