"""TrueType copies of fonts with PostScript outlines, as most Chinese fonts have.

Matplotlib would embed such a font in a PDF as if it were TrueType, which makes the file invalid.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.text import Text

from biasvar.core.digests import digest
from biasvar.figures.fonts import file_of


@contextmanager
def truetype_only(figure: Figure) -> Iterator[None]:
    """For so long, its text is set in copies that hold just its characters."""
    families = {text: text.get_fontfamily() for text in figure.findobj(Text)}
    characters = sorted({ord(character) for text in families for character in text.get_text()})
    faces = {(name, text.get_fontweight()) for text, names in families.items() for name in names}
    # Windows cannot remove a copy that is still open, as one that a formula used may be.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copies = {}
        for family, weight in faces:
            file = file_of(family, weight)
            if "glyf" not in (font := _opened(file.path, file.face_index)):
                # Matplotlib remembers where it found a name, so each saving needs new ones.
                copies[family] = f"{family} {digest([folder, characters])}"
                _write_copy(font, characters, family, path := Path(folder, f"{family} {weight}"))
                fontManager.ttflist.append(
                    FontEntry(str(path), name=copies[family], weight=weight, size="scalable")
                )
        try:
            for text, names in families.items():
                text.set_fontfamily([copies.get(name, name) for name in names])
            yield
        finally:
            for text, names in families.items():
                text.set_fontfamily(names)
            fontManager.ttflist[:] = [
                entry for entry in fontManager.ttflist if folder not in entry.fname
            ]
            # Matplotlib has no public way to close the copies.
            font_manager._get_font.cache_clear()  # type: ignore[attr-defined]


@cache
def _opened(path: str, index: int) -> TTFont:
    return TTFont(path, fontNumber=index, lazy=True)


def _write_copy(font: TTFont, characters: list[int], family: str, path: Path) -> None:
    outlines, known = font.getGlyphSet(), font.getBestCmap()
    mapped = {code: known[code] for code in characters if code in known}
    glyphs = {}
    for name in dict.fromkeys([".notdef", *mapped.values()]):
        pen = TTGlyphPen(None)
        outlines[name].draw(Cu2QuPen(pen, max_err=1, reverse_direction=True))
        glyphs[name] = pen.glyph()
    copy = FontBuilder(font["head"].unitsPerEm)
    copy.updateHead(created=font["head"].created, modified=font["head"].modified)
    copy.setupGlyphOrder(list(glyphs))
    copy.setupCharacterMap(mapped)
    copy.setupGlyf(glyphs)
    copy.setupHorizontalMetrics({name: font["hmtx"][name] for name in glyphs})
    copy.setupHorizontalHeader(ascent=font["hhea"].ascent, descent=font["hhea"].descent)
    names = {"familyName": family, "styleName": "Regular", "psName": font["name"].getDebugName(6)}
    copy.setupNameTable(names)
    copy.setupOS2(usWeightClass=400, fsType=font["OS/2"].fsType)
    copy.setupPost()
    copy.save(path)
