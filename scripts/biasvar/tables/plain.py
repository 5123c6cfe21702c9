"""Tables that serve as plain numbers: a mixture's points, and a study's inputs."""

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.datasets.settings import PointsSettings
from biasvar.problems.classes import ByClass
from biasvar.tables.source import TableSource
from biasvar.tables.table import forget_lost_levels, read_table, settle_gaps, training_sample
from biasvar.text.notes import Note


def points_by_class(settings: PointsSettings[TableSource]) -> ByClass:
    table = read_table(settings)
    X, y = table["train_x"].values, table["train_y"].values
    return [X[y == label].tolist() for label in range(table.sizes["class"])]


def rows_and_notes(source: TableSource) -> tuple[Array, list[Note]]:
    """Of a table without an outcome. The rows may have gaps."""
    sample, notes = training_sample(source)
    notes += settle_gaps(sample, source)
    forget_lost_levels([sample])
    return np.column_stack([*sample.features.values()]), notes


def inspect_inputs(sources: dict[str, TableSource]) -> tuple[int, bool, list[Note]]:
    """Return the width of a study's tables, whether all contain the origin, and their notes."""
    widths, contains_origin, all_notes = {}, True, []
    for path, source in sources.items():
        rows, notes = rows_and_notes(source)
        widths[path] = rows.shape[1]
        contains_origin &= bool(((rows < 0).any(0) & (rows > 0).any(0)).all())
        all_notes += notes
    if len(set(widths.values())) > 1:
        counts = ", ".join(f"{path} has {width}" for path, width in widths.items())
        raise BiasvarError(f"the tables of a sweep need the same number of features, but {counts}")
    return max(widths.values()), contains_origin, all_notes
