"""The user's generators, noise and samplers, and the noise that `snr` sets."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, signal, stats

from biasvar import KNN, BiasvarError, LeastSquares, replay, run_study
from biasvar.problems.targets import TARGETS
from project import Project

SMALL = {"target": "linear", "n_train": 20, "dimensions": 1, "replicates": 10}
GUESSING = """
import functools, random
import numpy as np
%s
class Model:
    def fit(self, X, y): self.level = %s
    def predict(self, X): return X[:, 0] * 0 + self.level
"""
GUESS = SMALL | {"estimators": {"m": {"class": "m.py:Model"}}}


@pytest.mark.parametrize(
    ("preamble", "draw"),
    [
        ("rng = np.random.default_rng(0)", "rng.normal()"),
        ("rng = np.random.default_rng(0)", "rng.spawn(1)[0].normal()"),
        ("rng = np.random.RandomState(0)", "rng.normal()"),
        ("rng = random.Random(0)", "rng.gauss(0, 1)"),
        ("from helper import rng", "rng.normal()"),
        ("class Tools: all = {'a': [np.random.default_rng(0)]}", "Tools.all['a'][0].normal()"),
        ("def draw(rng=np.random.default_rng(0)): return rng.normal()", "draw()"),
        ("draw = np.random.default_rng(0).normal", "draw()"),
        ("@functools.cache\ndef rng(): return np.random.default_rng(0)", "rng().normal()"),
    ],
)
def test_a_generator_in_the_users_file_gives_each_replicate_its_own_draws(here, preamble, draw):
    (here / "m.py").write_text(GUESSING % (preamble, draw))
    (here / "helper.py").write_text("import numpy\nrng = numpy.random.default_rng(0)")
    keys = GUESS | {"replicates": 300}
    alone = run_study(**keys | {"dimensions": 2}).first_predictions.squeeze()
    after_another = run_study(**keys | {"dimensions": [1, 2]}).first_predictions.sel(dimension=2)
    assert_array_equal(alone, after_another.squeeze())
    assert stats.kstest(alone, "norm").pvalue > 0.001


def test_more_replicates_are_no_copies_and_the_command_agrees_with_python(here):
    keys = GUESS | {"target": "m.py:f", "noise": "m.py:noise", "noise_sd": 1, "block_size": 5}
    project = Project(here, {"studies": {"s": keys}})
    preamble = "rng = np.random.default_rng(0)\nslope = rng.normal()\n"
    preamble += "def f(X): return slope * X[:, 0]\ndef noise(_, n): return rng.normal(size=n)"
    project.write("m.py", GUESSING % (preamble, "rng.normal() + y[0]"))
    project.run("data/studies/s.nc")
    assert len(np.unique(project.open("studies/s").first_predictions)) == 10
    xr.testing.assert_identical(project.open("studies/s"), run_study(**keys))
    X, y = replay(0, **keys | {"noise_sd": 0})
    assert_allclose(y, np.random.default_rng(0).normal() * X[:, 0])


def autoregression(rng, n):
    steps = rng.standard_normal(n) * np.sqrt([1, *[1 - 0.8**2] * (n - 1)])
    return signal.lfilter([1], [1, -0.8], steps)


@pytest.mark.parametrize("design", ["random", "fixed"])
def test_correlated_noise_is_drawn_and_never_integrated(design):
    estimators = {"least_squares": {}, "knn": {"k": [1, 30]}, "plane": LeastSquares(), "one": KNN()}
    keys = {"n_train": 30, "noise": autoregression, "noise_sd": 1, "replicates": 1500}
    flat = {"function": "linear", "params": {"norm": 0}}
    study = run_study(**SMALL | keys | {"target": flat}, design=design, estimators=estimators)
    variance = study.variance.squeeze()
    assert_allclose(variance.loc[["least_squares", "knn(k=1)"]], variance.loc[["plane", "one"]])
    of_mean = (0.8 ** abs(np.subtract.outer(np.arange(30), np.arange(30)))).mean()
    mean = study.sel(estimator="knn(k=30)")
    assert abs(mean.variance - of_mean) < 3 * mean.variance_se < 0.15 * of_mean
    assert study.variance_exact.isnull().all() and study.variance_noise.isnull().all()


@pytest.mark.parametrize("at", ["origin", {"random": 1000}])
def test_noise_and_samplers_are_asked_for_training_sets_alone(at):
    table, sizes = np.random.default_rng(0).normal(size=(442, 1)), set()

    def noise(rng, n):
        sizes.add(n)
        return rng.standard_normal(n)

    def rows(rng, n, p):
        sizes.add(n)
        return rng.choice(table, n, replace=False)

    keys = {"n_train": [50, 200], "estimators": {"least_squares": {}, "knn": {}}}
    study = run_study(**SMALL | keys, inputs=rows, noise=noise, snr=2, at=at)
    assert sizes == {50, 200}
    assert_allclose(study.noise, table.var() / 2, rtol=0.02)
    assert at == "origin" or np.isin(study.x, table).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"target": lambda X: np.sin(X[:, 0]) - np.sin(X[:, 0]).mean()},
        {"target": lambda X: 1e-20 * X[:, 0] / abs(X).max()},
        {"target": lambda X: np.sort(X[:, 0])},
        {"noise_sd": lambda X: 0 * X[:, 0] + X.std()},
    ],
)
def test_a_function_of_the_other_rows_is_refused(keys):
    with pytest.raises(BiasvarError, match="depends on the other rows"):
        run_study(**SMALL | keys)


def noise_sd(**keys):
    return np.sqrt(run_study(**SMALL | {"snr": 1, "replicates": 2} | keys).noise_exact.item())


@pytest.mark.parametrize("p", [1, 10, 20])
def test_snr_on_the_bump_is_exact_in_any_dimension(p):
    first, second = (integrate.quad(lambda x, a=a: np.exp(-a * x * x), 0, 1)[0] for a in (8, 16))
    exact = np.sqrt(second**p - first ** (2 * p))
    assert noise_sd(target="bump", dimensions=p) == pytest.approx(exact, rel=1e-9, abs=0)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "inputs",
    [{"low": -0.2, "high": 0.7}, {"kind": "gaussian", "mean": 0.2, "sd": 0.3, "correlation": 0.5}],
)
def test_snr_agrees_with_brute_force(target, inputs):
    rng, size = np.random.default_rng(1), 400_000
    X = rng.uniform(-0.2, 0.7, (size, 5))
    if "sd" in inputs:
        X = rng.multivariate_normal([0.2] * 5, 0.045 * (1 + np.eye(5)), size)
    sd = TARGETS[target].function(X).std()
    assert noise_sd(target=target, inputs=inputs, dimensions=5) == pytest.approx(sd, rel=0.01)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": lambda X: np.exp(-8 * (X**2).sum(1)), "dimensions": 20}, "do not resolve"),
        ({"target": {"function": "linear", "params": {"norm": [0, 1]}}}, "target is constant"),
        ({"target": lambda X: 0 * X[:, 0] + 0.1}, "target is constant"),
    ],
)
def test_snr_is_refused_where_the_variance_is_unknown_or_zero(keys, message):
    with pytest.raises(BiasvarError, match=message):
        noise_sd(**keys)


def test_replay_takes_any_cell_of_a_stored_config():
    keys = {"n_train": [4, 60], "noise": "laplace", "noise_sd": [0, 1], "sampler": "full"}
    study = run_study(**SMALL | keys, estimators={"knn": {"k": [1, 50]}})
    cell = json.loads(study.config) | {"n_train": 4, "noise_sd": 0}
    stored = study.first_predictions.sel(estimator="knn(k=1)", n_train=4, noise_sd=0).squeeze()
    assert KNN().fit(*replay(3, **cell)).predict([0]) == stored[3].item()
    with pytest.raises(BiasvarError, match="was not fitted in this cell"):
        replay(3, estimator="knn(k=50)", **cell)
