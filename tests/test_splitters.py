"""`folds` as a scikit-learn splitter, and rows in time order."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as splitters
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar import BiasvarError, fit_dataset, resample_dataset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TIME_ORDERED = Path(__file__).parent / "cases/time_ordered.csv"
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(62, 2)) * [1, 9], columns=["a", "b"])
TABLE = TABLE.assign(y=TABLE.a + RNG.normal(size=62), site=RNG.integers(5, 16, 62))


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize(
    "splitter",
    [
        splitters.KFold(4),
        splitters.TimeSeriesSplit(4, gap=2),
        splitters.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        splitters.ShuffleSplit(1, test_size=0.3, random_state=0),
        splitters.GroupKFold(3),
        splitters.LeaveOneGroupOut(),
        splitters.LeaveOneOut(),
        splitters.PredefinedSplit(np.resize([0, -1, 1], 62)),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_error_equals_cross_val_score(splitter, has_classes):
    table = TABLE.assign(y=TABLE.y > 0) if has_classes else TABLE
    model = KNeighborsClassifier(3) if has_classes else KNeighborsRegressor(3)
    group = "site" if "Group" in type(splitter).__name__ else None
    keys = {"label" if has_classes else "response": "y", "features": ["a", "b"], "group": group}
    fit = fit_dataset(
        data=table, **keys, folds=splitter, estimators={"knn": {"k": 3}, "own": model}
    )
    options = {"cv": splitter, "groups": table.get(group)}
    options["scoring"] = "accuracy" if has_classes else "neg_mean_squared_error"
    expected = [
        has_classes - splitters.cross_val_score(peer, table[["a", "b"]], table.y, **options).mean()
        for peer in (make_pipeline(StandardScaler(), model), model)
    ]
    assert_allclose(fit.test_error, expected)
    assert (fit.test_error_se > 0).all() and fit.best_k_error > 0
    stored_keys = json.loads(fit.config)
    assert_array_equal(fit_dataset(**stored_keys, data=table).test_error, fit.test_error)


def test_unseeded_splitter_follows_the_seed_and_judges_a_tuned_estimator():
    keys = {"data": TABLE, "response": "y", "folds": splitters.KFold(shuffle=True)}
    entry = {"class": Ridge, "params": {"alpha": [1, 1e9]}, "tune": {"folds": 3}}
    first, again, other = (
        fit_dataset(**keys, estimators={"ridge": entry}, seed=seed).test_error for seed in (1, 1, 2)
    )
    assert first[0] == again[0] != other[0]
    assert_allclose(first[2], first[0])


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        ({"params": {}}, "a splitter needs `class`"),
        ({"class": "sklearn.model_selection.KFold", "params": {"n": 3}}, "making `folds` raised"),
        (splitters.GroupKFold(), "'groups' parameter should not be None"),
        (splitters.KFold(63), "greater than the number of samples"),
        (splitters.PredefinedSplit([0] * 62), "split 1 has no training rows"),
    ],
)
def test_bad_splitter_is_refused(folds, message):
    with pytest.raises(BiasvarError, match=message):
        fit_dataset(data=TABLE, response="y", folds=folds)


def test_splitter_that_ignores_the_groups_gets_a_note():
    keys = {"data": TABLE, "response": "y", "group": "site"}
    assert "on both sides" in fit_dataset(**keys, folds=splitters.KFold()).notes
    assert "on both sides" not in fit_dataset(**keys, folds=splitters.GroupKFold()).notes


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d/%m/%Y", "index", "descending"])
def test_rows_in_time_order_get_a_note_that_names_the_splitter(date_format):
    table = pd.read_csv(TIME_ORDERED, parse_dates=["date"])
    if date_format == "index":
        table = table.set_index("date")
    elif date_format == "descending":
        table = table[::-1]
    else:
        table["date"] = table.date.dt.strftime(date_format)
    keys = {"data": table, "response": "y", "estimators": {"knn": {}}, "resamples": 2}
    for result in fit_dataset(**keys), resample_dataset(**keys):
        assert "interpolation" in result.notes and "TimeSeriesSplit" in result.notes


def test_forward_validation_and_independent_errors_get_no_such_note():
    table, keys = pd.read_csv(TIME_ORDERED), {"response": "y", "estimators": {"knn": {}}}
    forward = fit_dataset(data=table, **keys, folds=splitters.TimeSeriesSplit())
    assert forward.test_error > 4 * fit_dataset(data=table, **keys).test_error
    independent = table.assign(y=table.a + np.random.default_rng(0).normal(size=len(table)))
    unsorted = table.assign(date=np.random.default_rng(0).permutation(table.date))
    numbered = table.drop(columns="date").assign(id=np.arange(1801, 2201).astype(str))
    others = [fit_dataset(data=rows, **keys) for rows in (independent, unsorted, numbered)]
    for fit in forward, *others:
        assert "interpolation" not in fit.notes


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_standard_error_of_blocks_follows_the_scatter(correlation):
    errors, standard_errors = [], []
    for seed in range(60):
        x, noise = np.random.default_rng(seed).normal(size=(2, 300))
        for row in range(1, 300):
            noise[row] = correlation * noise[row - 1] + (1 - correlation**2) ** 0.5 * noise[row]
        keys = {"response": "y", "estimators": {"least_squares": {}}}
        table = pd.DataFrame({"x": x, "y": x + noise})
        fit = fit_dataset(data=table, **keys, folds=splitters.TimeSeriesSplit())
        errors.append(fit.test_error.item())
        standard_errors.append(fit.test_error_se.item())
    assert 0.75 < np.mean(standard_errors) / np.std(errors, ddof=1) < 2
