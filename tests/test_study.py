import inspect
import json
import random
import re
import time

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import biasvar
from biasvar import KNN, BiasvarError, compare, replay, run_study
from biasvar.config.dataset import KINDS
from biasvar.config.study import Study
from biasvar.core import progress

SMALL = {"target": "cubic", "noise_sd": 0.5, "n_train": 30, "dimensions": 3, "replicates": 40}


class Mean:
    def fit(self, X, y):
        self.mean = y.mean()

    def predict(self, X):
        return np.full(len(X), self.mean)


class Vandal(Mean):
    def fit(self, X, y):
        super().fit(X, y)
        np.random.seed(0)
        X[:], y[:] = 0, 0

    def predict(self, X):
        X[:] = 99
        return super().predict(X)


class Jitter(Mean):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def predict(self, X):
        seeded = np.random.default_rng(self.random_state).normal()
        return np.full(len(X), seeded + np.random.normal() + random.gauss())


@pytest.mark.slow
def test_intervals_cover_the_exact_values():
    keys = {"target": "bump", "dimensions": [4, 5], "replicates": 2000}
    keys["estimators"] = {"knn": {"k": [1, 3]}}
    runs = xr.concat([run_study(seed=seed, **keys) for seed in range(500)], "seed")
    for name in "bias2", "variance", "mse", "mse_difference", "variance_ratio":
        covered = abs(runs[name] - runs[f"{name}_exact"]) < 1.96 * runs[f"{name}_se"]
        assert 0.93 <= covered.sel(estimator="knn(k=3)").mean() <= 0.97, name


@pytest.mark.slow
def test_intervals_cover_over_random_test_points():
    keys = {"target": "linear", "inputs": "gaussian", "noise_sd": 1, "at": {"random": 10}}
    keys |= {"n_train": [30, 40], "dimensions": [2, 3], "estimators": {"least_squares": {}}}
    runs = xr.concat([run_study(seed=seed, replicates=400, **keys) for seed in range(250)], "seed")
    assert 0.93 <= (abs(runs.mse - runs.mse_exact) < 1.96 * runs.mse_se).mean() <= 0.97


def test_built_in_estimators_equal_scikit_learn_on_the_same_training_sets():
    estimators = {
        "knn": {"k": [1, 4]},
        "least_squares": {},
        "near": {
            "class": "sklearn.neighbors.KNeighborsRegressor",
            "params": {"n_neighbors": [1, 4]},
        },
        "plane": LinearRegression(),
    }
    for size in {"at": {"random": 6}}, {"at": {"random": 300}, "n_train": 1000, "replicates": 3}:
        study = run_study(**SMALL | size, estimators=estimators, keep_predictions=True)
        ours = study.sel(estimator=["knn(k=1)", "knn(k=4)", "least_squares"])
        theirs = study.sel(estimator=["near(n_neighbors=1)", "near(n_neighbors=4)", "plane"])
        assert_allclose(ours.predictions, theirs.predictions, atol=1e-10)
    estimators = {name: estimators[name] for name in ("near", "plane")}
    study = run_study(
        **SMALL, at={"points": np.eye(3)}, estimators=estimators, keep_predictions=True
    )
    raw, truth = study.predictions, study.truth
    assert_allclose(study.variance_pointwise, raw.var("replicate", ddof=1), atol=1e-12)
    assert_allclose(study.mse, ((raw - truth) ** 2).mean(["replicate", "point"]))
    assert_allclose(study.epe, study.bias2 + study.variance + 0.25)


def test_numbers_do_not_depend_on_the_rest_of_the_study():
    keys = {"target": "bump", "noise_sd": 0.1, "keep_predictions": True}
    alone = run_study(
        **keys, n_train=500, dimensions=4, replicates=300, estimators={"knn": {}, "j": Jitter}
    )
    wider = run_study(
        **keys,
        n_train=[400, 500],
        dimensions=[2, 4],
        replicates=700,
        block_size=130,
        estimators={"a": Vandal, "j": Jitter, "knn": {"k": [1, 3, 400]}, "least_squares": {}},
    )
    same = wider.sel(estimator=alone.estimator, n_train=[500], dimension=[4], replicate=slice(300))
    assert_array_equal(alone.predictions, same.predictions)


def test_random_estimators_are_random_but_reproducible_and_global_streams_are_kept():
    np.random.seed(5)
    estimators = {"class": Jitter, "object": Jitter(), "trees": ExtraTreesRegressor(2)}
    keys = SMALL | {"estimators": estimators, "replicates": 300}
    first = run_study(**keys)
    assert np.random.random() == np.random.RandomState(5).random()
    xr.testing.assert_identical(first, run_study(**keys))
    assert_allclose(first.variance.values.ravel()[:2], 3, rtol=0.25)
    assert not hasattr(estimators["trees"], "estimators_")


def test_an_estimator_that_is_only_sometimes_random_is_reproducible():
    class Moody(Mean):
        def predict(self, X):
            return super().predict(X) + (np.random.normal() if self.mean > 1.25 else 0)

    keys = SMALL | {"estimators": {"mean": Mean, "moody": Moody}, "keep_predictions": True}
    whole, cut = run_study(**keys).predictions, run_study(**keys, block_size=1).predictions
    assert 0 < (whole[0] != whole[1]).sum() < 20
    assert_array_equal(whole, cut)


def test_own_target_noise_and_sampler():
    study = run_study(
        target=lambda X: X.sum(1),
        noise_sd=lambda X: 0.5 + X[:, 0],
        inputs=lambda rng, n, p: rng.integers(2, size=(n, p)),
        at=[1, 1],
        n_train=10,
        dimensions=2,
        replicates=8000,
        estimators={"mean": Mean},
    ).squeeze()
    assert study.noise == 2.25
    assert abs(study.bias2 - 1) < 4 * study.bias2_se
    assert abs(study.variance - (0.5 + (0.25 + 2.25) / 2) / 10) < 4 * study.variance_se


@pytest.mark.parametrize("sampler", ["auto", "full"])
def test_replay_gives_the_training_set_behind_a_prediction(sampler):
    keys = SMALL | {"n_train": 600, "replicates": 700, "sampler": sampler}
    study = run_study(**keys, seed=3, estimators={"knn": {"k": 3}}, keep_predictions=True)
    assert study.whole_sets == (sampler == "full")
    for replicate in 0, 699:
        X, y = replay(replicate, seed=3, **json.loads(study.config))
        assert X.shape == (600, 3)
        expected = study.predictions.squeeze()[replicate]
        assert_allclose(KNeighborsRegressor(3).fit(X, y).predict([[0, 0, 0]]), expected)


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (lambda X: 1 / 0, "predict raised ZeroDivisionError"),
        (lambda X: np.full(len(X), np.nan), "NaN"),
        (lambda X: np.zeros((len(X), 2)), r"shape \(1, 2\)"),
        (lambda X: None, r"shape \(\)"),
    ],
)
def test_a_failure_names_the_replicate_and_how_to_replay_it(outcome, cause):
    seen = []

    class Fragile(Mean):
        def fit(self, X, y):
            seen.append(y)

        def predict(self, X):
            return outcome(X) if len(seen) == 20 else np.zeros(len(X))

    with pytest.raises(
        BiasvarError, match=f"bad failed at n_train=30, dimension=3, replicate 19: .*{cause}"
    ) as caught:
        run_study(**SMALL, estimators={"bad": Fragile})
    _, y = eval(re.search(r"biasvar\.replay.*", str(caught.value))[0], {"biasvar": biasvar})
    assert len(seen) == 20
    assert_array_equal(y, seen[-1])


def test_comparisons_are_paired():
    study = run_study(
        **SMALL | {"noise_sd": 0, "replicates": 256},
        estimators={"knn": {"k": [4, 5]}, "twin": KNN(4)},
        sampler="full",
        keep_predictions=True,
    )
    losses = ((study.predictions - study.truth) ** 2).squeeze()
    change = losses.sel(estimator="knn(k=5)") - losses.sel(estimator="twin")
    found = compare(study, "knn(k=5)", "twin")
    assert_allclose(found.mse_difference, change.mean())
    assert_allclose(found.mse_difference_se, change.std(ddof=1) / np.sqrt(256))
    assert_allclose(study.mse_ratio_se.sel(estimator="twin"), 0, atol=1e-12)


def test_the_advised_replicates_reach_the_precision():
    needed = run_study(**SMALL | {"replicates": 3000}, precision=0.005).replicates_needed.item()
    study = run_study(**SMALL | {"replicates": needed})
    assert (study.mse_se / study.mse).item() == pytest.approx(0.005, rel=0.2)


def test_edits_to_the_users_files_are_seen(here):
    (here / "model.py").write_text(
        "from helper import LEVEL\ndef f(X): return X[:, 0] * 0 + LEVEL\n"
    )
    for level in 1, 2:
        (here / "helper.py").write_text(f"LEVEL = {level}\n")
        assert run_study(**SMALL | {"target": "model.py:f"}).truth == level


def test_files_in_two_folders_keep_their_own_helpers(here):
    for folder, level in ("a", 1), ("b", 2):
        (here / folder).mkdir()
        (here / folder / "helper.py").write_text(f"LEVEL = {level}\n")
        (here / folder / "m.py").write_text(
            "import helper\nf = lambda X: X[:, 0] * 0 + helper.LEVEL"
        )
    study = run_study(**SMALL | {"target": "a/m.py:f", "noise_sd": "b/m.py:f"})
    assert (study.truth, study.noise) == (1, 4)


def test_a_target_that_adds_its_own_noise_is_refused():
    with pytest.raises(BiasvarError, match="give noise as `noise_sd`"):
        run_study(**SMALL | {"target": lambda X: X[:, 0] + np.random.normal(size=len(X))})


def test_there_is_no_ratio_to_a_perfect_baseline():
    keys = SMALL | {"target": "linear", "noise_sd": 0}
    assert run_study(**keys, estimators={"least_squares": {}, "knn": {}}).epe_ratio[1].isnull()


def test_ranges_and_arrays_are_sweeps():
    params = {"alpha": np.logspace(-1, -0.5, 2), "max_iter": "8..9"}
    study = run_study(
        **SMALL, estimators={"r": {"class": "sklearn.linear_model.Ridge", "params": params}}
    )
    assert study.estimator[[0, 3]].values.tolist() == [
        "r(alpha=0.1, max_iter=8)",
        "r(alpha=0.316228, max_iter=9)",
    ]


def test_long_runs_show_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)

    class Slow(Mean):
        def fit(self, X, y):
            time.sleep(0.21)
            super().fit(X, y)

    run_study(**SMALL | {"replicates": 5}, estimators={"mean": Slow})
    assert re.search(r"40% done, about \d:\d\d:\d\d left", capsys.readouterr().err)


@pytest.mark.parametrize("dimensions", [3, 40])
def test_the_ridge_path_equals_scikit_learn_in_studies_and_on_datasets(dimensions):
    penalties = [0.01, 2, 50]
    estimators = {"ridge": {"penalty": penalties}}
    estimators["theirs"] = {"class": Ridge, "params": {"alpha": penalties}}
    keys = SMALL | {"dimensions": dimensions, "at": {"random": 4}}
    for values in (
        run_study(**keys, estimators=estimators).first_predictions,
        biasvar.fit_dataset(estimators=estimators).surface,
        biasvar.resample_dataset(estimators=estimators, resamples=5).variance,
    ):
        assert_allclose(values[:3], values[3:], atol=1e-6)


def test_the_functions_keywords_are_the_keys_of_the_config():
    keywords = inspect.signature(run_study).parameters
    assert set(keywords) == {*Study.model_fields, "seed", "n_jobs"}
    defaults = {
        name: keyword.default for name, keyword in keywords.items() if keyword.default is not None
    }
    del defaults["seed"]
    assert Study(target="bump", **defaults).model_dump() == Study(target="bump").model_dump()
    fields = [field for kind in KINDS.values() for field in kind.model_fields.items()]
    keys = {"seed", *(field.alias or name for name, field in fields)}
    for function in biasvar.fit_dataset, biasvar.resample_dataset:
        assert set(inspect.signature(function).parameters) - {"n_jobs"} == keys
    with pytest.raises(BiasvarError, match="did you mean 'replicates'"):
        run_study(target="bump", replicate=5)
