"""On a table, a user's estimator gets what `fit(frame[features], frame[label])` gives it."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_wine
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from biasvar import KNN, BiasvarError, fit_dataset, open_result, plot, resample_dataset
from project import Project
from sklearn_estimators import list_estimators
from text_boxes import drawn_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = Path(__file__).parent / "cases"
FOLDS = KFold(3, shuffle=True, random_state=0)


def draw_mixed_table(row_count=90, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "town": rng.choice(["north", "south", "east", None], row_count),
            "age": rng.integers(20, 70, row_count),
            "dose": np.where(rng.random(row_count) < 0.2, np.nan, rng.normal(size=row_count)),
            "smokes": rng.random(row_count) < 0.5,
        }
    ).round(3)
    signal = table.age / 20 + 2 * (table.town == "north") + table.dose.fillna(3)
    return table.assign(y=(signal + rng.normal(size=row_count)).round(3))


def compute_cv_error(model, table):
    scoring = "accuracy" if is_classifier(model) else "neg_mean_squared_error"
    scores = cross_val_score(model, table.drop(columns="y"), table.y, cv=FOLDS, scoring=scoring)
    return is_classifier(model) - scores.mean()


class Recorder(DummyClassifier):
    calls = []

    def fit(self, X, y):
        self.calls.append((X, y))
        return super().fit(X, y)

    def predict(self, X):
        self.calls.append((X, None))
        return super().predict(X)


@pytest.fixture
def calls():
    Recorder.calls.clear()
    return Recorder.calls


@pytest.fixture(scope="module")
def numeric_tables(tmp_path_factory):
    """The training and the test table, and the path of the second, for each kind of outcome."""
    rng, tables = np.random.default_rng(0), {}
    features = pd.DataFrame({"a": rng.integers(4, size=100), "b": 30 * rng.random(100).round(3)})
    features["c"] = rng.random(100).round(3)
    signal = features.a + features.b / 10 + rng.random(100)
    for key, y in ("response", signal.round(3)), ("label", 1 + (signal > 3.5)):
        path = tmp_path_factory.mktemp("tables") / "test.csv"
        features.assign(y=y)[60:].to_csv(path, index=False)
        tables[key] = features.assign(y=y)[:60], pd.read_csv(path), path
    return tables


@pytest.mark.parametrize("model", list_estimators(), ids=lambda model: type(model).__name__)
def test_scikit_learn_estimator_gives_its_own_test_error(model, numeric_tables):
    key = "label" if is_classifier(model) else "response"
    train, test, path = numeric_tables[key]
    with warnings.catch_warnings(action="ignore"):
        fit = fit_dataset(data=train, test_path=path, **{key: "y"}, estimators={"model": model})
        fitted = clone(model).fit(train.drop(columns="y"), train.y)
    errors = np.ravel(fitted.predict(test.drop(columns="y"))) - test.y
    assert_allclose(fit.test_error, np.mean(errors**2), rtol=1e-9)
    assert "encoded" not in fit.notes


@pytest.mark.parametrize("source", ["frame", "csv", "semicolons", "xlsx", "parquet"])
def test_every_route_passes_the_rows_as_pandas_reads_them(tmp_path, calls, source):
    table = draw_mixed_table().assign(y=lambda rows: np.where(rows.y > 3, "ill", "well"))
    table["town"] = table.town.astype("str")
    if source in ("frame", "parquet"):
        grade = pd.Categorical(np.resize([3, 1, 2], 90), [3, 2, 1, 0], ordered=True)
        table = table.astype({"dose": "float32", "age": "Int16", "y": "category"})
        table.insert(0, " grade", grade)
    path = tmp_path / f"t.{source}"
    writers = {
        "csv": lambda: table.to_csv(path, index=False),
        "semicolons": lambda: table.to_csv(path, index=False, sep=";", decimal=","),
        "xlsx": lambda: table.to_excel(path, index=False),
        "parquet": lambda: table.to_parquet(path),
    }
    keys = {"data": table} if source == "frame" else {"path": writers[source]() or path}
    table = pd.read_parquet(path) if source == "parquet" else table
    entry = {"class": Recorder, "params": {"random_state": [1, 2]}, "tune": {"folds": 2}}
    keys |= {"label": "y", "estimators": {"recorder": entry}, "folds": 2}
    fit_dataset(**keys)
    resample_dataset(**keys, resamples=2, n_train=[10, 70])
    on_map = [X for X, _ in calls if X.index[0] >= len(table)]
    assert on_map and all(X.dtypes.equals(table.dtypes.drop("y")) for X in on_map)
    for X, y in ((X, y) for X, y in calls if X.index[0] < len(table)):
        assert X.index.is_monotonic_increasing
        assert_frame_equal(X, table.drop(columns="y").loc[X.index], check_index_type=False)
        if y is not None:
            assert_series_equal(y, table.y[X.index], check_index_type=False)


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        ([1, 2], [0]),
        (["age", "dose"], ["town"]),
        (make_column_selector(dtype_include="number"), make_column_selector(dtype_include="str")),
    ],
)
def test_pipeline_selects_its_columns_and_imputes(numbers, texts):
    imputer = SimpleImputer(strategy="constant", fill_value=3)
    columns = make_column_transformer((imputer, numbers), (OneHotEncoder(), texts))
    model, table = make_pipeline(columns, Ridge()), draw_mixed_table()
    fit = fit_dataset(data=table, response="y", folds=FOLDS, estimators={"pipe": model})
    assert_allclose(fit.test_error, compute_cv_error(model, table))


def test_category_columns_reach_a_boosting_model():
    table = draw_mixed_table(300).astype({"town": "category"})
    models = {"hist": HistGradientBoostingRegressor(max_iter=10)}
    models["light"] = LGBMRegressor(n_estimators=10, verbose=-1)
    fit = fit_dataset(data=table, response="y", folds=FOLDS, estimators=models)
    assert_allclose(fit.test_error, [compute_cv_error(model, table) for model in models.values()])


def test_scaling_is_for_built_in_families_unless_requested():
    wine = load_wine(as_frame=True).frame.rename(columns={"target": "y"})
    keys = {"data": wine, "label": "y", "folds": FOLDS, "estimators": {"knn": {}, "svc": SVC()}}
    default, scaled, unscaled = (
        fit_dataset(**keys, standardize=value).test_error.values for value in (None, True, False)
    )
    assert default[0] == scaled[0] < unscaled[0]
    assert_allclose([default[1], unscaled[1]], compute_cv_error(SVC(), wine))
    assert_allclose(scaled[1], compute_cv_error(make_pipeline(StandardScaler(), SVC()), wine))


@pytest.mark.parametrize("has_text", [False, True])
def test_class_weight_refers_to_the_labels_as_written(has_text):
    table, model = pd.read_csv(CASES / "class_weight.csv"), LogisticRegression(class_weight={1: 5})
    text = {"side": np.resize(["left", "right"], len(table))} if has_text else {}
    fit = fit_dataset(data=table.assign(**text), label="y", folds=FOLDS, estimators={"m": model})
    encoded = table.assign(**{name: values == "right" for name, values in text.items()})
    assert_allclose(fit.test_error, compute_cv_error(model, encoded))


@pytest.mark.parametrize("function", [fit_dataset, resample_dataset])
def test_estimator_that_refuses_the_table_gets_the_encoded_form(function):
    keys = {"data": draw_mixed_table(), "response": "y", "resamples": 10}
    estimators = {"least_squares": {}, "line": LinearRegression(), "tree": DecisionTreeRegressor()}
    estimators["told"] = {"class": LinearRegression, "encode": True}
    result = function(**keys, estimators=estimators)
    errors = result["test_error" if function is fit_dataset else "loss"]
    assert_allclose(errors.sel(estimator=["line", "told"]), errors[0].item())
    assert "is given to line, tree, since a trial fit" in result.notes
    with pytest.raises(BiasvarError, match="could not convert string to float"):
        function(**keys, estimators={"line": {"class": LinearRegression, "encode": False}})


def test_column_transformer_is_never_given_the_encoded_form():
    model = make_pipeline(make_column_transformer(("passthrough", [0, 1])), Ridge())
    keys = {"data": draw_mixed_table(), "response": "y"}
    with pytest.raises(BiasvarError, match="could not convert string to float"):
        fit_dataset(**keys, estimators={"pipe": model})
    with pytest.raises(BiasvarError, match="`encode: true` would shift the columns"):
        fit_dataset(**keys, estimators={"pipe": {"class": model, "encode": True}})


def test_declared_categories_are_never_taken_for_numbers():
    keys = {"path": CASES / "int_category.csv", "response": "y", "categorical": ["store"]}
    fit = fit_dataset(**keys, estimators={"least_squares": {}, "line": LinearRegression()})
    assert_allclose(*fit.test_error)


class NumberedClassifier(ClassifierMixin, BaseEstimator):
    """Like XGBoost, it takes only the labels 0, 1, ..."""

    def fit(self, X, y):
        self.counts_ = np.bincount(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.counts_.argmax())


class ArrayModel:
    def fit(self, X, y):
        assert type(X) is type(y) is np.ndarray and np.isfinite(X).all() and X.max() > 20
        self.model = KNN(3).fit(X, y)

    def predict(self, X):
        return self.model.predict(X)


class UntaggedFrameModel(BaseEstimator):
    def fit(self, X, y):
        self.model_ = KNN(3).fit(X[["age"]], y)

    def predict(self, X):
        return self.model_.predict(X[["age"]])


@pytest.mark.parametrize("labels", [["b", "a"], [7, 1, 2]])
def test_estimators_that_cannot_take_the_labels_get_class_numbers(labels):
    table = draw_mixed_table()
    table["y"] = pd.cut(table.y, len(labels), labels=labels).tolist()
    keys = {"data": table, "label": "y", "standardize": False}
    estimators = {"knn": {"k": 3}, "array": ArrayModel, "mode": DummyClassifier()}
    fit = fit_dataset(**keys, estimators=estimators | {"numbered": NumberedClassifier()})
    assert_allclose(*fit.test_error.sel(estimator=["knn(k=3)", "array"]))
    assert_allclose(*fit.test_error.sel(estimator=["mode", "numbered"]))
    assert ("class numbers from 0 for numbered," in fit.notes) == (labels[0] == "b")
    encoded = fit_dataset(
        **keys, estimators={"both": make_pipeline(StandardScaler(), NumberedClassifier())}
    )
    assert "is given to both" in encoded.notes and ("class numbers" in encoded.notes) == (
        labels[0] == "b"
    )
    estimators = {"knn": {"k": 3}, "untagged": UntaggedFrameModel()}
    assert_allclose(*fit_dataset(**keys, features=["age"], estimators=estimators).test_error)


def test_probabilities_follow_labels_that_sort_otherwise_as_text():
    table = draw_mixed_table()[["age", "y"]].assign(y=lambda rows: np.where(rows.y > 3, 9, 10))
    keys = {"label": "y", "loss": "log", "resamples": 4, "estimators": {"m": LogisticRegression()}}
    numbers, texts = (resample_dataset(data=table.astype({"y": t}), **keys) for t in (int, str))
    assert_allclose(texts.loss, numbers.loss, rtol=1e-3)


def test_test_table_keeps_its_own_levels_and_missing_values(tmp_path, calls):
    (tmp_path / "a.csv").write_text("y,car,n\n" + "1,a,5\n\n2,b,7\n" * 5)
    (tmp_path / "b.csv").write_text("y,car,n\n1,a,5\n2,new,\n1,,6\n")
    keys = {"path": tmp_path / "a.csv", "test_path": tmp_path / "b.csv", "label": "y"}
    fit_dataset(**keys, missing="fill", estimators={"recorder": Recorder})
    queries = next(X for X, y in calls if y is None and len(X) == 13)[10:].reset_index(drop=True)
    assert_frame_equal(queries, pd.read_csv(tmp_path / "b.csv").drop(columns="y"))


def test_map_that_an_estimator_cannot_predict_is_omitted():
    table = pd.read_csv(CASES / "counts.csv").astype(float)
    estimators = {"bayes": CategoricalNB(min_categories=30), "tree": DecisionTreeClassifier()}
    fit = fit_dataset(data=table, label="y", folds=FOLDS, estimators=estimators)
    assert_allclose(fit.test_error[0], compute_cv_error(estimators["bayes"], table))
    assert_array_equal(fit.surface.isnull().all(["grid_x", "grid_y"]), [True, False])
    assert "The map is omitted for bayes," in fit.notes
    for names, reason in ("bayes", "cannot predict at"), (["bayes", "tree"], "lack of predictions"):
        texts = " ".join(text.get_text() for text in drawn_texts(plot(fit, names)))
        assert reason in texts.replace("\n", " ")


MODEL_FILE = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

def build_pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["age"]))
    return make_pipeline(columns, LogisticRegression(max_iter=1000))
"""


def test_workflow_equals_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = draw_mixed_table().assign(y=lambda rows: np.where(rows.y > 3, "ill", "well"))
    table.to_csv("t.csv", index=False)
    estimators = {"knn": {}, "pipe": {"class": "m.py:build_pipeline"}}
    estimators["bayes"] = {"class": "sklearn.naive_bayes.CategoricalNB"}
    keys = {"path": "t.csv", "label": "y", "resamples": 10, "estimators": estimators}
    keys["features"] = ["town", "age", "smokes"]
    estimators["bayes"]["params"] = {"min_categories": 70}
    keys["folds"] = {"class": "sklearn.model_selection.KFold", "params": {"shuffle": True}}
    project = Project(tmp_path, {"datasets": {"t": keys}, "figures": {"dpi": 40}})
    project.write("m.py", MODEL_FILE)
    output = " ".join(project.biasvar("run").split())
    assert "is given to bayes" in output and "The map is omitted for bayes" in output
    assert "for the built-in estimators only" in project.read("figures/report.html")
    for directory, result in (
        ("fits", fit_dataset(**keys)),
        ("resamples", resample_dataset(**keys, n_jobs=2)),
    ):
        stored = open_result(f"data/{directory}/t.nc")
        xr.testing.assert_equal(stored, result)
        assert stored.notes == result.notes
