"""The keys that say how to read a table, for a dataset or for a study's inputs."""

from dataclasses import fields
from typing import Annotated, Literal

from pydantic import Field

from biasvar.config.fields import Section
from biasvar.tables.source import TableSource
from biasvar.usercode.objects import UserValue


class TableKeys(Section):
    path: str = ""
    data: UserValue = Field(default=None, exclude=True)  # from Python, a DataFrame
    features: Annotated[list[str], Field(min_length=1)] | None = None
    categorical: list[str] = []
    gaps: list[str] | None = None
    missing: Literal["drop", "fill"] | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    labels_: Literal["exact", "merged"] | None = Field(default=None, alias="labels")

    def check_table(self) -> None:
        if bool(self.path) == (self.data is not None):
            raise ValueError("give the table's `path`, or from Python a DataFrame as `data`")
        if self.data is not None and not hasattr(self.data, "set_axis"):
            raise ValueError("`data` should be a pandas DataFrame")

    @property
    def source(self) -> TableSource:
        keys = self.model_dump() | {"data": self.data}
        return TableSource(**{f.name: keys[f.name] for f in fields(TableSource) if f.name in keys})
