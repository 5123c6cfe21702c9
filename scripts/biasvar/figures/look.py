"""From the keys under `figures` to a `Look`. Most configs get one without importing Matplotlib."""

from dataclasses import replace
from typing import NamedTuple

from biasvar.config.figures import Figures, inches
from biasvar.core.dotted import resolve
from biasvar.core.errors import BiasvarError
from biasvar.figures.settings import Look

LEAST_WIDTH = 20  # in units of the font size
SMALLEST_DEFAULT_FONT = 8


class Preset(NamedTuple):
    width: float
    most_height: float
    font_size: float
    dpi: int


PRESETS = {
    "screen": Preset(width=8.5, most_height=7.5, font_size=12.5, dpi=150),
    "slide": Preset(width=40 / 3, most_height=7.5, font_size=18, dpi=144),  # 1920 x 1080 pixels
    "paper": Preset(width=8.5 / 2.54, most_height=8.5, font_size=8, dpi=600),  # one column
}


def look_of(keys: Figures) -> Look:
    preset = PRESETS[keys.preset]
    width = inches(keys.width) if keys.width else preset.width
    scale = width / preset.width
    look = Look(
        language=keys.language,
        dpi=keys.dpi or preset.dpi,
        width=width,
        most_height=preset.most_height * scale,
        is_one_screen=keys.preset == "slide",
        may_narrow=not keys.width,
        font_size=keys.font_size or max(SMALLEST_DEFAULT_FONT, preset.font_size * min(scale, 1)),
        font=keys.font,
        titles=keys.titles is not False,
        colors=keys.colors,
        style=keys.style,
        bayes_boundary=keys.bayes_boundary,
    )
    if keys.style and not keys.font_size:
        style = resolve("biasvar.figures.style.read_style")(keys.style)
        look = replace(look, font_size=style.get("font.size", look.font_size))
    if 72 * width < LEAST_WIDTH * look.font_size:
        raise BiasvarError(
            f"a font size of {look.font_size:g} needs a width of at least "
            f"{2.54 * LEAST_WIDTH * look.font_size / 72:.1f}cm"
        )
    if (pixels := round(width * look.dpi)) > 8000:
        raise BiasvarError(f"width and dpi give {pixels:,} pixels across; the limit is 8,000")
    if keys.style or keys.font or keys.language != "en":
        look = replace(look, font_files=resolve("biasvar.figures.style.font_files")(look))
    return look
