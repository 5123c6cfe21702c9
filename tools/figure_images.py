"""Comparing rebuilt figures with the committed ones, pixel by pixel."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageFilter

# Room for antialiasing that differs between processors. A slight blur comes first.
LEVELS = 48  # of 255
SHARE = 1e-4  # of the pixels may differ by more


def pngs(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*.png")}


def image_problems(built: Path, committed: Path, differences: Path) -> Iterator[str]:
    """Leaves an image in `differences` for each mismatch, with the changed pixels in red."""
    for name in sorted(pngs(built) | pngs(committed)):
        if not (built / name).exists():
            yield f"{name}: committed, but the workflow did not make it"
        elif not (committed / name).exists():
            yield f"{name}: made by the workflow, but not committed"
        elif problem := _mismatch(built / name, committed / name, differences / name):
            yield f"{name}: {problem}"


def _mismatch(built: Path, committed: Path, difference: Path) -> str:
    try:
        new, old = (Image.open(path).convert("RGB") for path in (built, committed))
    except OSError as error:
        return f"not a readable image ({error})"
    if new.size == old.size and ImageChops.difference(new, old).getbbox() is None:
        return "it is blank" if new.getcolors(1) else ""
    blur = ImageFilter.BoxBlur(1)
    change = ImageChops.difference(new.filter(blur), old.resize(new.size).filter(blur))
    changed = np.asarray(change).max(2) > LEVELS
    if new.size == old.size and changed.mean() <= SHARE:
        return ""
    marked = 191 + np.array(new) // 4
    marked[changed] = 220, 0, 0
    difference.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(marked).save(difference)
    what = f"{changed.mean():.2%} of the pixels" if new.size == old.size else "the sizes"
    return f"{what} differ; see {difference}"
