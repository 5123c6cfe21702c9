"""A tuned estimator: its error beside the best possible, its choices, and its held-out errors."""

import math

import numpy as np

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.tuning import Tuned, tuned_in_first_cell
from biasvar.core.errors import BiasvarError
from biasvar.figures import curves, scales
from biasvar.figures.sheet import Sheet
from biasvar.figures.study_words import design
from biasvar.figures.wrapping import shortened
from biasvar.text.names import Names
from biasvar.text.numbers import setting, significant, typeset

MOST_TICKS = 12
ENOUGH_POINTS = 200  # for a fit's error at them to pass for its true error


def _in_first_cell(sheet: Sheet, study: Analysis, entry: str) -> tuple[Tuned, list[str]]:
    """With the sentences that say what it is."""
    words, contents = sheet.words, study.contents
    if not (tuned := tuned_in_first_cell(study, entry)):
        raise BiasvarError(f"{contents.tuned[entry]} was not run in any of these cells")
    which = words("figure.bars.cell", cell=words.places(tuned.cell)) if tuned.cell else ""
    return tuned, [
        design(words, [contents]),
        words.tuning(contents.keys["estimators"][entry]),
        which,
    ]


def choices(sheet: Sheet, study: Analysis, entry: str) -> None:
    words, contents, term = sheet.words, study.contents, study.terms.error
    tuned, sentences = _in_first_cell(sheet, study, entry)
    names, parameter = Names(words, contents), contents.tuned_parameter(entry)
    values, varied = contents.choices(entry), contents.varied[entry]
    settings = tuned.settings.assign(x=tuned.settings["estimator"].map(values)).sort_values("x")
    x, (above, below) = (
        settings["x"].to_numpy(float),
        sheet.panels(2, columns=1, shape=0.3, sharex=True),
    )
    errors, se, _ = study.estimates(term, settings)
    source = {"variable": term, "at": settings.drop(columns="x").to_dict("list")}
    color, tuned_color = sheet.color("error"), sheet.color("validation")
    lines = curves.curve(sheet, above, x, errors, se, source=source, color=color, marker="o")
    sheet.name(words("figure.tuning.fixed"), *lines)
    level = above.axhline(tuned.error.value, color=tuned_color, ls="--")
    above.axhspan(
        *(tuned.error.value + side * curves.Z95 * tuned.error.se for side in (-1, 1)),
        color=tuned_color,
        alpha=0.2,
        lw=0,
    )
    sheet.name(names.title(tuned.label), level)
    ring = curves.ring(sheet, above, values[tuned.best], tuned.best_error.value)
    sheet.name(words("figure.tuning.best"), ring)
    above.set_ylabel(words(f"term.short.{term}"))
    if tuned.error.value > 0 and np.nanmax(errors) > 4 * tuned.error.value:
        above.set_ylim(0, 3 * tuned.error.value)  # the worst settings would flatten the gap

    picked, counts = np.unique(tuned.each["chosen"], return_counts=True)
    width = min(0.5 * sheet.inner_width / len(x), sheet.em)
    below.vlines(picked, 0, counts / counts.sum(), color=tuned_color, lw=width)
    below.set(ylabel=words("figure.tuning.share"), ylim=(0, None))
    label = sheet.text(words.axis(parameter) if parameter else words.clauses(varied))
    scales.sweep_axis(below, x, label, sheet.view.xscale)
    if not parameter:  # so x is only a position in the sweep
        step = math.ceil(len(x) / MOST_TICKS)
        members = contents.entries[entry][::step]
        ticks = [words.clauses(setting(m.params[name]) for name in varied) for m in members]
        below.set_xticks([*values.values()][::step], map(sheet.text, shortened(ticks, 24)))
    above.tick_params(labelbottom=False)
    errors_in_words = {
        "tuned": significant(tuned.error.value),
        "best": significant(tuned.best_error.value),
    }
    is_known = math.isfinite(tuned.error.value + tuned.best_error.value)
    title = words(
        f"figure.tuning.{'title' if is_known else 'plain'}",
        estimator=names.entry(entry, inline=True),
        term=words(f"verdict.term.{term}"),
        **errors_in_words,
    )
    sheet.head(title, *sentences)


def held_out(sheet: Sheet, study: Analysis, entry: str) -> None:
    words, (axes,) = sheet.words, sheet.panels(shape=0.68)
    tuned, sentences = _in_first_cell(sheet, study, entry)
    true, estimated = tuned.each["error"], tuned.each["cv_error"]
    (points,) = axes.plot(true, estimated, ".", color=sheet.color("validation"), alpha=0.5, mew=0)
    sheet.name(words("figure.tuning.point"), points, is_direct=False)
    if np.isfinite(true).any():
        ends = np.quantile(true[np.isfinite(true)], [0, 1])
        (equal,) = axes.plot(ends, ends, color=sheet.color("noise"), ls="--")
        sheet.name(words("figure.tuning.equal"), equal, is_direct=False)
    keys = study.contents.keys
    count, r = keys["at"]["random"], tuned.correlation
    axes.set_xlabel(words("figure.tuning.true", count=count))
    axes.set_ylabel(words("figure.tuning.estimated"))
    if min(true.min(), estimated.min()) > 0 and scales.spans_decades([true, estimated]):
        scales.set_scale(axes, "x", "log")
        scales.set_scale(axes, "y", "log")
    # Only where its whole 95% interval is low, and the chance in the test points is not the cause.
    is_weak = r + 2 / math.sqrt(len(true)) < 0.4 and count >= ENOUGH_POINTS
    is_weak &= not keys["estimators"][entry]["tune"]["validation"]
    key = "weak" if is_weak else "uncorrelated" if math.isnan(r) else "correlated"
    name = Names(words, study.contents).entry(entry, inline=True)
    sheet.head(words(f"figure.tuning.{key}", estimator=name, r=typeset(f"{r:.2f}")), *sentences)
