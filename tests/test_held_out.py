"""Cross-validation and resampling of tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar import fit_dataset, resample_dataset

CASES = Path(__file__).parent / "cases"
LINEAR = {"least_squares": {}}


def frame(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("standardize", [True, False])
def test_leave_one_out_equals_a_fit_for_each_row(standardize):
    rng = np.random.default_rng(0)
    X = rng.standard_t(3, size=(60, 4)) * [1, 10, 0.1, 3]
    y = X[:, 0] + rng.normal(size=60)
    estimators = LINEAR | {"knn": {"k": [1, 9]}, "ridge": {"penalty": 7}}
    fit = fit_dataset(
        data=frame(X, y), response="y", folds=60, standardize=standardize, estimators=estimators
    )
    models = LinearRegression(), KNeighborsRegressor(1), KNeighborsRegressor(9), Ridge(7)
    for model, error in zip(models, fit.test_error, strict=True):
        scaled = make_pipeline(StandardScaler(with_std=standardize), model)
        assert_allclose(
            error, np.mean((cross_val_predict(scaled, X, y, cv=LeaveOneOut()) - y) ** 2)
        )


def test_a_rare_class_leaves_the_error_uncertain():
    fit = fit_dataset(path=CASES / "rare_class.csv", label="y", estimators=LINEAR)
    assert_allclose([fit.test_error[0], fit.test_error_se[0]], [0.1, 0.030 * 2**0.5], atol=5e-4)


@pytest.mark.parametrize("outcome", ["label", "response"])
def test_two_standard_errors_cover_the_fits_true_error(outcome):
    """With a rare class, and in a weak regression."""
    rng = np.random.default_rng(2)

    def draw(n):
        X = rng.normal(size=(n, 3))
        y = 0.3 * X[:, 0] + rng.normal(size=n)
        return X, y > 1.3 if outcome == "label" else y

    (fresh_x, fresh_y), covered = draw(50_000), []
    for _ in range(150):
        X, y = draw(200)
        fit = fit_dataset(data=frame(X, y), **{outcome: "y"}, estimators=LINEAR)
        values = LinearRegression().fit(X, y).predict(fresh_x)
        losses = (values > 0.5) != fresh_y if outcome == "label" else (values - fresh_y) ** 2
        covered.append(abs(fit.test_error.item() - losses.mean()) < 2 * fit.test_error_se.item())
    assert 0.9 <= np.mean(covered) < 1


def test_copies_are_held_out_together_in_resampling_too():
    keys = {"path": CASES / "duplicate_rows.csv", "label": "y", "estimators": {"knn": {"k": 1}}}
    assert resample_dataset(**keys).loss > 0.4
    assert resample_dataset(**keys, copies="apart").loss < 0.35


def test_a_training_set_may_lack_a_class():
    y = np.arange(60) < 5
    data = frame(np.random.default_rng(0).normal(size=(60, 2)) + 9 * y[:, None], y)
    terms = resample_dataset(data=data, label="y", estimators={"own": LogisticRegression})
    assert 0 < terms.loss < 0.03


def test_a_learning_curve_follows_the_closed_form():
    rng, sizes = np.random.default_rng(3), np.array([15, 40, 120])
    X = rng.normal(size=(6000, 3))
    data = frame(X, X.sum(1) + rng.normal(size=6000))
    terms = resample_dataset(data=data, response="y", n_train=sizes.tolist(), estimators=LINEAR)
    variance = (1 + 1 / sizes) * (sizes - 2) / (sizes - 3 - 2) - 1
    assert (abs(terms.variance - variance) < 4 * terms.variance_se).all()
    assert (terms.variance_se < 0.1 * variance).all()
    assert_allclose(terms.loss, terms.variance + terms.bias_and_noise)
