"""Every interval holds or is withheld. `benchmarks/intervals.py` measures the same at length."""

import re

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor

from biasvar import KNN, LeastSquares, Ridge, run_study
from intervals import CLASSES, EASY, HARD, JUMP, PLANE, RANDOM, estimates, rates
from project import Project


@pytest.mark.slow
def test_ordinary_designs_keep_their_bars_and_cover():
    found = [rates(keys, 60 if "at" in keys else 300) for keys in EASY.values()]
    for term in "variance", "mse":
        missed, withheld, ratio = np.array([by_term[term] for by_term in found]).T
        assert 0.03 <= missed.mean() <= 0.07 and missed.max() <= 0.12 and not withheld.any()
        assert ((ratio > 0.8) & (ratio < 1.5)).all()


@pytest.mark.parametrize("design", [name for name in HARD if "30 rep" not in name])
def test_on_hard_designs_few_runs_show_an_interval_that_misses(design):
    assert all(missed <= 0.1 for missed, *_ in rates(HARD[design], 150).values())


@pytest.mark.parametrize("design", CLASSES)
def test_the_error_bars_of_classes_match_the_scatter(design):
    keys = CLASSES[design] | {"at": {"random": 200}, "replicates": 50}
    runs = [estimates(keys, seed) for seed in range(80)]
    for term in "loss", "variance":
        value, se = np.array([(run[term].value, run[term].se) for run in runs]).transpose(1, 0, 2)
        assert 0.8 < se.mean() / value.std(ddof=1) < 1.5


def test_a_difference_of_error_rates_is_paired():
    keys = CLASSES["0-1 loss, 1-NN, step, N = 80, p = 3"] | {
        "at": {"random": 500},
        "replicates": 40,
    }
    keys["estimators"] = {"knn": {"k": [1, 5]}}
    runs = [run_study(**keys, seed=seed).isel(estimator=1) for seed in range(50)]
    scatter = np.std([run.loss_difference for run in runs], ddof=1)
    assert 0.8 < np.mean([run.loss_difference_se for run in runs]) / scatter < 1.5


@pytest.mark.parametrize(("at", "mse"), [(1.0, 0.81), ({"random": 100}, 1.01)])
@pytest.mark.parametrize("replicates", [20, 1003])
def test_a_constant_predictor_is_resolved(at, mse, replicates):
    keys = PLANE | {"at": at, "dimensions": 2, "replicates": replicates, "noise_sd": 0}
    study = run_study(
        **keys | {"estimators": {"c": DummyRegressor(strategy="constant", constant=0.1)}}
    )
    assert abs(study.mse - mse) <= 3 * study.mse_se + 1e-12 < 0.3
    assert study.variance_se < 1e-20


def test_predictions_that_are_merely_tiny_are_no_constant():
    study = run_study(target=lambda X: np.exp(-40 * (X**2).sum(1)), dimensions=16, replicates=200)
    assert 0 < study.variance < 1e-22 and study.variance_se.isnull()


def test_cheap_replicates_are_many_by_default():
    keys = {"target": "bump", "dimensions": 2, "estimators": {"least_squares": {}, "knn": {}}}

    def counts(**given):
        return run_study(**keys, **given).replicates.values.ravel().tolist()

    assert counts() == counts(block_size=4) == [1000, 100_000]
    assert counts(keep_predictions=True) == counts(sampler="full") == [1000, 1000]
    assert counts(replicates=500) == [500, 500]
    assert counts(replicates="auto", precision=0.5) == [256, 100_000]


@pytest.mark.parametrize("replicates", [None, "auto"])
def test_a_rare_jump_is_found(replicates):
    # The nearest point lies beyond 0.007 in half of the sets that have none nearer.
    mse = 1e-4 + 2 / 1001 / 1002 + 0.993**1000 / 2 * 1.016
    keys = JUMP | {"replicates": replicates, "precision": 0.3}
    runs = [estimates(keys, seed)["mse"] for seed in range(40)]
    off = np.array([(run.value - mse) / run.se for run in runs])
    assert (abs(off) < 3.5).all() and 0.6 < off.std() < 1.3


def test_the_default_size_resolves_another_bump():
    study = run_study(target=lambda X: np.exp(-6 * (X**2).sum(1)))
    assert (study.variance_se < 0.05 * study.variance).all()
    # In one dimension the squared miss is about 36 x^4, and |x| is Beta(1, N).
    assert (
        abs(study.mse[0, 0, 0] - 36 * 24 / np.prod(1001.0 + np.arange(4)))
        < 3 * study.mse_se[0, 0, 0]
    )


def test_a_users_target_with_heavy_tails_is_not_resolved_either():
    study = run_study(target=lambda X: np.exp(-8 * (X**2).sum(1)), dimensions=[5, 20])
    assert study.variance_se.isnull().values.ravel().tolist() == [False, True]
    exact = run_study(target="bump", dimensions=[5, 20], replicates=2).mse_exact
    assert (abs(study.mse - exact) < 3 * study.mse_se).all()


def test_fresh_points_shrink_the_scatter_and_the_error():
    keys = RANDOM | {"dimensions": 4}
    runs = xr.concat([run_study(seed=seed, **keys)[["mse"]] for seed in range(20)], "seed")
    assert runs.mse.std() / runs.mse.mean() < 0.56 / 3  # one draw of the points scatters by 56%
    few, many = (run_study(**keys, replicates=count) for count in (1000, 16_000))
    assert (many.mse_se / few.mse_se).item() == pytest.approx(1 / 4, rel=0.35)
    assert 0.7 * many.mse_se < many.mse_se_points <= many.mse_se
    xr.testing.assert_identical(few.x, many.x)


@pytest.mark.parametrize("block_size", [1, 7, 130])
def test_blocks_may_end_inside_a_quartet(block_size):
    keys = PLANE | {"dimensions": 2, "replicates": 599, "estimators": {"ridge": {}, "knn": {}}}
    whole, cut = run_study(**keys), run_study(**keys, block_size=block_size)
    xr.testing.assert_allclose(whole, cut, rtol=1e-7)


@pytest.mark.parametrize(
    "design",
    [
        {"noise_sd": 0.7},
        {"noise_sd": lambda X: 0.2 + X[:, 0] ** 2, "at": [0.5, 0, 0]},
        {"noise_sd": lambda X: 0.2 + X[:, 0] ** 2, "at": {"random": 3}},
        {
            "noise_sd": lambda X: 1 + X[:, 0],
            "inputs": lambda rng, n, p: rng.integers(2, size=(n, p)),
        },
        {"noise_sd": lambda X: 2 + X[:, 0], "n_train": 5, "dimensions": 12},
    ],
)
def test_integrating_the_noise_agrees_with_drawing_it(design):
    estimators = {"least_squares": {}, "knn": {"k": 4}, "ridge": {"penalty": 2}}
    twins = {"least_squares": LeastSquares(), "knn(k=4)": KNN(4), "ridge(penalty=2)": Ridge(2)}
    keys = {"target": "cubic", "n_train": 15, "dimensions": 3, "replicates": 1500} | design
    study = run_study(**keys, estimators=estimators, sampler="full")
    drawn = run_study(
        **keys, estimators={f"twin{i}": twin for i, twin in enumerate(twins.values())}
    )
    for i, label in enumerate(twins):
        terms, twin = study.sel(estimator=label), drawn.isel(estimator=i)
        assert abs(terms.variance - twin.variance) < 3.5 * twin.variance_se < 0.42 * terms.variance
        assert_allclose(terms.variance, terms.variance_inputs + terms.variance_noise)
        # The stored predictions still hold the noise.
        assert_allclose(terms.first_predictions, twin.first_predictions, atol=1e-9)
    assert drawn.variance_noise.isnull().all()


@pytest.mark.parametrize(
    "X", [np.arange(8.0) % 3, np.sin(np.arange(32.0)), np.sin(np.arange(96.0) ** 2)]
)
def test_the_variance_from_noise_is_that_of_the_smoothers_weights(X):
    """With the inputs held still, fitting to the identity gives the weights by brute force."""
    X = X.reshape(8, -1)
    at, sd = X[:1] + 0.5, lambda X: 2 + X[:, 0]
    study = run_study(
        target="cubic",
        inputs=lambda rng, n, p: np.resize(X, (n, p)),
        noise_sd=sd,
        at=at[0],
        n_train=8,
        dimensions=X.shape[1],
        replicates=3,
        estimators={"least_squares": {}, "knn": {"k": [1, 4]}, "ridge": {"penalty": 0.3}},
    )
    models = LeastSquares(), KNN(1), KNN(4), Ridge(0.3)
    weights = np.vstack([model.fit(X, np.eye(8)).predict(at) for model in models])
    assert_allclose(study.variance_noise.squeeze(), weights**2 @ sd(X) ** 2)


@pytest.mark.parametrize("at", [{"random": 20}, 0.5])
def test_least_squares_on_both_sides_of_the_interpolation_threshold(at):
    inputs = {"kind": "gaussian", "mean": 1, "sd": 2}
    keys = PLANE | {"inputs": inputs, "at": at, "replicates": 3000}
    study = run_study(**keys | {"dimensions": [8, 17, 18, 19, 20, 21, 30, 60]}).squeeze()
    assert np.isinf(study.mse_exact).values.tolist() == [0, 0, 1, 1, 1, 0, 0, 0]
    assert study.mse_se.isnull().values.tolist() == [0, 1, 1, 1, 1, 1, 0, 0]
    assert study.replicates_needed.sel(dimension=19).isnull()
    resolved = study.sel(dimension=[8, 30, 60])
    for term in "bias2", "variance_inputs", "variance_noise":
        missed = abs(resolved[term] - resolved[f"{term}_exact"])
        assert (missed < 4 * resolved[f"{term}_se"] + 1e-20).all()


AUTO = {"target": "cubic", "n_train": 30, "dimensions": [1, 4], "at": {"random": 5}}
AUTO |= {"replicates": "auto", "precision": 0.04, "estimators": {"knn": {"k": [1, 3]}, "ridge": {}}}


def test_auto_stops_each_cell_at_its_precision():
    study = run_study(**AUTO)
    assert (study.mse_se <= 0.04 * study.mse).all() and not study.stopped_short.any()
    assert (study.replicates[:2].max("estimator") < 2 * study.replicates_needed.max()).all()
    assert len(np.unique(study.replicates)) > 2
    fixed = run_study(**AUTO | {"replicates": int(study.replicates[0, 0, 0])})
    assert fixed.mse[0, 0, 0] == study.mse[0, 0, 0]


def test_auto_in_the_workflow_continues_and_says_what_stopped_short(tmp_path):
    project = Project(tmp_path, {"studies": {"s": AUTO}, "figures": {"dpi": 40}})
    output = project.run("--config", "studies={s: {max_replicates: 300}}")
    assert "stopped short of the precision for 1-NN at N = 30, p = 1" in output
    for precision, cores in (0.04, "1"), (0.02, "2"), (0.06, "2"):
        options = "--cores", cores, "--config", f"studies={{s: {{precision: {precision}}}}}"
        project.run("data/studies/s.nc", *options)
        expected = run_study(**AUTO | {"precision": precision})
        xr.testing.assert_identical(project.open("studies/s"), expected)


def test_prose_figures_and_report_say_what_is_not_resolved_or_infinite(tmp_path):
    studies = {
        "rare": {"target": "step", "at": 0.493, "dimensions": 1, "replicates": 1000},
        "thin": {"target": "bump", "dimensions": [5, 30]},
        "wild": PLANE | {"dimensions": [5, 19]},
    }
    project = Project(tmp_path, {"studies": studies, "figures": {"dpi": 40, "formats": "svg"}})
    output = project.run()
    assert re.search("rare +MSE +1-NN +not resolved", output)
    assert "variance 2.32×10⁻¹⁷ (exact)" in output
    assert re.search("wild +MSE, p = 19 +Least squares +infinite", output)
    assert project.open("studies/rare").replicates_needed.isnull()
    for name, words in ("rare", "Not resolved"), ("thin", "Not resolved"), ("wild", "Infinite"):
        assert words in project.read(f"figures/studies/{name}/bias_variance.svg")
    assert all(
        f"<td>{cell}</td>" in project.read("figures/report.html") for cell in ("∞", "not resolved")
    )
