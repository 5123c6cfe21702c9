import csv
import json
from math import nan

import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import biasvar
from biasvar.figures.settings import PLOTTED
from project import Project

default = pytest.mark.xdist_group("default")


@default
def test_a_study_opens_in_xarray_and_equals_run_study(default_run):
    stored = xr.load_dataset(default_run.folder / "data/studies/noisy_cubic.nc")
    assert stored.bias2.dims == ("estimator", "n_train", "dimension")
    assert all(variable.attrs["long_name"] for variable in stored.variables.values())
    assert stored.format_version == 3 and "numpy" in json.loads(stored.versions)
    again = biasvar.run_study(seed=stored.seed, **json.loads(stored.config))
    xr.testing.assert_identical(stored, again)
    table = pd.read_csv(default_run.folder / "data/studies/noisy_cubic.csv", index_col=[0, 1, 2])
    assert_allclose(table.loc["knn(k=1)"].mse_se, stored.mse_se.sel(estimator="knn(k=1)")[0])


@default
def test_the_default_datasets_make_their_points(default_run):
    points = pd.read_csv(default_run.folder / "data/datasets/gaussians.csv")
    assert points.groupby(["split", "y"]).size().tolist() == [5000, 5000, 100, 100]
    for name in "gaussians", "mixture":
        fit = default_run.open(f"fits/{name}")
        test, train = fit.curve_test_error.values, fit.curve_train_error.values
        assert test.min() + 0.02 < min(test[0], test[-1]) and train[0] == 0 < train[-1]
        plane = fit.sel(estimator="least_squares")
        assert plane.test_error > fit.bayes_error + 0.02
        assert abs(plane.train_error - plane.test_error) < 0.03  # so the sample is typical
        xr.testing.assert_identical(fit, biasvar.fit_dataset(kind=name, seed=fit.seed))


@default
def test_snakemakes_own_report(default_run, tmp_path):
    default_run.run("--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Geometry" in page and "95% bands" in page


def test_parameters_are_coordinates_and_columns(tmp_path):
    tree = {"max_depth": [2, None], "splitter": "random"}
    estimators = {"knn": {"k": [1, 3]}, "ridge": {"penalty": [0.5, 10]}}
    estimators["tree"] = {"class": "sklearn.tree.DecisionTreeRegressor", "params": tree}
    study = {"target": "cubic", "n_train": 9, "dimensions": 1, "replicates": 5}
    project = Project(tmp_path, {"studies": {"s": study | {"estimators": estimators}}})
    project.run("data/studies/s.nc")
    for stored in project.open("studies/s"), pd.read_csv(tmp_path / "data/studies/s.csv"):
        assert list(stored["family"].values) == ["knn", "knn", "ridge", "ridge", "tree", "tree"]
        assert stored["estimator"][3] == "ridge(penalty=10)" and stored["splitter"][4] == "random"
        numbers = [[1, 3, nan, nan, nan, nan], [nan, nan, 0.5, 10, nan, nan], [*[nan] * 4, 2, nan]]
        assert_array_equal([stored["k"], stored["penalty"], stored["max_depth"]], numbers)


def test_the_users_text_stays_text_and_their_file_is_untouched(tmp_path):
    labels = ["=1+1", "$\\frac_a$", "_hidden", "企鹅"]
    text = "$x$,=y,kind\n" + "".join(f"{i % 4 + i / 99},{-i},{labels[i % 4]}\n" for i in range(40))
    table = {"kind": "table", "path": "data/t.csv", "label": "kind", "resamples": 0}
    project = Project(
        tmp_path, {"datasets": {"表": table}, "figures": {"formats": ["svg"], "dpi": 40}}
    )
    project.write("data/t.csv", text)
    assert "missing from font" not in project.run()
    header, *rows = csv.reader((tmp_path / "data/datasets/表.csv").read_text("utf-8").splitlines())
    assert header[:2] == ["$x$", "'=y"] and rows[4][1:3] == ["-4.0", "'=1+1"]
    drawing = (tmp_path / "figures/datasets/表/knn_k1.svg").read_text("utf-8")
    assert all(f">{label}</text>" in drawing for label in ["$x$", *labels])
    project.run("--delete-all-output")
    assert (tmp_path / "data/t.csv").read_text("utf-8") == text


@default
def test_the_median_distance_is_the_books(default_run):
    medians = default_run.open("geometry").median_distance
    assert medians.sel(n_ball=500, density_dimension=10) == pytest.approx(0.5178, abs=5e-5)


def test_a_table_that_lies_under_an_outputs_name_is_never_overwritten(tmp_path):
    project = Project(tmp_path, "datasets: {t: {path: data/datasets/t.csv, label: y}}")
    project.write("data/datasets/t.csv", text := "x,y\n" + "1,a\n2,b\n" * 20)
    assert "lies where the workflow writes" in project.run(succeeds=False)
    assert (tmp_path / "data/datasets/t.csv").read_text() == text


def test_a_classifiers_parameters_reach_its_job_as_they_were_typed(tmp_path):
    weighted = {
        "class": "sklearn.linear_model.LogisticRegression",
        "params": {"class_weight": {0: 1, 1: 1e6}},
    }
    project = Project(tmp_path, {"datasets": {"g": {"estimators": {"weighted": weighted}}}})
    project.run("data/fits/g.nc")
    assert project.open("fits/g").confusion[0, :, 1].sum() > 9000


def test_a_study_gets_a_figure_for_each_axis_that_it_sweeps(tmp_path):
    tree = {"class": "sklearn.tree.DecisionTreeRegressor", "params": {"max_depth": [1, 4]}}
    base = {"target": "step", "replicates": 5, "dimensions": 2, "n_train": 20}
    studies = {
        "none": base,
        "n": base | {"n_train": [10, 100, 1000]},
        "depth": base | {"estimators": {"tree": tree}},
    }
    Project(tmp_path, {"studies": studies, "figures": {"dpi": 40}}).run()
    for name, label in {
        "none": "Squared error",
        "n": "Training set size N",
        "depth": "max_depth",
    }.items():
        shown = Image.open(tmp_path / f"figures/studies/{name}/bias_variance.png").info[PLOTTED]
        assert json.loads(shown)["panels"][0]["xlabel"] == label
