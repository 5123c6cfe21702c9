"""A study gives the numbers of a plain scikit-learn loop over `replay`."""

import json
import os
import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import biasvar
from biasvar import BiasvarError, fit_dataset, replay, run_study
from biasvar.estimators import foreign_linear
from biasvar.estimators.family import Fit, Scores
from biasvar.estimators.ridge import RidgeFamily
from sklearn_estimators import list_estimators

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")
REGRESSION = {"target": "cubic", "noise_sd": 0.1, "n_train": 40, "dimensions": 3, "replicates": 4}
THREE_CLASSES = {"classes": {"means": [[0, 0], [3, 0], [0, 3]]}, "dimensions": 2, "n_train": 30}


def predict_in_loop(model, keys, points):
    samples = (replay(replicate, **keys) for replicate in range(keys["replicates"]))
    return np.array([np.ravel(clone(model).fit(X, y).predict(points)) for X, y in samples])


def predict_probability(X):
    return 1 / (1 + np.exp(12 - 8 * X[:, 0]))


@pytest.mark.parametrize("model", list_estimators(), ids=lambda model: type(model).__name__)
def test_scikit_learn_estimator_equals_a_loop(model):
    # Positive inputs and responses suit every estimator.
    keys = REGRESSION | {"inputs": {"low": 1, "high": 2}, "replicates": 3}
    keys |= {"at": {"points": [[1.2, 1.5, 1.6], [1.5, 1.4, 1.5], [1.7, 1.5, 1.3]]}}
    if is_classifier(model):
        keys |= {"target": predict_probability, "loss": "zero_one", "noise_sd": 0}
    study = run_study(**keys, estimators={"model": model}, block_size=2).squeeze()
    with warnings.catch_warnings(action="ignore"):
        expected = predict_in_loop(model, keys, study.x.values)
    assert_allclose(study.first_predictions, expected, rtol=1e-9)
    if is_classifier(model):
        assert_allclose(study.loss, np.abs(expected - study.truth.values).mean())
    else:
        assert_allclose(study.mse, ((expected - study.truth.values) ** 2).mean())
        assert_allclose(study.variance, expected.var(0, ddof=1).mean(), atol=1e-15)


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:Skipping check")
@pytest.mark.parametrize(
    "model", [biasvar.KNN(), biasvar.LeastSquares(), biasvar.Ridge()], ids=repr
)
def test_public_estimator_passes_check_estimator(model):
    passed = [check for check in check_estimator(model) if check["status"] == "passed"]
    assert len(passed) > 50
    with pytest.raises(BiasvarError, match="has not been fitted"):
        model.predict([[1]])


@pytest.mark.parametrize("block_size", [None, 1, 3])
def test_search_scores_an_invalid_candidate_as_invalid(block_size):
    search = GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_depth": range(3)}, cv=2)
    keys = REGRESSION | {"target": "linear", "noise_sd": 3, "replicates": 6}
    study = run_study(**keys, estimators={"search": search}, block_size=block_size).squeeze()
    assert_allclose(
        study.first_predictions, predict_in_loop(search, keys, np.zeros((1, 3))).ravel()
    )


def test_splitter_inside_an_estimator_is_seeded():
    steps = [("tree", DecisionTreeRegressor()), ("line", Ridge())]
    model = StackingRegressor(steps, cv=KFold(3, shuffle=True))
    keys = REGRESSION | {"estimators": {"stack": model}}
    first, second = (run_study(**keys, block_size=size).first_predictions for size in (None, 1))
    assert_array_equal(first, second)
    assert model.cv.random_state is None
    measures = {"seed": lambda fit: fit.cv.random_state}
    study = run_study(**REGRESSION, estimators={"stack": {"class": model, "measures": measures}})
    assert len(np.unique(study.seed_each)) == 4


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_depth=1, class_weight={0: 1, np.int64(1): 5}),
        make_pipeline(KBinsDiscretizer(3, encode="ordinal"), OneHotEncoder(), LogisticRegression()),
        make_pipeline(KBinsDiscretizer(3, encode="ordinal"), OrdinalEncoder(), Ridge()),
        make_pipeline(SelectKBest(f_regression, k=1), Ridge()),
        GridSearchCV(
            make_pipeline(Ridge()),
            {"ridge": [Ridge(30), DummyRegressor()]},
            cv=KFold(3, shuffle=True, random_state=1),
        ),
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": range(1, 3)}, cv=2),
        {"class": LogisticRegression, "params": {"class_weight": [{0: 1, 1: 5}, {0: 9, 1: 1}]}},
    ],
)
def test_stored_config_runs_again(model):
    keys = {"classes": {}, "dimensions": 2, "n_train": 40, "replicates": 4, "at": {"random": 30}}
    study = run_study(**keys, estimators={"model": model})
    assert_array_equal(run_study(**json.loads(study.config)).loss, study.loss)


THREADS_SCRIPT = """
import biasvar, threadpoolctl
biasvar.run_study(target="bump", dimensions=1, replicates=2)
class Late:
    def fit(self, X, y):
        import sklearn.kernel_ridge
        self.model = sklearn.kernel_ridge.KernelRidge(1e-12, kernel="rbf").fit(X, y)
    def predict(self, X):
        return self.model.predict(X)
def count_threads(model=None):
    return [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
entry = {"class": Late, "measures": {"threads": lambda model: max(count_threads())}}
keys = dict(target="cubic", noise_sd=1, n_train=300, dimensions=2, replicates=4)
serial, parallel = (biasvar.run_study(**keys, estimators={"m": entry}, n_jobs=n) for n in (1, 2))
print(serial.identical(parallel), serial.threads.item())
print(len(count_threads()) > 1, *set(count_threads()))
"""


@pytest.mark.slow
@pytest.mark.skipif(os.process_cpu_count() < 2, reason="BLAS has one thread on one core")
def test_thread_limit_reaches_libraries_that_load_later_and_is_undone():
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", THREADS_SCRIPT], env=environment)
    assert output.split() == [b"True", b"1.0", b"True", b"2"]


@pytest.mark.slow
def test_workers_get_the_callers_settings_and_keep_their_limits():
    def read_settings(model):
        warnings.warn("unseen", UserWarning, stacklevel=1)
        assert "NUMEXPR_NUM_THREADS" in os.environ  # which only loky sets
        return sklearn.get_config()["working_memory"]

    keys = REGRESSION | {"estimators": {"m": {"class": Ridge, "measures": {"size": read_settings}}}}
    with sklearn.config_context(working_memory=7), warnings.catch_warnings(action="ignore"):
        study = run_study(**keys, n_jobs=2)
    assert (study["size"].item(), study.warnings.item()) == (7, 0)
    assert run_study(**keys, n_jobs=2)["size"].item() == sklearn.get_config()["working_memory"]


def test_measure_of_a_regressor_is_the_mean_over_the_classes():
    entry = {"class": LinearRegression, "measures": {"norm": lambda fit: np.abs(fit.coef_).sum()}}
    study = run_study(**THREE_CLASSES, replicates=2, estimators={"line": entry})
    X, y = replay(1, **THREE_CLASSES)
    expected = np.abs(LinearRegression().fit(X, np.eye(3)[y]).coef_).sum(1).mean()
    assert_allclose(study.norm_each.squeeze()[1], expected)


def test_measure_skips_a_training_set_with_one_class():
    keys = {"classes": {"priors": [0.9, 0.1]}, "dimensions": 2, "n_train": 8, "replicates": 20}
    entry = {"class": LogisticRegression, "measures": {"slope": lambda fit: fit.coef_[0, 0]}}
    study = run_study(**keys, estimators={"logistic": entry}).squeeze()
    samples = [replay(replicate, **keys) for replicate in range(20)]
    expected = pd.Series(
        [LogisticRegression().fit(X, y).coef_[0, 0] if np.ptp(y) else np.nan for X, y in samples]
    )
    assert 0 < expected.isna().sum() < 20
    assert_allclose(study.slope_each, expected)
    assert_allclose([study.slope, study.slope_se], [expected.mean(), expected.sem()])


class UntaggedNeighbors:
    def fit(self, X, y):
        self.model = biasvar.KNN(3).fit(X, y)

    def predict(self, X):
        return self.model.predict(X)


@pytest.mark.parametrize("block_size", [None, 1])
@pytest.mark.parametrize("distance", [3, 6])
def test_untagged_regressor_is_a_regressor_in_every_replicate(distance, block_size):
    keys = THREE_CLASSES | {"classes": {"means": (distance * np.eye(3, 2)).tolist()}}
    estimators = {"knn": {"k": 3}, "mine": UntaggedNeighbors}
    study = run_study(**keys, replicates=20, estimators=estimators, block_size=block_size)
    assert_allclose(*study.loss)


@pytest.mark.parametrize(
    "inputs",
    [
        {"low": 0, "high": 1},
        {"low": -2, "high": -1},
        {"low": [-1, 0]},
        {"data": pd.DataFrame({"a": np.arange(-9.0, 9) ** 3, "b": np.arange(18.0) ** 0.5})},
    ],
)
def test_at_is_required_where_the_origin_is_not_inside_the_inputs(inputs):
    keys = {"target": "linear", "inputs": inputs, "dimensions": 2, "n_train": 9, "replicates": 2}
    with pytest.raises(BiasvarError, match="`at` is required, since its default, the origin"):
        run_study(**keys)
    assert_array_equal(run_study(**keys, at="origin").x, 0)
    if "data" in inputs:
        assert_array_equal(run_study(**keys | {"inputs": inputs | {"standardize": True}}).x, 0)


class MeanFit(Fit):
    def __init__(self, Y):
        self.mean = Y.mean(1)[:, None, None]

    def predict(self, points):
        return Scores(np.repeat(self.mean, points.shape[1], axis=1))


@pytest.mark.parametrize(
    ("noise_sd", "missing"), [(0, "MeanFit lacks `leverage`"), (1, "; `variance_noise`")]
)
def test_incomplete_family_fails_at_its_first_fit(monkeypatch, noise_sd, missing):
    monkeypatch.setattr(RidgeFamily, "fit", lambda self, batch: MeanFit(batch.Y))
    with pytest.raises(BiasvarError, match=f"RidgeFamily is incomplete.*{missing}"):
        run_study(**REGRESSION | {"noise_sd": noise_sd}, estimators={"ridge": {}})


class RowCounter(DummyRegressor):
    sizes = set()

    def fit(self, X, y):
        self.sizes.add(len(X))
        return super().fit(X, y)


def test_validation_set_holds_out_whole_groups():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(500, 2)), columns=["x", "y"])
    data["site"] = np.repeat(list("abcde"), 100)
    entry = {"class": RowCounter, "params": {"strategy": ["mean", "median"]}}
    estimators = {"mean": entry | {"tune": {"validation": 50}}}
    fit = fit_dataset(data=data, response="y", group="site", estimators=estimators)
    assert RowCounter.sizes == {300, 400, 500}
    assert_allclose(fit.test_error, 1, atol=0.15)


def test_validation_size_is_limited():
    estimators = {"ridge": {"penalty": [1, 2], "tune": {"validation": 10**6}}}
    with pytest.raises(BiasvarError, match="validation x the largest dimension come to"):
        run_study(target="linear", dimensions=1000, estimators=estimators)


class GramSmoother:
    """Each fit holds N x N numbers, and takes one response."""

    def fit(self, X, y):
        self.X, self.y, self.gram = X, y.reshape(len(X)), X @ X.T

    def predict(self, X):
        weights = np.exp(-((X[:, None] - self.X) ** 2).sum(2) / (2 * 0.3**2))
        return weights @ self.y / weights.sum(1)


def test_linear_smoother_keeps_a_bounded_number_of_fits(monkeypatch):
    monkeypatch.setattr(foreign_linear, "MAX_KEPT_BYTES", 10**7)
    estimators = {"kernel": {}, "mine": {"class": GramSmoother, "linear": True}}
    keys = REGRESSION | {"n_train": 300, "design": "fixed", "at": 0.2}
    tracemalloc.start()
    study = run_study(**keys, estimators=estimators)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 8 * 300**3 / 4
    assert_allclose(*study.mse)
