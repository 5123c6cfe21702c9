"""What the planner tries out before any job."""

import timeit
from dataclasses import replace
from typing import Any

from biasvar.core.checkpoint import Checkpoint
from biasvar.datasets.settings import PointsSettings, Shape
from biasvar.engine.scoring import scored
from biasvar.engine.simulate import create_family
from biasvar.estimators.family import Estimator, Nested, family_of
from biasvar.tables.source import TableSource
lazy from biasvar.datasets.validation import shape_of  # a study's trials do without xarray
lazy from biasvar.tables.table import read_table

QUICK_SECONDS = 0.1


def check_estimator(estimator: Estimator) -> None:
    family_of([estimator]).check()


def shape_of_table(settings: PointsSettings[TableSource], folds: int | Nested, seed: int) -> Shape:
    return shape_of(read_table(settings), folds, seed)


def time_one_fit(
    problem: Any, estimator: Estimator, table: PointsSettings[TableSource] | None
) -> float:
    if table:
        problem = replace(problem, table=read_table(table))  # no job has stored it yet
    problem = problem.adapt_to_external()
    family, (batch,) = create_family(problem, [estimator], Checkpoint()), problem.batches(0, 1)
    family.check()
    timer = timeit.Timer(lambda: scored(problem, family, batch))
    # A first fit also imports and checks, which would make a quick one look slow.
    first = timer.timeit(1)
    return min(first, *timer.repeat(2, 1)) if first < QUICK_SECONDS else first
