"""Text tables. pandas reads them; the delimiter and the place of the header are found here."""

import csv
import io
import re
from itertools import islice, takewhile
from typing import Any

import pandas as pd

from biasvar.core.errors import BiasvarError
from biasvar.tables import numbers
from biasvar.tables.header import HEADER_WITHIN, Head, Header, blanks, filled, same
from biasvar.tables.raw_table import RawTable, tidied
from biasvar.tables.source import TableSource
from biasvar.text.notes import note

DELIMITERS = "\t;,|"
SPARE = 8  # columns past the header, for stray delimiters
# A row may begin with `#` too, as in `#,name`, `#N/A 2`, `#ff0000,2` and `# of rooms,price`.
COMMENT = r"^#(?!N/A|\d| of )(?:[ #].*|[^\t;,|\n]*)$"
QUOTED = r'(?<![^\s;,|])"[^"]*"'


def read(text: str, header: Header, source: TableSource) -> RawTable:
    text = text.replace("\ufeff", "").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"\A```\w*", "", text.rstrip().removesuffix("```"))  # pasted from Markdown
    text, comment_rows = _without_comments(text, header)
    delimiter = max(DELIMITERS, key=lambda candidate: header.fit(_head(text, candidate)))
    head = _head(text, delimiter)
    # Where columns are lined up with runs of spaces or tabs, no cell can be empty.
    is_lined_up = delimiter == "\t" and _has_runs_of_tabs(head, header)
    if is_lined_up:
        text = re.sub(r"(?m)^\t+|\t+(?=[\t\n]|$)", "", text)
    elif _has_spaces(text, header, head):
        text, delimiter, is_lined_up = _with_single_spaces(text), " ", True
    head = _head(text, delimiter)
    names, first = header.split(head)
    body = [cells for cells in head[first:] if filled(cells)]
    # R's write.table leaves the row names out of the header.
    is_one_longer = all(len(cells) == len(names) + 1 for cells in body)
    if is_one_longer and any(cells[-1].strip() for cells in body):
        names = ["", *names]

    of_text = [name for name in (source.label, source.group, *source.categorical) if name]
    as_text = [i for i, name in enumerate(names) if any(same(name, key) for key in of_text)]
    width = max(len(names), *map(len, head)) + SPARE
    # Only where a full stop can be nothing but a decimal point does pandas read the numbers.
    may_type = delimiter != ";" and source.decimal != "," and not is_lined_up
    cells = _cells(header.path, text, delimiter, first, width, as_text if may_type else None)
    if may_type and _texts(cells).str.contains(r"^\W*[\d. ]*\d,\d").any():
        cells = _cells(header.path, text, delimiter, first, width, None)
    _check_rows(header.path, cells, len(names), delimiter, is_lined_up)
    raw = tidied(header.path, names, cells.iloc[:, : len(names)], delimiter)
    if len(raw.cells) < len(cells):  # an empty row makes pandas read whole numbers as floats
        floats = raw.cells.select_dtypes("float")
        is_integral = ((floats % 1 == 0) & (floats.abs() < 2**53)).all()
        raw.cells = raw.cells.astype(dict.fromkeys(floats.columns[is_integral], "int64"))
    top = first or raw.cells.index[0]  # the header's row, or else the first of the data
    if among_data := [str(row) for row in comment_rows if row > top]:
        raw.notes.append(note("comments", among_data, path=header.path))
    return raw


def _without_comments(text: str, header: Header) -> tuple[str, list[int]]:
    """With the numbers of their lines, which stay, empty. NumPy writes the header as a comment."""
    if not text.startswith("#") and "\n#" not in text:
        return text, []
    plain = re.sub(f"(?m)({QUOTED})|{COMMENT}", r"\1", text)
    lines, kept = text.split("\n"), plain.split("\n")
    if header.exists is not False and not _names_outcome(plain, header):
        top = [*takewhile(lambda line: line[:1] in ("#", ""), lines[:HEADER_WITHIN])]
        first_row = "".join(lines[len(top) : len(top) + 1])
        for position in reversed(range(len(top))):
            if _is_header(line := top[position].lstrip("# "), first_row, header):
                kept[position] = line
                break
    return "\n".join(kept), [i + 1 for i, line in enumerate(lines) if line and not kept[i]]


def _is_header(line: str, first_row: str, header: Header) -> bool:
    """Without an outcome to look for, it has a word for each number in the first row."""
    if header.outcome:
        return _names_outcome(line, header)
    names, cells = (re.findall(r"[^\s;,|]+", text) for text in (line, first_row))
    return len(names) == len(cells) and None not in (numbers.parse(cell, ".") for cell in cells)


def _names_outcome(text: str, header: Header) -> bool:
    return any(header.fit(_head(text, delimiter))[0] for delimiter in DELIMITERS + " ")


def _head(text: str, delimiter: str) -> Head:
    lines = io.StringIO(text[: 10**7], newline="")
    head: Head = []
    try:
        head.extend(
            islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEADER_WITHIN)
        )
    except csv.Error:  # a cell too long for csv, such as a wide line that this does not part
        head.append(["…"])
    return head


def _has_runs_of_tabs(head: Head, header: Header) -> bool:
    names, first = header.split(head)
    body = [cells for cells in head[first:] if filled(cells)]
    widths = set(map(filled, body))
    if header.exists is False:
        return len(widths) == 1 and any(len(cells) > filled(cells) for cells in body)
    blanks = [not name.strip() for name in names]
    is_ragged = any([not cell.strip() for cell in cells][: len(names)] != blanks for cells in body)
    return widths == {filled(names)} and is_ragged


def _with_single_spaces(text: str) -> str:
    return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))


def _has_spaces(text: str, header: Header, otherwise: Head) -> bool:
    """Whether spaces part the columns, alone or mixed with tabs."""
    spaced = _head(_with_single_spaces(text[: 10**7]), " ")
    (is_named, width), (is_named_otherwise, other_width) = map(header.fit, (spaced, otherwise))
    if other_width < 2:
        return is_named or width > 1
    body = [cells for cells in spaced[header.split(spaced)[1] : -1] if cells]
    is_mixed = "\t" in text and sum(map(_has_numbers_apart, otherwise)) > len(body) / 2
    return is_mixed and is_named >= is_named_otherwise and {*map(len, body)} == {width}


def _has_numbers_apart(cells: list[str]) -> bool:
    return any(
        numbers.parse(cell, ",") is None and numbers.parse(cell, ".") is None
        for cell in cells
        if re.search(r"(^| )[-+]?[\d.]+ +[-+]?[\d.]+( |$)", cell)
    )


def _cells(
    path: str, text: str, delimiter: str, first: int, width: int, as_text: list[int] | None
) -> pd.DataFrame:
    """Numbers are read except in the columns `as_text`; if that is None, nowhere."""
    options: dict[str, Any] = {"dtype": object, "na_filter": False}
    if as_text is not None:
        gaps = {column: ["", "NA"] for column in range(width) if column not in as_text}
        options = {"dtype": dict.fromkeys(as_text, object), "na_values": gaps}
    try:
        cells: pd.DataFrame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            names=range(width),
            skiprows=first,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            low_memory=False,
            **options,
        )
    except pd.errors.ParserError as error:
        if row := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise BiasvarError(
                f"{path}, row {int(row[1]) + 1}: a quotation mark is not closed"
            ) from None
        raise
    return cells.set_axis(cells.index + first + 1)


def _texts(cells: pd.DataFrame) -> pd.Series[str]:
    """Each cell that holds text, by its row."""
    texts = cells.select_dtypes(exclude=["number", "bool"])
    flat = pd.Series(texts.to_numpy(object).ravel(), texts.index.repeat(texts.shape[1]), object)
    return flat.dropna().astype(str)


def _check_rows(
    path: str, cells: pd.DataFrame, width: int, delimiter: str, is_lined_up: bool
) -> None:
    texts = _texts(cells)
    for row, cell in texts[texts.str.contains("\n", regex=False)].items():
        # A quoted cell that holds what look like whole rows has swallowed them.
        if any(line.count(delimiter) >= max(width - 1, 2) for line in cell.split("\n")[1:]):
            raise BiasvarError(f"{path}, row {row}: a quotation mark is not closed")
    is_filled = ~blanks(cells)
    counts = (cells.shape[1] - is_filled[:, ::-1].argmax(axis=1)) * is_filled.any(axis=1)
    is_wrong = (counts > width) | (is_lined_up & (counts > 0) & (counts < width))
    if is_wrong.any():
        row, count = cells.index[is_wrong][0], counts[is_wrong][0]
        raise BiasvarError(f"{path}, row {row}: {count} cells, but the header has {width}")
