"""The user's estimator against a built-in one is as precise as a plain paired loop."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor

from biasvar import Ridge, compare, replay, run_study
from biasvar.analysis.analysis import Analysis
from biasvar.analysis.ranking import ranked
from project import Project

KEYS = {"target": "linear", "inputs": "gaussian", "noise_sd": 1, "n_train": 20, "dimensions": 5}
OURS = "ridge(penalty=1)"


@pytest.mark.parametrize(
    "design",
    [
        {"at": 1.0},
        {"at": {"random": 10}},
        {"at": {"random": 10}, "replicates": 24},
        {"at": "training"},
        {"at": 1.0, "estimators": {"ridge": {"penalty": {"log": [0.1, 10], "n": 21}}}},
        {"at": 1.0, "estimators": {"ridge": {"replicates": 3000}}},
    ],
)
def test_a_copy_of_a_built_in_estimator_equals_it(design):
    keys = KEYS | {"replicates": 200} | design
    keys["estimators"] = keys.get("estimators", {"ridge": {}}) | {"mine": Ridge(1)}
    found = compare(run_study(**keys), "mine", OURS)
    for term in "bias2", "variance", "mse", "epe":
        assert abs(found[f"{term}_difference"]) < 1e-9
    assert found.mse_difference_se < 1e-9


def test_neighbor_sampler_is_paired_and_keeps_its_own_terms():
    keys = {"target": "cubic", "dimensions": 3}
    study = run_study(**keys, estimators={"knn": {"k": 3}, "mine": KNeighborsRegressor(3)})
    assert study.replicates.values.ravel().tolist() == [100_000, 1000]
    for result in study, study.squeeze(), study.squeeze(drop=True):
        assert abs(compare(result, "mine", "knn(k=3)").mse_difference) < 1e-12
        assert abs(compare(result, "knn(k=3)", "mine").mse_ratio - 1) < 1e-12
    assert study.mse[0] == run_study(**keys, estimators={"knn": {"k": 3}}).mse
    X, _ = replay(0, estimator="knn(k=3)", **json.loads(study.config))
    assert X.shape == (1000, 3)


@pytest.mark.parametrize("model", [Ridge(1e3), DummyRegressor(strategy="constant", constant=1)])
def test_terms_do_not_depend_on_a_built_in_estimator(model):
    keys = {"target": "cubic", "noise_sd": 1, "n_train": 30, "dimensions": 3, "at": 0.5}
    keys |= {"replicates": 200}
    alone = run_study(**keys, estimators={"mine": model})
    mixed = run_study(**keys, estimators={"mine": model, "least_squares": {}})
    names = ["bias2", "variance", "variance_se", "mse", "mse_se"]
    xr.testing.assert_equal(mixed[names].sel(estimator=["mine"]), alone[names])
    assert_allclose(alone.variance.item(), alone.first_predictions.var(ddof=1), atol=1e-18)


@pytest.mark.parametrize(
    "keys", [{}, {"noise_sd": 0, "target": "cubic", "estimators": {"ridge": {"replicates": 900}}}]
)
def test_difference_and_ratio_equal_a_paired_loop(keys):
    keys = KEYS | {"at": 1.0, "replicates": 150, "estimators": {"ridge": {}}} | keys
    study = run_study(**keys | {"estimators": keys["estimators"] | {"mine": Ridge(3)}})
    samples = [replay(replicate, **keys) for replicate in range(150)]
    mine, built_in = (
        np.array([Ridge(penalty).fit(X, y).predict(np.ones((1, 5)))[0] for X, y in samples])
        - study.truth.item()
        for penalty in (3, 1)
    )
    differences, actual = mine**2 - built_in**2, compare(study, "mine", OURS)
    assert_allclose(actual.mse_difference.item(), differences.mean())
    both_external = run_study(**keys | {"estimators": {"a": Ridge(1), "b": Ridge(3)}})
    assert_allclose(actual.mse_difference_se, compare(both_external, "b", "a").mse_difference_se)
    assert_allclose(actual.mse_ratio.item(), (mine**2).mean() / (built_in**2).mean())


def test_ranking_follows_the_paired_difference():
    """The user's fit is clearly worse on the same sets, although its MSE is often lower."""
    keys = KEYS | {"at": 1.0, "replicates": 100, "target": "cubic", "noise_sd": 5}
    estimators = {"ridge": {"penalty": 2}, "mine": Ridge(1.9)}
    studies = [run_study(**keys, estimators=estimators, seed=seed) for seed in range(6)]
    assert any(study.mse.idxmin("estimator") == "mine" for study in studies)
    for study in studies:
        (ranking,) = ranked(Analysis(study), "mse")
        assert (ranking.best, ranking.tied) == ("ridge(penalty=2)", [])


@pytest.mark.slow
@pytest.mark.parametrize("at", [1.0, {"random": 5}])
def test_the_difference_is_right_and_its_bar_is_true(at):
    keys = KEYS | {"at": at, "replicates": 120}
    long = run_study(**keys | {"replicates": 50_000}, estimators={"ridge": {"penalty": [1, 3]}})
    truth = long.mse_difference.values.ravel()[1]
    found = []
    for seed in range(60):
        estimators = {"ridge": {}, "mine": Ridge(3)}
        mixed = run_study(**keys, seed=seed, estimators=estimators, baseline=OURS)
        mixed = mixed.sel(estimator="mine").squeeze()
        found.append([mixed.mse_difference, mixed.mse_difference_se])
        assert_allclose(mixed.mse, mixed.bias2 + mixed.variance)
    gaps, se = np.array(found).T
    assert abs(gaps.mean() - truth) < 3 * gaps.std() / np.sqrt(60)
    assert 0.8 < np.sqrt(np.nanmean(se**2)) / gaps.std(ddof=1) < 1.5
    users = {"a": Ridge(1), "b": Ridge(3)}
    loops = [run_study(**keys, seed=seed, estimators=users).mse_difference[1] for seed in range(60)]
    assert_allclose(np.abs(gaps), np.abs(loops).ravel())


def test_the_workflow_gives_the_same_and_keeps_the_users_fits(tmp_path):
    mine = {"mine": {"class": "sklearn.linear_model.Ridge"}}
    mine["few"] = mine["mine"] | {"replicates": 30}
    keys = KEYS | {"at": 1.0, "replicates": 50, "estimators": mine}
    project = Project(tmp_path, {"studies": {"s": keys}})
    project.run("data/studies/s.nc")
    (fits,) = tmp_path.glob("data/blocks/s/mine*")
    written = fits.stat().st_mtime_ns
    project.run("data/studies/s.nc", "--config", "studies={s: {estimators: {ridge: {}}}}")
    assert fits.stat().st_mtime_ns == written
    expected = run_study(**keys | {"estimators": mine | {"ridge": {}}})
    xr.testing.assert_identical(project.open("studies/s"), expected)
    for label in mine:
        assert abs(compare(project.open("studies/s"), label, OURS).mse_difference) < 1e-9
