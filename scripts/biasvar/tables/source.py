"""How to read a table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TableSource:
    path: str
    features: list[str] | None
    categorical: list[str]
    gaps: list[str] | None
    missing: Literal["drop", "fill"] | None
    sheet: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    header: bool | None
    labels: Literal["exact", "merged"] | None
    # A study's inputs have none of these.
    test_path: str | None = None
    label: str | None = None
    response: str | None = None
    keep_labels: list[str] | None = None
    group: str | None = None
    copies: Literal["together", "apart"] = "together"
    missing_labels: list[str] | None = None
    data: pd.DataFrame | None = None  # in place of the file

    @property
    def outcome(self) -> str:
        return self.label or self.response or ""
