"""Other people's estimators get a fresh start and their own seed in every replicate."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from biasvar import fit_dataset, run_study

KEYS = {"target": "cubic", "n_train": 20, "dimensions": 2, "replicates": 400}


class Keywords:
    """As XGBoost's: the seed is not in the signature, and an unset one is the same every time."""

    def __init__(self, **keywords):
        self.keywords = {"random_state": None} | keywords

    def get_params(self, deep=True):
        return self.keywords

    def set_params(self, **keywords):
        self.keywords |= keywords

    def fit(self, X, y):
        self.level = np.random.default_rng(self.keywords["random_state"] or 0).normal()

    def predict(self, X):
        return np.full(len(X), self.level)


class Shift(TransformerMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y=None):
        self.shift_ = np.random.default_rng(self.random_state or 0).normal()
        return self

    def transform(self, X):
        return X + self.shift_


class FirstColumn(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return X[:, 0]


def two_shifts():
    return make_pipeline(Shift(), Shift(), FirstColumn())


@pytest.mark.parametrize(
    ("entry", "variance"),
    [
        (Keywords, 1),
        (Keywords(), 1),
        ({"class": Keywords, "params": {"random_state": 3}}, 0),
        (two_shifts, 2),  # 4 if the steps shared a seed
        (two_shifts(), 2),
        (make_pipeline(Shift(5), Shift(), FirstColumn()), 1),
    ],
)
def test_every_unset_seed_is_set(entry, variance):
    study = run_study(**KEYS, estimators={"e": entry})
    assert study.variance.item() == pytest.approx(variance, rel=0.25)


def test_an_earlier_fit_is_not_carried_into_the_replicates():
    def forest():
        return RandomForestRegressor(2, warm_start=True, random_state=0)

    fitted, keys = forest().fit([[0, 0]], [100]), KEYS | {"replicates": 5}
    expected = run_study(**keys, estimators={"e": forest()}).first_predictions
    for entry in fitted, lambda: fitted, make_pipeline(fitted):
        assert_array_equal(run_study(**keys, estimators={"e": entry}).first_predictions, expected)
    assert fitted.predict([[0, 0]]) == 100


def test_provenance_holds_an_objects_parameters():
    study = run_study(**KEYS | {"replicates": 5}, estimators={"e": Ridge(100)})
    config = json.loads(study.config)
    assert config["estimators"]["e"]["params"]["alpha"] == 100
    assert_array_equal(run_study(**config).mse, study.mse)
    nested = run_study(**KEYS | {"replicates": 5}, estimators={"e": make_pipeline(Ridge(7.5))})
    assert '"alpha": 7.5' in nested.config


def test_a_mixin_without_base_estimator():
    class Mean(RegressorMixin):
        def fit(self, X, y):
            self.level = y.mean()

        def predict(self, X):
            return np.full(len(X), self.level)

    assert fit_dataset(estimators={"mean": Mean}).test_error == 0.5
