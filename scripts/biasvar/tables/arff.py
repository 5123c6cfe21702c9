"""Dense ARFF files. SciPy's reader refuses valid ones, such as those with uneven quoting."""

import re

import pandas as pd

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?im)^\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)")
# A value, or else a comment, which gives an empty match.
_VALUE = re.compile(rf"%.*|({_QUOTED}|[^,\s][^,\t%]*)")
NUMERIC_TYPES = "numeric", "real", "integer"


def parse_arff(text: str) -> pd.DataFrame:
    """Return the rows, with nominal attributes as categories and `?` as a missing value."""
    header, *body = re.split(r"(?im)^\s*@data\b", text, maxsplit=1)
    if not body:
        raise ValueError("it is ARFF without a line @data")
    if re.search(r"(?m)^\s*\{", body[0]):
        raise ValueError("it is sparse ARFF; convert it with Weka's SparseToNonSparse filter")
    attributes = _ATTRIBUTE.findall(header)
    rows = [row for line in body[0].splitlines() if (row := _split_values(line, len(attributes)))]
    frame = pd.DataFrame(rows, columns=range(len(attributes)), dtype=object)
    for index, (_, attribute_type) in enumerate(attributes):
        if attribute_type == "{":
            frame[index] = frame[index].astype("category")
        elif attribute_type.casefold() in NUMERIC_TYPES:
            frame[index] = frame[index].astype(float)
    return frame.set_axis([_unquote(name) for name, _ in attributes], axis=1)


def _split_values(line: str, expected_count: int) -> list[str | None]:
    tokens = [token.strip() for token in _VALUE.findall(line) if token]
    if len(tokens) == 1 < expected_count:  # Weka also takes spaces as separators
        tokens = tokens[0].split()
    if tokens and len(tokens) != expected_count:
        raise ValueError(f"the row {line!r:.60} has {len(tokens)} values, not {expected_count}")
    return [None if token == "?" else _unquote(token) for token in tokens]


def _unquote(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if re.fullmatch(_QUOTED, token) else token
