"""Excel workbooks. Calamine reads them; the worksheet and its header are found here."""

import io
import zipfile

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, SheetTypeEnum, load_workbook

from biasvar.core.errors import BiasvarError
from biasvar.tables.header import HEADER_WITHIN, Head, Header, same


def read(
    content: bytes, header: Header, wanted: str | None, most_bytes: int
) -> tuple[list[str], pd.DataFrame]:
    sheets = _sheets(header.path, content, most_bytes)
    if wanted is None:
        fitting = [sheet for sheet in sheets if header.fit(_head(sheet))[0]] or sheets[:1]
    else:
        fitting = [sheet for sheet in sheets if same(sheet.name, wanted)]
    if len(fitting) != 1:
        choices = ", ".join(sheet.name for sheet in fitting or sheets)
        raise BiasvarError(f"{header.path}: set `sheet` to one of: {choices}")
    (sheet,) = fitting
    names, first = header.split(_head(sheet))
    rows = _rows(sheet)
    # A heading that is merged downwards shows that the header has several rows. The last counts.
    below = [end + 1 for (top, _), (end, _) in sheet.merged_cell_ranges if top < first <= end]
    if below and header.exists is not False:
        first = min(max(below), len(rows))
        names = list(map(_text, rows[first - 1]))
    return names, pd.DataFrame(rows[first:], range(first + 1, len(rows) + 1), dtype=object)


def _sheets(path: str, content: bytes, most_bytes: int) -> list[CalamineSheet]:
    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(part.file_size for part in parts) > most_bytes:
                raise BiasvarError(f"{path} unpacks to more than {most_bytes // 10**6:,} MB")
        book = load_workbook(io.BytesIO(content))
        return [
            book.get_sheet_by_name(sheet.name, load_merged_cells=True)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BiasvarError(f"{path} is not a readable workbook: {error}") from None


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[object]]:
    """Merged cells fill every row that they span; but one column, so a title stays a title."""
    rows: list[list[object]] = list(map(list, sheet.to_python(skip_empty_area=False, nrows=most)))
    for (top, left), (end, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : end + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _head(sheet: CalamineSheet) -> Head:
    return [list(map(_text, row)) for row in _rows(sheet, HEADER_WITHIN)]


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
