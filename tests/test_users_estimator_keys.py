"""`linear`, `path`, `measures` and `n_jobs`, and the lasso."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import Lasso, Ridge, RidgeCV
from sklearn.tree import DecisionTreeRegressor

from biasvar import BiasvarError, fit_dataset, replay, resample_dataset, run_study

STUDY = {"target": "cubic", "noise_sd": 1, "n_train": 12, "dimensions": 2, "replicates": 40}
TERMS = ["bias2", "variance_inputs", "variance_noise", "train_error", "degrees_of_freedom"]
GUESS = """
import numpy as np
rng = np.random.{generator}
class Guess:
    def fit(self, X, y):
        self.value = rng.normal()
    def predict(self, X):
        return np.full(len(X), self.value)
"""


class OneResponse:
    fits = 0

    def __init__(self, penalty=2):
        self.penalty = penalty

    def fit(self, X, y):
        OneResponse.fits += 1
        self.centre, self.level = X.mean(0), y.mean()  # wrong for several responses, silently
        gram = (X - self.centre).T @ (X - self.centre)
        penalties = np.multiply.outer(self.penalty, np.eye(X.shape[1]))
        self.slopes = (np.linalg.inv(gram + penalties) @ ((X - self.centre).T @ y)).T

    def predict(self, X):
        return self.level + (X - self.centre) @ self.slopes


@pytest.mark.parametrize("model", [Ridge(2), OneResponse])
@pytest.mark.parametrize(
    "keys", [{"at": {"random": 5}}, {"at": "training"}, {"noise_sd": lambda X: 1 + X[:, 0] ** 2}]
)
def test_a_linear_smoother_gets_what_a_built_in_one_has(model, keys):
    estimators = {"ridge": {"penalty": 2}, "mine": {"class": model, "linear": True}}
    study = run_study(**STUDY | keys, estimators=estimators, train_error=True).squeeze()
    for name in [*TERMS, "mse_se", "mse_exact"]:
        assert_allclose(*study[name].values, atol=1e-10, err_msg=name)


def test_a_fixed_design_takes_about_n_fits_in_all():
    OneResponse.fits = 0
    run_study(**STUDY, at="training", estimators={"mine": {"class": OneResponse, "linear": True}})
    assert 12 < OneResponse.fits < 25


class Shifted(OneResponse):
    def predict(self, X):
        return super().predict(X) + 0.1


@pytest.mark.parametrize(
    "model", [DecisionTreeRegressor(max_depth=2), Lasso(0.01), RidgeCV(), Shifted]
)
def test_a_false_claim_is_refused(model):
    with pytest.raises(BiasvarError, match="`linear: true` does not hold"):
        run_study(**STUDY, estimators={"mine": {"class": model, "linear": True}})


def test_random_weights_are_not_called_exact():
    bagged = {"class": BaggingRegressor(Ridge(), 2), "linear": True}
    with pytest.raises(BiasvarError, match="set its `random_state`"):
        run_study(**STUDY, at="training", estimators={"mine": bagged})


@pytest.mark.parametrize("more", [{}, {"linear": True}, {"tune": {"folds": 3}}])
def test_one_fit_serves_a_path(more):
    entry = {"class": OneResponse, "params": {"penalty": [5, 0.1, 1]}} | more
    counts, studies = [], []
    for path in "penalty", None:
        OneResponse.fits = 0
        studies.append(run_study(**STUDY, estimators={"mine": entry | {"path": path}}))
        counts.append(OneResponse.fits)
    xr.testing.assert_allclose(*(study[["mse", "mse_se"]] for study in studies))
    assert counts[0] < 0.4 * counts[1]


def test_a_path_in_a_dataset():
    entry = {"class": OneResponse, "params": {"penalty": [500, 0.1]}}
    with_path, without = (
        fit_dataset(n_test=200, estimators={"mine": entry | {"path": path}})
        for path in ("penalty", None)
    )
    xr.testing.assert_allclose(with_path, without)


def test_measures():
    entry = {"class": Lasso(0.2), "measures": {"nonzero": lambda fit: np.count_nonzero(fit.coef_)}}
    target = {"function": "linear", "params": {"nonzero": [1, 2]}}
    study = run_study(**STUDY | {"target": target}, estimators={"mine": entry, "knn": {}})
    fits = (Lasso(0.2).fit(*replay(r, **STUDY | {"target": "linear"})) for r in range(40))
    counts = [np.count_nonzero(fit.coef_) for fit in fits]
    cell = study.sel(estimator="mine", target_nonzero=1).squeeze()
    assert_allclose(cell.nonzero_each, counts)
    assert_allclose([cell.nonzero, cell.nonzero_se], [np.mean(counts), pd.Series(counts).sem()])
    assert study.nonzero.sel(estimator="knn(k=1)").isnull().all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"measures": {"mse": len}}, "'mse' cannot name a measure"),
        ({"measures": {"size": lambda fit: fit.coef_}}, r"the measure size returned shape \(2,\)"),
        ({"path": "alpha"}, "`path` should name a list"),
        (
            {"class": Shifted, "params": {"penalty": [1]}, "path": "penalty", "linear": True},
            "not hold",
        ),
    ],
)
def test_mistakes(keys, message):
    with pytest.raises(BiasvarError, match=message):
        run_study(**STUDY, estimators={"mine": {"class": Ridge} | keys})


@pytest.mark.parametrize(("p", "intercept"), [(5, True), (5, False), (30, True)])
def test_the_lasso_is_scikit_learns(p, intercept):
    keys = STUDY | {"dimensions": p, "at": {"random": 9}, "replicates": 3}
    keys["inputs"] = {"kind": "gaussian", "ar1": 0.7, "mean": 1}
    alphas = [0.01, 0.1, 100]
    study = run_study(**keys, estimators={"lasso": {"alpha": alphas, "intercept": intercept}})
    for alpha, found in zip(alphas, study.first_predictions.squeeze(), strict=True):
        model = Lasso(alpha, fit_intercept=intercept, tol=1e-12, max_iter=10**6)
        assert_allclose(found[2], model.fit(*replay(2, **keys)).predict(study.x[0]), atol=1e-3)


@pytest.mark.slow
def test_n_jobs_changes_no_number(here):
    estimators = {
        "tree": DecisionTreeRegressor,
        "ridge": {"penalty": [1, 2], "tune": {}},
        "knn": {},
    }
    keys = STUDY | {"estimators": estimators, "at": {"random": 7}, "replicates": 101}
    for scale in 1, 2:  # the second time, the processes are those of the first
        (here / "m.py").write_text(f"def f(X): return {scale} * X[:, 0]")
        for target in "m.py:f", lambda X, scale=scale: scale * X[:, 1]:
            keys["target"] = target
            xr.testing.assert_identical(run_study(**keys, n_jobs=2), run_study(**keys))
    keys = {"resamples": 10, "estimators": estimators}
    xr.testing.assert_identical(resample_dataset(**keys, n_jobs=-1), resample_dataset(**keys))


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["default_rng(0)", "RandomState(0)"])
@pytest.mark.parametrize("home", ["notebook", "module", "import", "lazy import"])
def test_a_kept_generator_gives_the_same_new_draws_in_any_process(here, generator, home):
    code = GUESS.format(generator=generator)
    if home == "module":
        (here / "guessing.py").write_text(code)
        code = "from guessing import Guess, np, rng"
    elif home != "notebook":
        (here / "kept.py").write_text(f"import numpy as np\nrng = np.random.{generator}")
        code = code.replace(f"rng = np.random.{generator}", f"{home} kept")
        code = code.replace("rng.", "kept.rng.")
    rng = "kept.rng" if "import" in home else "rng"
    script = f"""{code}
import biasvar
keys = {STUDY} | dict(estimators=dict(guess=Guess))
shared, alone = biasvar.run_study(**keys, n_jobs=2), biasvar.run_study(**keys)
print(alone.identical(shared), len(np.unique(shared.first_predictions)))
print({rng}.normal() == np.random.{generator}.normal())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["True", "40", "True"]
