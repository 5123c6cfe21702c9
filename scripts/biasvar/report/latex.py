"""A table as LaTeX that needs no package and fits the text of an `article`."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

# In points, for text of 8 pt.
PAGE_WIDTH, GAP, WIDEST_LABELS = 340, 8, 150
PAGE_LINES = 48
_OPENING = r"{\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{4pt}\noindent"
_SYMBOLS = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≈": r"$\approx$",
    "−": "$-$",
    "∞": r"$\infty$",
    "–": "--",
}
_SPECIAL = re.compile(f"([⁻⁰¹²³⁴-⁹]+)|[{re.escape(''.join(_SYMBOLS))}]")
Row = Sequence[str]


def latex_parts(header: Row, rows: Sequence[Row], labels: int) -> dict[str, object]:
    """What the page's script puts together from the rows that the reader has chosen.

    The first `labels` columns name a row. Columns that do not fit go to a block below, and after
    `step` rows a further table begins.
    """
    columns = [list(column) for column in zip(*rows, strict=True)]
    room = WIDEST_LABELS / max(sum(max(map(_width, column)) > 45 for column in columns[:labels]), 1)
    broken, widths = [], []
    for i, (heading, cells) in enumerate(zip(header, columns, strict=True)):
        most = max(room, 45) if i < labels else PAGE_WIDTH - WIDEST_LABELS - 100
        lines = [_lines(cell, most) for cell in cells]
        widest = max(_width(line) for cell in lines for line in cell)
        title = _lines(heading, max(widest, min(45, max(map(_width, heading.split())))))
        broken.append([title, *lines])
        widths.append(max(widest, *map(_width, title)) + GAP)
    blocks = list(_blocks(widths, labels))
    tallest = max(len(cell) for column in broken for cell in column[1:])
    step = max(1, (PAGE_LINES // len(blocks) - 4) // tallest)
    tabulars = [_tabular([broken[i] for i in block], labels) for block in blocks]
    return {"opening": _OPENING, "step": step, "blocks": tabulars}


def _blocks(widths: list[float], labels: int) -> Iterator[list[int]]:
    block = [*range(labels)]
    for i in range(labels, len(widths)):
        if len(block) > labels and sum(widths[column] for column in (*block, i)) > PAGE_WIDTH:
            yield block
            block = [*range(labels)]
        block.append(i)
    yield block


def _tabular(columns: list[list[list[str]]], labels: int) -> dict[str, object]:
    sides = "l" * labels + "r" * (len(columns) - labels)
    header, *rows = (
        " & ".join(map(_cell, row, sides, strict=True)) + r" \\"
        for row in zip(*columns, strict=True)
    )
    opening = rf"\begin{{tabular}}{{{sides}}}"
    return {"head": "\n".join([opening, r"\hline", header, r"\hline"]), "rows": rows}


def _cell(lines: list[str], side: str) -> str:
    text = r" \\ ".join(_SPECIAL.sub(_as_latex, line) for line in lines)
    return rf"\shortstack[{side}]{{{text}}}" if len(lines) > 1 else text


def _as_latex(found: re.Match[str]) -> str:
    if not found[1]:
        return _SYMBOLS[found[0]]
    return f"$^{{{unicodedata.normalize('NFKC', found[1]).replace('−', '-')}}}$"


def _lines(text: str, most: float) -> list[str]:
    lines, count = [text], len(text)
    while count > 1 and max(map(_width, lines)) > most:
        lines = textwrap.wrap(text, count := count - 1) or [""]
    return lines


def _width(text: str) -> float:
    return sum(map(_width_of_character, text))


@cache
def _width_of_character(character: str) -> float:
    """In Computer Modern, rounded up."""
    if character in "MWmw@%&∞" or unicodedata.east_asian_width(character) in "WF":
        return 8.8
    if character.isupper() or character in "±×≈−=+<>#":
        return 6.7
    return 3.4 if character in " .,:;()fijlrst-" else 4.3 if character.isdigit() else 4.8
