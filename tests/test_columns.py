"""What a column is taken to mean. The right errors were computed with pandas and NumPy."""

import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from biasvar import BiasvarError, fit_dataset, open_result, resample_dataset
from project import Project
from test_real_tables import CASES, read

LINEAR = {"least_squares": {}}
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, 120))


def error(name, **keys):
    given = {"data": name} if isinstance(name, pd.DataFrame) else {"path": CASES / name}
    keys = {"response": "y", "folds": 1000, "estimators": LINEAR} | given | keys
    return fit_dataset(**keys).test_error.item()


def table(keys=None, **columns):
    return read(data=pd.DataFrame({"x": X, "y": Y} | columns), response="y", **keys or {})


def features(keys=None, **columns):
    return table(keys, **columns)["feature"].values.tolist()[1:]


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        ("na_level.csv", {}, 0.0866),
        ("yes_or_empty.csv", {}, 0.0823),
        ("levels25.csv", {}, 0.1038),
        ("levels25.csv", {"features": ["district", "size"]}, 0.1038),
        ("int_category.csv", {"categorical": ["store"]}, 0.078),
        ("merged_dose.xlsx", {}, 0.110),
        ("gap_999.csv", {"gaps": [-999]}, 0.0877),
        ("space_tab.data", {"header": False, "response": 3}, 0.0915),
        ("savetxt.txt", {}, 0.0915),
        ("comments_nohead.csv", {"header": False, "response": 3}, 0.0915),
    ],
)
def test_the_obvious_config_gives_the_right_error(name, keys, expected):
    assert error(name, **keys) == pytest.approx(expected, rel=3e-3)


def test_a_gap_in_text_is_a_level():
    data = pd.read_csv(CASES / "rare_level_gap.csv")
    assert error(data) == pytest.approx(error("rare_level_gap.csv")) and error(data) < 0.1
    assert features(box=["Yes", None] * 60) == ["box=Yes"]
    assert features(box=[1, None] * 60) == ["box=1"]
    assert features(car=["a", "b", "", "NA"] * 30) == ["car=NA", "car=a", "car=b"]
    assert table({"missing": "drop"}, car=["a", "b", None] * 40).sizes["train_row"] == 80


@pytest.mark.parametrize("lost", [None, "A level", "zebra"])
def test_a_row_that_is_left_out_leaves_no_level_behind(lost):
    data = pd.DataFrame({"x": X, "y": [np.nan, *Y[1:]], "car": [lost, *["a", "b"] * 59, "a"]})
    with_row, without = (read(data=rows, response="y") for rows in (data, data[1:]))
    xr.testing.assert_equal(with_row, without)


def test_a_test_tables_gaps_and_codes_are_read_as_the_training_tables(tmp_path):
    (tmp_path / "a.csv").write_text("y,car,code\n" + "1,a,01\n2,,02\n3,b,3\n" * 5)
    (tmp_path / "b.csv").write_text("y,car,code\n1,NA,01\n2,b,3\n")
    paths = {"path": str(tmp_path / "a.csv"), "test_path": str(tmp_path / "b.csv")}
    found = read(**paths, response="y", categorical=["code"])
    assert found["test_x"].values.tolist() == [[1, 0, 0, 1, 0, 0], [0, 0, 1, 0, 0, 1]]


def test_many_levels_need_rows_enough_or_to_be_asked_for():
    towns = [f"town {i % 60}" for i in range(120)]
    assert features(town=towns) == []
    assert len(features({"features": ["x", "town"]}, town=towns)) == 60
    assert len(features(town=pd.Categorical(towns))) == 60
    assert features(remark=[f"remark {i}" for i in range(25)] + [None] * 95) == []
    codes = pd.read_csv(CASES / "int_category.csv").astype({"store": "category"})
    assert error(codes) == pytest.approx(0.078, rel=3e-3)


@pytest.mark.parametrize("word", ["unknown", "12 mm"])
def test_numbers_with_stray_words_do_not_become_many_levels(word):
    ages = [word] * 20 + [str(i % 25) for i in range(100)]
    with pytest.raises(BiasvarError, match=f"'{word}' is not a number"):
        table(age=ages)
    assert features({"gaps": [word]}, age=ages) == ["age"]


def test_too_many_indicators_are_refused():
    data = pd.DataFrame({"name": [f"n{i}" for i in range(6000)], "y": np.arange(6000.0)})
    with pytest.raises(BiasvarError, match="6,000 values of 'name' would exceed"):
        read(data=data, response="y", features=["name"])


@pytest.mark.parametrize(
    ("name", "values", "is_feature", "suggests_group"),
    [
        ("序号", [*range(1, 71), *range(1, 51)], False, False),
        ("No.", [*range(1, 41)] * 3, False, False),
        ("PID", RNG.permutation(120) * 7919 + 526_301_100, False, False),
        ("idnum", np.arange(120) // 4, False, True),
        ("patient_id", [f"P{i // 6}" for i in range(120)], False, True),
        ("patient_id", [f"P{i // 3}" for i in range(120)], False, True),
        ("PID", np.arange(120) // 3 * 7919 + 526_301_100, False, True),
        ("store_id", pd.Categorical(np.arange(120) % 3), True, True),
        ("NO", np.arange(120) * 37 % 899, True, False),
        ("Reynolds number", np.arange(120) * 37 % 899, True, False),
        ("Id", [*range(119), None], False, False),
        ("PID", RNG.integers(7, size=120), True, False),  # a voter's party
        ("NO", RNG.integers(60, size=120), True, False),  # a gas
        ("acid", RNG.permutation(120), True, False),
        ("day", [*range(1, 11)] * 12, True, False),
    ],
)
def test_identifiers(name, values, is_feature, suggests_group):
    found = table(**{name: values})
    assert (found.sizes["feature"] > 1, "`group`" in found.notes) == (is_feature, suggests_group)
    assert features({"categorical": [name]}, **{name: values})


@pytest.mark.parametrize("name", ["No.", "Sample No.", "Sl. No", "Number", "S/N", "NO", "番号"])
def test_a_counter_that_starts_again_in_each_class_in_any_order_of_rows(name):
    data = pd.read_csv(CASES / "counter_per_class.csv").sample(frac=1, random_state=0)
    data = data.rename(columns={"No.": name})
    assert read(data=data, label="kind")["feature"].values.tolist() == ["x"]


@pytest.mark.parametrize(
    ("values", "mark"),
    [
        ([-999, -999, *X[2:]], "-999"),
        ([9999, 9999, *range(0, 236, 2)], "9999"),
        ([9999, 9999, *range(0, 3540, 30)], "9999"),
        ([-99.9, -99.9, *range(0, 11800, 100)], "-99.9"),
        ([999, 999, *range(0, 590, 5)], None),
        ([-999, *X[1:]], None),
    ],
)
def test_a_repeated_mark_far_from_the_rest_asks_for_gaps(values, mark):
    if mark:
        with pytest.raises(BiasvarError, match=rf"row 1, column 'z'.*`gaps: \[{mark}\]`"):
            table(z=values)
        assert table({"gaps": [float(mark)]}, z=values).sizes["train_row"] == 118
    assert table({"gaps": []} if mark else {}, z=values).sizes["train_row"] == 120


def test_every_mark_is_named_and_one_that_gaps_leaves_out_gets_a_remark():
    columns = {"a": [-999, -999, *X[2:]], "b": [9999, 9999, -99, -99, *Y[4:]]}
    with pytest.raises(BiasvarError, match=r"`gaps: \[-999, -99, 9999\]`"):
        table(**columns)
    assert "9999 may mark gaps too" in table({"gaps": [-999, -99]}, **columns).notes
    assert "may mark" not in table({"gaps": []}, **columns).notes


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["A", "a", "b"], ["1.1", "1.10", "x"]])
def test_levels_whose_spelling_may_matter_are_not_merged_unasked(levels):
    with pytest.raises(BiasvarError, match=r"column 'z' holds both .* `labels: exact`"):
        table(z=levels * 40)
    for keys, values in (
        ({"labels": "exact"}, levels * 40),
        ({"categorical": ["z"]}, levels * 40),
        ({}, pd.Categorical(levels * 40)),
    ):
        assert table(keys, z=values)["train_x"].values[:3, 1:].tolist() == np.eye(3).tolist()
    assert len(features({"labels": "merged"}, z=levels * 40)) < 2
    assert features(z=["Male", "male", "Female", "Male"] * 30) == ["z=Male"]


def test_levels_that_only_the_test_table_has_are_never_silent(tmp_path):
    (tmp_path / "a.csv").write_text("y,car\n" + "1,yes\n2,no\n" * 5)
    keys = {"path": str(tmp_path / "a.csv"), "test_path": str(tmp_path / "b.csv"), "response": "y"}
    (tmp_path / "b.csv").write_text("y,car\n1,Yes\n2,two\n")
    assert "no training row has two in car" in read(**keys).notes
    (tmp_path / "b.csv").write_text("y,car\n1,1\n2,0\n")
    with pytest.raises(BiasvarError, match=r"'car' \(0, 1\) are not those of the training"):
        read(**keys)


def test_an_error_of_zero_is_remarked_on():
    with pytest.warns(UserWarning, match="the features give the outcome away"):
        fit_dataset(path=CASES / "sum_leak.csv", response="total")
    features = ["members", "guests"]
    assert (
        "away"
        not in fit_dataset(path=CASES / "sum_leak.csv", response="temp", features=features).notes
    )


@pytest.mark.parametrize("function", [fit_dataset, resample_dataset])
def test_results_carry_the_notes_and_what_is_lost_is_said_once(function):
    data = pd.DataFrame({"id": range(120), "x": [None, *X[1:]], "y": Y})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(data=data.dropna()[["x", "y"]], response="y", resamples=4)
        result = function(data=data, response="y", resamples=4)
    (warning,) = caught
    assert warning.filename == __file__
    for sentence in "not used: id.", "1 left out for missing values.":
        assert sentence in str(warning.message) and sentence in result.notes


def test_only_the_users_own_k_is_too_large():
    keys = {"path": CASES / "rows16.csv", "response": "temp"}
    for function in fit_dataset, resample_dataset:
        with pytest.warns(UserWarning, match="15-NN is left out, since a fit has only 14 rows"):
            assert function(**keys).estimator.values.tolist() == ["least_squares", "knn(k=1)"]
    with pytest.raises(BiasvarError, match="k = 15 exceeds the 14 training rows"):
        fit_dataset(**keys, estimators={"knn": {"k": 15}})
    assert fit_dataset(n_per_class=5).sizes["estimator"] == 2
    curve = resample_dataset(path=CASES / "sum_leak.csv", response="temp", n_train=[6, 10])
    assert curve.loss.notnull().all("n_train").values.tolist() == [True, True, False]


def test_a_small_table_runs_through_the_workflow(tmp_path):
    project = Project(tmp_path)
    data = pd.DataFrame({"x": X[:14], "z": X[14:28], "y": ["a", "b"] * 7})
    data.to_csv(path := tmp_path / "t.csv", index=False)
    project.write("config/config.yaml", "datasets: {t: {path: t.csv, label: y}}")
    assert "15-NN is left out" in project.biasvar("run")
    assert {map.stem for map in tmp_path.glob("figures/datasets/t/knn*")} == {"knn_k1"}
    for folder, function in ("fits", fit_dataset), ("resamples", resample_dataset):
        stored, direct = (
            open_result(tmp_path / f"data/{folder}/t.nc"),
            function(path=path, label="y"),
        )
        xr.testing.assert_equal(stored, direct)
        assert stored.notes == direct.notes.replace(str(path), "t.csv")


def test_keep_labels(tmp_path):
    labels = ["2.0000", "3.0000", "7.0000", "3.0000"]
    (path := tmp_path / "t").write_text("".join(f"{labels[i % 4]} {X[i]} \n" for i in range(40)))
    keys = {"path": str(path), "test_path": str(path), "header": False, "label": "1"}
    found = read(**keys, keep_labels=[2, 3])
    assert found["class"].values.tolist() == ["2", "3"]
    for split in "train", "test":
        assert_allclose(found[f"{split}_x"][:, 0], X[:40][np.arange(40) % 4 != 2])
    with pytest.raises(BiasvarError, match="no row with '4', which `keep_labels` lists"):
        read(**keys, keep_labels=[2, 3, 4])
    with pytest.raises(BiasvarError, match="none of `keep_labels`; found: 2, 3, 7"):
        read(**keys, keep_labels=["a", "b"])


@pytest.mark.slow
def test_esl_exercise_2_8(reference, tmp_path):
    """The book's files have ten digits, the label first and no header."""
    for split in "train", "test":
        digits = pd.read_csv(reference / f"zip23_{split}.csv")
        label = next(name for name in digits if set(digits[name]) == {2, 3})
        rows = np.c_[digits.pop(label), digits]
        np.savetxt(tmp_path / split, np.r_[rows, np.c_[np.full(50, 8), rows[:50, 1:]]], "%.4f")
    fit = fit_dataset(
        path=tmp_path / "train",
        test_path=tmp_path / "test",
        header=False,
        label=1,
        keep_labels=[2, 3],
        standardize=False,
        estimators=LINEAR | {"knn": {"k": [1, 3, 5, 7, 15]}},
    )
    assert_allclose(fit.test_error * 364, [15, 9, 11, 11, 12, 14])
