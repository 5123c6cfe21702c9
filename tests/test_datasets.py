import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ncx2, norm
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from biasvar import KNN, BiasvarError, LeastSquares, fit_dataset, resample_dataset
from biasvar.problems.classes import Classes
from biasvar.problems.folds import assign_folds


def save(path, X, y):
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
    return path


def blobs(n=150, p=4, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    return (rng.normal(size=(n, p)) + y[:, None]) * np.geomspace(1, 1000, p), y


def test_the_zip_digit_counts(reference):
    fit = fit_dataset(
        path=reference / "zip23_train.csv",
        test_path=reference / "zip23_test.csv",
        label="digit",
        standardize=False,
        estimators={"least_squares": {}, "knn": {"k": [1, 3, 5, 7, 15]}},
    )
    assert_allclose(1389 * fit.train_error, [8, 0, 7, 8, 9, 13])
    assert_allclose(364 * fit.test_error, [15, 9, 11, 11, 12, 14])


def test_the_books_mixture(reference):
    path, estimators = (
        reference / "esl_mixture_train.csv",
        {"least_squares": {}, "knn": {"k": [1, 7, 15]}},
    )
    fit = fit_dataset(path=path, label="y", standardize=False, estimators=estimators)
    assert_allclose(fit.train_error, [0.27, 0, 0.145, 0.155])
    for coefficients in fit.coefficients, fit_dataset(path=path, label="y").coefficients:
        assert_allclose(coefficients, [0.3290614, -0.022636, 0.2495983], atol=1e-7)

    means = (
        pd.read_csv(reference / "esl_mixture_means.csv").values[:, :2].reshape(2, 10, 2).tolist()
    )
    assert fit_dataset(kind="mixture", means=means).bayes_error == pytest.approx(0.2076, abs=5e-5)
    mixture, train = Classes(means, [0.2 * np.eye(2)] * 2, None, 2), pd.read_csv(path).values
    (nodes,) = mixture.draw_evenly(np.random.default_rng(0), 1, 200_000)
    posterior = mixture.posterior(nodes)[:, 1]
    for model, expected in (
        (LeastSquares(), 0.2841),
        (KNN(1), 0.2921),
        (KNN(7), 0.2221),
        (KNN(15), 0.2499),
    ):
        says_one = model.fit(train[:, :2], train[:, 2]).classify(nodes)
        assert np.where(says_one, 1 - posterior, posterior).mean() == pytest.approx(
            expected, abs=5e-4
        )


@pytest.mark.parametrize(("name", "rows"), [("penguins", 342), ("penguins_raw", 344)])
def test_penguins_work_as_they_are(reference, name, rows):
    """A penguin of unknown sex is kept."""
    fit = fit_dataset(path=reference / f"{name}.csv", label="species")
    assert fit.n_train == rows and fit.sizes["class"] == 3
    data = pd.read_csv(reference / f"{name}.csv").rename(columns={"Species": "species"})
    data = data if name == "penguins_raw" else data.dropna(subset="body_mass_g")
    X = pd.get_dummies(data.fillna(dict.fromkeys(data.select_dtypes("str"), "NA")), prefix_sep="=")
    X, y = X[fit.feature.values].to_numpy(float), pd.factorize(data.species, sort=True)[0]
    model = make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier(1))
    folds = PredefinedSplit(assign_folds(X, y, 10, fit.seed, None))
    assert fit.test_error[1] == np.mean(cross_val_predict(model, X, y, cv=folds) != y) < 0.05


def test_a_decomposition_scores_every_row(tmp_path):
    X, y = blobs(90, 2, 2)
    X, y[0] = X + 1e6 * y[:, None], 1  # one row that no fit gets right
    keys = {"path": save(tmp_path / "a.csv", X, y), "label": "y", "resamples": 2000}
    terms = resample_dataset(**keys, estimators={"least_squares": {}})
    assert terms.loss.item() == pytest.approx(1 / 90, rel=0.2)


def test_measurements_are_not_taken_for_classes(reference):
    with pytest.raises(BiasvarError, match="write `response`"):
        fit_dataset(path=reference / "penguins.csv", label="body_mass_g")


def test_bayes_error_against_closed_forms():
    for scale in 1, 1e-4:
        thin = [[4, 0], [0, scale**2]]
        fit = fit_dataset(means=[[0, 0], [2, scale]], covariances=[thin, thin])
        assert fit.bayes_error == pytest.approx(norm.cdf(-np.sqrt(2) / 2), abs=2e-5)
    fit = fit_dataset(means=[[0, 0], [0, 0]], covariances=[[[1, 0], [0, 1]], [[9, 0], [0, 9]]])
    edge = 9 * np.log(9) / 4
    expected = (ncx2.sf(edge, 2, 1e-12) + ncx2.cdf(edge / 9, 2, 1e-12)) / 2
    assert fit.bayes_error == pytest.approx(expected, abs=2e-5)


def test_points_follow_their_distribution():
    classes = Classes([[[0, 1]], [[5, 2]]], [np.eye(2), [[2, -1], [-1, 3]]], None, 2)
    X = classes.draw_given(np.random.default_rng(0), np.ones(50_000, int))
    assert_allclose(X.mean(0), [5, 2], atol=0.03)
    assert_allclose(np.cov(X.T), [[2, -1], [-1, 3]], atol=0.06)


def test_the_zero_one_decomposition_matches_fresh_datasets():
    terms = resample_dataset(kind="gaussians")
    assert_allclose(
        terms.noise + terms.bias + terms.variance_hurts - terms.variance_helps, terms.loss
    )
    fits = [fit_dataset(kind="gaussians", seed=seed, n_test=4000) for seed in range(12)]
    errors = np.array([fit.test_error for fit in fits])
    assert (
        abs(terms.loss - errors.mean(0)) < 4 * np.hypot(terms.loss_se, errors.std(0) / 12**0.5)
    ).all()
    assert (abs(terms.noise - fits[0].bayes_error.item()) < 4 * terms.noise_se).all()


def test_cross_validation_equals_scikit_learn_and_ignores_row_order(tmp_path):
    X, y = blobs()
    estimators = {"knn": {"k": [1, 6]}, "tree": DecisionTreeClassifier(max_depth=2, random_state=0)}
    fit = fit_dataset(path=save(tmp_path / "a.csv", X, y), label="y", seed=4, estimators=estimators)
    folds = assign_folds(X, y, 10, 4)
    assert (pd.crosstab(folds, y) == 5).all(axis=None)
    for i, model in enumerate(
        [KNeighborsClassifier(1), KNeighborsClassifier(6), estimators["tree"]]
    ):
        errors = y != cross_val_predict(
            make_pipeline(StandardScaler(), model), X, y, cv=PredefinedSplit(folds)
        )
        assert fit.test_error[i] == pytest.approx(errors.mean())
        naive = errors.std(ddof=1) / np.sqrt(150)
        assert 1.41 * naive < fit.test_error_se[i] < 1.5 * naive
        assert 1 - np.trace(fit.confusion[i]) / 150 == pytest.approx(errors.mean())
    path = save(tmp_path / "b.csv", X[::-1], y[::-1])
    assert_array_equal(
        fit_dataset(path=path, label="y", seed=4, estimators=estimators).test_error, fit.test_error
    )


def test_the_test_table_decides_neither_k_nor_the_scaling(tmp_path):
    (X, y), (test_x, test_y) = blobs(), blobs(seed=1)
    keys = {"path": save(tmp_path / "train.csv", X, y), "label": "y"}
    test_x[0] = 1e9
    fit = fit_dataset(**keys, test_path=save(tmp_path / "test.csv", test_x, test_y))
    assert fit.best_k == fit_dataset(**keys).best_k
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(15)).fit(X, y)
    assert fit.test_error[-1] == pytest.approx(1 - model.score(test_x, test_y), abs=1 / 149)


def test_regressors_are_fitted_to_each_class_indicator(tmp_path):
    estimators = {"least_squares": {}, "own": LeastSquares, "theirs": LinearRegression}
    fit = fit_dataset(path=save(tmp_path / "a.csv", *blobs()), label="y", estimators=estimators)
    assert fit.train_error[0] > 0 and (fit.confusion == fit.confusion[0]).all()


def test_a_numeric_response_gets_squared_loss(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    keys = {
        "path": save(tmp_path / "a.csv", X, X @ [1, 2] + rng.normal(size=900)),
        "estimators": {"least_squares": {}},
    }
    terms = resample_dataset(**keys, response="y")
    assert_allclose(terms.loss, terms.bias_and_noise + terms.variance)
    assert abs(terms.bias_and_noise - 1) < 3 * terms.bias_and_noise_se
    assert terms.variance.item() == pytest.approx(3 / 360, rel=0.2)
    with pytest.raises(BiasvarError, match="write `response`"):
        fit_dataset(**keys, label="y")


def test_k_beyond_the_rows_of_a_fold_is_refused(tmp_path):
    with pytest.raises(BiasvarError, match="k = 19 exceeds the 18 training rows"):
        fit_dataset(
            path=save(tmp_path / "a.csv", *blobs(20)), label="y", estimators={"knn": {"k": 19}}
        )
