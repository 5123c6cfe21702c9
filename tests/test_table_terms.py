"""A table's terms and errors against the truth. `benchmarks/table_intervals.py` does more."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy.special import rel_entr
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import biasvar
from biasvar import BiasvarError, fit_dataset, resample_dataset
from table_intervals import (
    CALIBRATION_DESIGNS,
    SKEWED,
    VALIDATION_DESIGNS,
    create_ordinary_design,
    cross_validations,
    decompositions,
    draw,
)

LINEAR = {"least_squares": {}}


def table(rows, has_classes=False, seed=0):
    X, y = draw(np.random.default_rng(seed), rows, has_classes)
    return pd.DataFrame(X, columns=[*"abc"]).assign(y=y)


def figure_text(terms):
    texts = biasvar.plot(terms).findobj(Text)
    return " ".join(word for text in texts for word in text.get_text().split())


def recorded(**keys):
    """The result, and for each fit what it was given and what it predicted."""
    fits = []

    class Recorder(LogisticRegression):
        def fit(self, X, y):
            fits.append({"X": X, "y": y})
            return super().fit(X, y)

        def predict_proba(self, X):
            fits[-1] |= {"points": X, "chance": super().predict_proba(X)[:, 1]}
            return super().predict_proba(X)

        def predict(self, X):
            return self.predict_proba(X).argmax(1)

    entry = {"class": Recorder, "encode": True}
    # The first fit is the trial.
    return resample_dataset(**keys, label="y", estimators={"mine": entry}), fits[1:]


@pytest.mark.parametrize("has_classes", [False, True])
def test_the_terms_are_right_and_their_intervals_cover(has_classes):
    estimators = {"least_squares": {}, "knn": {"k": 1}}
    design = create_ordinary_design(has_classes)._replace(rows=200)
    found = decompositions(design, 50, estimators, sets=400, resamples=40)
    _, means, missed, ratios = np.array(list(found.values())).transpose(1, 0, 2)
    assert_allclose(means, 1, atol=0.08)  # two standard errors of the least precise of these means
    assert missed.mean() <= 0.1 and ((ratios > 0.8) & (ratios < 1.6)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "A class of 10%, 400 rows",
        "Skewed response",
        "A class of 20%, 150 rows, test table",
        "Exponential noise, 200 rows",
        "100 rows, 60 features",
    ],
)
def test_intervals_cover_on_hard_designs_without_being_far_too_wide(name):
    design = (CALIBRATION_DESIGNS | VALIDATION_DESIGNS)[name]
    results = decompositions(design, 100, {"least_squares": {}, "knn": {}}, sets=600, resamples=100)
    _, _, missed, ratios = np.array(list(results.values())).transpose(1, 0, 2)
    assert missed.max() <= 0.15
    assert ((ratios > 0.7) & (ratios < 2.5)).all()


@pytest.mark.parametrize(
    ("row_count", "group_count"), [(100, None), (103, None), (1300, None), (200, 4), (203, 37)]
)
def test_every_row_is_scored_equally_often(row_count, group_count):
    data, keys = table(row_count, True), {}
    if group_count:
        data["site"], keys["group"] = np.arange(row_count) % group_count, "site"
    terms, fits = recorded(data=data, resamples=40, **keys)
    values, counts = np.unique(
        np.concatenate([f["points"][:, 0] for f in fits]), return_counts=True
    )
    assert len(values) == row_count and counts.min() == counts.max()
    assert terms.variance_se > 0


def test_loss_and_its_standard_error_hardly_depend_on_the_seed():
    keys = {"data": SKEWED.draw_table(np.random.default_rng(1), 300), "response": "y"}
    runs = xr.concat([resample_dataset(**keys, seed=seed) for seed in range(10)], "seed")
    scatter = runs[["loss", "loss_se"]].std("seed", ddof=1) / runs[["loss", "loss_se"]].mean("seed")
    assert (scatter.loss < 0.015).all() and (scatter.loss_se < 0.08).all()
    keys = {"data": load_diabetes(as_frame=True).frame, "response": "target"}
    keys["estimators"] = {"tree": DecisionTreeRegressor()}
    errors = [resample_dataset(**keys, seed=seed).loss_se.item() for seed in range(5)]
    assert max(errors) < 1.25 * min(errors)


@pytest.mark.parametrize(
    ("sizes", "min_size"), [([120, *[6] * 30], 85), ([90, 70, 50, 30, 20, *[4] * 10], 95)]
)
def test_unequal_groups_leave_large_training_sets(sizes, min_size):
    data = table(300, True).assign(site=np.repeat(range(len(sizes)), sizes))
    terms, fits = recorded(data=data, group="site", resamples=40)
    assert {len(fit["X"]) for fit in fits} == {terms.n_train} and terms.n_train >= min_size
    site = data.set_index("a").site
    for first, second in zip(fits[::2], fits[1::2], strict=True):
        sides = [set(site[rows[:, 0]]) for rows in (first["X"], second["X"], first["points"])]
        assert sum(map(len, sides)) == len(set().union(*sides))


def test_two_groups_give_a_loss_and_the_reason_for_no_split():
    data = table(100).assign(site=np.arange(100) % 2)
    with pytest.warns(
        UserWarning, match="At n_train = 50 the loss is not split, since the rows or"
    ):
        terms = resample_dataset(data=data, response="y", group="site", estimators=LINEAR)
    assert terms.loss_se > 0 and terms.variance.isnull()


def test_a_large_test_table_does_not_hide_the_error_from_the_training_rows(tmp_path):
    runs = []
    for seed in range(40):
        table(2000, seed=1000 + seed).to_csv(tmp_path / "test.csv", index=False)
        keys = {"data": table(60, seed=seed), "test_path": tmp_path / "test.csv", "resamples": 40}
        runs.append(resample_dataset(**keys, response="y", estimators={"knn": {}}))
    runs = xr.concat(runs, "seed")
    for term in "loss", "bias_and_noise", "variance":
        assert 0.8 < runs[f"{term}_se"].mean() / runs[term].std(ddof=1) < 2


@pytest.mark.parametrize("loss", ["zero_one", "squared", "log"])
def test_the_terms_equal_a_plain_loop(loss):
    data = table(100, True)
    terms, fits = recorded(data=data, loss=loss, resamples=6, standardize=False)
    outcome = data.set_index("a").y
    chance = np.array([fit["chance"] for fit in fits])
    y = np.array([outcome[fit["points"][:, 0]] for fit in fits])
    if loss == "zero_one":
        chance = chance.round()

    def lost(truth, predicted):
        if loss == "log":
            return (rel_entr(truth, predicted) + rel_entr(1 - truth, 1 - predicted)).mean()
        return ((truth - predicted) ** 2).mean()

    first, second = chance[::2], chance[1::2]
    assert_allclose(terms.loss, lost(y, chance))
    assert_allclose(terms.variance, (lost(first, second) + lost(second, first)) / 4)
    assert_allclose(terms.loss, terms.bias_and_noise + terms.variance)
    assert terms.n_train == len(fits[0]["X"]) == 40


@pytest.mark.parametrize("by", ["group", "copies"])
def test_no_group_is_on_two_sides(by):
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), rng.integers(1, 7, size=60))
    data, keys = table(60, True).iloc[subjects], {}
    if by == "group":
        data, keys = data.assign(b=rng.normal(size=len(data)), who=subjects), {"group": "who"}
    terms, fits = recorded(data=data, resamples=100, standardize=False, **keys)
    for first, second in zip(fits[::2], fits[1::2], strict=True):
        sides = [set(rows[:, 0]) for rows in (first["X"], second["X"], first["points"])]
        assert sum(map(len, sides)) == len(set().union(*sides))
        assert len(first["X"]) == len(second["X"]) == terms.n_train


def test_each_training_set_is_scaled_and_filled_alone():
    data = table(100, True)
    data.loc[::3, "b"] = np.nan
    for fit in recorded(data=data, resamples=4, missing="fill", standardize=True)[1]:
        assert_allclose([fit["X"].mean(0), fit["X"].std(0) - 1], 0, atol=1e-12)
        assert (abs(fit["X"][:, 1]) < 1e-12).sum() > 5  # the gaps sit at this set's own mean


def test_the_order_of_the_rows_does_not_matter():
    data, keys = table(80), {"response": "y", "resamples": 10}
    forward, backward = (resample_dataset(data=rows, **keys) for rows in (data, data[::-1]))
    assert_allclose(forward.variance, backward.variance)


def test_a_size_without_room_for_two_sets_has_a_loss_and_no_split():
    terms = resample_dataset(data=table(300), response="y", n_train=[100, 190], estimators=LINEAR)
    assert terms.variance.isnull().values.tolist() == [[False, True]]
    assert (
        terms.bias_and_noise[0, 1].isnull() and (abs(terms.loss - 1.03) < 3 * terms.loss_se).all()
    )
    assert "the loss is not split" in figure_text(terms)
    with pytest.raises(BiasvarError, match="n_train = 290 exceeds the 285 training rows"):
        resample_dataset(data=table(300), response="y", n_train=290)


def test_a_small_table_says_its_size_and_who_is_left_out():
    terms = resample_dataset(data=table(30), response="y")
    assert terms.loss.isnull().values.tolist() == [False, False, True]
    assert "sets of 12 rows. That is too few for 15-NN." in figure_text(terms)


def test_a_written_sum_of_thousands_adds_up():
    data = table(100)
    terms = resample_dataset(data=data.assign(y=57 * data.y), response="y")
    sums = re.findall(r"(\d+) \+ (\d+) = (\d+)", figure_text(terms).replace(",", ""))
    assert sums and all(int(a) + int(b) == int(total) for a, b, total in sums)


@pytest.mark.slow
@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("slope", [0, 1])
def test_cross_validated_intervals_cover_and_ties_are_ties(has_classes, slope):
    missed, ratios, leads = cross_validations(60, has_classes, slope, 150)
    assert missed.max() <= 0.1 and missed.mean() <= 0.07 and leads.max() <= 0.07
    assert ((ratios > 0.9) & (ratios < 1.6)).all()


def test_an_error_rate_of_zero_is_not_certain():
    data = table(50, True)
    fit = fit_dataset(data=data.assign(a=data.a + 100 * data.y), label="y", estimators=LINEAR)
    assert (fit.test_error, fit.test_error_se) == (0, pytest.approx(1.5 / 50))


@pytest.mark.parametrize("seed", range(25))
def test_random_group_sizes_give_terms_that_add_up_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    sizes = np.ceil(
        rng.pareto(1, rng.choice([2, 3, 4, 7, 30, 150])).clip(0, 60) + rng.integers(1, 4)
    )
    data = table(int(sizes.sum())).assign(site=np.repeat(range(len(sizes)), sizes.astype(int)))
    keys = {"data": data, "response": "y", "group": "site", "estimators": {"knn": {}}}
    terms = resample_dataset(**keys, resamples=12, seed=seed)
    assert terms.loss > 0 and terms.loss_se > 0
    if terms.variance.isnull():
        assert "the loss is not split" in terms.notes
    else:
        assert_allclose(terms.loss, terms.bias_and_noise + terms.variance)
        assert terms.variance_se > 0
