"""How a config names code (`file.py:name` or `package.module.name`), and where that code lies."""

import os
from pathlib import Path

_STANDARD_LIBRARY = Path(os.__file__).parent


def split(reference: str) -> tuple[str, str]:
    """The file or module, and the name in it."""
    home, _, name = reference.rpartition(":" if ":" in reference else ".")
    return home, name


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def is_standard(path: Path) -> bool:
    return path.is_relative_to(_STANDARD_LIBRARY) and not is_installed(path)


def is_editable(path: Path) -> bool:
    """Whether it is someone's working copy, as opposed to a part of Python or of a release."""
    return not (is_installed(path) or is_standard(path))
