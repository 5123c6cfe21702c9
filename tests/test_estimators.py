import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.base import clone, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar import KNN, BiasvarError, LeastSquares, Ridge
from biasvar.estimators.neighbors.means import means_by_search, means_by_sorting
from biasvar.estimators.neighbors.search import Search


def brute_force(X, y, query, k):
    squared = ((X - query) ** 2).sum(1)
    last = np.sort(squared)[k - 1]
    nearer, tied = squared < last, squared == last
    return (y[nearer].sum() + (k - nearer.sum()) * y[tied].mean()) / k


@pytest.mark.parametrize(
    ("x", "y", "k", "at", "expected"),
    [
        ([1e9, 1e9 + 3], [0, 1], 1, 1e9 + 2, 1),
        ([-1, 1], [0, 1], 1, 0, 0.5),
        ([1, -1], [1, 0], 1, 0, 0.5),
        ([0, 3], [1, 0], 2, 1, 0.5),
        ([0.1, 0.3], [0, 1], 1, 0.2, 0.5),
        ([-1, 1 + 1e-9], [0, 1], 1, 0, 0),
        ([0, 3e-200], [0, 1], 1, 2e-200, 1),
        ([0, 3e200], [0, 1], 1, 2e200, 1),
        ([0, 0, 0], [0, 1, 1], 1, 0, 2 / 3),
        ([0, 0, 0], [0, 1, 1], 1, 5, 2 / 3),
    ],
)
def test_knn_small_cases(x, y, k, at, expected):
    fit = KNN(k).fit(x, y)
    assert fit.predict([at]) == [expected]
    assert fit.classify([at]) == [expected > 0.5]


@pytest.mark.parametrize(("n", "p"), [(30, 2), (300, 3), (900, 2), (900, 12), (5000, 40)])
@pytest.mark.parametrize("kind", ["smooth", "tied", "offset", "outlier", "clusters", "repeated"])
def test_knn_equals_brute_force_in_any_row_order(n, p, kind):
    rng = np.random.default_rng([n, p])
    X = rng.normal(size=(n + 20, p))
    if kind in ("tied", "offset"):
        X = X.round() + 1e9 * (kind == "offset")
    elif kind == "clusters":
        X += 1e7 * rng.integers(2, size=(len(X), 1))
    elif kind == "repeated":
        X[20:] = X[rng.integers(10, 17, size=n)]
    elif kind == "outlier":
        X[-1] = 1e30
    queries, X, y = X[:20], X[20:], rng.normal(size=n)
    ks, order = [1, 2, 7, n // 2, n], rng.permutation(n)
    expected = np.array([[brute_force(X, y, query, k) for k in ks] for query in queries])
    for rows in slice(None), order:
        fit = KNN().fit(X[rows], y[rows])
        assert_allclose(fit.predict_each_k(queries, ks)[..., 0], expected, atol=1e-12)
        assert_allclose(fit.predict_each_k(queries, ks[:3])[..., 0], expected[:, :3], atol=1e-12)


@pytest.mark.parametrize("p", [2, 16, 256])
def test_knn_equals_scikit_learn(p):
    rng = np.random.default_rng(p)
    X, y, queries = rng.normal(size=(1500, p)), rng.normal(size=(1500, 2)), rng.normal(size=(99, p))
    expected = KNeighborsRegressor(9).fit(X, y).predict(queries)
    assert_allclose(KNN(9).fit(X, y).predict(queries), expected, atol=1e-12)


def test_the_two_knn_algorithms_agree_on_a_stack():
    rng, ks = np.random.default_rng(0), np.array([1, 4, 5])
    X, Y = rng.integers(5, size=(6, 200, 3)).astype(float), rng.normal(size=(6, 200, 2))
    queries = rng.integers(10, size=(15, 3)) / 2
    means, reach = means_by_sorting(X, Y, queries[None], ks)
    for i in range(6):
        expected = means_by_search(Search(X[i]), Y[i], queries, ks)
        assert_allclose(means[i], expected[0], atol=1e-12)
        assert_allclose(reach[i], expected[1], atol=1e-10)


@pytest.mark.parametrize(
    ("X", "y", "fitted"),
    [
        ([[x, x + 2] for x in range(4)], [1, 3, 5, 7], [1, 3, 5, 7]),
        (1e8 + np.c_[:4], [0, 0, 1, 1], [-0.1, 0.3, 0.7, 1.1]),
        (1e-8 * np.c_[:4], [0, 0, 1, 1], [-0.1, 0.3, 0.7, 1.1]),
        (1e-200 * np.c_[:4], [0, 0, 1, 1], [-0.1, 0.3, 0.7, 1.1]),
        ([[x, 0.1] for x in range(4)], [0, 0, 1, 1], [-0.1, 0.3, 0.7, 1.1]),
        ([[1e8 + x / 10, x / 10] for x in range(4)], [0, 0, 1, 1], [-0.1, 0.3, 0.7, 1.1]),
        ([[1e8 * x, 2e8 * x, 1e-8 * x * x] for x in range(4)], [0, 1, 4, 9], [0, 1, 4, 9]),
        ([[5.0]], [2], [2]),
    ],
)
def test_least_squares_small_cases(X, y, fitted):
    assert_allclose(LeastSquares().fit(X, y).predict(X), fitted, atol=1e-7)


@pytest.mark.parametrize(("n", "p"), [(50, 1), (500, 10), (12, 11), (8, 30)])
def test_least_squares_equals_scikit_learn(n, p):
    rng = np.random.default_rng(n)
    X, y = rng.normal(size=(n, p)) * rng.uniform(0.1, 10, p) + 3, rng.normal(size=n)
    ours, theirs = LeastSquares().fit(X, y), LinearRegression().fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-8)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-7)
    assert ours.rss_ == pytest.approx(((y - theirs.predict(X)) ** 2).sum(), abs=1e-9)


@pytest.mark.parametrize("gap", [1e-1, 1e-2, 1e-3, 1e-4, 1e-7])
def test_nearly_collinear_columns_keep_their_precision(gap):
    rng = np.random.default_rng(1)
    x = rng.normal(size=40)
    X = np.c_[x, x + gap * rng.normal(size=40)]
    y = [float(1 + 2 * Fraction(a) - 3 * Fraction(b)) for a, b in X]
    assert_allclose(LeastSquares().fit(X, y).coef_, [2, -3], atol=1e-14 / gap + 1e-10)


@pytest.mark.parametrize("estimator", [KNN(1), LeastSquares(), Ridge()])
def test_bad_arrays_are_refused_and_good_ones_left_alone(estimator):
    for X, y, cause in (
        ([1, np.nan], [0, 1], "X holds NaN"),
        ([1, 2], [0, np.inf], "y holds NaN or infinity"),
        ([1, 2], [0], "X has 2 rows but y has shape"),
        ([], [], "X has no rows"),
    ):
        with pytest.raises(BiasvarError, match=cause):
            estimator.fit(X, y)
    X, y = np.array([[1.0], [2.0]]), np.array([0.0, 1.0])
    estimator.fit(X, y)
    assert_array_equal(np.c_[X, y], [[1, 0], [2, 1]])
    with pytest.raises(BiasvarError, match=r"shape \(n, 1\)"):
        estimator.predict([[1, 2]])


def test_k_beyond_n_is_refused():
    with pytest.raises(BiasvarError, match="N = 2"):
        KNN(3).fit([1, 2], [0, 1])


@pytest.mark.parametrize(("n", "p"), [(50, 1), (200, 10), (12, 11), (12, 12), (8, 30), (1, 3)])
@pytest.mark.parametrize("penalty", [1e-9, 0.3, 1e4])
def test_ridge_equals_scikit_learn(n, p, penalty):
    rng = np.random.default_rng([n, p])
    X, y = rng.normal(size=(n, p)) * np.geomspace(0.01, 100, p) + 3, rng.normal(size=(n, 2))
    ours, theirs = Ridge(penalty).fit(X, y), linear_model.Ridge(penalty, solver="svd").fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_.T, rtol=1e-6, atol=1e-9)
    assert_allclose(ours.predict(X + 1), theirs.predict(X + 1), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(("n", "p"), [(30, 4), (6, 9)])
def test_ridge_without_a_penalty_is_least_squares(n, p):
    rng = np.random.default_rng(n)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    X[:, 1], X[:, 2] = X[:, 0], 7
    assert_allclose(Ridge(0).fit(X, y).coef_, LeastSquares().fit(X, y).coef_, atol=1e-10)


@pytest.mark.parametrize(
    ("ours", "theirs", "names", "values"),
    [
        (KNN(), KNeighborsRegressor(), ("k", "n_neighbors"), [1, 4, 9]),
        (Ridge(), linear_model.Ridge(), ("penalty", "alpha"), [0.1, 30]),
        (LeastSquares(), LinearRegression(), (None, None), None),
    ],
)
def test_our_estimators_work_in_scikit_learn(ours, theirs, names, values):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    y, scores = X[:, 0] + rng.normal(size=60), []
    for model, name in zip((ours, theirs), names, strict=True):
        pipeline = make_pipeline(StandardScaler(), clone(model))
        grid = {f"{pipeline.steps[1][0]}__{name}": values} if name else {}
        search = GridSearchCV(pipeline, grid, error_score="raise").fit(X, y)
        scores.append([*search.cv_results_["mean_test_score"], *search.predict(X[:2])])
    assert_allclose(*scores)
    assert is_regressor(ours)


def test_our_estimators_do_not_import_scikit_learn():
    code = "import biasvar, sys; biasvar.KNN().fit([1], [1]); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("names", [["a", "b", "c"], [0, 1, 2], [7, "b", 1]])
@pytest.mark.parametrize("model", [LeastSquares(), Ridge(), KNN(3)], ids=repr)
def test_columns_are_matched_by_name(model, names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=names)
    Y = pd.DataFrame(X.to_numpy() @ [[1, 0], [-2, 1], [5, 1]], columns=["u", "v"])
    expected = model.fit(X, Y).predict(X.to_numpy())
    turned = X[[*names[1:], names[0]]]
    assert_allclose(model.predict(turned), expected)
    assert model.score(turned, Y[["v", "u"]]) == pytest.approx(model.score(X, Y))
    with pytest.raises(BiasvarError, match="X lacks the column 'z'"):
        model.fit(X.set_axis([*names[:2], "z"], axis=1), Y).predict(X)


def test_feature_names_follow_scikit_learn():
    X, y = pd.DataFrame({"a": [0, 1, 3], "b": [5, 1, 2]}), [0, 1, 2]
    model = KNN().fit(X, y)
    assert_array_equal(model.feature_names_in_, LinearRegression().fit(X, y).feature_names_in_)
    assert_array_equal(model.predict_each_k(X[["b", "a"]], [1]).ravel(), y)
    with pytest.raises(BiasvarError, match="X has the column 'c', which the fit did not see"):
        model.predict(X.assign(c=1))
    with pytest.raises(BiasvarError, match="X repeats a column's name"):
        model.fit(X[["a", "b", "a"]], y).predict(X[["a", "a", "b"]])
    for unnamed in X.set_axis([0, 1], axis=1), X.to_numpy():
        assert not hasattr(model.fit(X, y).fit(unnamed, y), "feature_names_in_")
    assert_array_equal(model.predict(X), y)
    with pytest.raises(BiasvarError, match=r"y has shape \(1,\)"):
        model.score(X, [1])
