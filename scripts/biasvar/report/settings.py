"""What the report is told."""

from dataclasses import dataclass

from biasvar.figures.settings import FigureSettings
from biasvar.text.describe import Keys


@dataclass(frozen=True)
class CodeExcerpt:
    """One of the user's functions or classes."""

    docstring: str
    code: str
    entries: list[str]  # those that use it, such as `studies.wave`


@dataclass(frozen=True)
class ReportSettings:
    config: Keys
    figures: dict[str, FigureSettings]  # by the paths of their PNG files
    pixels_per_em: float  # in those files
    sources: dict[str, CodeExcerpt]  # by the config's references to them
    versions: dict[str, str]
