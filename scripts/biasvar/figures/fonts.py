"""Finding fonts for a language, and for the characters in the user's names and labels."""

from contextlib import suppress
from functools import cache
from importlib import util
from pathlib import Path
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.font_manager import FontPath, FontProperties, fontManager
from matplotlib.ft2font import FT2Font

from biasvar.core.errors import BiasvarError, nearest

MAIN = "DejaVu Sans"  # comes with Matplotlib, so figures look the same everywhere
EXTRA = "noto_cjk_sans_otc"
# Fonts for Japanese have most of the same characters, but draw many of them otherwise.
SIMPLIFIED_CHINESE = "Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei"
HOW_TO_INSTALL = (
    "Install the extra `zh` (pip install noto-cjk-sans-otc), or a font such as Noto Sans CJK "
    "(apt install fonts-noto-cjk)."
)


class Cover(NamedTuple):
    families: list[str]
    files: list[FontPath]
    lacking: set[int]  # the characters that no font has

    @property
    def has_bold(self) -> bool:
        bold = {entry.name for entry in fontManager.ttflist if entry.weight in (700, "bold")}
        return bold.issuperset(
            FT2Font(file, face_index=file.face_index).family_name for file in self.files
        )

    def with_stand_ins(self, text: str) -> str:
        return text.translate({code: f"<{code:04X}>" for code in self.lacking})


def cover(first: list[str], needed: str, wanted: str) -> Cover:
    """The `first` families, then others for the characters that those lack."""
    families = list(first)
    files = [file_of(family) for family in families]
    lacking = {ord(character) for character in needed + wanted if character > "~"}
    for file in files:
        lacking -= _covered(file, lacking)
    # Listing all fonts takes a while, so only where Matplotlib's own is not enough.
    fallbacks = [(MAIN, file_of(MAIN))]
    if lacking - _covered(file_of(MAIN), lacking):
        fallbacks += _installed()
    for family, file in fallbacks:
        if lacking and (covered := _covered(file, lacking)) and _register(family, file):
            families, files, lacking = [*families, family], [*files, file], lacking - covered
    if not lacking.isdisjoint(map(ord, needed)):
        raise BiasvarError(f"no installed font has the Chinese characters. {HOW_TO_INSTALL}")
    return Cover(families, files, lacking)


def _covered(file: FontPath, codes: set[int]) -> set[int]:
    font = FT2Font(file.path, face_index=file.face_index)
    return {code for code in codes if font.get_char_index(code)}


def file_of(family: str, weight: str | int = "normal") -> FontPath:
    if file := _found(family, weight):
        return file
    installed = dict(reversed(_installed()))
    if not (family in installed and _register(family, installed[family])):
        raise BiasvarError(f"the font '{family}' is not installed{nearest(family, installed)}")
    return installed[family]


def _found(family: str, weight: str | int = "normal") -> FontPath | None:
    with suppress(ValueError):
        properties = FontProperties(family=[family], weight=weight)
        return fontManager.findfont(properties, fallback_to_default=False)
    return None


def _register(family: str, file: FontPath) -> bool:
    """Whether Matplotlib will use it. Its own list is cached, and misses fonts installed since."""
    if not any(font.name == family and Path(font.fname).exists() for font in fontManager.ttflist):
        fontManager.addfont(file.path)
    return bool(_found(family))


@cache
def _installed() -> list[tuple[str, FontPath]]:
    """Upright faces of regular weight, those for Simplified Chinese first."""
    extra = util.find_spec(EXTRA)
    paths = (
        font_manager.findSystemFonts(list(extra.submodule_search_locations or ())) if extra else []
    )
    faces = []
    for path in [*sorted(font_manager.findSystemFonts()), *paths]:
        with suppress(OSError, RuntimeError):
            for index in range(FT2Font(path).num_faces):
                font = FT2Font(path, face_index=index)
                if font.scalable and font.style_name in ("Regular", "Book", "Normal", "Medium"):
                    faces.append((font.family_name, FontPath(path, index)))
    return sorted(
        faces, key=lambda face: (face[0] not in SIMPLIFIED_CHINESE, "Sans" not in face[0])
    )
