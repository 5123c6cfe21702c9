"""Matplotlib's settings for a `Look`. They hold only while a figure is drawn or saved."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
lazy from matplotlib.style import library

from biasvar.core.digests import file_digest
from biasvar.core.errors import BiasvarError, nearest
from biasvar.figures import fonts
from biasvar.figures.settings import Look
from biasvar.text.words import messages

SMALLEST = 7  # points, which is what journals ask for
Settings = dict[Any, Any]
# Whatever a style says, the user's text stays text, and journals get the fonts that they accept.
FIXED: Settings = {
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "biasvar",
    "savefig.bbox": None,
}


def small(font_size: float) -> float:
    return max(0.88 * font_size, min(font_size, SMALLEST))


def _ours(size: float) -> Settings:
    rule = max(0.5, size / 16)
    return {
        "font.family": [fonts.MAIN],
        "text.color": "#222222",
        "text.hinting": "no_hinting",  # so that text takes the same room at every resolution
        "figure.titlesize": 1.2 * size,
        "figure.titleweight": "bold",
        "axes.titlesize": size,
        "axes.titlepad": size / 2,
        "axes.labelpad": size / 3,
        "axes.linewidth": rule,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "axes.ymargin": 0.08,
        "grid.color": "#ececec",
        "grid.linewidth": rule,
        "lines.linewidth": size / 6.5,
        "lines.markersize": size / 2.2,
        "lines.markeredgewidth": rule,
        "patch.linewidth": rule,
        "legend.frameon": False,
        "legend.fontsize": small(size),
        "legend.columnspacing": 1.4,
        "legend.handletextpad": 0.5,
        **{f"{axis}tick.labelsize": small(size) for axis in "xy"},
        **{f"{axis}tick.major.{key}": size / 4 for axis in "xy" for key in ("size", "pad")},
        **{f"{axis}tick.major.width": rule for axis in "xy"},
    }


class _Refusal(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            raise BiasvarError(" ".join(record.getMessage().strip().split("\n")[:1]))
        return True


def read_style(path: str) -> Settings:
    """Matplotlib only logs a bad line, which would leave the figures wrong without a word."""
    if not Path(path).is_file():
        if path not in library:
            hint = nearest(path, library, "nor is it one of Matplotlib's named styles")
            raise BiasvarError(f"the style {path} is missing or not a file{hint}")
        return _named_style(library[path])
    logger = logging.getLogger("matplotlib")
    logger.addFilter(refusal := _Refusal())
    try:
        style = mpl.rc_params_from_file(path, use_default_template=False)
    except UnicodeDecodeError:
        raise BiasvarError(f"the style {path} is not UTF-8 text") from None
    finally:
        logger.removeFilter(refusal)
    return without_backend(style)


def _named_style(style: mpl.RcParams) -> Settings:
    """Its colours and lines. Its fonts and sizes suit other figures, and are left out."""
    kept = {
        key: value
        for key, value in without_backend(style).items()
        if re.search(r"color$|^grid|^axes\.(grid|spines|linewidth)", key)
    }
    is_bright = kept.get("grid.color") == kept.get("text.color", "k")
    return kept | {"grid.alpha": 0.2} if is_bright else kept


def without_backend(settings: mpl.RcParams) -> Settings:
    return {key: value for key, value in dict.items(settings) if key != "backend"}


def settings_of(look: Look, over_users: bool = False) -> Settings:
    """On the user's own axes, their settings stand in for ours."""
    settings = {} if over_users else without_backend(mpl.rcParamsDefault) | _ours(look.font_size)
    settings |= read_style(look.style) if look.style else {}
    settings |= {"font.family": [look.font]} if look.font else {}
    return settings | FIXED | {"font.size": look.font_size}


@contextmanager
def styled(look: Look, text: str, over_users: bool = False) -> Iterator[fonts.Cover]:
    """With fonts that cover the language and this text."""
    with mpl.rc_context(settings_of(look, over_users)):
        needed = "".join(messages(look.language).values())
        cover = fonts.cover(mpl.rcParams["font.family"], needed, text)
        mpl.rcParams["font.family"] = cover.families
        if not cover.has_bold:
            mpl.rcParams["figure.titleweight"] = "normal"
        yield cover


def font_files(look: Look) -> dict[str, str | None]:
    """The digests of the fonts that it uses. Without a font for its language, it is refused."""
    with styled(look, "") as cover:
        return {Path(file).name: file_digest(file) for file in cover.files}
