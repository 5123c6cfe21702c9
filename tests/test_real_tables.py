"""Tables with the traps that real ones have. The right errors are scikit-learn's."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from biasvar import BiasvarError, fit_dataset
from biasvar.config.dataset import TableEntry
from biasvar.planning.stages import points_settings
from biasvar.tables.table import read_table

CASES = Path(__file__).parent / "cases"
LABEL, RESPONSE = {"label": "y"}, {"response": "y"}
BOTH = {"least_squares": {}, "knn": {"k": 1}}


def read(**keys):
    return read_table(points_settings(TableEntry(**keys), 0))


def leave_one_out(name, keys):
    table = read(path=str(CASES / name), **keys)
    folds = len(np.unique(table.get("train_group", np.arange(table.sizes["train_row"]))))
    return fit_dataset(path=CASES / name, **keys, folds=folds, estimators=BOTH)


@pytest.mark.parametrize(
    ("name", "keys", "errors"),
    [
        ("id_column.csv", LABEL, [0.4167, 0.5333]),
        ("text_predictor.csv", RESPONSE, [0.0989, 0.1863]),
        ("mixed_code_column.csv", LABEL, [0.55, 0.75]),
        ("duplicate_rows.csv", LABEL, [0.425, 0.55]),
        ("few_values.csv", LABEL, [0.125, 0.125]),
        ("repeated_measures.csv", LABEL | {"group": "plot"}, [0.5, 0.35]),
        ("label_case.csv", LABEL, [0, 0]),
        ("class_named_NA.csv", {"label": "region", "missing_labels": []}, [0.3333, 0.2222]),
        ("space_separated.txt", RESPONSE, [0.0348, 0.5245]),
        ("double_tab.txt", RESPONSE, [0.0348, 0.5245]),
        ("packed.csv.gz", RESPONSE, [0.0348, 0.5245]),
        ("no_header.csv", {"response": "3", "header": False}, [0.8218, 1.0667]),
    ],
)
def test_the_obvious_config_gives_the_right_errors(name, keys, errors):
    assert_allclose(leave_one_out(name, keys).test_error, errors, atol=6e-5)


def test_leave_one_out_shares_tied_neighbours():
    """scikit-learn's 1-NN takes one of the tied, and gets 1.88 or 1.77 by the order of the rows."""
    x, y = pd.read_csv(CASES / "leave_one_out.csv").to_numpy().T
    distances = abs(np.round(100 * x) - np.round(100 * x[:, None])) + 1e9 * np.eye(len(x))
    nearest = distances == distances.min(1, keepdims=True)
    expected = 0.8185, np.mean((nearest @ y / nearest.sum(1) - y) ** 2)
    assert_allclose(leave_one_out("leave_one_out.csv", RESPONSE).test_error, expected, atol=6e-5)


@pytest.mark.parametrize("seed", range(10))
def test_rounded_rows_that_repeat_by_chance_are_not_copies(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(400, 1 + seed % 2)).round(2 - seed % 2)).add_prefix("x")
    assert "train_group" not in read(data=data.assign(y=rng.integers(2, size=400)), label="y")
    wide = pd.DataFrame(rng.normal(size=(400, 5)).round(1)).add_prefix("x").assign(y=[0, 1] * 200)
    assert read(data=pd.concat([wide, wide[:3]]), label="y")["train_group"].max() == 399


@pytest.mark.parametrize(
    ("name", "keys", "key"),
    [
        ("class_named_NA.csv", {"label": "region"}, "missing_labels"),
        ("no_header.csv", {"response": 3}, "header"),
    ],
)
def test_an_ambiguous_file_names_the_key_that_settles_it(name, keys, key):
    with pytest.raises(BiasvarError, match=key):
        fit_dataset(path=CASES / name, **keys)


@pytest.mark.parametrize("pair", [["3.1", "3.10"], ["a", "A"]])
def test_labels_that_may_be_one_class_or_two(tmp_path, pair):
    path = tmp_path / "t.csv"
    path.write_text("y,x\n" + "".join(f"{y},{i / 7}\n" for i, y in enumerate([*pair, "9"] * 4)))
    with pytest.raises(BiasvarError, match="`labels: exact`"):
        read(path=str(path), label="y")
    assert read(path=str(path), label="y", labels="exact").sizes["class"] == 3
    assert read(path=str(path), label="y", labels="merged").sizes["class"] == 2


def test_width_and_a_closing_full_stop_make_no_new_class():
    data = pd.DataFrame({"y": [">50K", ">50K.", "ＬＯＷ", "low"] * 3, "x": np.arange(12) / 7})
    assert read(data=data, label="y").sizes["class"] == 2


def test_a_row_counter_is_a_feature_only_if_listed_or_alone():
    data = pd.DataFrame({"编号": range(5, 25), "x": np.arange(20) / 7, "y": [0, 1] * 10})
    assert read(data=data, label="y")["feature"].values.tolist() == ["x"]
    assert read(data=data, label="y", features=["编号", "x"]).sizes["feature"] == 2
    assert read(data=data[["编号", "y"]], label="y")["feature"].values.tolist() == ["编号"]


def test_names_and_dates_are_passed_over_and_a_telltale_is_named():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=60)
    columns = {
        "name": [f"plant {i}" for i in range(60)],
        "day": rng.choice(["2020-01-01", "2020-02-01"], 60),
        "watered": rng.random(60) < 0.5,
        "alive": np.array(["no", "yes"])[y],
    }
    table = read(data=pd.DataFrame(columns | {"y": y}), label="y")
    assert table["feature"].values.tolist() == ["watered=True", "alive=yes"]
    assert "not used: name, day." in table.notes
    assert "given away by alive alone" in table.notes


def test_gaps_cost_no_class():
    keys = {"path": str(CASES / "gaps_remove_class.csv"), "label": "y"}
    filled, dropped = fit_dataset(**keys), read(**keys, missing="drop")
    assert (filled.n_train, filled.sizes["class"]) == (60, 3)
    assert (dropped.sizes["train_row"], dropped.sizes["class"]) == (22, 2)


def test_gaps_are_filled_from_each_fits_own_rows():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(40, 3))
    y = X.sum(1) + rng.normal(size=40)
    X[rng.random(X.shape) < 0.2] = np.nan
    data = pd.DataFrame(X, columns=list("abc")).assign(y=y)
    fit = fit_dataset(data=data, response="y", folds=40, estimators={"least_squares": {}})
    model = make_pipeline(SimpleImputer(), LinearRegression())
    assert_allclose(
        fit.test_error, np.mean((cross_val_predict(model, X, y, cv=LeaveOneOut()) - y) ** 2)
    )


def test_a_column_that_is_constant_up_to_rounding_is_constant():
    train, test = (CASES / f"near_constant_{split}.csv" for split in ("train", "test"))
    fit = fit_dataset(path=train, test_path=test, response="y", estimators=BOTH)
    assert fit.test_error[0] == pytest.approx(0.0457, abs=6e-5)


def test_a_numeric_cell_of_a_workbook_is_not_parsed_again(tmp_path):
    book = openpyxl.Workbook()
    for row in ["y", "x"], ["a", 1.125], ["b", "2,5"], ["a", "3,25"]:
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert_array_equal(read(path=str(path), label="y")["train_x"][:, 0], [1.125, 2.5, 3.25])


def test_a_frame_and_an_old_workbook_give_what_the_text_file_does():
    path = CASES / "text_predictor.csv"
    expected = fit_dataset(path=path, response="y").test_error
    xr.testing.assert_equal(fit_dataset(data=pd.read_csv(path), response="y").test_error, expected)
    found = fit_dataset(path=path.with_suffix(".xls"), response="y").test_error
    xr.testing.assert_equal(found, expected)


def test_parquet(tmp_path):
    path = CASES / "text_predictor.csv"
    pd.read_csv(path).to_parquet(tmp_path / "t.parquet")
    found, expected = (
        fit_dataset(path=file, response="y") for file in (tmp_path / "t.parquet", path)
    )
    xr.testing.assert_equal(found.test_error, expected.test_error)


def test_copies_are_grouped_by_their_features_alone():
    data = pd.read_csv(CASES / "chance_copies.csv")
    fit = fit_dataset(data=data, label="sex", estimators={"knn": {}})
    assert abs(fit.test_error.item() - 0.5) < 2 * fit.test_error_se.item() < 0.15
    assert "copies" not in fit.notes
    for table, label in (data, "sex"), (pd.read_csv(CASES / "duplicate_rows.csv"), "y"):
        permuted = table.assign(**{label: np.random.default_rng(0).permutation(table[label])})
        first, second = (
            read(data=rows, label=label).get("train_group") for rows in (table, permuted)
        )
        assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("name", "label", "error", "tolerance"),
    [("poulpe.csv", "Sexe", 0.47, 0.04), ("zoo.arff", "type", 0.05, 0.03)],
)
def test_public_table_gives_the_right_nearest_neighbor_error(
    reference, name, label, error, tolerance
):
    fit = fit_dataset(path=reference / "tables" / name, label=label, estimators={"knn": {}})
    assert fit.test_error.item() == pytest.approx(error, abs=tolerance)
