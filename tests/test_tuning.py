"""Estimators that choose their setting, against scikit-learn's searches."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from biasvar import BiasvarError, fit_dataset, plot, replay, resample_dataset, run_study
from project import Project

STUDY = {"target": "cubic", "noise_sd": 1, "n_train": 23, "dimensions": 3, "replicates": 4}
STUDY["at"] = {"points": [[0, 0, 0], [0.5, 0.2, -0.4]]}
KS, PENALTIES, ALPHAS = [1, 3, 9], [0.01, 1, 30], [0.01, 0.1, 0.5]
TREE = {"class": DecisionTreeRegressor, "params": {"max_depth": [1, 2], "random_state": 0}}


@pytest.mark.parametrize(
    ("name", "entry", "model", "grid", "sizes"),
    [
        ("knn", {"k": KS}, KNeighborsRegressor(), {"n_neighbors": KS}, (20, 420)),
        ("ridge", {"penalty": PENALTIES}, Ridge(), {"alpha": PENALTIES}, (20, 420)),
        ("lasso", {"alpha": ALPHAS}, Lasso(tol=1e-10), {"alpha": ALPHAS}, (20,)),
        ("tree", TREE, DecisionTreeRegressor(random_state=0), {"max_depth": [1, 2]}, (20,)),
    ],
)
@pytest.mark.parametrize("folds", [5, "leave_one_out"])
def test_it_equals_a_grid_search(name, entry, model, grid, sizes, folds):
    for n in sizes if folds == 5 else sizes[:1]:
        keys = STUDY | {"n_train": n, "replicates": 2}
        study = run_study(**keys, estimators={name: entry | {"tune": {"folds": folds}}})
        tuned = study.sel(estimator=f"{name}(tuned)").squeeze()
        for replicate in range(2):
            cv = KFold(5) if folds == 5 else LeaveOneOut()
            search = GridSearchCV(model, grid, cv=cv, scoring="neg_mean_squared_error")
            predicted = search.fit(*replay(replicate, **keys)).predict(tuned.x.values)
            assert [tuned.chosen_each[replicate]] == [*search.best_params_.values()]
            assert_allclose(tuned.cv_error_each[replicate], -search.best_score_, rtol=1e-5)
            assert_allclose(tuned.first_predictions[replicate], predicted, rtol=1e-5)
            error = 1 + ((predicted - tuned.truth) ** 2).mean()
            assert_allclose(tuned.error_each[replicate], error, rtol=1e-5)


def test_leave_one_out_where_the_fit_passes_through_every_row():
    keys, penalties = STUDY | {"n_train": 8, "dimensions": 20, "at": "origin"}, [1e-9, 5]
    entry = {"penalty": penalties, "tune": "leave_one_out"}
    tuned = run_study(**keys, estimators={"ridge": entry}).sel(estimator="ridge(tuned)").squeeze()
    search = GridSearchCV(Ridge(), {"alpha": penalties}, cv=8, scoring="neg_mean_squared_error")
    expected = [-search.fit(*replay(replicate, **keys)).best_score_ for replicate in range(4)]
    assert_allclose(tuned.cv_error_each, expected, rtol=1e-5)


def test_a_validation_set_is_drawn_besides_the_training_set():
    keys = STUDY | {"at": {"random": 2000}, "replicates": 20}
    entry = {"k": [1, 23], "tune": {"validation": 20_000}}
    tuned = run_study(**keys, estimators={"knn": entry}).sel(estimator="knn(tuned)").squeeze()
    assert set(tuned.chosen_each.values) == {1, 23}
    assert_allclose(tuned.cv_error_each, tuned.error_each, rtol=0.08)


def test_classes_are_tuned_by_their_error_rate():
    keys = {"classes": {"means": [[0], [2], [4]]}, "n_train": 30, "dimensions": 2, "replicates": 3}
    entry = {"k": [1, 3, 7], "tune": {"folds": 3}}
    tuned = run_study(**keys, estimators={"knn": entry}).sel(estimator="knn(tuned)").squeeze()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [7, 3, 1]}, cv=KFold(3))
    expected = [1 - search.fit(*replay(replicate, **keys)).best_score_ for replicate in range(3)]
    assert_allclose(tuned.cv_error_each, expected)
    assert_allclose(tuned.error_each.mean(), tuned.loss, atol=0.01)


def test_settings_that_a_fold_cannot_fit_are_passed_over():
    keys = STUDY | {"n_train": [4, 10, 40]}
    study = run_study(**keys, estimators={"knn": {"k": [5, 10], "tune": {"folds": 5}}})
    assert_array_equal(study.chosen.sel(estimator="knn(tuned)", n_train=[4, 10]), [[np.nan], [5]])


def test_the_first_2000_are_kept_however_the_run_is_cut():
    keys = STUDY | {"replicates": 2100, "estimators": {"knn": {"k": KS, "tune": {}}}}
    whole, cut = run_study(**keys), run_study(**keys, block_size=900)
    assert whole.sizes["measured_replicate"] == 2000
    xr.testing.assert_equal(whole.cv_error_each, cut.cv_error_each)
    xr.testing.assert_identical(run_study(**json.loads(whole.config)), whole)
    title = plot(whole, "choices_knn").texts[0].get_text()
    best, tuned = whole.mse[:3].min().item(), whole.mse[3].item()
    assert f"{tuned:.3f}" in title and f"{best:.3f}" in title


def coin_flips(seed, rows):
    rng = np.random.default_rng(seed)
    return (
        pd.DataFrame(rng.normal(size=(rows, 4)))
        .add_prefix("x")
        .assign(y=rng.integers(2, size=rows))
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "folds", "tables"), [(60, 10, 150), (60, 60, 100), (1001, 10, 60)]
)
def test_the_error_of_the_chosen_k_is_a_half_on_coin_flips(rows, folds, tables):
    keys = {"label": "y", "folds": folds, "estimators": {"knn": {}}}
    fits = [fit_dataset(data=coin_flips(seed, rows), **keys) for seed in range(tables)]
    errors, se = (
        np.array([fit[name] for fit in fits]) for name in ("best_k_error", "best_k_error_se")
    )
    assert (
        abs(errors.mean() - 0.5) < 0.02 < 0.5 - np.mean([fit.curve_cv_error.min() for fit in fits])
    )
    assert 0.8 < se.mean() / errors.std() < 1.5


@pytest.mark.slow
def test_a_tuned_estimators_error_is_a_half_on_coin_flips():
    keys = {"label": "y", "estimators": {"knn": {"k": [1, 5, 15, 25], "tune": {}}}}
    fits = [fit_dataset(data=coin_flips(seed, 40), **keys) for seed in range(200)]
    assert np.mean([fit.test_error[-1] for fit in fits]) == pytest.approx(0.5, abs=0.02)


def test_choices_that_are_not_numbers_are_shown_as_settings():
    tree = TREE | {"params": {"max_depth": [1, 4, None], "random_state": 0}, "tune": {"folds": 2}}
    study = run_study(**STUDY, estimators={"tree": tree})
    ticks = plot(study, "choices_tree").axes[1].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["1", "4", "None"]
    # Its test points are chosen ones, of which a held-out error says nothing.
    with pytest.raises(BiasvarError, match="no figure 'held_out_tree'"):
        plot(study, "held_out_tree")


def test_few_test_points_are_not_passed_off_as_the_true_error():
    keys = STUDY | {"replicates": 400, "estimators": {"knn": {"k": KS, "tune": {}}}}
    for count in 5, 500:
        figure = plot(run_study(**keys | {"at": {"random": count}}), "held_out_knn")
        assert ("little" in figure.texts[0].get_text()) == (count == 500)


def test_every_method_is_named_beside_its_tuned_form():
    sweeps = {"knn": "k", "ridge": "penalty", "polynomial": "degree", "lasso": "alpha"}
    estimators = {name: {key: [1, 2], "tune": {"folds": 2}} for name, key in sweeps.items()}
    keys = STUDY | {"dimensions": [1, 2], "at": "origin"}
    figure = plot(run_study(**keys, estimators=estimators | {"least_squares": {}}), "best")
    names = [text.get_text() for text in figure.legends[0].texts]
    assert sum("Tuned" in name for name in names) == sum("best" in name for name in names) == 4


def test_with_a_test_set_it_is_the_test_error_at_that_k():
    fit = fit_dataset()
    assert fit.best_k_error == fit.curve_test_error.sel(k=fit.best_k) > fit.bayes_error


@pytest.mark.parametrize("tune", [{"folds": 5}, {"validation": 20}])
def test_a_table_is_tuned_with_its_groups_together(tune):
    """With a subject's other rows in reach, 1-NN would look perfect."""
    data = coin_flips(0, 40).assign(subject=range(40)).loc[np.arange(160) // 4]
    keys = {"data": data, "label": "y", "group": "subject"}
    keys["estimators"] = {"knn": {"k": [1, 21], "tune": tune}}
    terms, fit = resample_dataset(**keys, resamples=20), fit_dataset(**keys)
    assert terms.cv_error.sel(estimator="knn(tuned)") > 0.25
    chosen = fit.chosen.sel(estimator="knn(tuned)").item()
    assert fit.train_error[-1] == fit.train_error.sel(estimator=f"knn(k={chosen:.0f})")
    assert f"chooses knn(k={chosen:.0f})" in fit.notes


def test_through_the_workflow(tmp_path):
    tree = {"class": "m.py:Tree", "params": {"max_depth": [1, 2], "min_samples_leaf": [1, 5]}}
    estimators = {
        "knn": {"k": KS, "tune": {}},
        "tree": tree | {"tune": {"folds": 2}, "measures": {"leaves": "m.py:leaves"}},
    }
    config = {"studies": {"s": STUDY | {"estimators": estimators, "replicates": 30}}}
    config["datasets"] = {"d": {"n_test": 100, "resamples": 4, "estimators": estimators}}
    project = Project(tmp_path, config | {"figures": {"dpi": 40}})
    for count in "tree.get_n_leaves()", "7":
        project.write(
            "m.py",
            "from sklearn.tree import DecisionTreeRegressor as Tree\n"
            f"def leaves(tree): return {count}",
        )
        printed = project.biasvar("run")
        assert (project.open("studies/s").leaves.sel(estimator="tree(tuned)") == 7) == (
            count == "7"
        )
    assert "Tuned k-NN" in printed and (tmp_path / "figures/studies/s/choices_tree.png").exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"k": 3, "tune": {}}, "needs a sweep"),
        ({"k": KS, "tune": {"folds": 5, "validation": 5}}, "either `folds` or `validation`"),
        ({"k": [22, 23], "tune": {}}, "knn.tune, with a fold held out and k = 22, exceeds"),
    ],
)
def test_mistakes(entry, message):
    with pytest.raises(BiasvarError, match=message):
        run_study(**STUDY, estimators={"knn": entry})
