"""Sweeps, designs, losses and nested estimators, from the config's keys alone."""

import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.ensemble import BaggingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from biasvar import BiasvarError, LeastSquares, compare, replay, run_study
from project import Project

SMALL = {"target": "linear", "n_train": 30, "dimensions": 2, "replicates": 200}
PLANE = SMALL | {"inputs": "gaussian", "estimators": {"least_squares": {}}}
SWEPT = PLANE | {
    "target": {"function": "linear", "params": {"norm": [1, 3], "nonzero": 2}},
    "inputs": {"kind": "gaussian", "correlation": [0, 0.5]},
    "snr": {"log": [1, 4], "n": 2},
    "at": {"random": 5},
}


def test_each_swept_key_is_a_dimension_whose_cells_equal_single_studies():
    study = run_study(**SWEPT)
    assert study.mse.dims == ("estimator", "n_train", "dimension", "snr", "correlation", "norm")
    assert_allclose(study.noise.squeeze(), 1 / study.snr * (1 + study.correlation) * study.norm**2)
    assert (abs(study.mse - study.mse_exact) < 4 * study.mse_se).all()
    single = {"target": {"function": "linear", "params": {"norm": 3, "nonzero": 2}}, "snr": 4}
    alone = run_study(**SWEPT | single | {"inputs": {"kind": "gaussian", "correlation": 0.5}})
    for name in "mse", "truth":
        cell = study[name].sel(correlation=0.5, norm=3).sel({"snr": 4} if name == "mse" else {})
        assert_array_equal(cell, alone[name])
    xr.testing.assert_identical(study, run_study(**json.loads(study.config)))


def test_adding_a_value_computes_only_what_is_new_and_fits_speak_to_the_log(here):
    keys = {"target": {"function": "m.py:f", "params": {"shape": ["odd", "even"], "at": [[1, 2]]}}}
    keys |= {"replicates": 20, "noise_sd": [1], "estimators": {"m": {"class": "m.py:Noisy"}}}
    project = Project(here, {"studies": {"s": SMALL | keys}, "figures": {"dpi": 40}})
    project.write(
        "m.py",
        """
import warnings
def f(X, shape, at): return X[:, 0] ** at[shape == "even"]
class Noisy:
    def fit(self, X, y):
        print("chatter")
        warnings.warn("careful", RuntimeWarning)
        warnings.warn(f"mean {y.mean()}")
    def predict(self, X): return X[:, 0]
""",
    )
    output = project.run()
    assert "chatter" not in output and "careful" not in output and "fits gave warnings" in output
    study = project.open("studies/s")
    assert (study.warnings == 40).all()
    assert study.first_warnings.str.match(r"RuntimeWarning: careful\nUserWarning: mean").all()
    for log in here.glob("logs/simulate_block/s/*"):
        log.unlink()
    project.run("--config", "studies={s: {noise_sd: [1, 2]}}")
    logs = "".join(log.read_text() for log in here.glob("logs/simulate_block/s/*"))
    assert logs.count("chatter") == 2 * 20 and logs.count("RuntimeWarning: careful") == 2
    table = pd.read_csv(here / "data/studies/s.csv")
    assert table.noise_sd.tolist() == [1, 1, 2, 2] and table["shape"][1] == "even"


def test_from_python_a_warning_is_shown_once_and_printing_soon_stops(capsys):
    class Noisy(LeastSquares):
        def fit(self, X, y):
            print("chatter")
            warnings.warn("careful", stacklevel=1)
            return super().fit(X, y)

    with pytest.warns(UserWarning, match="careful") as shown:
        study = run_study(**SMALL, estimators={"noisy": Noisy})
    assert study.warnings == 200 and len(shown) == 1
    assert capsys.readouterr().out.count("chatter") == 10


def test_a_k_beyond_some_n_leaves_those_cells_empty(tmp_path):
    keys = SMALL | {"n_train": {"log": [4, 100], "n": 3}, "estimators": {"knn": {"k": [5, 50]}}}
    project = Project(tmp_path, {"studies": {"s": keys}, "figures": {"dpi": 40}})
    assert "not resolved" not in project.run()
    study = project.open("studies/s").squeeze()
    assert study.n_train.values.tolist() == [4, 20, 100]
    assert_array_equal(study.mse.notnull(), [[0, 1, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    ("noise", "law"),
    [
        ("laplace", stats.laplace(scale=0.5**0.5)),
        ({"kind": "student_t", "df": 5}, stats.t(5, scale=0.6**0.5)),
        (lambda rng, n: rng.exponential(size=n) - 1, stats.expon(-1)),
    ],
)
def test_the_noise_has_its_law_with_variance_one(noise, law):
    X, y = replay(0, target="linear", noise=noise, noise_sd=2, n_train=20_000, dimension=1)
    assert stats.kstest((y - X[:, 0]) / 2, law.cdf).pvalue > 0.001 and law.var() == pytest.approx(1)


def test_shifted_test_points_and_a_grid():
    shifted = {"random": 20, "inputs": {"kind": "gaussian", "mean": [0, 2]}}
    study = run_study(**PLANE | {"noise_sd": 1, "at": shifted, "replicates": 2000}).squeeze()
    distance = 2 * (1 + study.test_mean**2)
    assert (abs(study.mse - (1 + (30 * distance + 2) / 26) / 30) < 4 * study.mse_se).all()
    on_grid = run_study(**SMALL, inputs={"low": 0, "high": 4}, at={"grid": 3})
    assert_array_equal(on_grid.x.squeeze(), [[0, 2], [2, 2], [4, 2]])


def test_training_error_of_any_estimator_on_fixed_and_random_designs():
    keys = PLANE | {"noise_sd": 2, "train_error": True, "replicates": 1500}
    keys["estimators"] = {"least_squares": {}, "twin": LeastSquares()}
    for at in "training", {"random": 3}:
        study = run_study(**keys, at=at).squeeze()
        assert (abs(study.train_error - 4 * 27 / 30) <= 4 * study.train_error_se + 1e-9).all()
        assert_allclose(study.degrees_of_freedom, [3, np.nan])
        found = compare(study, "twin", "least_squares")
        assert abs(found.mse_difference) < 4 * found.mse_difference_se


def chance(X):
    return 1 / (1 + np.exp(-4 * X[:, 0]))


CLASSES = {"target": chance, "loss": "zero_one", "n_train": 20, "dimensions": 3}
CLASSES["estimators"] = {"least_squares": {}, "knn": {"k": 3}}


def test_zero_one_terms_equal_brute_force():
    study = run_study(**CLASSES, at={"random": 9}, replicates=101, keep_predictions=True)
    eta, says_one = study.truth, study.predictions
    assert_allclose(
        study.loss, (says_one * (1 - eta) + (1 - says_one) * eta).mean(["replicate", "point"])
    )
    is_biased = (says_one.mean("replicate") > 0.5) != (eta > 0.5)
    assert_allclose(study.bias, (is_biased * abs(2 * eta - 1)).mean("point"))
    assert_allclose(
        study.loss, study.noise + study.bias + study.variance_hurts - study.variance_helps
    )
    X, y = replay(4, **CLASSES)
    assert_array_equal(says_one[0, 0, 0, 4], LeastSquares().fit(X, y).classify(study.x[0]))


def test_the_inflated_zero_one_bias_stays_inside_its_error_bar():
    keys = {"target": "step", "inputs": {"low": 0}, "loss": "zero_one", "n_train": 80}
    keys |= {"dimensions": 20, "at": {"points": np.random.default_rng(0).random((300, 20))}}
    truth = run_study(**keys, replicates=20_000)
    runs = xr.concat([run_study(**keys, replicates=20, seed=seed) for seed in range(40)], "seed")
    assert runs.bias.mean() > 2 * truth.bias  # so there is something to cover
    assert 0.3 < runs.bias_inflation.mean() / (runs.bias.mean() - truth.bias) < 2
    for term in "bias", "loss":
        assert (abs(runs[term] - truth[term]) > 1.96 * runs[f"{term}_se"]).mean() <= 0.1


def test_a_classification_study_gets_its_figures_and_report(tmp_path):
    keys = CLASSES | {"target": "step", "at": 0.8, "train_error": True, "replicates": "auto"}
    studies = {"over": keys | {"dimensions": [1, 8], "precision": 0.2, "max_replicates": 500}}
    studies["one"] = keys | {"replicates": 50}
    project = Project(tmp_path, {"studies": studies, "figures": {"dpi": 40}})
    assert re.search(r"Error rate, p = 8 +Least squares +\S+ +It leads 3-NN", project.run())
    drawn = {path.stem for path in tmp_path.glob("figures/studies/over/*")}
    assert drawn == {"bias_variance", "neighbor_distance", "best", "train_test"}
    assert "the bias is inflated by" in project.read("figures/report.html")


def test_nested_estimators_and_pipelines_equal_the_objects():
    tree = {"class": "sklearn.tree.DecisionTreeRegressor", "params": {"max_depth": [1, 3]}}
    scaler, svr = {"class": "sklearn.preprocessing.StandardScaler"}, {"class": "sklearn.svm.SVR"}
    whole = {"bootstrap": False, "n_estimators": 2}
    estimators = {
        "bagged": {
            "class": "sklearn.ensemble.BaggingRegressor",
            "params": {"estimator": tree} | whole,
        },
        "scaled": {
            "steps": [scaler, svr | {"params": {"C": [1, 10]}}],
            "params": {"svr__epsilon": 0.3},
        },
        "twin_a": BaggingRegressor(DecisionTreeRegressor(max_depth=1), **whole),
        "twin_b": make_pipeline(StandardScaler(), SVR(C=10, epsilon=0.3)),
    }
    study = run_study(**SMALL | {"replicates": 5, "noise_sd": 1}, estimators=estimators)
    predicted = study.first_predictions
    assert_allclose(
        predicted.sel(estimator=["bagged(max_depth=1)", "scaled(C=10)"]),
        predicted.sel(estimator=["twin_a", "twin_b"]),
    )
    assert_array_equal(study.max_depth[:3], [1, 3, np.nan])
    assert_allclose(run_study(**json.loads(study.config)).first_predictions, predicted)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"snr": 2, "noise_sd": 1}, "either `noise_sd` or `snr`"),
        ({"noise": "laplace"}, "give `noise_sd` or `snr` too"),
        ({"noise": {"kind": "student_t", "df": 2}, "snr": 1}, "noise.df: should be greater than 2"),
        ({"noise": lambda rng, n: 2 * rng.normal(size=n), "snr": 1}, "and variance [34]"),
        ({"target": "friedman"}, "friedman needs at least 5 dimensions"),
        ({"target": {"function": "linear", "params": {"nrom": 1}}}, "did you mean 'norm'"),
        ({"target": {"function": "linear", "params": {"nonzero": 3}}}, "at least 3 dimensions"),
        ({"loss": "zero_one"}, "must be a probability"),
        ({"at": "training", "design": "random"}, "`design: fixed`"),
        ({"n_train": {"log": [0, 5], "n": 3}}, "two positive ends"),
        ({"estimators": {"e": {"steps": [{"klass": "a.B"}]}}}, "takes only `class` and `params`"),
    ],
)
def test_bad_keys_name_their_cause(keys, message):
    with pytest.raises(BiasvarError, match=message):
        run_study(**SMALL | keys)
