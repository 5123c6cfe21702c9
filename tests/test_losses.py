"""Each loss against a plain loop, for studies and for datasets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import entr, expit, logit, rel_entr
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss

from biasvar import (
    BiasvarError,
    compare,
    decompose_zero_one,
    fit_dataset,
    replay,
    resample_dataset,
    run_study,
)
from project import Project

LOG = {"target": lambda X: expit(3 * X[:, 0]), "loss": "log", "n_train": 40, "dimensions": 2}


def divergence(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def test_log_loss_equals_a_plain_loop():
    keys = LOG | {"at": {"random": 7}, "replicates": 30, "train_error": True}
    keys["keep_predictions"] = True
    study = run_study(**keys, estimators={"logistic": LogisticRegression}).squeeze()
    truth, chances, on_training = study.truth.values, [], []
    for replicate in range(30):
        X, y = replay(replicate, **keys)
        model = LogisticRegression().fit(X, y)
        chances.append(model.predict_proba(study.x.values)[:, 1])
        on_training.append(log_loss(y, model.predict_proba(X)))
    chances = np.array(chances)
    centre = expit(logit(chances).mean(0))
    expected = {
        "loss": -truth * np.log(chances) - (1 - truth) * np.log(1 - chances),
        "noise": entr(truth) + entr(1 - truth),
        "bias": divergence(truth, centre),
        "variance": divergence(centre, chances),
        "train_error": on_training,
    }
    assert_allclose([study[name] for name in expected], [*map(np.mean, expected.values())])
    assert_allclose(study.loss, study.noise + study.bias + study.variance)


def test_a_certainty_costs_nothing_if_right_and_everything_if_wrong():
    keys = {"target": "step", "loss": "log", "inputs": {"low": 0}, "n_train": 50, "dimensions": 1}
    right, wrong = (run_study(**keys, at=x, replicates=200) for x in (0.95, 0.505))
    assert (right.loss, right.bias, right.variance) == (0, 0, 0)
    assert wrong.loss == wrong.loss_exact == np.inf and wrong.loss_se.isnull()


def test_log_loss_needs_probabilities():
    with pytest.raises(BiasvarError, match="it has no predict_proba"):
        run_study(**LOG, estimators={"ridge": RidgeClassifier})


def test_a_run_under_log_loss_says_what_is_infinite(tmp_path):
    estimators = {"knn": {}, "logistic": {"class": "sklearn.linear_model.LogisticRegression"}}
    keys = {"loss": "log", "estimators": estimators}
    study = keys | {"target": "step", "at": {"random": 20}, "n_train": 30, "dimensions": [1, 3]}
    config = {
        "studies": {"s": study | {"replicates": 20}},
        "figures": {"dpi": 40, "formats": "svg"},
    }
    project = Project(
        tmp_path, config | {"datasets": {"d": keys | {"resamples": 10, "n_test": 99}}}
    )
    output = " ".join(project.biasvar("run").split())
    assert "s: The log loss is infinite for 1-NN at N = 30, p = 1" in output
    assert "d: The log loss is infinite for 1-NN, where a fit gave no chance" in output
    for figure in "studies/s/best", "datasets/d/decomposition":
        drawing = project.read(f"figures/{figure}.svg")
        assert ">Log loss<" in drawing and ">Infinite<" in drawing and "rror rate" not in drawing


@pytest.mark.parametrize(
    ("loss", "total", "parts"),
    [
        ("log", "loss", ["noise", "bias", "variance"]),
        ("squared", "epe", ["noise", "bias2", "variance"]),
    ],
)
def test_a_dataset_takes_any_loss(loss, total, parts):
    estimators = {"logistic": LogisticRegression}
    terms = resample_dataset(kind="gaussians", loss=loss, resamples=20, estimators=estimators)
    assert_allclose(terms[total], sum(terms[part] for part in parts))
    rng, classes = np.random.default_rng(0), np.arange(20_000) % 2
    means, covariances = (
        ([0, 0], [1.3, 0.9]),
        ([[0.45, -0.1], [-0.1, 0.3]], [[1.6, -0.7], [-0.7, 1.8]]),
    )
    by_class = [
        rng.multivariate_normal(*law, 20_000) for law in zip(means, covariances, strict=True)
    ]
    X = np.where(classes[:, None], by_class[1], by_class[0])
    fits = (LogisticRegression().fit(X[i : i + 200], classes[:200]) for i in range(0, 4000, 200))
    chances = np.array([fit.predict_proba(X)[:, 1] for fit in fits])
    missed = abs(chances - classes)
    expected = -np.log1p(-missed).mean() if loss == "log" else (missed**2).mean()
    assert abs(terms[total] - expected) < 3 * terms[f"{total}_se"] < 0.15 * expected


def test_a_loss_that_does_not_suit_the_table_is_refused():
    table = pd.DataFrame({"x": np.sin(np.arange(90)), "y": np.arange(90) % 3})
    with pytest.raises(BiasvarError, match="takes two classes, and there are 3"):
        resample_dataset(data=table, label="y", loss="log")
    with pytest.raises(BiasvarError, match="needs classes"):
        resample_dataset(data=table, response="y", loss="zero_one")
    with pytest.raises(BiasvarError, match="did you mean 'log'"):
        run_study(target="step", loss="logs")


def test_the_same_votes_get_the_same_standard_errors_everywhere():
    keys = {"target": "step", "loss": "zero_one", "inputs": {"low": 0}, "n_train": 15}
    study = run_study(**keys, dimensions=2, at={"grid": 30}, replicates=90, keep_predictions=True)
    terms = decompose_zero_one(study.predictions.squeeze(), study.truth)
    for name in "loss", "bias", "variance_hurts", "variance_helps", "variance":
        assert_allclose(
            [terms[name], terms[f"{name}_se"]], [study[name].item(), study[f"{name}_se"].item()]
        )


def test_a_datasets_standard_errors_match_the_scatter_over_seeds():
    keys = {"n_per_class": 25, "n_test": 300, "resamples": 40, "estimators": {"knn": {"k": 3}}}
    runs = [resample_dataset(kind="gaussians", seed=seed, **keys) for seed in range(60)]
    for term in "loss", "noise", "variance_hurts", "variance":
        scatter = np.std([run[term].item() for run in runs], ddof=1)
        assert 0.75 < np.mean([run[f"{term}_se"].item() for run in runs]) / scatter < 1.5


def test_a_datasets_estimators_can_be_compared():
    terms, fit = resample_dataset(kind="mixture"), fit_dataset(kind="mixture")
    found = compare(terms, "knn(k=1)", "least_squares")
    assert found.variance_difference == terms.variance[1] - terms.variance[0]
    assert found.variance_difference > 2 * found.variance_difference_se
    best = fit.test_error.idxmin().item()
    found = compare(fit, "least_squares", best)
    assert_allclose(found.test_error_difference_se, fit.test_error_gap_se[0])


def test_an_infinite_risk_is_stored_as_infinite():
    keys = {"target": "linear", "inputs": "gaussian", "noise_sd": 1, "n_train": 10, "dimensions": 9}
    study = run_study(**keys, estimators={"least_squares": {}, "ridge": {}}).squeeze()
    plane, ridge = study.isel(estimator=0), study.isel(estimator=1)
    assert plane.variance == plane.mse == plane.epe == np.inf
    assert (ridge.epe_ratio, ridge.epe_ratio_se, ridge.mse_difference) == (0, 0, -np.inf)
    assert compare(study, "least_squares", "ridge(penalty=1)").mse_ratio == np.inf
