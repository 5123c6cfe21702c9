"""A fitted dataset's errors: against k, and as confusion matrices."""

import math

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes

from biasvar.analysis.analysis import Analysis
from biasvar.core.arrays import Array
from biasvar.figures import curves, scales
from biasvar.figures.choosing import best_few
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet
from biasvar.figures.wrapping import shortened
from biasvar.text import describe
from biasvar.text.names import Names
from biasvar.text.numbers import number, rounded, with_error

MOST_MATRICES, MOST_TICKS = 6, 25
DASHES = "-.", ":", "--", "-"


def error_vs_k(sheet: Sheet, analysis: Analysis) -> None:
    """The curves are k-NN's, and the straight lines are levels to hold them against."""
    fit = analysis.result
    words, contents, (axes,) = sheet.words, analysis.contents, sheet.panels(shape=0.68)
    ks, n, has_test = fit["k"].values, fit.attrs["n_train"], describe.has_test_set(contents.keys)
    held_out = "test_error" if has_test else "cv_error"
    drawn = {"train_error": "D", "cv_error": "s"} | {held_out: "o"}
    for term, marker in drawn.items():
        name, label = f"curve_{term}", words(f"term.short.{term}")
        if name in fit and fit[name].notnull().any():
            se = fit[f"{name}_se"].values if term != "train_error" else None
            looks: Keywords = {"color": sheet.color(term), "marker": marker, "label": label}
            looks["shade"] = 0.2 if term == held_out else 0.12
            source = {"variable": name, "at": {"k": ks.tolist()}, "x": "k"}
            sheet.name(
                label, *curves.curve(sheet, axes, ks, fit[name].values, se, source=source, **looks)
            )
    labels, note = _other_estimators(sheet, analysis)
    titles = shortened([*map(Names(words, contents).title, labels)], 32)
    for label, name, dashes in zip(labels, titles, DASHES, strict=False):
        text = words(f"figure.k.level_{held_out}", estimator=name)
        _level(sheet, fit, "test_error", {"estimator": label}, text, sheet.color.ink, dashes)
    if "bayes_error" in fit:
        _level(
            sheet,
            fit,
            "bayes_error",
            {},
            words("term.short.bayes_error"),
            sheet.color("noise"),
            "--",
        )
    title, chosen = words("figure.k.plain"), ""
    if "best_k" in fit:
        best = fit["best_k"].item()
        ring = curves.ring(sheet, axes, best, fit["curve_cv_error"].sel(k=best))
        sheet.name(words("figure.k.chosen", k=best), ring)
        title = words(
            "figure.k.title",
            k=best,
            by_training=int(fit["curve_train_error"].idxmin("k")),
        )
    if "best_k_error" in fit:
        error = with_error(fit["best_k_error"].item(), fit["best_k_error_se"].item())
        chosen = words("figure.k.optimistic", count=len(ks), error=error)
    scales.sweep_axis(axes, ks, words.axis("k"), sheet.view.xscale)
    axes.set_ylabel(words("term.unit.error"))
    axes.update_datalim([(ks[0], 0)])
    top = axes.secondary_xaxis("top")
    top.set_xticks([k for k in axes.get_xticks() if ks[0] <= k <= ks[-1]])
    top.xaxis.set_major_formatter(lambda k, _: number(rounded(n / k, 3)))
    top.xaxis.set_minor_locator(ticker.NullLocator())
    top.set_xlabel(words("figure.k.freedom"), size=sheet.small)
    sheet.head(title, words("figure.k.subtitle", count=n), chosen, note)


def _other_estimators(sheet: Sheet, analysis: Analysis) -> tuple[list[str], str]:
    """The best of each entry besides k-NN, and a sentence if those are too many."""
    errors, contents = analysis.result["test_error"].to_series(), analysis.contents
    entries = [
        members for members in contents.entries.values() if members != contents.of_family("knn")
    ]
    best = errors[
        [str(errors[[member.label for member in members]].idxmin()) for members in entries]
    ]
    shown = best.nsmallest(len(DASHES)).index.tolist()
    note = sheet.words("figure.best_few", shown=len(shown), count=len(best))
    return shown, note if len(shown) < len(best) else ""


def _level(
    sheet: Sheet,
    fit: xr.Dataset,
    name: str,
    at: dict[str, str],
    label: str,
    color: str,
    dashes: str,
) -> None:
    value = fit[name].sel(at).item()
    line = sheet.axes[0].axhline(
        value, color=color, ls=dashes, lw=0.7 * sheet.line_width, label=label
    )
    sheet.sources[line] = {"variable": name, "at": at}
    sheet.name(label, line)


def confusion(sheet: Sheet, analysis: Analysis) -> None:
    fit = analysis.result
    words, contents = sheet.words, analysis.contents
    classes = across = [*map(sheet.text, shortened(fit["class"].values.tolist(), 24))]
    if len(classes) * max(map(sheet.width_of, classes)) > 13 * sheet.em:  # so they get numbers
        across = [str(number) for number in range(1, len(classes) + 1)]
        classes = [words("list.aside", text=name, aside=i) for i, name in enumerate(classes, 1)]
    digits = sheet.width_of(f"{fit['confusion'].max().item()}") + 0.4 * sheet.small
    needed = max(digits, max(map(sheet.width_of, across)) + 0.6 * sheet.small) * len(classes)
    # As many columns as leave room for the counts.
    room = sheet.inner_width - max(map(sheet.width_of, classes)) - 3 * sheet.em
    fitting = int(np.clip(room / (max(needed, 8 * sheet.em) + 1.5 * sheet.em), 1, 3))
    most = fitting if sheet.look.is_one_screen else MOST_MATRICES
    chosen, note = best_few(sheet, analysis, "test_error", {}, most)
    rows = math.ceil(len(chosen) / fitting)
    columns = math.ceil(len(chosen) / rows)
    cell = (room / columns - 1.5 * sheet.em) / len(classes)
    tallest = min(30 * sheet.em, 72 * sheet.look.most_height - 11 * sheet.em)
    side = min(max(min(cell, 3.5 * sheet.em), 1.5 * sheet.small) * len(classes), tallest)
    lines = rows * (side / sheet.em + 6)
    panels = sheet.panels(len(chosen), columns=columns, lines=lines, sharey=True)
    titles = shortened([*map(Names(words, contents).title, chosen)], 32)
    ticks = range(0, len(classes), math.ceil(len(classes) / MOST_TICKS))
    for label, title, axes in zip(chosen, titles, panels, strict=True):
        scores = fit.sel(estimator=label)
        has_room = cell > digits and side / len(classes) > 1.25 * sheet.small
        _draw_matrix(sheet, axes, scores["confusion"].values, has_room)
        axes.set_xticks(ticks, [across[tick] for tick in ticks])
        axes.set_yticks(ticks, [classes[tick] for tick in ticks])
        axes.set_title(
            words("figure.confusion.panel", estimator=title, error=scores["test_error"].item())
        )
        axes.set(xlabel=words("figure.confusion.predicted"), ylabel=words("figure.confusion.true"))
        if not sheet.given and not axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel("")
    held_out = "test" if describe.has_test_set(contents.keys) else "validation"
    sheet.head(words("figure.confusion.title"), words(f"figure.confusion.{held_out}"), note)


def _draw_matrix(sheet: Sheet, axes: Axes, counts: Array, with_counts: bool) -> None:
    share = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(share, cmap="Greys", vmin=0, vmax=1.3, aspect="auto", interpolation="nearest")
    if with_counts:
        for (row, column), count in np.ndenumerate(counts):
            color = "white" if share[row, column] > 0.65 else "black"
            axes.text(
                column, row, str(count), ha="center", va="center", color=color, size=sheet.small
            )
    axes.grid(False)
