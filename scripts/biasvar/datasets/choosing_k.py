"""The error of choosing k by cross-validation and then predicting with it. See docs/method.md."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from biasvar.core.arrays import Array, last_lowest
from biasvar.core.dotted import name_of
from biasvar.core.errors import BiasvarError
from biasvar.datasets.row_losses import usual_losses
from biasvar.datasets.validation import Validation
from biasvar.engine.cross_validation import cross_validate
from biasvar.engine.fitting import Fitter
from biasvar.engine.tuning import TunedFamily
from biasvar.estimators.family import Estimator, Tuning
from biasvar.losses.registry import LOSSES, usual_loss
from biasvar.problems.folds import unstratified_folds

PARTS = 10  # of the rows, each of which gets a choice of its own
REFIT_UP_TO = 1000  # rows


def losses_of_choosing(
    fitter: Fitter, X: Array, y: Array, validation: Validation, validated: Array
) -> Array:
    """Each held-out row's, (rows, 1), where other rows choose among the fitter's estimators.

    `validated` (rows, estimators) are their cross-validated values.
    """
    folds, candidates = validation.fold_count, (*fitter.estimators,)
    if len(y) <= REFIT_UP_TO and not validation.splits:
        loss = LOSSES[usual_loss(bool(fitter.coding.classes))]
        tuning = Tuning(candidates, (0,) * len(candidates), folds, None, loss)
        tuned = Estimator("k by cross-validation", "", "", name_of(TunedFamily), {}, tuning=tuning)
        part = unstratified_folds(X, min(folds, PARTS), fitter.seed, fitter.groups)
        with suppress(BiasvarError):  # too few rows or groups are left to choose with
            values = cross_validate(replace(fitter, estimators=[tuned]), X, y, part)[0]
            return usual_losses(fitter.coding, values, y)
    losses = usual_losses(fitter.coding, validated, y[validation.rows])
    part = _assign_parts(validation)
    if not part.any():  # no other row is held out
        return losses[:, [last_lowest(losses.mean(0))]]
    chosen = [last_lowest(losses[part != index].mean(0)) for index in range(part.max() + 1)]
    return np.take_along_axis(losses, np.take(chosen, part)[:, None], axis=1)


def _assign_parts(validation: Validation) -> Array:
    """Return each prediction's part, from 0. All predictions of a row or group share one."""
    if (units := validation.units) is None or not validation.splits:
        return validation.fold % PARTS
    first_folds = validation.fold[np.unique(units, return_index=True)[1]][units]
    parts = (first_folds if first_folds.any() else units) % PARTS
    return np.unique(parts, return_inverse=True)[1]
