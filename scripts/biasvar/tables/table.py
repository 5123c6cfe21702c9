"""The user's table as a dataset: which columns and rows are used, and a note of each choice."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.datasets.points import SPLITS, new_points
from biasvar.datasets.settings import PointsSettings
from biasvar.problems.user_table import ColumnSchema
from biasvar.storage.results import variable
from biasvar.tables import identifiers, labels, leaks
from biasvar.tables.columns import GAP, Column, ColumnReader
from biasvar.tables.files import read_file
from biasvar.tables.raw_table import RawTable, of_frame
from biasvar.tables.schema import SchemaBuilder
from biasvar.tables.source import TableSource
from biasvar.tables.time_order import find_sorted_date, has_serial_correlation
from biasvar.text.notes import Note, as_attributes, note

DROP_UP_TO = 0.05  # of any class, or of the rows, to the nearest row


@dataclass
class Sample:
    raw: RawTable
    columns: list[Column]
    y: Array  # labels as text, or numbers
    rows: Array  # the numbers of the rows in use

    def keep(self, which: Array) -> None:
        self.columns = [column._replace(values=column.values[which]) for column in self.columns]
        self.y, self.rows = self.y[which], self.rows[which]

    @property
    def features(self) -> dict[str, Array]:
        return {name: values for column in self.columns for name, values in column.features.items()}


def read_table(settings: PointsSettings[TableSource]) -> xr.Dataset:
    """Its `notes` attribute says what was used, filled and left out, a sentence to a line."""
    source = settings.source
    train, notes = training_sample(source)
    raw, samples = train.raw, [train]
    if source.test_path:
        test = _with_kept_labels(read_file(source.test_path, source), source)
        samples.append(_test_sample(test, train, source))
    outcome = raw.names[raw.find(source.outcome)]
    where = f"{raw.path}: column '{outcome}'"
    if source.label:
        # Together, so that both tables get the same spellings.
        texts = pd.Series(np.concatenate([sample.y for sample in samples]))
        spelled = labels.as_labels(texts, where, source).to_numpy(object)
        for sample, y in zip(samples, np.split(spelled, [len(train.y)]), strict=False):
            sample.y = y
    gap_notes = [gap_note for sample in samples for gap_note in settle_gaps(sample, source)]
    forget_lost_levels(samples)
    classes = []
    if source.label:
        labels.check_kept(sorted(set(train.y)), where, source)
        classes = labels.classes_of(
            [sample.y.tolist() for sample in samples], where, source.test_path or ""
        )
        if unseen := sorted(set(classes) - set(train.y)):
            notes.append(note("unseen", unseen, path=source.test_path))
        for sample in samples:
            sample.y = pd.Index(classes).get_indexer(pd.Index(sample.y))
    elif len(train.y) < 3:
        raise BiasvarError(f"{raw.path} has fewer than 3 complete rows")
    group, group_notes = _groups(train, source)
    telltale = [
        column.name for column in train.columns if leaks.gives_away(column, train.y, bool(classes))
    ]
    notes += [*gap_notes, *group_notes]
    if telltale:
        notes.append(note("telltale", telltale))
    pairs = [(np.column_stack([*sample.features.values()]), sample.y) for sample in samples]
    if not source.test_path:
        date = find_sorted_date(raw, train.rows, {column.name for column in train.columns})
        if date and has_serial_correlation(*pairs[0], bool(classes)):
            notes.append(note("time_order", column=date))
    schema, codes = _describe_columns(samples, classes, source)
    attrs = settings.provenance.attrs | as_attributes(notes) | {"schema": json.dumps(schema)}
    points = new_points(attrs, outcome, [*train.features], classes, pairs)
    for split, split_codes in zip(SPLITS, zip(*codes, strict=True), strict=False):
        meaning = "index among the column's values in `schema`; -1 for a missing value"
        dims = f"{split}_row categorical_column"
        points[f"{split}_codes"] = variable(dims, np.column_stack(split_codes), meaning)
    if group is not None:
        points["train_group"] = variable("train_row", group, "rows that are held out together")
    return points


def _describe_columns(
    samples: list[Sample], classes: list[str], source: TableSource
) -> tuple[list[ColumnSchema], list[list[Array]]]:
    """Return the schemas of the features and the outcome, and the categorical features' codes."""
    raw, schema, codes = samples[0].raw, [], []
    builder = SchemaBuilder([sample.raw for sample in samples], [sample.rows for sample in samples])
    declared = {raw.names[raw.find(name)] for name in source.categorical}
    for index, (name, _, levels) in enumerate(samples[0].columns):
        values = [sample.columns[index].values for sample in samples]
        if levels:
            texts = [None if level == GAP else level for level in levels]
            column, column_codes = builder.describe_levels(name, texts, values, name in declared)
            codes.append(column_codes)
        else:
            column = builder.describe_numbers(name, np.concatenate(values))
        schema.append(column)
    outcomes = [sample.y for sample in samples]
    if classes:
        return [
            *schema,
            builder.describe_levels(source.outcome, classes, outcomes, False)[0],
        ], codes
    return [*schema, builder.describe_numbers(source.outcome, np.concatenate(outcomes))], codes


def _with_kept_labels(raw: RawTable, source: TableSource) -> RawTable:
    if not source.keep_labels:
        return raw
    where = f"{raw.path}: column '{source.outcome}'"
    is_kept = labels.rows_with(raw.cells[raw.find(source.outcome)], where, source)
    return replace(raw, cells=raw.cells[is_kept])


def training_sample(source: TableSource) -> tuple[Sample, list[Note]]:
    raw = read_file(source.path, source) if source.data is None else of_frame("data", source.data)
    raw = _with_kept_labels(raw, source)
    taken = [raw.find(name) for name in (source.outcome, source.group) if name]
    if source.features:
        candidates = [raw.find(name) for name in source.features]
        if len(set(candidates) - set(taken[:1])) < len(candidates):
            raise BiasvarError(
                f"{raw.path}: features names a column twice, or names '{source.outcome}'"
            )
    else:
        candidates = [i for i, name in enumerate(raw.names) if name and i not in taken]
    reader = ColumnReader(raw, source, [*candidates, taken[0]] if source.response else candidates)
    y, read = _outcomes(reader, source), {i: reader.feature(i) for i in candidates}
    reader.settle_marks()
    usable = {i: column for i, column in read.items() if column}
    identifying = [
        i
        for i, column in usable.items()
        if not reader.is_asked_for(i)
        and identifiers.identifies(column, y if source.label else None, reader.is_category(i))
    ]
    if len(identifying) == len(usable):
        identifying = identifying[1:]
    counters = [usable.pop(i) for i in identifying]
    columns = list(usable.values())
    names = [column.name for column in columns]
    if not names:
        besides = f" besides '{source.outcome}'" if source.outcome else ""
        raise BiasvarError(f"{raw.path} has no numeric column, or one of categories{besides}")
    if twice := [name for name, count in pd.Series(names).value_counts().items() if count > 1]:
        raise BiasvarError(f"{raw.path}: more than one column is called '{twice[0]}'")
    subjects = [
        raw.names[i]
        for i in read
        if identifiers.may_be_subjects(raw, i)
        and (i not in usable or reader.is_category(i))
        and not reader.is_asked_for(i)
    ]
    names_by_note = {
        "features": names,
        "indicators": [column.name for column in columns if column.levels],
        "counters": [column.name for column in counters],
        "subjects": [] if source.group else subjects,
        "unused": [raw.names[i] for i in read if not read[i]],
    }
    notes = [note(key, listed) for key, listed in names_by_note.items() if listed]
    return Sample(raw, columns, y, raw.cells.index.to_numpy()), notes


def _test_sample(raw: RawTable, train: Sample, source: TableSource) -> Sample:
    """Its columns are matched by name."""
    found = [raw.find(column.name) for column in train.columns]
    outcome = [raw.find(source.outcome)] if source.response else []
    reader = ColumnReader(raw, replace(source, categorical=[]), found + outcome)
    columns = list(map(reader.like, train.columns, found, strict=True))
    y = _outcomes(reader, source)
    reader.settle_marks()
    return Sample(raw, columns, y, raw.cells.index.to_numpy())


def _outcomes(reader: ColumnReader, source: TableSource) -> Array:
    if not source.outcome:
        return np.zeros(len(reader.raw.cells))
    outcome = reader.raw.find(source.outcome)
    if source.response:
        return reader.numbers(outcome)
    cells = reader.raw.cells[outcome].astype(object)
    return cells.map(lambda cell: labels.text_of(cell, reader.decimal)).to_numpy(object)


def settle_gaps(sample: Sample, source: TableSource) -> list[Note]:
    """Leave out the rows with gaps, or leave the gaps for each fit to fill."""
    path, notes = sample.raw.path, []
    has_outcome = sample.y != "" if source.label else ~np.isnan(sample.y)
    is_gap = np.isnan(np.array([column.values for column in sample.columns])).T
    gaps = pd.DataFrame(is_gap, columns=[column.name for column in sample.columns])
    has_gap = gaps.any(axis=1).to_numpy() & has_outcome
    strata = sample.y if source.label else np.zeros(len(sample.y))
    lost = pd.Series(has_gap[has_outcome]).groupby(strata[has_outcome])
    is_costly = (lost.sum() > (DROP_UP_TO * lost.size()).round()).any()
    fills = source.missing == "fill" or (source.missing is None and is_costly)
    is_used = has_outcome if fills else has_outcome & ~has_gap
    if not is_used.any():
        worst = gaps.sum().idxmax() if has_gap.any() else source.outcome
        raise BiasvarError(f"{path}: every row has a missing value, most often in '{worst}'")
    if fills and has_gap.any():
        key = "filled" if source.outcome else "filled_once"  # as a study's inputs are
        notes.append(note(key, gaps.columns[gaps.any()], path=path, count=int(has_gap.sum())))
    if left_out := sample.rows[~is_used].astype(str).tolist():
        notes.append(note("dropped", path=path, count=len(left_out)))
        notes.append(note("dropped_rows", left_out, path=path))
    sample.keep(is_used)
    return [note("used", path=path, count=int(is_used.sum())), *notes, *sample.raw.notes]


def forget_lost_levels(samples: list[Sample]) -> None:
    """A level that only dropped rows had would add an empty indicator, or double one of two."""
    for i, column in enumerate(samples[0].columns):
        if column.levels:
            values = np.concatenate([sample.columns[i].values for sample in samples])
            kept = np.unique(values[values < len(column.levels)]).astype(int).tolist()
            for sample in samples:
                sample.columns[i] = sample.columns[i].with_levels(kept)


def _groups(train: Sample, source: TableSource) -> tuple[Array | None, list[Note]]:
    if source.group:
        cells = train.raw.cells[train.raw.find(source.group)].loc[train.rows.tolist()]
        texts = cells.astype(object).map(labels.text_of)
        where = f"{train.raw.path}: column '{source.group}'"
        if (texts == "").any():
            raise BiasvarError(f"{where}, the `group`, is empty in row {(texts == '').idxmax()}")
        if texts.nunique() < 2:
            raise BiasvarError(f"{where} holds a single `group`; two or more are needed")
        held_out = note("groups", column=source.group, count=int(texts.nunique()))
        # Numbered in the order of their values, on which a splitter's folds can depend.
        return pd.Index(labels.sort_labels(set(texts))).get_indexer(pd.Index(texts)), [held_out]
    group = leaks.copy_groups(train.columns) if source.copies == "together" else None
    if group is None or not group.any():
        return None, []
    copies = len(group) - group.max() - 1
    return group, [note("copies", count=int(copies))]
