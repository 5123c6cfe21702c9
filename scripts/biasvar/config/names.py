"""The names that results use, which the user's own must not take."""

import re

from biasvar.estimators.family import TRAINING_MEASURES, TUNING_MEASURES
from biasvar.losses.registry import LOSSES, loss_named

_NAMES = {"n_train", "dimension", "estimator", "family", "title", "point", "coordinate", "group"}
_NAMES |= {"rerun"}
_NAMES |= {"replicate", "replicates", "x", "truth", "distance", "error", "warnings", "predictions"}
_NAMES |= {"mean_prediction", "whole_sets", "stopped_short", "test_error", "bias_and_noise"}
_OF_FITS = {"k", "class", "feature", "term", "rss", "coefficients", "confusion", "surface"}
_ENDINGS = (
    "se|exact|each|jackknife|ratio|difference|pointwise|needed|replicates?|warnings|predictions"
    "|rerun"
)


def is_taken(name: str, in_fits_too: bool = False) -> bool:
    terms = [term for loss in LOSSES for term in loss_named(loss).terms]
    taken = _NAMES | {term.name for term in (*terms, *TRAINING_MEASURES, *TUNING_MEASURES)}
    return (
        name in taken
        or (in_fits_too and name in _OF_FITS)
        or bool(re.search(f"_({_ENDINGS})$", name))
    )
