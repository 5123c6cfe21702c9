"""What a figure is told."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Keywords = dict[str, Any]  # to pass on, mostly to Matplotlib
PLOTTED = "biasvar plotted"  # the key under which a PNG says what it shows
BAYES = "(Bayes)"  # stands for the Bayes classifier among the labels of estimators


@dataclass(frozen=True)
class Look:
    """How figures look. Lengths are in inches, and font sizes in points."""

    language: str
    dpi: int
    width: float
    most_height: float  # which only many panels exceed
    is_one_screen: bool  # whether panels are left out sooner than exceed it, and small print too
    may_narrow: bool  # whether a square figure may be narrower, to stay within that height
    font_size: float
    font: str | None
    titles: bool
    colors: dict[str, Any] | list[Any]
    style: str | None
    bayes_boundary: bool
    font_files: dict[str, str | None] = field(default_factory=dict)  # by name, their digests


@dataclass(frozen=True)
class View:
    """What a figure shows, and on which scales. None leaves the choice to the figure."""

    x: str | dict[str, str] | None = None  # a swept key, or a parameter for each entry
    y: Sequence[str] | None = None
    hue: str | None = None
    col: str | None = None
    xscale: str | None = None
    yscale: str | None = None
    xlim: Sequence[float | None] | None = None
    ylim: Sequence[float | None] | None = None
    title: str | None = None
    show: Sequence[str] | None = None  # the layers of a map


@dataclass(frozen=True)
class FigureSettings:
    draw: str  # the dotted name of a function of a `Sheet`, the results and `options`
    options: Keywords
    caption: str
    view: View = View()


@dataclass(frozen=True)
class PlotSettings:
    figures: dict[str, FigureSettings]  # by the stems of their files
    look: Look
