"""A dataset's learning curve."""

from biasvar.analysis.analysis import Analysis
from biasvar.figures import curves, scales
from biasvar.figures.arrangement import FEW_PANELS
from biasvar.figures.choosing import best_few
from biasvar.figures.palette import marker
from biasvar.figures.resampling_words import resampling
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet
from biasvar.figures.wrapping import shortened
from biasvar.text.names import Names


def learning_curve(sheet: Sheet, analysis: Analysis) -> None:
    words, contents, resamples = sheet.words, analysis.contents, analysis.result
    total, largest = contents.terms.whole, {"n_train": contents.grid["n_train"][-1]}
    labels, note = best_few(sheet, analysis, total, largest, FEW_PANELS)
    titles = shortened([*map(Names(words, contents).title, labels)])
    sizes, panels = resamples["n_train"].values, sheet.panels(len(labels), sharey=True)
    for label, title, axes in zip(labels, titles, panels, strict=True):
        curve, at = resamples.sel(estimator=label), {"estimator": label, "n_train": sizes.tolist()}
        for i, term in enumerate([total, *contents.terms.names("level", "part")]):
            name = words(f"term.short.{term}")
            source = {"variable": term, "at": at, "x": "n_train"}
            looks: Keywords = {"color": sheet.color(term), "marker": marker(i), "label": name}
            y, se = curve[term].values, curve[f"{term}_se"].values
            sheet.name(name, *curves.curve(sheet, axes, sizes, y, se, source=source, **looks))
        scales.sweep_axis(axes, sizes, words.axis("n_train"), sheet.view.xscale)
        axes.set_title(title)
    panels[0].set_ylabel(words("term.unit.error"))
    losses = resamples[total].sel(estimator=labels).values
    if not sheet.view.yscale and scales.spans_decades(list(losses)):
        for axes in panels:
            scales.log_y(axes, losses.ravel(), resamples["variance"].values.ravel())
            curves.mark_what_is_below(sheet, axes)
    method = resampling(words, analysis)
    sheet.head(words("figure.learning.title"), method, words("figure.learning.bands"), note)
