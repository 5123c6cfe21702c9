"""Studies through `run_study`, per replicate. The peers draw their own training sets too."""

import sys

import faiss
import numba
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from biasvar import run_study
from measure import faster, peak_megabytes, row, seconds, short

rng = np.random.default_rng(0)


@numba.njit(fastmath=True)
def brute_force(rng, n, p, replicates):
    predictions = np.empty(replicates)
    for replicate in range(replicates):
        least = np.inf
        for _ in range(n):
            squared = 0.0
            for _ in range(p):
                squared += (2 * rng.random() - 1) ** 2
            least = min(least, squared)
        predictions[replicate] = np.exp(-8 * least)
    return predictions


def nearest_neighbor():
    for n, target in (1000, 150), (10_000, None):
        ours, peer = seconds(
            lambda n=n: run_study(target="bump", n_train=n, replicates=10**6),
            lambda n=n: [brute_force(rng, n, p, 2000) for p in range(1, 11)],
        )
        faster(f"1-NN, N = {n:,}, p = 1..10", ours / 1e7, "Numba loop", peer / 2e4, target)


def every_k():
    for n, replicates, target in (80, 3000, 2), (800, 300, None):
        points = rng.random((200, 20), np.float32)

        def search(n=n, replicates=replicates, points=points):
            total, squares = np.zeros((2, 200, 50))
            for _ in range(replicates):
                X = rng.random((n, 20), np.float32)
                means = (X[:, 0] > 0.5)[faiss.knn(points, X, 50)[1]].cumsum(1) / np.arange(1, 51)
                total += means
                squares += means**2

        keys = {"target": "step", "inputs": {"low": 0}, "at": {"random": 200}, "dimensions": 20}
        keys |= {"n_train": n, "replicates": replicates, "estimators": {"knn": {"k": "1..50"}}}
        ours, peer = seconds(lambda keys=keys: run_study(**keys), search)
        faster(f"k = 1..50, N = {n}, p = 20", ours / replicates, "faiss", peer / replicates, target)


def training_set(n, p):
    X = rng.uniform(-1, 1, (n, p))
    return X, X[:, 0] + rng.standard_normal(n)


def linear_study(n, p, replicates, estimators):
    keys = {"n_train": n, "dimensions": p, "replicates": replicates, "estimators": estimators}
    return lambda: run_study(target="linear", noise_sd=1, **keys)


def least_squares():
    for n, replicates, target in (500, 10_000, 2), (5000, 1000, None):

        def loop(n=n, replicates=replicates):
            for _ in range(replicates):
                X, y = training_set(n, 10)
                np.linalg.lstsq(np.c_[np.ones(n), X], y)

        ours, peer = seconds(linear_study(n, 10, replicates, {"least_squares": {}}), loop)
        what = f"Least squares, N = {n:,}, p = 10"
        faster(what, ours / replicates, "`lstsq` loop", peer / replicates, target)


class NumpyRidge:
    def fit(self, X, y):
        self.slopes = np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)
        return self

    def predict(self, X):
        return X @ self.slopes


def users_estimator():
    """Here the peer is only `fit` and `predict`, on sets drawn beforehand."""
    for model, count in (DecisionTreeRegressor, 1000), (Ridge, 1000), (NumpyRidge, 20_000):
        sets, origin = [training_set(100, 5) for _ in range(count)], np.zeros((1, 5))
        ours, peer = seconds(
            linear_study(100, 5, count, {"own": model}),
            lambda model=model, sets=sets, at=origin: [model().fit(*s).predict(at) for s in sets],
            repeats=20,
        )
        name, bare = f"Own estimator: {model.__name__}", f"bare loop {short(peer / count)}"
        row(name, short(ours / count), bare, f"{ours / peer - 1:+.0%}")


def auto_against_full():
    times = {}
    for p in 1, 10, 30, 50, 60, 70, 100, 300:
        for k in 1, 20:
            keys = {
                "target": "step",
                "dimensions": p,
                "replicates": 2000,
                "estimators": {"knn": {"k": k}},
            }
            times[p, k] = seconds(
                *(lambda s=s, keys=keys: run_study(**keys, sampler=s) for s in ("auto", "full")),
                repeats=2,
            )
    p, k = max(times, key=lambda key: times[key][0] / times[key][1])
    auto, full = times[p, k]
    faster(
        f"`auto` at its worst of p = 1..300 (p = {p}, k = {k})", auto / 2000, "`full`", full / 2000
    )


def memory():
    code = "import biasvar; biasvar.run_study(target='bump', dimensions=10, replicates={})"
    few, many = (peak_megabytes(sys.executable, "-c", code.format(10**e)) for e in (5, 8))
    row(
        "Peak memory, 10⁸ replicates",
        f"{many:.0f} MB",
        f"10⁵ replicates {few:.0f} MB",
        f"{many / few:.2f}x",
        "< 500 MB",
        many < 500,
    )


BENCHMARKS = nearest_neighbor, every_k, least_squares, users_estimator, auto_against_full, memory
