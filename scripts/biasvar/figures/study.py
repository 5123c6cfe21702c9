"""A study's terms as curves, in whichever view is asked for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.analysis.analysis import Analysis
from biasvar.core.arrays import Array, last_lowest
from biasvar.core.terms import Place
from biasvar.figures import curves, scales
from biasvar.figures.arrangement import FEW_PANELS, Arrangement, arrange, split_by
from biasvar.figures.palette import DEFAULTS, marker
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet
from biasvar.figures.study_rows import ENTRY, INLINE, RUN, STUDY, X_NAME, X, known, study_rows
from biasvar.figures.study_words import design, how_to_read, study_names
from biasvar.figures.titles import TITLES, of_ratio
from biasvar.figures.wrapping import shortened
from biasvar.storage.contents import TUNED_ENTRY, Contents
from biasvar.text.names import Names
from biasvar.text.numbers import significant

LEVELS = "noise", "truth"  # references, which are dashed
MARKERS = {"variance": "s", "variance_hurts": "s", "bias2": "^", "bias": "^", "train_error": "D"}
MARKERS |= {"variance_helps": "v", "variance_inputs": "P", "variance_noise": "v"}
DASHES = "-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3))
MOST_CURVES = 200


def curves_of(sheet: Sheet, study: Analysis, kind: str = "errors") -> None:
    """`kind` says which of the `TITLES` it gets."""
    shown = _draw(sheet, {"": study}, at_best=kind == "best")
    _head(sheet, TITLES[kind](sheet.words, study, shown), [study], shown)


def ratio(sheet: Sheet, *studies: Analysis, names: Sequence[str] = ("",)) -> None:
    """Each estimator's EPE over the baseline's, for one study or for several together."""
    words, baselines = sheet.words, {_baseline(sheet, study) for study in studies}
    shown = _draw(sheet, dict(zip(names, studies, strict=True)), without_baseline=True)
    baseline = baselines.pop() if len(baselines) == 1 else words("figure.ratio.baseline")
    _head(sheet, of_ratio(words, shown, baseline), studies, shown)
    runs = shown.rows[INLINE].unique()
    key = "axis_of_one" if len(runs) == 1 else "axis"
    for axes in sheet.axes:
        if axes.get_ylabel():
            estimator, other = shortened([runs[0], baseline], 32)
            axes.set_ylabel(words(f"figure.ratio.{key}", estimator=estimator, other=other))
        axes.axhline(1, color=sheet.color("noise"), lw=0.7 * sheet.line_width, ls="--", zorder=1)


def _baseline(sheet: Sheet, study: Analysis) -> str:
    if (label := study.result.baseline) not in study.result["estimator"]:
        return str(label)
    return Names(sheet.words, study.contents).title(label, inline=True)


def _head(sheet: Sheet, title: str, studies: Sequence[Analysis], shown: Arrangement) -> None:
    words, described = sheet.words, [study.contents for study in studies]
    about = design(words, described, with_targets=shown.terms[0] != "distance")
    count = shown.count(shown.hue)
    many = words("figure.study.many_curves", count=count) if shown.is_ramp else ""
    if count > MOST_CURVES:
        many = words("figure.some", shown=MOST_CURVES, count=count)
    also: list[float] = []
    for result in (study.result for study in studies if shown.terms[0].endswith("_ratio")):
        of_baseline = result["replicates"].where(result["estimator"] == result.baseline)
        also += of_baseline.to_series().dropna().tolist()
    sheet.head(title, about, how_to_read(words, described[0], shown, also), many)


def _error_and_parts(study: Analysis) -> list[str]:
    """The level is one of them, unless it is zero, or can be left out and would swamp them."""
    terms, result = study.terms, study.result
    (level,) = terms.names("level")
    if result[level].max() > 0 and (result[terms.error] > result[level] / 3).any():
        return [terms.whole, *terms.names("part", "level")]
    return [terms.error, *terms.names("part")]


def _arranged(
    sheet: Sheet, studies: dict[str, Analysis], at_best: bool, without_baseline: bool
) -> Arrangement:
    """The fullest view that is easy to read: all terms, else each cell's best, else one term."""
    view, first = sheet.view, next(iter(studies.values()))
    choices: list[Sequence[str]] = [view.y or [first.terms.error]]
    if not (view.y or view.hue):
        choices.insert(0, _error_and_parts(first))
    most_panels = len(sheet.given) or FEW_PANELS
    grid = [*{dim: None for study in studies.values() for dim in study.contents.grid}]
    titles = study_names(sheet.words, {name: study.contents for name, study in studies.items()})
    for terms in choices:
        # The distance to a neighbour has nothing to do with which k is best.
        reductions = [False] if terms[0] == "distance" else [False, True]
        for is_reduced in [True] if at_best else reductions:
            tables = [
                study_rows(study, sheet.words, view, terms, is_reduced, without_baseline).assign(
                    **{STUDY: titles[name]}, source=name
                )
                for name, study in studies.items()
            ]
            rows = pd.concat(tables, ignore_index=True).fillna(dict.fromkeys(grid, ""))
            shown = arrange(rows, terms, view, grid, most_panels)
            if shown.is_easy_to_read(most_panels):
                return shown
    return shown


def _draw(
    sheet: Sheet,
    studies: dict[str, Analysis],
    at_best: bool = False,
    without_baseline: bool = False,
) -> Arrangement:
    shown = _arranged(sheet, studies, at_best, without_baseline)
    words, panels = sheet.words, shown.panels
    contents = next(iter(studies.values())).contents
    all_axes = sheet.panels(len(panels), sharey=True)
    titles = shortened([_label(sheet, shared, rows) for shared, rows in panels])
    looks = _looks_of_hues(sheet, shown, contents)
    for axes, title, (_, rows) in zip(all_axes, titles, panels, strict=True):
        _draw_panel(sheet, axes, replace(shown, rows=rows), looks, contents)
        name = rows[X_NAME].iloc[0]
        scales.sweep_axis(axes, rows[X], sheet.text(words.axis(name)), sheet.view.xscale)
        axes.set_title(title)
        if sheet.given or (place := axes.get_subplotspec()) is None or place.is_first_col():
            axes.set_ylabel(_y_label(sheet, shown.terms))
    _set_y_scale(sheet, shown)
    return shown


def _y_label(sheet: Sheet, terms: Sequence[str]) -> str:
    if len(terms) == 1 or terms[0] == "mean_prediction":
        return sheet.words.term(terms[0])
    return sheet.words("term.unit.error")


def _label(sheet: Sheet, shared: Place, rows: pd.DataFrame) -> str:
    """What tells a curve or a panel from the others."""
    if X_NAME in shared:
        shared = {RUN: sheet.words.listed(rows[RUN].unique().tolist(), 2)} | shared
    return sheet.words.clauses(
        value if column in (RUN, STUDY) else sheet.words.place(column, value)
        for column, value in shared.items()
        if value != "" and column != X_NAME
    )


def _looks_of_hues(
    sheet: Sheet, shown: Arrangement, contents: Contents
) -> dict[tuple[object, ...], Keywords]:
    """By the values that a curve's rows share. Of many curves, only some have a label."""
    hues = list(split_by(shown.rows, shown.hue))
    labels = shortened([_label(sheet, shared, rows) for shared, rows in hues])
    entries = [rows[ENTRY].iloc[0].removesuffix(TUNED_ENTRY) for _, rows in hues]
    # An estimator has its family's colour, and a second of that family a paler one.
    is_by_entry = shown.is_by_entry and not shown.is_ramp
    others = [
        name
        for name in dict.fromkeys(entry.removesuffix(TUNED_ENTRY) for entry in contents.entries)
        if not (
            name in DEFAULTS
            and (contents.of_family(name) or contents.of_family(name + TUNED_ENTRY))
        )
    ]
    drawn, named = (
        {*np.linspace(0, len(hues) - 1, most).round()}
        for most in (MOST_CURVES, 5 if shown.is_ramp else len(hues))
    )
    looks = {}
    for i, ((shared, _), entry) in enumerate(zip(hues, entries, strict=True)):
        if not is_by_entry:
            color = sheet.color.in_order(i, len(hues))
        elif entry in others:
            color = sheet.color.of_other_estimator(
                others.index(entry), entry if contents.of_family(entry) else None
            )
        else:
            color = sheet.color(entry)
        if is_by_entry and entry in entries[i + 1 :]:
            color = sheet.color.faded(color, 0.5)
        if not shown.hue and sheet.color.knows(shown.terms[0]):
            color = sheet.color(shown.terms[0])  # a lone term looks as it does among others
        if i in drawn and (shown.hue or len(shown.terms) == 1):
            hue: Keywords = {"color": color, "marker": marker(i)}
            hue["label"] = labels[i] if i in named else ""
            if shown.is_ramp:
                hue |= {
                    "marker": ".",
                    "shade": 0.07,
                    "linewidth": (0.9 if i in named else 0.5) * sheet.line_width,
                }
            looks[tuple(shared.values())] = hue
    return looks


def _looks_of_term(sheet: Sheet, term: str, is_total: bool) -> Keywords:
    looks: Keywords = {"color": sheet.color(term), "marker": MARKERS.get(term, "o")}
    if is_total:  # the widest, so that it still shows where one term is nearly all of it
        looks |= {"linewidth": 1.9 * sheet.line_width, "markersize": 0.66 * sheet.em}
    if term in LEVELS:
        looks |= {"marker": "", "linestyle": "--", "linewidth": 0.8 * sheet.line_width}
    return looks | {"label": sheet.words(f"term.short.{term}")}


def _draw_panel(
    sheet: Sheet,
    axes: Axes,
    shown: Arrangement,
    hues: dict[tuple[object, ...], Keywords],
    contents: Contents,
) -> None:
    minima, grid, totals = [], list(contents.grid), contents.terms.names("total")
    for shared, rows in split_by(shown.rows, shown.hue):
        hue, rows = hues.get(tuple(shared.values())), rows.sort_values(X)
        if hues and not hue:
            continue
        for term, dashes in zip(shown.terms, DASHES, strict=False):
            looks = _looks_of_term(sheet, term, term in totals)
            if hue and len(shown.terms) > 1:
                label = sheet.words.clauses([hue["label"], looks["label"]]) if hue["label"] else ""
                looks = hue | {"linestyle": dashes, "label": label}
            elif hue:
                looks = hue | {"label": _with_slope(sheet, hue["label"], rows, term)}
            _draw_curve(sheet, axes, rows, term, grid, looks)
        if shown.terms[0] in totals and rows[X_NAME].iloc[0] not in grid:
            errors = rows[known(shown.terms[0])].to_numpy()
            if np.isfinite(errors).sum() > 2:
                least = last_lowest(errors)
                minima.append((rows[X].iloc[least], errors[least]))
    if [*shown.terms] == [contents.terms.error] == [contents.terms.whole]:
        # An error that holds the level says little without it.
        (level,), rows = contents.terms.names("level"), shown.rows.drop_duplicates(X).sort_values(X)
        if np.allclose(shown.rows.groupby(X)[level].agg(np.ptp), 0) and rows[level].any():
            _draw_curve(sheet, axes, rows, level, grid, _looks_of_term(sheet, level, False))
    if minima:
        ring = curves.ring(sheet, axes, *np.transpose(minima))
        sheet.name(sheet.words("figure.mark.minimum"), ring, is_direct=len(minima) == 1)


def _draw_curve(
    sheet: Sheet, axes: Axes, rows: pd.DataFrame, term: str, grid: list[str], looks: Keywords
) -> None:
    x, y, se, exact = (
        rows[column].to_numpy(float) for column in (X, term, f"{term}_se", f"{term}_exact")
    )
    at = {dim: rows[dim].tolist() for dim in ("estimator", *grid)}
    along, result = rows[X_NAME].iloc[0], rows["source"].iloc[0]
    source = {"variable": term, "at": at, "x": along, "result": result}
    lines = curves.curve(sheet, axes, x, y, se, exact, source=source, **looks)
    if looks["label"]:
        sheet.name(looks["label"], *lines, is_direct="shade" not in looks)


def _with_slope(sheet: Sheet, name: str, rows: pd.DataFrame, term: str) -> str:
    """The power of N by which the error falls over the larger half of a wide sweep."""
    x, y = (column.to_numpy()[len(rows) // 2 :] for column in (rows[X], rows[known(term)]))
    is_wide = rows[X_NAME].iloc[0] == "n_train" and len(x) > 2 and x[-1] >= 30 * rows[X].min()
    is_positive = (np.isfinite(y) & (y > 0)).all()
    if not (name and is_wide and term == "mse" and len(sheet.axes) == 1 and is_positive):
        return name
    slope = significant(np.polyfit(np.log(x), np.log(y), 1)[0], 2)
    return sheet.words("figure.study.slope", name=name, slope=slope)


def _round_above(value: float) -> float:
    power = 10 ** np.floor(np.log10(abs(value)))
    step = next(step for step in (1, 2, 5, 10) if step * power >= 0.99 * abs(value))
    return float(np.copysign(step * power, value))


def _set_y_scale(sheet: Sheet, shown: Arrangement) -> None:
    """One for all panels, so that equal heights are equal values."""
    first = shown.terms[0]
    by_curve = [
        rows[known(first)].to_numpy() for _, rows in split_by(shown.rows, [*shown.hue, *shown.col])
    ]
    values: Array = np.concatenate(by_curve)
    finite = values[np.isfinite(values)]
    is_power_law = sheet.axes[0].get_xscale() == "log" and scales.spans_decades([*finite[:, None]])
    is_log = (finite > 0).all() and (is_power_law or scales.spans_decades(by_curve))
    is_log &= first != "mean_prediction"
    if (sheet.view.yscale or ("log" if is_log else "linear")) == "log":
        parts = np.concatenate([shown.rows[known(term)] for term in shown.terms])
        for axes in sheet.axes:
            scales.log_y(axes, values, parts)
        for axes in sheet.axes:
            curves.mark_what_is_below(sheet, axes)
        return
    for axes in sheet.axes:  # the user's own may not be shared
        ends = [end for other in sheet.axes for end in other.dataLim.intervaly if np.isfinite(end)]
        axes.update_datalim([(0, end) for end in ends], updatex=False)
        if not first.endswith("_ratio"):
            axes.update_datalim([(0, 0)], updatex=False)
        if first == "mean_prediction" and (largest := max(ends, key=abs, default=0)):
            # From 0 to a round number, so that a drift looks as large as it is, and figures of
            # similar targets share their scale.
            axes.update_datalim([(0, _round_above(largest))], updatex=False)
        axes.autoscale_view()
