"""The memory that each kind of job declares, in MB. `benchmarks/memory.py` measures against it."""

import math
from dataclasses import replace

from biasvar.datasets.settings import Shape
from biasvar.engine.block import Block, CellWork
from biasvar.engine.settings import StudySettings

BASE_MB = 600  # the libraries, and arrays whose size is capped


def to_hold(size_in_bytes: float, copies: float) -> int:
    return math.ceil(copies * size_in_bytes / 1e6)


def _set_bytes(block: Block) -> int:
    """One training set with the test and validation points, where whole sets are drawn."""
    n, p, points = block.problem.size
    if tuning := block.estimators[0].tuning:
        points += tuning.validation or 0
    return 0 if block.shortcut else 8 * (p + 1) * (n + points)


def for_blocks(blocks: list[Block]) -> int:
    tallies = sum(block.tally_bytes for block in blocks)
    return BASE_MB + to_hold(tallies, 4) + to_hold(max(map(_set_bytes, blocks)), 10)


def for_summary(work: list[CellWork]) -> int:
    """Besides the result itself."""
    largest = max(replace(cell.blocks[-1], start=0).tally_bytes for cell in work)
    largest_set = max(_set_bytes(cell.blocks[0]) for cell in work)
    return BASE_MB + to_hold(largest, 8) + to_hold(largest_set, 4)


def study_bytes(settings: StudySettings) -> int:
    points, axes = settings.points, settings.decomposition.axes
    cells: int = math.prod(map(len, axes.values()))
    per_estimator = 8 * 256 + points * (settings.stored_replicates + 12)
    point_sets: int = math.prod(len(axes[axis]) for axis in settings.axes_of_points)
    coordinates: int = point_sets * points * max(axes["dimension"])
    return 8 * (cells * len(settings.decomposition.estimators) * per_estimator + coordinates)


def for_points(shape: Shape, is_table: bool) -> int:
    """A table's cells pass through Python strings."""
    cells = (shape.rows + shape.test_rows) * (shape.features + 2)
    return BASE_MB + to_hold(cells, 160 if is_table else 60)


def for_fit(shape: Shape, estimators: int, listed: int) -> tuple[int, int]:
    """The memory, and the size in bytes of the result."""
    rows = shape.rows + shape.test_rows
    result = listed * 4 * (shape.classes**2 + (400**2 if listed <= 20 else 120**2))
    points = 8 * (rows * (shape.features + shape.classes) + 250**2 * min(shape.features, 250))
    values = 8 * rows * estimators
    return BASE_MB + to_hold(points, 10) + to_hold(values, 6) + to_hold(result, 8), result
