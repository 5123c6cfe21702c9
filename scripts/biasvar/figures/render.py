"""Drawing figures, and saving them byte for byte the same each time."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.container import BarContainer

from biasvar.analysis.analysis import Analysis
from biasvar.core.dotted import resolve
from biasvar.core.errors import note
from biasvar.figures.checksum import with_checksum
from biasvar.figures.settings import PLOTTED, FigureSettings, Look, PlotSettings
from biasvar.figures.sheet import Sheet
from biasvar.figures.style import styled
from biasvar.text.describe import Describer
from biasvar.text.numbers import rounded

SHOWN_FITS, SHOWN_PREDICTIONS = 20, 2000
_NO_DATES: dict[str, dict[str, str | None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


def for_figures(result: xr.Dataset) -> Analysis:
    # No figure shows more, and selecting from all the kept predictions would copy them.
    shown = SHOWN_FITS if result.sizes.get("point", 1) > 1 else SHOWN_PREDICTIONS
    return Analysis(result.isel(replicate=slice(shown), missing_dims="ignore"))


def draw(
    analyses: Sequence[Analysis], figure: FigureSettings, look: Look, axes: Sequence[Axes] = ()
) -> Sheet:
    """The one way to a figure, for the workflow and for `biasvar.plot`."""
    text = "".join([repr(figure), *_texts([analysis.result for analysis in analyses])])
    with styled(look, text, over_users=bool(axes)) as cover:
        words = Describer(look.language).about(*(analysis.contents for analysis in analyses))
        sheet = Sheet(look, figure.view, cover, words, axes)
        resolve(figure.draw)(sheet, *analyses, **figure.options)
        sheet.finish()
    if cover.lacking:
        note(
            f"no installed font has {''.join(map(chr, sorted(cover.lacking)))[:20]}, so the figure "
            "shows code points. Install one that does, and name it as `font` under `figures`."
        )
    return sheet


def _texts(results: Sequence[xr.Dataset]) -> Iterator[str]:
    """All that may hold the user's own words."""
    for result in results:
        yield result.attrs["config"]
        for name, coord in result.coords.items():
            yield f"{name}{coord.attrs.get('long_name')}"
            if coord.dtype.kind in "UO":
                yield from coord.values.ravel()


def render(results: list[xr.Dataset], settings: PlotSettings, drafts: dict[Path, Path]) -> None:
    """`drafts` says where to write each figure's files."""
    analyses = [for_figures(result) for result in results]
    for stem, figure in settings.figures.items():
        sheet = draw(analyses, figure, settings.look)
        for path, draft in drafts.items():
            if path.stem == stem:
                _save(sheet, draft, path.suffix[1:])


def _save(sheet: Sheet, path: Path, kind: str) -> None:
    extra = {PLOTTED: json.dumps(plotted(sheet))} if kind == "png" else {}
    sheet.figure.savefig(path, format=kind, dpi=sheet.look.dpi, metadata=_NO_DATES[kind] | extra)
    if kind == "png":
        path.write_bytes(with_checksum(path.read_bytes()))


def plotted(sheet: Sheet) -> dict[str, object]:
    """What the figure shows, read back from its artists, so that it can be checked."""
    panels = [
        {
            "title": axes.get_title(),
            "xlabel": axes.get_xlabel(),
            "ylabel": axes.get_ylabel(),
            "series": [
                {"source": sheet.sources[artist]} | _read_back(artist)
                for artist in (*axes.lines, *axes.containers, *axes.collections)
                if artist in sheet.sources
            ],
        }
        for axes in sheet.axes
    ]
    heading = {"title": sheet.title, "subtitle": sheet.subtitle}
    return {"language": sheet.look.language, **heading, "panels": panels}


def _read_back(artist: Any) -> dict[str, object]:
    if isinstance(artist, BarContainer):
        points = np.array([(bar.get_y(), bar.get_width()) for bar in artist])
    elif isinstance(artist, LineCollection):
        # Outlines close outside the view, so the middles of their edges stand for them.
        points = np.vstack([(loop[1:] + loop[:-1]) / 2 for loop in artist.get_segments()])
        low, high = artist.axes.viewLim.get_points()  # type: ignore[union-attr]
        points = points[((low < points) & (points < high)).all(1)]
        points = points[:: len(points) // 100 + 1]
    else:
        points = np.asarray(artist.get_xydata())
    return {"label": artist.get_label()} | {
        name: [rounded(value, 7) for value in values]
        for name, values in zip("xy", points.T, strict=True)
    }
