"""Checking the numbers that each PNG says it plots against the stored results.

A series names the variable that it shows. Its numbers must be that variable's, and the words that
a reader sees on it must be that variable's name in the figure's language.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from PIL import Image

import biasvar
from biasvar.figures.settings import PLOTTED
from biasvar.storage.contents import Contents
from biasvar.text.describe import Describer

Shown = dict[str, Any]  # a figure, a panel or a series, as the PNG describes it


def number_problems(folder: Path) -> Iterator[str]:
    for path in sorted((folder / "figures").rglob("*.png")):
        name = path.relative_to(folder / "figures")
        with Image.open(path) as image:
            shown = json.loads(image.info.get(PLOTTED, "null"))
        problems = _figure_problems(folder / "data", name, shown) if shown else ["no numbers in it"]
        yield from (f"{name}: {problem}" for problem in problems)


def _figure_problems(data: Path, name: Path, figure: Shown) -> Iterator[str]:
    words = Describer(figure["language"])
    all_series = [(panel, series) for panel in figure["panels"] for series in panel["series"]]
    if not all_series and name.stem != "subcube":  # a drawing, with no numbers from a result
        yield "it plots nothing"
    results = {
        file: biasvar.open_result(data / file)
        for file in {_file_of(name, series["source"]) for _, series in all_series}
    }
    for panel, series in all_series:
        source = series["source"]
        result = results[file := _file_of(name, source)]
        if source["variable"].endswith("surface"):
            yield from _map_problems(result, figure["subtitle"], series)
        elif "nearest_in" in source:
            if not _is_nearest(result, source["nearest_in"], panel["title"], series):
                yield f"the marked neighbour is not the nearest in {file}"
        elif not _is_stored(result, series):
            yield f"the series '{series['label']}' is not what {file} holds"
        elif not _is_named_rightly(words.about(Contents.stored(result)), series):
            yield f"the series '{series['label']}' shows {source['variable']}"


def _file_of(figure: Path, source: Shown) -> str:
    kind = figure.parts[0]
    if kind == "datasets":
        kind = (
            "resamples"
            if figure.stem in ("decomposition", "learning_curve", "boundaries")
            else "fits"
        )
    if kind == "comparisons":
        return f"studies/{source['result']}.nc"
    return "geometry.nc" if kind == "geometry" else f"{kind}/{figure.parent.name}.nc"


def _is_stored(result: xr.Dataset, series: Shown) -> bool:
    source, x, y = series["source"], np.array(series["x"]), np.array(series["y"])
    at = {
        dim: xr.DataArray(ticks, dims="shown") if isinstance(ticks, list) else ticks
        for dim, ticks in source["at"].items()
    }

    def stored(name: str) -> Any:
        return result[name].sel({dim: at[dim] for dim in at if dim in result[name].dims}).values

    name = source["variable"]
    values = stored(f"{name}_exact" if source.get("is_exact") else name).ravel()
    if source.get("lies"):  # on its side
        x, y = y, x
    if "x" in source and not np.allclose(x, stored(source["x"]).ravel(), rtol=2e-6):
        return False
    # What has no place on the axis is marked at its edge.
    is_drawn = ~np.isnan(y)
    values = np.broadcast_to(values, y.shape)
    return bool(is_drawn.any()) and np.allclose(y[is_drawn], values[is_drawn], 2e-6, 1e-15)


def _is_named_rightly(words: Describer, series: Shown) -> bool:
    """A label that is the name of a term must be the name of this one."""
    term = series["source"]["variable"].removeprefix("curve_").removesuffix("_pointwise")
    names = {text for key, text in words.messages.items() if key.startswith("term.short.")}
    if series["label"] not in names or term == "bump":
        return True
    return bool(series["label"] == words.messages.get(f"term.short.{term}"))


def _is_nearest(result: xr.Dataset, p: int, title: str, series: Shown) -> bool:
    distance = np.linalg.norm(result["points"].values[:, :p], axis=1).min()
    marked = np.linalg.norm([*series["x"], *series["y"]][:p])
    return f"{distance:.3f}" in title and bool(np.isclose(marked, distance))


def _map_problems(fit: xr.Dataset, subtitle: str, boundary: Shown) -> Iterator[str]:
    name, fit = boundary["source"]["variable"], fit.sel(boundary["source"]["at"])
    if name == "surface":
        stated = (f"{fit[error]:.3f}" for error in ("train_error", "test_error"))
        yield from (
            f"it should state the error {number}" for number in stated if number not in subtitle
        )
    is_one = fit[name].values > 0.5
    columns = np.searchsorted(fit.grid_x, np.array(boundary["x"]))
    rows = np.searchsorted(fit.grid_y, np.array(boundary["y"]))
    around = (
        is_one[max(row - 2, 0) : row + 2, max(column - 2, 0) : column + 2]
        for row, column in zip(rows, columns, strict=True)
    )
    # An exact outline has a few islands and spikes that are finer than the grid.
    misses = [cells.all() or not cells.any() for cells in around]
    if sum(misses) > 0.05 * len(misses):
        yield f"the boundary is not where the stored {name} crosses 0.5"
