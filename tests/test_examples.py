"""Each example runs through the workflow at a small size, and is held against what is known."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from biasvar import replay
from project import ROOT, Project

MANUAL = (ROOT / "docs/examples.md").read_text(encoding="utf-8")


@pytest.fixture
def example(tmp_path):
    def run(name, figure, smaller="{}"):
        text = (ROOT / "config/examples" / name / "config/config.yaml").read_text(encoding="utf-8")
        assert text in MANUAL and len(text.splitlines()) <= 25
        project = Project(tmp_path, text)
        for file in (ROOT / "config/examples" / name).glob("*.py"):
            shutil.copy(file, tmp_path)
        project.run("--config", f"studies={{{name}: {smaller}}}", "figures={dpi: 40}")
        assert (tmp_path / f"figures/studies/{name}/{figure}.png").exists()
        return project.open(f"studies/{name}")

    return run


def within_errors(study, term, expected, slack=1e-12):
    return (abs(study[term] - expected) < 4 * study[f"{term}_se"] + slack).all()


def test_double_descent(example):
    study = example("double_descent", "best", "{dimensions: [8, 24, 40, 60, 200], replicates: 400}")
    plane, n, r2 = study.sel(estimator="least_squares", n_train=40), 40, 2.236**2
    tall, wide = plane.sel(dimension=[8, 24]), plane.sel(dimension=[60, 200])
    share = n / wide.dimension
    assert within_errors(tall, "mse", tall.dimension / (n - tall.dimension - 1))
    assert within_errors(wide, "bias2", r2 * (1 - share) ** 2)
    assert within_errors(wide, "variance_inputs", r2 * share * (1 - share))
    assert within_errors(wide, "variance_noise", n / (wide.dimension - n - 1))
    assert_allclose(wide.mse_exact, r2 * (1 - share) + n / (wide.dimension - n - 1))
    assert plane.mse_exact.sel(dimension=40) == np.inf


def test_flexibility(example):
    study = example("flexibility", "train_test").squeeze()
    assert_allclose(study.degrees_of_freedom, (80 / study.k).fillna(study.degree + 1))
    assert_allclose(study.epe - study.train_error, 2 * 0.25 * study.degrees_of_freedom / 80)


def test_polynomials(example):
    study = example("polynomials", "fits").squeeze("n_train").isel(dimension=0)
    X, _ = replay(0, **json.loads(study.config))
    for degree, label in zip(study.degree.values, study.estimator, strict=True):
        model = make_pipeline(PolynomialFeatures(degree), LinearRegression(tol=1e-14))
        weights = model.fit(2 * X - 1, np.eye(25)).predict(2 * study.x.values - 1)
        terms = study.sel(estimator=label)
        assert_allclose(terms.mean_prediction, weights @ np.sin(2 * np.pi * X[:, 0]), atol=1e-7)
        assert_allclose(terms.variance_pointwise, 0.09 * (weights**2).sum(1), rtol=1e-6)


def test_zero_one(example):
    study = example("zero_one", "bias_variance", "{replicates: 300}").squeeze()
    chosen = study.swap_dims(estimator="k").sel(k=[1, 11, 21, 49])
    assert within_errors(chosen, "loss", [0.308, 0.223, 0.215, 0.268], slack=0.002)
    assert (chosen.loss_se < 0.006).all()


def test_local_methods(example):
    study = example("local_methods", "best", "{dimensions: [1, 5, 12], replicates: 1000}")
    knn = study.sel(estimator=study.family == "knn")
    assert within_errors(knn, "mse", knn.mse_exact)
    assert (study.mse.min("estimator").diff("dimension") > 0).all()


def test_convergence(example):
    study = example("convergence", "best", "{n_train: [1000, 30_000]}")
    least = study.mse.min("estimator")
    slope = np.log(least[1] / least[0]) / np.log(30)
    assert_allclose(slope, -4 / (4 + study.dimension), atol=0.04)


def test_ensembles(example):
    smaller = "{snr: [1], replicates: 40, estimators: {forest: {params: {max_features: [2, 7]}}}}"
    study = example("ensembles", "estimators", smaller)
    rng, losses = np.random.default_rng(0), []

    def f(X):
        return (
            10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
        )

    sd = f(rng.random((100_000, 5))).std()
    for seed in range(40):
        X, at = rng.random((2, 100, 10))
        forest = RandomForestRegressor(30, max_features=2, random_state=seed)
        losses.append(
            ((forest.fit(X, f(X) + sd * rng.normal(size=100)).predict(at) - f(at)) ** 2).mean()
        )
    terms = study.sel(estimator="forest(max_features=2)")
    assert within_errors(terms, "mse", np.mean(losses), slack=2 * np.std(losses) / 40**0.5)
    assert_allclose(terms.noise, sd**2, rtol=0.02)
    assert study.mse.sel(estimator="tree") > 2 * study.mse.sel(estimator="bagging")


def test_trunk(example):
    study = example("trunk", "best", "{replicates: 150}").squeeze("n_train")
    length = np.sqrt([(1 / np.arange(1, p + 1)).sum() for p in study.dimension.values])
    assert_allclose(study.noise_exact[0], norm.cdf(-length))
    assert_allclose(study.noise[0], [0.1587, 0.0654, 0.0289, 0.0114, 0.0046], atol=5e-5)
    nearest = study.sel(estimator="nearest_mean")
    assert within_errors(nearest, "loss", [0.165, 0.080, 0.053, 0.073, 0.213], slack=0.001)
    rng, mean = np.random.default_rng(0), np.arange(1, 101) ** -0.5
    for label, model in {
        "LDA": LinearDiscriminantAnalysis(),
        "naive_Bayes": GaussianNB(),
        "logistic": LogisticRegression(),
        "knn(k=5)": KNeighborsClassifier(5),
    }.items():
        errors = []
        for _ in range(150):
            y = rng.integers(2, size=220)
            X = rng.normal(size=(220, 100)) + np.outer(2 * y - 1, mean)
            errors.append(1 - model.fit(X[:20], y[:20]).score(X[20:], y[20:]))
        cell = study.sel(estimator=label, dimension=100)
        assert within_errors(cell, "loss", np.mean(errors), slack=2 * np.std(errors) / 150**0.5)


def test_tuning(example):
    study = example("tuning", "held_out_knn", "{replicates: 400}").squeeze()
    for entry in "knn", "ridge":
        tuned = study.sel(estimator=f"{entry}(tuned)")
        assert tuned.mse > study.mse.sel(estimator=study.family == entry).min() + 2 * tuned.mse_se
        assert np.corrcoef(tuned.cv_error_each, tuned.error_each)[0, 1] < 0.3


def test_sparse(example):
    study = example("sparse", "best", "{snr: [0.1, 10], inputs: {ar1: [0.35]}, replicates: 100}")
    tuned = study.mse.sel(estimator=["lasso(tuned)", "stepwise(tuned)"]).squeeze()
    assert tuned.idxmin("estimator").values.tolist() == ["lasso(tuned)", "stepwise(tuned)"]
    X, y = replay(0, **json.loads(study.config) | {"snr": 0.1})
    everything = [(np.arange(100), np.arange(100))]
    selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=4, cv=everything)
    model = make_pipeline(selector, LinearRegression()).fit(X, y)
    cell = study.sel(estimator="stepwise(size=4)", snr=0.1).squeeze()
    assert_allclose(cell.first_predictions[0], model.predict(cell.x))
