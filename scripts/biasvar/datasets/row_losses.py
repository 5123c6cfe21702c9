"""The error of a dataset's fit at each row."""

from biasvar.core.arrays import Array
from biasvar.core.batch import Coding
from biasvar.losses.squared import Squared
from biasvar.losses.zero_one import ZeroOne


def usual_losses(coding: Coding, values: Array, outcomes: Array) -> Array:
    """Of values (rows, estimators): 0-1 loss for classes, and else squared loss."""
    loss = ZeroOne if coding.classes else Squared
    return loss.of_outcomes(loss.predicted(values, coding), outcomes[:, None])
