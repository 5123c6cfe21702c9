"""One cell's estimates, and how many replicates a precision takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biasvar.core.arrays import WORKSPACE, Array, slices
from biasvar.core.dotted import resolve
from biasvar.core.estimate import Estimate, Estimates
from biasvar.core.predictions import Exact
from biasvar.engine.tally import Tally
from biasvar.estimators.family import Estimator
from biasvar.problems.problem import Problem
from biasvar.usercode import global_streams


class SomeEstimators(NamedTuple):
    columns: slice  # of the tally
    theory: list[Exact]
    estimates: Estimates


def estimated(
    problem: Problem, estimators: Sequence[Estimator], tally: Tally
) -> list[SomeEstimators]:
    """A few estimators at a time, since the jackknife holds every group and test point."""
    name, chunks = estimators[0].family_class.exact_values, []
    for columns in slices(len(estimators), WORKSPACE // 256 // problem.size.points):
        with global_streams.restored():
            theory = [
                resolve(name)(problem, estimator) if name and not problem.classes else Exact()
                for estimator in estimators[columns]
            ]
        chunks.append(SomeEstimators(columns, theory, tally.loss.estimates(columns, theory)))
    return chunks


def replicates_needed(error: Estimate, tally: Tally, precision: float) -> Array:
    """For that relative standard error; NaN where it is withheld."""
    se = error.se
    with np.errstate(invalid="ignore", divide="ignore"):
        relative = np.where(se == 0, 0, se / error.value)
    return np.asarray(np.maximum(np.ceil(tally.replicates * (relative / precision) ** 2), 2))
