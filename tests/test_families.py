"""Each family against an independent implementation, on the training sets that `replay` gives."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures

from biasvar import BiasvarError, fit_dataset, replay, run_study


def polynomial(degree):
    features = PolynomialFeatures(degree).fit_transform
    return lambda X, at: features(at) @ np.linalg.pinv(features(X))


def kernel(bandwidth):
    return lambda X, at: softmax(-cdist(at, X, "sqeuclidean") / (2 * bandwidth**2), axis=1)


def linear(model):
    return lambda X, at: model.fit(X, np.eye(len(X))).predict(at)


def knn(k):
    return lambda X, at: (cdist(at, X).argsort(1).argsort(1) < k) / k


# An entry, and for each of its estimators the weights that a prediction gives to y.
FAMILIES = [
    ({"polynomial": {"degree": [0, 1, 3]}}, 2, [polynomial(0), polynomial(1), polynomial(3)]),
    ({"polynomial": {"degree": [2, 7]}}, 1, [polynomial(2), polynomial(7)]),
    ({"kernel": {"bandwidth": [1e-3, 0.2, 5]}}, 3, [kernel(1e-3), kernel(0.2), kernel(5)]),
    ({"knn": {"k": [1, 6]}}, 2, [knn(1), knn(6)]),
    *(
        ({name: keys | {"intercept": intercept}}, p, [linear(model(fit_intercept=intercept))])
        for name, keys, model in [("least_squares", {}, LinearRegression), ("ridge", {}, Ridge)]
        for intercept in (True, False)
        for p in (3, 20, 45)
    ),
]


@pytest.mark.parametrize("noise_sd", [0.5, lambda X: 1.2 + X[:, 0]])
@pytest.mark.parametrize(("entry", "p", "weights"), FAMILIES)
def test_a_fixed_design_is_exact_and_equals_the_weights_by_brute_force(entry, p, weights, noise_sd):
    keys = {"target": "cubic", "noise_sd": noise_sd, "design": "fixed", "n_train": 20}
    at = np.random.default_rng(p).uniform(-1, 1, (4, p))
    study = run_study(**keys, dimensions=p, at={"points": at}, train_error=True, estimators=entry)
    X, y = replay(7, **keys, dimension=p)
    f, truth = (X[:, 0] + 1) ** 3 / 2, (at[:, 0] + 1) ** 3 / 2
    noise = (noise_sd(X) if callable(noise_sd) else np.full(20, noise_sd)) ** 2
    for label, weights_at in zip(study.estimator, weights, strict=True):
        terms = study.sel(estimator=label).squeeze()
        w, rest = weights_at(X, at), np.eye(20) - weights_at(X, X)
        expected = {
            "bias2": ((w @ f - truth) ** 2).mean(),
            "variance": (w**2 @ noise).mean(),
            "train_error": ((rest @ f) ** 2 + rest**2 @ noise).mean(),
            "degrees_of_freedom": 20 - np.trace(rest),
        }
        assert_allclose([terms[name] for name in expected], [*expected.values()], 1e-6, 1e-7)
        assert_allclose(terms.first_predictions[7], w @ y, 1e-6, 1e-8)
        assert terms.mse_se == 0 and terms.mse_exact == terms.mse


def test_a_polynomial_of_high_degree_on_shifted_inputs_is_stable():
    def target(X):
        return np.polynomial.Chebyshev.basis(30)(X[:, 0] - 1001)

    keys = {"inputs": {"low": 1000, "high": 1002}, "n_train": 2000, "dimensions": 1, "at": 1001.3}
    study = run_study(
        target=target, **keys, replicates=3, estimators={"polynomial": {"degree": 40}}
    )
    assert study.mse < 1e-20


def test_monomials_that_repeat_others_are_left_out():
    study = run_study(
        target=lambda X: X[:, 0] * X[:, 1],
        inputs=lambda rng, n, p: rng.integers(2, size=(n, p)),
        at=[1, 1],
        n_train=60,
        dimensions=2,
        replicates=20,
        train_error=True,
        estimators={"polynomial": {"degree": [1, 4]}},
    ).squeeze()
    assert_allclose(study.degrees_of_freedom, [3, 4])
    assert study.mse[1] < 1e-20 < study.mse[0]


def test_too_many_monomials_are_refused():
    with pytest.raises(
        BiasvarError, match=r"184,756 monomials in 10 dimensions \(the limit is 2,000"
    ):
        run_study(target="bump", dimensions=10, estimators={"polynomial": {"degree": 10}})


def test_the_new_families_fit_datasets():
    estimators = {"least_squares": {}, "polynomial": {"degree": [1, 2]}, "kernel": {}}
    fit = fit_dataset(estimators=estimators)
    assert_allclose(
        *fit.surface.sel(estimator=["least_squares", "polynomial(degree=1)"]), atol=1e-6
    )
    assert (fit.test_error.sel(estimator="kernel(bandwidth=0.3)") < fit.bayes_error + 0.03).all()
    assert json.loads(fit.config)["estimators"]["kernel"]["bandwidth"] == [0.3]
