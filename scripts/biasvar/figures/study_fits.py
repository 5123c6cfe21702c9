"""A study in one dimension: many fits over the truth, and the terms at each x."""

from dataclasses import replace

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from biasvar.analysis.analysis import Analysis
from biasvar.core.arrays import last_lowest
from biasvar.core.terms import Place
from biasvar.figures import curves, scales
from biasvar.figures.settings import Keywords
from biasvar.figures.sheet import Sheet
from biasvar.figures.study_words import design
from biasvar.figures.wrapping import shortened
from biasvar.text.names import Names

MOST_COLUMNS = 4


def fits(sheet: Sheet, analysis: Analysis) -> None:
    words, contents, study = sheet.words, analysis.contents, analysis.result
    cells, count = _cells(analysis)
    names = Names(words, contents)
    swept = [dim for dim in contents.grid if dim != "dimension" and study.sizes[dim] > 1]
    titles = [
        words.clauses(
            [names.title(cell["estimator"]), words.places({dim: cell[dim] for dim in swept})]
        )
        for cell in cells
    ]
    is_wide = sheet.most_columns > 2 or len(cells) < 3  # else each estimator gets a row
    sharing: Keywords = {"sharex": True, "sharey": "row" if is_wide else "col"}
    columns = len(cells) if is_wide else 2
    panels = sheet.panels(2 * len(cells), columns=columns, shape=0.3, **sharing)
    tops, bottoms = (
        (panels[: len(cells)], panels[len(cells) :]) if is_wide else (panels[::2], panels[1::2])
    )
    for cell, title, top, bottom in zip(cells, shortened(titles), tops, bottoms, strict=True):
        points = study.sel(cell).isel(coordinate=0)
        points = points.assign(point=np.arange(points.sizes["point"]))
        points = points.sortby("x").dropna("point", subset=["x"])
        at = cell | {"point": points["point"].values.tolist()}
        _draw_fits(sheet, top, points, at)
        _draw_terms(sheet, bottom, points, at)
        top.set_title(title)
    for axes in tops[:1] if is_wide else tops:
        axes.set_ylabel(words("term.long.prediction"))
    for axes in bottoms[:1] if is_wide else bottoms:
        axes.set_ylabel(words("term.unit.error"))
    for axes in bottoms if is_wide else panels[-2:]:
        axes.set_xlabel("x")
    pointwise = study[["truth", "noise", "mse_pointwise"]]
    shown = xr.concat([pointwise.sel(cell).reset_coords(drop=True) for cell in cells], "cell")
    _keep_readable(sheet, tops, bottoms, shown)
    counts = [
        study.get("pointwise_replicates", study["replicates"]).sel(cell).item() for cell in cells
    ]
    is_exact = contents.keys["design"] == "fixed" and all(
        study["mse_exact"].sel(cell).notnull() for cell in cells
    )
    sheet.head(
        words("figure.fits.title"),
        design(
            words, [replace(contents, grid=contents.grid | {"dimension": [1]})], with_points=False
        ),
        words(
            f"figure.fits.{'exact' if is_exact else 'estimated'}",
            replicates=words.replicates(counts),
        ),
        words("figure.fits.some", count=count) if count > len(cells) else "",
    )


def _cells(study: Analysis) -> tuple[list[Place], int]:
    """Of many: the best, with the first and the last to set it off. And how many there are."""
    places = study.result["replicates"].sel(dimension=[1]).to_series().dropna().index.to_frame()
    cells = [{str(dim): row[dim] for dim in row} for row in places.to_dict("records")]
    if len(cells) <= MOST_COLUMNS:
        return cells, len(cells)
    best = cells[last_lowest(study.to_rank(study.terms.error, places))]
    entry = study.result["family"].to_series()
    kin = [cell for cell in cells if entry[cell["estimator"]] == entry[best["estimator"]]]
    first, *between, last = kin if len(kin) > 2 else cells
    return [first, best if best in between else between[len(between) // 2], last], len(cells)


def _keep_readable(sheet: Sheet, tops: list[Axes], bottoms: list[Axes], shown: xr.Dataset) -> None:
    """A few wild fits must not flatten all the others."""
    low, high = shown["truth"].min().item(), shown["truth"].max().item()
    margin = max((high - low) / 2, 4 * shown["noise"].max().item() ** 0.5)
    errors = shown["mse_pointwise"].values
    for top, bottom in zip(tops, bottoms, strict=True):
        if np.ptp(top.get_ylim()) > 6 * margin > 0:
            top.set_ylim(low - margin, high + margin)
        if scales.spans_decades(list(errors)):
            scales.log_y(bottom, errors.ravel(), np.array([np.nanmin(errors) / 5]))
            for line in bottom.lines:
                heights = np.asarray(line.get_ydata())
                line.set_ydata(np.where(heights > 0, heights, np.nan))


def _draw_fits(sheet: Sheet, axes: Axes, cell: xr.Dataset, at: Place) -> None:
    x = cell["x"].values
    predictions = cell["predictions" if "predictions" in cell else "first_predictions"]
    single = predictions.transpose("point", "replicate").values
    faint = axes.plot(
        x, single, color=sheet.color("variance"), alpha=0.25, lw=0.35 * sheet.line_width
    )
    sheet.name(sheet.words("figure.fits.single"), faint[0])
    for term, dashes in ("mean_prediction", "-"), ("truth", "--"):
        label, source = sheet.words(f"term.short.{term}"), {"variable": term, "at": at, "x": "x"}
        looks: Keywords = {"color": sheet.color(term), "linestyle": dashes, "label": label}
        sheet.name(label, *curves.curve(sheet, axes, x, cell[term].values, source=source, **looks))


def _draw_terms(sheet: Sheet, axes: Axes, cell: xr.Dataset, at: Place) -> None:
    for term, dashes in ("bias2", "-."), ("variance", "-"), ("noise", "--"):
        name, label = f"{term}_pointwise", sheet.words(f"term.short.{term}")
        y, se = cell[name].values, cell[f"{name}_se"].fillna(0).values
        looks: Keywords = {"color": sheet.color(term), "linestyle": dashes, "label": label}
        source = {"variable": name, "at": at, "x": "x"}
        sheet.name(
            label, *curves.curve(sheet, axes, cell["x"].values, y, se, source=source, **looks)
        )
