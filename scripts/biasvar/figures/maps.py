"""Decision maps of a dataset. Each goes by an estimator's label, or by `BAYES`."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.regions import of_bayes, of_estimator, of_frame
from biasvar.figures import regions
from biasvar.figures.settings import BAYES, Keywords
from biasvar.figures.sheet import Sheet, StoredAt
from biasvar.figures.wrapping import shortened
from biasvar.text import describe
from biasvar.text.names import Names

MOST_IN_LEGEND = 20
FAITHFUL = 0.9  # the share of the points that a map must classify as the fit does
BAYES_SURFACE: StoredAt = {"variable": "bayes_surface", "at": {}}


def decision_map(sheet: Sheet, analysis: Analysis, label: str) -> None:
    fit, words = analysis.result, sheet.words
    # A square figure is narrowed, and the legend of many classes needs the whole width.
    (axes,) = sheet.panels(shape=1 if fit.sizes["class"] <= 6 else 0.95)
    _draw(sheet, axes, analysis, label)
    headings = _headings(sheet, analysis)
    # All maps of a dataset leave the same room for words, so that slides of them do not jump.
    legend = [*_class_names(sheet, fit), *([words("figure.map.wrong")] if _is_section(fit) else [])]
    legend += [words("figure.map.bayes_boundary")] if BAYES in headings else []
    sheet.leave_room_for(list(headings.values()), legend)
    if _shows(sheet, "regions"):
        sheet.head(*headings[label])
    else:
        sheet.head(
            words("figure.map.points_title", count=fit.attrs["n_train"]), *_left_out(sheet, fit)
        )


def side_by_side(sheet: Sheet, analysis: Analysis, labels: Sequence[str]) -> None:
    fit, words = analysis.result, sheet.words
    # A slide has no height for a second row.
    columns = len(labels) if sheet.look.is_one_screen else None
    panels = sheet.panels(len(labels), columns=columns, shape=0.99, sharex=True, sharey=True)
    names = _names(sheet, analysis, 32) | {BAYES: words("figure.map.bayes_name")}
    for axes, label in zip(panels, labels, strict=True):
        _draw(sheet, axes, analysis, label)
        error = fit["bayes_error"] if label == BAYES else fit["test_error"].sel(estimator=label)
        axes.set_title(words("figure.confusion.panel", estimator=names[label], error=error.item()))
        if not sheet.given and not axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel("")
    omitted: dict[str, list[str]] = {}
    for label in (label for label in labels if not _is_faithful(fit, label)):
        reason = "without_regions" if _has_surface(fit, label) else "without_predictions"
        omitted.setdefault(reason, []).append(names[label])
    sheet.head(
        words(f"figure.map.several_{_held_out(analysis)}"),
        *(words(f"figure.map.{key}", estimators=words.joined(v)) for key, v in omitted.items()),
        *_left_out(sheet, fit),
    )


def boundaries(sheet: Sheet, resamples: Analysis) -> None:
    """Those of least squares and k-NN on several training sets, laid over each other."""
    result, words = resamples.result, sheet.words
    ks = result["frame_k"].values[1:]
    shown = list(dict.fromkeys([0, int(ks[np.abs(ks - 15).argmin()]), int(ks[0])]))
    panels = sheet.panels(len(shown), columns=len(shown), shape=0.99, sharex=True, sharey=True)
    for axes, k in zip(panels, shown, strict=True):
        family = "knn" if k else "least_squares"
        for frame in range(result.sizes["frame"]):
            source = {"variable": "frame_surface", "at": {"frame": frame, "frame_k": k}}
            looks = {"color": sheet.color(family), "alpha": 0.5, "lw": 0.5 * sheet.line_width}
            regions.outline(sheet, axes, {1: of_frame(resamples, frame, k)}, source, **looks)
        regions.frame(axes, result["grid_x"].values, result["grid_y"].values)
        axes.set(title=words(f"family.{family}.member", k=k), xlabel="x₁", aspect="equal")
    panels[0].set_ylabel("x₂")
    count = result.sizes["frame"]
    sheet.head(
        words("figure.boundaries.title", count=count),
        words("figure.boundaries.subtitle", rows=result.sizes["row"]),
    )


def _shows(sheet: Sheet, layer: str) -> bool:
    if sheet.view.show is None:
        return layer != "bayes" or sheet.look.bayes_boundary
    return layer in sheet.view.show


def _held_out(analysis: Analysis) -> str:
    return "test" if describe.has_test_set(analysis.contents.keys) else "validation"


def _is_section(fit: xr.Dataset) -> bool:
    """Whether the map is a plane through more features."""
    return fit.sizes["feature"] > 2 and "map_agreement" in fit


def _is_faithful(fit: xr.Dataset, label: str) -> bool:
    if label == BAYES or not _is_section(fit):
        return _has_surface(fit, label)
    return bool(fit["map_agreement"].sel(estimator=label) >= FAITHFUL)


def _has_surface(fit: xr.Dataset, label: str) -> bool:
    """Whether the estimator could predict at the points of the map."""
    return label == BAYES or not np.isnan(fit["surface"].sel(estimator=label).values[0, 0])


def _names(sheet: Sheet, analysis: Analysis, most: int = 48) -> dict[str, str]:
    labels = analysis.result["estimator"].values.tolist()
    titles = shortened([*map(Names(sheet.words, analysis.contents).title, labels)], most)
    return dict(zip(labels, titles, strict=True))


def _headings(sheet: Sheet, analysis: Analysis) -> dict[str, tuple[str, str]]:
    """The title and the small print of each map."""
    fit, words, held_out = analysis.result, sheet.words, _held_out(analysis)
    found, left_out = {}, _left_out(sheet, fit)
    for i, (label, name) in enumerate(_names(sheet, analysis).items()):
        errors = {key: fit[key].values[i] for key in ("train_error", "test_error", "test_error_se")}
        sentences = [words(f"figure.map.errors_{held_out}", **errors)]
        if not _has_surface(fit, label):
            sentences.append(words("figure.map.unpredicted"))
        elif _is_section(fit):
            key = "faithful" if _is_faithful(fit, label) else "unfaithful"
            share = fit["map_agreement"].values[i]
            sentences.append(words(f"figure.map.{key}", count=fit.sizes["feature"], share=share))
        title = words(f"figure.map.title_{held_out}", estimator=name, **errors)
        found[label] = title, words.sentences([*sentences, *left_out])
    if "bayes_error" in fit:
        title, text = (
            words(f"figure.map.{key}", error=fit["bayes_error"].item())
            for key in ("bayes_title", "bayes")
        )
        plane = words("figure.map.section", count=fit.sizes["feature"]) if _is_section(fit) else ""
        found[BAYES] = title, words.sentences([text, plane, *left_out])
    return found


def _left_out(sheet: Sheet, fit: xr.Dataset) -> list[str]:
    words, shown, count = sheet.words, fit.sizes["shown"], fit.attrs["n_train"]
    sentences = [words("figure.map.some_points", shown=shown, count=count)] if shown < count else []
    if (classes := fit.sizes["class"]) > MOST_IN_LEGEND:
        sentences.append(words("figure.map.some_classes", shown=MOST_IN_LEGEND, count=classes))
    return sentences


def _class_names(sheet: Sheet, fit: xr.Dataset) -> list[str]:
    classes = fit["class"].values.tolist()
    is_bare = max(map(len, classes)) < 3
    return [
        sheet.words("figure.map.class", name=name) if is_bare and name.isascii() else name
        for name in shortened(classes, 32)[:MOST_IN_LEGEND]
    ]


def _draw(sheet: Sheet, axes: Axes, analysis: Analysis, label: str) -> None:
    fit, keys = analysis.result, analysis.contents.keys
    if _shows(sheet, "points"):
        _draw_points(sheet, axes, fit, label)
    is_filled = _shows(sheet, "regions") and _is_faithful(fit, label)
    if is_filled:
        found = of_bayes(fit) if label == BAYES else of_estimator(analysis, label)
        source = (
            BAYES_SURFACE if label == BAYES else {"variable": "surface", "at": {"estimator": label}}
        )
        regions.fill(sheet, axes, found, fit.sizes["class"])
        regions.outline(sheet, axes, found, source)
    if "bayes_surface" in fit and _shows(sheet, "bayes") and not (label == BAYES and is_filled):
        # More classes trace each border twice, and two runs of dashes would fill each other in.
        looks = {"ls": "--"} if fit.sizes["class"] == 2 else {"lw": 0.4 * sheet.line_width}
        color = sheet.color.for_text(sheet.color("noise"))
        line = regions.outline(sheet, axes, of_bayes(fit), BAYES_SURFACE, color=color, **looks)
        sheet.name(sheet.words("figure.map.bayes_boundary"), line, is_direct=False)
    # Generated features share a unit, and so do discriminants and features left unscaled.
    p, spans = fit.sizes["feature"], [np.ptp(fit[name].values) for name in ("grid_x", "grid_y")]
    has_one_unit = p > 2 or (p == 2 and (keys["kind"] != "table" or not keys["standardize"]))
    if has_one_unit and max(spans) < 5 * min(spans):
        axes.set_aspect("equal")
    else:
        axes.set_box_aspect(0.4 if p == 1 else 0.8)
    labels = shortened([_axis_label(sheet, fit[name], keys) for name in ("grid_x", "grid_y")])
    regions.frame(axes, fit["grid_x"].values, fit["grid_y"].values)
    axes.set(xlabel=labels[0], ylabel=labels[1], **({"yticks": []} if p == 1 else {}))


def _axis_label(sheet: Sheet, ticks: xr.DataArray, keys: describe.Keys) -> str:
    if keys["kind"] != "table" and ticks.attrs.get("kind", "feature") == "feature":
        return "x₁" if ticks.name == "grid_x" else "x₂"
    key = f"figure.map.axis.{ticks.attrs.get('kind')}"
    return sheet.words(key) if key in sheet.words else str(ticks.long_name)


def _draw_points(sheet: Sheet, axes: Axes, fit: xr.Dataset, label: str) -> None:
    points, classes = fit["shown_x"].values, fit["shown_y"].values
    size, names = regions.point_size(sheet, len(points)), _class_names(sheet, fit)
    for c in range(fit.sizes["class"]):
        drawn = regions.points_of_class(sheet, axes, points[classes == c], c, size)
        for name in names[c : c + 1]:
            sheet.name(name, drawn, is_direct=False)
    if label == BAYES or not (_is_section(fit) and _shows(sheet, "regions")):
        return
    if len(wrong := points[fit["shown_wrong"].sel(estimator=label).values == 1]):
        looks: Keywords = {"ms": 1.9 * size, "mfc": "none", "mew": size / 7, "zorder": 4}
        (rings,) = axes.plot(*wrong.T, "o", color=sheet.color.ink, **looks)
        sheet.name(sheet.words("figure.map.wrong"), rings, is_direct=False)
