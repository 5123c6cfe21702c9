"""From a batch of training sets to the predictions and measures that a tally takes."""

import numpy as np

from biasvar.core.arrays import WORKSPACE, Array, slices
from biasvar.core.batch import Batch, Coding
from biasvar.core.predictions import Predictions
from biasvar.estimators.family import Family, Fit, Scores
from biasvar.losses.loss import Loss
from biasvar.problems.problem import Problem


def scored(problem: Problem, family: Family, batch: Batch) -> Predictions:
    # Drawn first, so that the user's estimator keeps its own draws between fit and predict.
    fresh = problem.fresh_points(batch.first, len(batch.X))
    fit, found = family.fit(batch), Predictions(batch.first)

    def predict(points: Array) -> Scores:
        scores = predict_in_parts(fit, batch.coding, len(family.estimators), points)
        family.check_fit(batch, fit, scores)
        return scores

    if fresh:
        scores = predict(fresh.points)
        found.fresh_values = problem.loss_class.predicted(scores.values[..., 0], batch.coding)
        found.fresh_variance_noise = scores.variance_noise
        found.fresh_truth, found.fresh_noise = fresh.truth, fresh.noise
        found.measures = scores.measures
    if problem.predicts_at_shared_points(batch.first):
        scores = predict(batch.points)
        found.values = problem.loss_class.predicted(scores.values[..., 0], batch.coding)
        found.variance_noise = scores.variance_noise
        found.measures = found.measures or scores.measures
        if scores.values.shape[3] > 1 and batch.first < problem.stored_below:
            found.noisy = scores.values[..., 1]
    if batch.held_out:
        found.outcomes, found.row_groups = batch.held_out
    if problem.with_train_error:
        found.measures = found.measures | _on_training_set(
            problem.loss_class, fit, predict(batch.X), batch
        )
    return found


def predict_in_parts(fit: Fit, coding: Coding, estimators: int, points: Array) -> Scores:
    """A few points at a time. A class or a logit becomes the only response."""
    step, parts = WORKSPACE // max(points.shape[2], estimators * coding.classes), []
    for part in slices(points.shape[1], step):
        parts.append(scores := fit.predict(points[:, part]))
        if coding.classes > 2 or coding.output == "logit":
            scores.values = coding.values(scores.values)[..., None]
    return Scores.joined(parts)


def _on_training_set(loss: type[Loss], fit: Fit, scores: Scores, batch: Batch) -> dict[str, Array]:
    """Each (sets, estimators)."""
    leverage = fit.leverage(batch.X)
    predicted = loss.predicted(scores.values[..., 0], batch.coding)
    errors = loss.of_outcomes(predicted, batch.coding.outcomes(batch.Y)[..., None])
    if leverage is None:
        return {"train_error": errors.mean(1)}
    if scores.variance_noise is not None:
        # The mean over the noise, of which a fit follows the share `leverage` at each row.
        noise = np.expand_dims(np.asarray(batch.noise_variance), -1)
        errors += scores.variance_noise + noise * (1 - 2 * leverage)
    return {"train_error": np.maximum(errors.mean(1), 0), "degrees_of_freedom": leverage.sum(1)}
