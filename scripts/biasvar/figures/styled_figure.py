"""A figure that keeps its settings, so that saving it needs no global ones."""

import io
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from biasvar.core.dotted import resolve
from biasvar.figures.style import without_backend


class StyledFigure(Figure):
    """It takes the settings that hold when it is made."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        FigureCanvasAgg(self)
        self.settings = without_backend(mpl.rcParams)

    def draw(self, renderer: RendererBase) -> None:
        with mpl.rc_context(self.settings):
            super().draw(renderer)

    def savefig(self, fname: Any, **keywords: Any) -> None:
        is_named = isinstance(fname, str | Path)
        kind = keywords.get("format") or (Path(fname).suffix[1:] if is_named else "")
        # By name, since fontTools is slow to import and only a PDF needs it.
        in_truetype = "biasvar.figures.truetype.truetype_only"
        with (
            mpl.rc_context(self.settings),
            resolve(in_truetype)(self) if kind.lower() == "pdf" else nullcontext(),
        ):
            super().savefig(fname, **keywords)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=900 / self.get_figwidth())
        return image.getvalue()

    def _ipython_display_(self) -> None:
        """A notebook would otherwise show it twice: as a cell's value, and as an open figure."""
        resolve("IPython.display.display")({"image/png": self._repr_png_()}, raw=True)
        resolve("matplotlib.pyplot.close")(self)
