"""Figures as data URIs, within a size that can be mailed."""

import base64
import io
import json
from pathlib import Path

from PIL import Image

from biasvar.figures.settings import PLOTTED

BUDGET = 5_500_000  # bytes for all figures, before base64 adds a third


def embedded(paths: list[str]) -> dict[str, str]:
    """The PNGs as they are if they fit; otherwise smaller copies."""
    fits = sum(Path(path).stat().st_size for path in paths) <= BUDGET
    uris = {}
    for path in paths:
        kind = "png" if fits else "webp"
        data = Path(path).read_bytes() if fits else _within(path, BUDGET // len(paths))
        uris[path] = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return uris


def legible_width(path: str, pixels_per_em: float) -> int:
    """The width on a screen, in pixels, at which its smallest text is still about 9 high."""
    with Image.open(path) as image:
        return round(11.3 * image.width / pixels_per_em)


def _within(path: str, size: int) -> bytes:
    with Image.open(path) as image:
        for width in 1600, 1200, 800, 500, 300, 150, 60:
            image.thumbnail((width, width))
            image.save(buffer := io.BytesIO(), "webp", quality=85)
            if buffer.tell() <= size:
                break
    return buffer.getvalue()


def small_print(path: str) -> str:
    with Image.open(path) as image:
        return str(json.loads(image.info[PLOTTED])["subtitle"])
