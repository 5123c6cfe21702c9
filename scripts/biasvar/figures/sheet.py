"""A figure in the making: its panels, its heading and the names of its curves.

A drawing function says what there is. `finish` then fits it all to the width, by measuring.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.gridspec import GridSpecBase
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from biasvar.core.errors import BiasvarError
from biasvar.figures import scales, style, wrapping
from biasvar.figures.direct_labels import Room
from biasvar.figures.fonts import Cover
from biasvar.figures.palette import Palette
from biasvar.figures.settings import Look, View
from biasvar.figures.styled_figure import StyledFigure
from biasvar.text.describe import Describer

# In units of the font size.
MARGIN, LEAST_PANEL_WIDTH, LEAST_PANEL_HEIGHT = 0.6, 12.5, 8.5
LINE_SPACING = 1.3
StoredAt = Mapping[str, object]  # where drawn numbers are stored: the `variable`, `at` which places


class Name(NamedTuple):
    label: str
    artists: tuple[Artist, ...]
    is_direct: bool  # whether it may stand beside its lines


class Sheet:
    """`given` are the user's own axes, if any. Lengths are in points."""

    def __init__(
        self, look: Look, view: View, cover: Cover, words: Describer, given: Sequence[Axes] = ()
    ) -> None:
        self.look, self.view, self._cover, self.given = look, view, cover, list(given)
        self.words, self.color = words, Palette(look.colors)
        self.em, self.small = look.font_size, style.small(look.font_size)
        self.line_width = mpl.rcParams["lines.linewidth"]
        self.title, self.subtitle = "", ""
        self.axes: list[Axes] = []
        self.sources: dict[Artist | Container, StoredAt] = {}
        self._names: dict[str, Name] = {}
        self._unbroken: dict[Text, str] = {}
        self._width, self._height, self._least_height = 72 * look.width, 0.0, 0.0
        self._least_above, self._least_below = 0.0, 0.0  # for the heading, and for the legend
        self.figure: Figure = given[0].figure.figure if given else StyledFigure(dpi=look.dpi)

    def head(self, title: str, *sentences: str) -> None:
        self.title, self.subtitle = self.view.title or title, self.words.sentences(sentences)

    def leave_room_for(self, headings: Sequence[tuple[str, str]], legend: Sequence[str]) -> None:
        """As much as the longest of these titles and small prints and such a legend take."""
        if self.given:
            return
        longest = {max(headings, key=lambda heading: self.width_of(heading[i])) for i in (0, 1)}
        for title, subtitle in longest:
            texts = self._heading(title, subtitle)
            self._least_above = max(self._least_above, self._height_of(texts))
            for text in texts:
                text.remove()
        if sample := self._legend([Name(label, (Line2D([], []),), False) for label in legend]):
            self._least_below = self._in_points(sample.get_window_extent().height)
            sample.remove()

    def _height_of(self, heading: list[Text]) -> float:
        return sum(
            self._in_points(text.get_window_extent().height) + 0.4 * self.em for text in heading
        )

    @property
    def most_columns(self) -> int:
        return max(1, min(4, int(self._width / (LEAST_PANEL_WIDTH * self.em))))

    def panels(
        self,
        count: int = 1,
        *,
        columns: int | None = None,
        shape: float = 0.6,
        lines: float | None = None,
        **sharing: Any,
    ) -> list[Axes]:
        """`shape` is a lone panel's height over its width, unless `lines` gives the height."""
        rows = math.ceil(count / (columns or self.most_columns))
        columns = math.ceil(count / rows)
        if shape >= 1 and count == 1 and self.look.may_narrow:
            self._width = min(self._width, 72 * self.look.most_height)
        self._least_height = self.em * (lines or rows * LEAST_PANEL_HEIGHT + 3)
        shape = max(shape, 0.85) if columns > 1 else shape
        self._height = rows * shape * self._width / columns + 2 * self.em
        self._height = max(self._height, 1.25 * self._least_height)
        self._height = self._least_height if lines else self._height
        if len(self.given) == count:
            self.axes = self.given
            return self.axes
        self.axes = list(self._grid(rows, columns).subplots(squeeze=False, **sharing).ravel())
        while len(self.axes) > count:
            self.axes.pop().remove()
            self.axes[len(self.axes) - columns].tick_params(labelbottom=True)
        return self.axes

    def _grid(self, rows: int, columns: int) -> GridSpecBase:
        if not self.given:
            return self.figure.add_gridspec(rows, columns)
        if len(self.given) > 1 or not (place := self.given[0].get_subplotspec()):
            raise BiasvarError(
                f"this figure has {rows * columns} panels; give as many axes, or one subplot"
            )
        self.given[0].set_axis_off()
        return place.subgridspec(rows, columns)

    def name(self, label: str, *artists: Artist, is_direct: bool = True) -> None:
        """Beside its lines where there is room, and else in the legend."""
        self._names.setdefault(label, Name(label, artists, is_direct and len(self.axes) == 1))

    def text(self, text: str) -> str:
        """The user's text, with code points for what no font has."""
        return self._cover.with_stand_ins(text)

    def width_of(self, text: str, font: FontProperties | None = None) -> float:
        font, renderer = font or FontProperties(size=self.small), _renderer(self.figure.dpi)
        pixels = renderer.get_text_width_height_descent(text, font, ismath=False)[0]
        return float(1.01 * self._in_points(pixels))  # at another resolution it differs a little

    def wrapped(self, text: str, width: float, font: FontProperties | None = None) -> str:
        return wrapping.wrapped(self.text(text), width, lambda line: self.width_of(line, font))

    @property
    def inner_width(self) -> float:
        if self.given:
            return float(self._in_points(self.given[0].get_window_extent().width))
        return self._width - 2 * MARGIN * self.em

    def _in_points(self, pixels: float) -> float:
        return pixels * 72 / self.figure.dpi

    def finish(self) -> None:
        for axes in self.axes:
            self._apply_view(axes)
        if self.given:
            return self._finish_given()
        heading = self._heading(self.title, self.subtitle)
        above = max(self._height_of(heading), self._least_above)
        room = 72 * self.look.most_height - above - 1.5 * MARGIN * self.em - 1
        # The legend's height is known only once the curves have taken their names.
        below = 0 if all(name.is_direct for name in self._names.values()) else 2.2 * self.em
        below = self._least_below or below
        for is_last in False, True:
            height = max(self._least_height, min(self._height, room - below))
            labels, legend = self._lay_out(height)
            below = self._in_points(legend.get_window_extent().height) if legend else 0
            below = max(below, self._least_below)
            if is_last or height + below <= room or height == self._least_height:
                break
            for artist in filter(None, [*labels, legend]):
                artist.remove()
        self._frame(heading, legend)

    def _lay_out(self, height: float) -> tuple[list[Text], Legend | None]:
        self.figure.set_size_inches(self._width / 72, height / 72)
        pad = MARGIN * self.em / 72
        self._fit_labels(ConstrainedLayoutEngine(w_pad=pad, h_pad=pad / 2, compress=True))
        return self._name_curves()

    def _apply_view(self, axes: Axes) -> None:
        for name, axis, scale, limits, set_limits in (
            ("x", axes.xaxis, self.view.xscale, self.view.xlim, axes.set_xlim),
            ("y", axes.yaxis, self.view.yscale, self.view.ylim, axes.set_ylim),
        ):
            if (scale or axis.get_scale()) == "log" and any(
                end is not None and end <= 0 for end in limits or ()
            ):
                scale = "linear"  # the logarithm was our own choice
            if scale and scale not in axis.get_scale():
                scales.set_scale(axes, name, scale)
            if limits:
                set_limits(*limits)
            if isinstance(axis.get_major_formatter(), mpl.ticker.ScalarFormatter):
                axis.set_major_formatter(scales.Numbers())
        scales.keep_in_view(axes)

    def _heading(self, title: str, subtitle: str) -> list[Text]:
        settings = mpl.rcParams
        large = FontProperties(
            size=settings["figure.titlesize"], weight=settings["figure.titleweight"]
        )
        parts = [(title, large, self.color.ink)] if self.look.titles or self.view.title else []
        if self.look.titles and subtitle and not self.look.is_one_screen:
            size = max(0.8 * self.em, min(self.em, style.SMALLEST))
            parts.append(
                (subtitle, FontProperties(size=size), self.color.faded(self.color.ink, 0.72))
            )
        return [
            self.figure.text(
                0,
                0,
                self.wrapped(text, self.inner_width, font),
                font=font,
                color=color,
                va="top",
                linespacing=LINE_SPACING,
            )
            for text, font, color in parts
        ]

    def _fit_labels(self, layout: ConstrainedLayoutEngine | None) -> None:
        """Breaking a label or dropping a tick moves the panels, so go on until nothing changes."""
        with_children = [axes for panel in self.axes for axes in (panel, *panel.child_axes)]
        shown = [axes for axes in with_children if axes.axison]
        rulers = [axis for axes in shown for axis in (axes.xaxis, axes.yaxis) if axis.get_visible()]
        labels = [
            (axes, label, self._unbroken.setdefault(label, label.get_text()), side)
            for axes in shown
            for label, side in ((axes.title, 0), (axes.xaxis.label, 0), (axes.yaxis.label, 1))
        ]

        def texts() -> list[str]:
            ticks = [tick for axis in rulers for tick in axis.get_ticklabels()]
            return [text.get_text() for text in (*self._unbroken, *ticks)]

        before = texts()
        for attempt in range(5):
            if layout:
                layout.execute(self.figure)
            for axes, label, text, side in labels:
                room = self._in_points(axes.get_window_extent().size[side]) + MARGIN * self.em
                label.set_text(self.wrapped(text, room, label.get_fontproperties()))
            for axis in rulers:
                if layout and not attempt:
                    scales.settle_ticks(axis)
                scales.thin_ticks(axis, self.small * self.figure.dpi / 72)
            if before == (before := texts()):
                break

    def _name_curves(self) -> tuple[list[Text], Legend | None]:
        """Returns the labels beside them, and the legend for the rest."""
        direct = [name for name in self._names.values() if name.is_direct]
        room = Room(self.axes[0], self.small * self.figure.dpi / 72) if direct else None
        labels = {name.label: self._label_beside(name, room) for name in direct if room}
        placed = {text: label for text, label in labels.items() if label}
        if len(placed) < len(direct) / 2:  # a few names here and most there would confuse
            while placed:
                placed.popitem()[1].remove()
        left = [name for name in self._names.values() if name.label not in placed]
        return [*placed.values()], self._legend(left)

    def _label_beside(self, name: Name, room: Room) -> Text | None:
        axes = self.axes[0]
        lines = [artist for artist in name.artists if isinstance(artist, Line2D)]
        color = self.color.for_text(mpl.colors.to_hex(lines[0].get_color()))
        for share in 0.6, 0.3:
            text = self.wrapped(name.label, max(share * self.inner_width, 8 * self.small))
            label = axes.text(0, 0, text, size=self.small, color=color, ha="center", va="center")
            if (centre := room.take(lines, *label.get_window_extent().size)) is not None:
                label.set(position=axes.transData.inverted().transform(centre), in_layout=False)
                return label
            label.remove()
        return None

    def _legend(self, names: list[Name]) -> Legend | None:
        if not names:
            return None
        font = FontProperties(size=mpl.rcParams["legend.fontsize"])
        key = 4.2 * font.get_size_in_points()  # the sample, and the gaps around it
        labels = [self.wrapped(name.label, self.inner_width - key, font) for name in names]
        handles: list[Any] = [name.artists for name in names]  # Matplotlib's stubs omit tuples
        if self.given:
            return self.axes[0].legend(handles, labels)
        widths = np.array(
            [max(self.width_of(line, font) for line in label.split("\n")) for label in labels]
        )
        fitting = [
            count
            for count in range(1, len(names) + 1)
            if sum(part.max() + key for part in np.array_split(widths, count)) <= self.inner_width
        ]
        rows = math.ceil(len(names) / max(fitting, default=1))
        columns = min((count for count in fitting if count * rows >= len(names)), default=1)
        return self.figure.legend(
            handles, labels, loc="lower center", ncols=columns, borderaxespad=0.2
        )

    def _frame(self, heading: list[Text], legend: Legend | None) -> None:
        """The panels keep their size, and the figure grows by the heading and the legend."""
        figure, em = self.figure, self.em * self.figure.dpi / 72
        boxes = [axes.get_window_extent().frozen() for axes in self.axes]
        width, bottom, top = figure.bbox.width, 0.0, figure.bbox.height
        if any(axes.get_aspect() != "auto" or axes.get_box_aspect() for axes in self.axes):
            # A fixed shape leaves room unused.
            used = Bbox.union([box for axes in self.axes if (box := axes.get_tightbbox())])
            bottom, top = used.y0 - MARGIN * em / 2, used.y1 + MARGIN * em / 2
        per_point = figure.dpi / 72
        below = legend.get_window_extent().height if legend else 0
        below = max(below, self._least_below * per_point) + MARGIN * em / 2
        heights = [text.get_window_extent().height + 0.4 * em for text in heading]
        margin = MARGIN * em if heading else 0
        above = max(sum(heights), self._least_above * per_point)
        height = math.ceil(below + top - bottom + above + margin)
        figure.set_size_inches(width / figure.dpi, height / figure.dpi)
        for axes, box in zip(self.axes, boxes, strict=True):
            axes.set_position(
                box.translated(0, below - bottom).transformed(figure.transFigure.inverted())
            )
        for text, used_above in zip(heading, np.cumsum([MARGIN * em, *heights]), strict=False):
            text.set_position((MARGIN * em / width, 1 - used_above / height))

    def _finish_given(self) -> None:
        """The user's figure keeps its size and its layout."""
        if (self.look.titles or self.view.title) and len(self.axes) == 1:
            self.axes[0].set_title(self.title)
        for axes in self.axes:
            axes.tick_params(labelfontfamily=mpl.rcParams["font.family"])
            for text in axes.title, axes.xaxis.label, axes.yaxis.label:
                text.set(fontfamily=mpl.rcParams["font.family"], parse_math=False)
        self._fit_labels(None)
        self._name_curves()


@cache
def _renderer(dpi: float) -> RendererBase:
    return RendererAgg(1, 1, dpi)  # type: ignore[no-untyped-call]
