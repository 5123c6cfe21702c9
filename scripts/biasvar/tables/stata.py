"""Stata files, whose value labels may repeat, or cover only some of a column's numbers."""

import io
from collections.abc import Iterable
from typing import Any

from pandas.io.stata import StataReader

from biasvar.tables.header import same
from biasvar.tables.raw_table import RawTable, of_frame
from biasvar.tables.source import TableSource
from biasvar.text.notes import note


def read_stata(path: str, content: bytes, source: TableSource) -> RawTable:
    """A column becomes a category if all its values have labels, or if the config asks for one."""
    reader: Any = StataReader(io.BytesIO(content), convert_categoricals=False)
    with reader:
        frame, label_sets = reader.read(), reader.value_labels()
        set_names = vars(reader)["_lbllist"]  # pandas does not expose which column has which set
    notes = []
    for name, set_name in zip(frame.columns, set_names, strict=True):
        codes, labels = frame[name], label_sets.get(set_name, {})
        used_labels = {code: labels[code] for code in labels if (codes == code).any()}
        if not used_labels:
            continue
        is_requested = _contains([source.label, source.group, *source.categorical], name)
        if is_requested or codes.dropna().isin(used_labels).all():
            frame[name] = codes.astype(object).replace(used_labels).astype("category")
            continue
        missing_codes = [code for code in labels if _contains(source.gaps or (), labels[code])]
        frame[name] = codes.mask(codes.isin(missing_codes))
        if names := [f"{c} ({text})" for c, text in used_labels.items() if c not in missing_codes]:
            notes.append(note("value_labels", names, path=path, column=name))
    raw = of_frame(path, frame)
    raw.notes += notes
    return raw


def _contains(names: Iterable[str | None], name: str) -> bool:
    return any(same(name, other) for other in names if other)
