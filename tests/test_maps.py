"""Decision maps agree with the errors printed above them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from biasvar import fit_dataset
from project import Project


def test_the_penguins_lie_in_the_regions_of_their_predictions(reference):
    fit = fit_dataset(path=reference / "penguins.csv", label="species")
    assert_allclose(fit.shown_wrong.mean("shown"), fit.train_error)
    linear = fit.sel(estimator="least_squares")
    assert linear.map_agreement == 1
    under = linear.surface.sel(
        grid_x=linear.shown_x[:, 0], grid_y=linear.shown_x[:, 1], method="nearest"
    )
    assert abs((under != linear.shown_y).sum() - linear.shown_wrong.sum()) <= 1


def test_a_plane_that_hides_the_fit_is_known_to():
    X = np.random.default_rng(0).normal(size=(400, 8))
    data = pd.DataFrame(X).add_prefix("x").assign(y=(X**2).sum(1) > 7.3)
    fit = fit_dataset(data=data, label="y", estimators={"knn": {"k": 1}})
    assert fit.map_agreement < 0.8


def test_the_surface_of_a_classifier_is_its_probability():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 2))
    y = (X[:, 0] + rng.normal(size=80) > 0).astype(int)
    data = pd.DataFrame(X, columns=["a", "b"]).assign(y=y)
    fit = fit_dataset(data=data, label="y", standardize=False, estimators={"m": LogisticRegression})
    grid = np.dstack(np.meshgrid(fit.grid_x, fit.grid_y)).reshape(-1, 2)
    expected = LogisticRegression().fit(X, y).predict_proba(grid)[:, 1]
    assert_allclose(fit.surface.values.ravel(), expected, atol=1e-6)


def test_the_books_own_mixture_gives_its_errors(reference):
    files = {
        "path": reference / "esl_mixture_train.csv",
        "means": reference / "esl_mixture_means.csv",
    }
    fit = fit_dataset(kind="mixture", **files)
    assert_allclose(fit.train_error, [0.27, 0, 0.155])
    assert fit.bayes_error == pytest.approx(0.2076, abs=1e-4)


def test_a_mixtures_files_are_inputs_of_the_workflow(tmp_path):
    config = "datasets: {m: {kind: mixture, path: t.csv, means: m.csv, n_train: [20, 40]}}"
    project = Project(tmp_path, config + "\nfigures: {dpi: 40}")
    project.write("t.csv", "x1,x2,y\n" + "".join(f"{i / 9},{i % 7},{i % 2}\n" for i in range(40)))
    for gap in 1, 2:
        project.write("m.csv", f"x1,x2,y\n0,0,0\n{gap},0,1\n")
        project.run()
        bayes_error = norm.cdf(-gap / 2 / np.sqrt(0.2))
        assert project.open("fits/m").bayes_error == pytest.approx(bayes_error, abs=1e-4)
    assert project.open("fits/m").n_train == 40
    assert (tmp_path / "figures/datasets/m/learning_curve.png").exists()
