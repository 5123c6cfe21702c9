"""Known distributions of classes, in studies and datasets."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal, norm
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from biasvar import (
    BiasvarError,
    fit_dataset,
    open_result,
    plot,
    replay,
    resample_dataset,
    run_study,
)
from biasvar.problems.classes import Classes
from project import Project

BOTH = {"least_squares": {}, "knn": {"k": [1, 15]}}
THREE = {"means": [[0, 0], [2, 0], [0, 2]], "priors": [0.5, 0.3, 0.2]}
TERMS = ["loss", "noise", "bias", "variance_hurts"]
SMALL = {"n_train": 30, "dimensions": 3}


def draw(rng, n, p, means, priors):
    y = rng.choice(len(priors), n, p=priors)
    X = rng.normal(size=(n, p))
    X[:, :2] += np.array(means)[y]
    return X, y


def test_the_posterior_and_the_draws_against_scipy():
    rng = np.random.default_rng(0)
    means = [rng.normal(size=(count, 2)).tolist() for count in (1, 3, 2)]
    covariances = [(root @ root.T + np.eye(3)).tolist() for root in rng.normal(size=(3, 3, 3))]
    classes = Classes(means, covariances, [0.5, 0.3, 0.2], 5)
    X = classes.draw(rng, 1, 40_000, 5)[0]
    densities = [
        prior * np.mean([multivariate_normal([*m, 0], covariance).pdf(X[:, :3]) for m in own], 0)
        for prior, own, covariance in zip(classes.priors, means, covariances, strict=True)
    ]
    posterior = np.transpose(densities / np.sum(densities, 0))
    assert_allclose(classes.posterior(X), posterior, atol=1e-12)
    assert_allclose(posterior.mean(0), classes.priors, atol=0.005)
    assert_allclose(np.cov(X[:, 3:].T), np.eye(2), atol=0.03)
    error, se = classes.bayes_error()
    assert 0 < se < 3e-4 and error == pytest.approx(1 - posterior.max(1).mean(), abs=0.003)


def test_the_bayes_error_is_exact_where_a_closed_form_exists():
    classes = {"means": [[0], [2]], "priors": [0.8, 0.2]}
    study = run_study(classes=classes, **SMALL, replicates=20)
    threshold = 1 + np.log(4) / 2
    expected = 0.8 * norm.sf(threshold) + 0.2 * norm.cdf(threshold - 2)
    assert_allclose([study.noise.item(), study.noise_exact.item()], expected)
    assert study.noise_se == 0
    default = run_study(classes={}, **SMALL, replicates=200)
    assert (
        default.noise_exact.isnull() and abs(default.noise - 0.1107) < 3 * default.noise_se < 0.003
    )


def test_the_reference_errors_and_their_crossing():
    study = run_study(classes={}, n_train=200, dimensions=[2, 50], estimators=BOTH, replicates=300)
    terms, expected = study.squeeze(), [[0.146, 0.216], [0.168, 0.382], [0.123, 0.300]]
    assert (abs(terms.loss - expected) < 3 * terms.loss_se + 0.001).all()
    assert_allclose(
        terms.loss, terms.noise + terms.bias + terms.variance_hurts - terms.variance_helps
    )
    title = plot(study, "best").texts[0].get_text()
    assert " ".join(title.split()) == "15-NN beats least squares at p = 2, and loses from 50 on"


def test_three_classes_against_a_plain_loop():
    keys = {"classes": THREE, "estimators": {"knn": {"k": 1}, "logistic": LogisticRegression}}
    study = run_study(**keys, **SMALL, replicates=100, train_error=True).squeeze()
    rng, errors = np.random.default_rng(0), []
    for _ in range(100):
        training, test = (draw(rng, n, 3, **THREE) for n in (30, 500))
        models = KNeighborsClassifier(1), LogisticRegression()
        errors.append([1 - model.fit(*training).score(*test) for model in models])
    se = np.hypot(study.loss_se, np.std(errors, 0) / 10)
    assert (abs(study.loss - np.mean(errors, 0)) < 3 * se).all()
    assert_allclose(
        study.loss, study.noise + study.bias + study.variance_hurts - study.variance_helps
    )
    assert study.train_error[0] == 0 < study.train_error[1] < study.loss[1]


def test_the_terms_of_three_classes_at_one_point():
    keys = {"classes": THREE, "at": [1, 0.9, 0], "keep_predictions": True, "replicates": 200}
    study = run_study(**keys, **SMALL).squeeze()
    chances = THREE["priors"] * np.exp(-((np.array(THREE["means"]) - [1, 0.9]) ** 2).sum(1) / 2)
    chances, votes = chances / chances.sum(), study.predictions.values.astype(int)
    assert_allclose(study.loss, 1 - chances[votes].mean())
    assert_allclose(study.bias, chances.max() - chances[np.bincount(votes).argmax()])


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_brier_and_log_loss_against_a_plain_loop(loss):
    classes = {"means": [[0, 0], [1, 1]], "priors": [0.6, 0.4]}
    estimators = {"logistic": LogisticRegression, "knn": {"k": 5}}
    study = run_study(classes=classes, loss=loss, estimators=estimators, **SMALL, replicates=100)
    rng, losses = np.random.default_rng(0), []
    for _ in range(100):
        training, (X, y) = (draw(rng, n, 3, **classes) for n in (30, 1000))
        models = KNeighborsClassifier(5), LogisticRegression()
        given = np.array([m.fit(*training).predict_proba(X)[range(1000), y] for m in models])
        with np.errstate(divide="ignore"):
            losses.append(((1 - given) ** 2 if loss == "squared" else -np.log(given)).mean(1))
    total = "epe" if loss == "squared" else "loss"
    found, se = study[total].values.ravel(), study[f"{total}_se"].values.ravel()
    assert_array_equal(is_finite := np.isfinite(found), np.isfinite(np.mean(losses, 0)))
    losses = np.array(losses)[:, is_finite]
    assert (
        abs(found[is_finite] - losses.mean(0)) < 3 * np.hypot(se[is_finite], losses.std(0) / 10)
    ).all()


@pytest.mark.slow
@pytest.mark.parametrize("classes", [{}, THREE])
def test_error_bars_cover_and_are_not_too_wide(classes):
    keys = {"classes": classes, "n_train": 40, "dimensions": 4, "estimators": BOTH}
    runs = xr.concat(
        [
            run_study(**keys, replicates=200, seed=seed)[TERMS + [f"{t}_se" for t in TERMS]]
            for seed in range(100)
        ],
        "seed",
    )
    truth = run_study(**keys, at={"random": 8000}, replicates=1024, seed=100)
    for term in TERMS:
        errors, se = runs[term] - truth[term], np.hypot(runs[f"{term}_se"], truth[f"{term}_se"])
        ratio = ((se**2).mean("seed") / (errors**2).mean("seed")) ** 0.5
        assert ((ratio > 0.8) & (ratio < 1.5)).all(), (term, ratio.values)
        assert (abs(errors) > 2 * se).mean() < 0.1, term


def test_one_draw_of_test_points_does_not_cap_the_precision():
    keys = {"classes": {}, "at": {"random": 20}, "estimators": {"least_squares": {}}, **SMALL}
    study = run_study(**keys, replicates="auto", precision=0.004)
    assert study.loss_se <= 0.004 * study.loss and study.replicates > 2048
    in_blocks = run_study(**keys, replicates=int(study.replicates.item()), block_size=700)
    xr.testing.assert_allclose(in_blocks[TERMS], study[TERMS])


def test_a_stored_config_runs_again_and_replays():
    classes = {"components": 3, "population_seed": 1, "priors": [0.9, 0.1]}
    study = run_study(classes=classes, n_train=2000, dimensions=[1, 3], replicates=4)
    keys = json.loads(study.config)
    xr.testing.assert_identical(run_study(**keys), study)
    X, y = replay(0, dimension=3, **keys)
    assert y.mean() == pytest.approx(0.1, abs=0.02)
    model = KNeighborsClassifier(1).fit(X, y)
    cell = study.sel(dimension=3).squeeze()
    assert_array_equal(model.predict(cell.x), cell.first_predictions[0])


def test_means_from_a_file_through_the_workflow(tmp_path):
    study = {"classes": {"means": "m.py:f"}, "n_train": 30, "dimensions": [3, 4], "replicates": 20}
    project = Project(tmp_path, {"studies": {"s": study}})
    for gap in 2, 30:
        project.write("m.py", f"import numpy as np\ndef f(p): return {gap} * np.eye(3, p)")
        project.run()
        assert (open_result(tmp_path / "data/studies/s.nc").loss > 0.1).all() == (gap == 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"classes": {}, "target": "bump"}, "either a `target` or `classes`"),
        ({"classes": {}, "noise_sd": 1}, "takes the place of `inputs` and of the noise"),
        ({"classes": THREE, "loss": "log"}, "takes two classes, and there are 3"),
        ({"classes": {"means": lambda p: np.eye(3, p)}, "loss": "squared"}, "there are 3"),
        ({"classes": {"means": lambda p: np.ones(p)}}, r"the means have shape \(3,\)"),
        ({"classes": {"means": [[0], [1, 2]]}}, "the means have the sizes 1 and 2"),
        ({"classes": {"priors": [0.5, 0.3, 0.2]}}, "2 classes, but 3 under `priors`"),
        ({"classes": {"priors": [0.5, 0.3]}}, "add up to 0.8"),
    ],
)
def test_mistakes(keys, message):
    with pytest.raises(BiasvarError, match=message):
        run_study(**keys, **SMALL)


def test_a_dataset_of_three_unequal_classes():
    keys = {"means": THREE["means"], "n_per_class": [100, 60, 40]}
    fit, terms = fit_dataset(**keys), resample_dataset(**keys, resamples=20)
    assert_array_equal(np.bincount(fit.shown_y), [100, 60, 40])
    assert_array_equal(fit.confusion[0].sum("predicted_class"), [5000, 3000, 2000])

    def likeliest(X):
        return (
            np.log(THREE["priors"]) - ((X[..., None, :] - THREE["means"]) ** 2).sum(-1) / 2
        ).argmax(-1)

    X, y = draw(np.random.default_rng(0), 10**6, 2, **THREE)
    assert fit.bayes_error == pytest.approx((likeliest(X) != y).mean(), abs=0.0012)
    assert_array_equal(fit.bayes_surface, likeliest(np.dstack(np.meshgrid(fit.grid_x, fit.grid_y))))
    assert (abs(terms.noise - fit.bayes_error) < 3 * terms.noise_se).all()


def test_students_share_a_population():
    keys = {"kind": "mixture", "n_test": 100, "estimators": {"least_squares": {}}}
    first, second = (fit_dataset(**keys, population_seed=3, seed=seed) for seed in (1, 2))
    assert first.bayes_error == second.bayes_error == fit_dataset(**keys, seed=3).bayes_error
    assert not np.isin(first.shown_x, second.shown_x).any()


def test_a_mixture_scatters_about_any_centres_as_a_study_does():
    centres = [[0, 0], [3, 0], [0, 3]]
    shared = {"means": centres, "components": 4, "population_seed": 3}
    first, second = (fit_dataset(kind="mixture", **shared, n_test=100, seed=s) for s in (1, 2))
    assert first.sizes["class"] == 3 and first.bayes_error == second.bayes_error
    study = run_study(classes=shared, n_train=30, dimensions=2, replicates=400)
    assert abs(study.noise.item() - first.bayes_error.item()) < 4 * study.noise_se.item()
