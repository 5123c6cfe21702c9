"""CPU time to a relative standard error of the MSE, against the best plain loop.

biasvar runs with `replicates: auto` until it gets there. A peer would take hours, so it is timed
on a sample, whose spread says how many replicates it would need.
"""

import time
from functools import partial

import numba
import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier

from biasvar import run_study
from biasvar.config.classes import COVARIANCES, MEANS
from measure import faster, seconds

rng = np.random.default_rng(0)
COLOURINGS = np.linalg.cholesky(COVARIANCES)
TARGETS = {"linear": lambda X: X[:, 0], "cubic": lambda X: (X[:, 0] + 1) ** 3 / 2}


def peer_seconds(squared_errors, precision):
    """`squared_errors()` gives a row for each replicate; the least precise column counts."""
    started = time.perf_counter()
    errors = np.array(squared_errors())
    per_replicate = (time.perf_counter() - started) / len(errors)
    return per_replicate * (errors.var(0) / errors.mean(0) ** 2).max() / precision**2


def our_seconds(precision, **keys):
    keys = {
        "noise_sd": 1,
        "replicates": "auto",
        "precision": precision,
        "max_replicates": 10**9,
    } | keys
    assert not run_study(**keys).stopped_short.any()
    return seconds(lambda: run_study(**keys), repeats=2)[0]


def training_set(target, n, p):
    X = rng.uniform(-1, 1, (n, p))
    return X, TARGETS[target](X) + rng.standard_normal(n)


def least_squares_to_precision():
    for target, precision, goal in ("cubic", 5e-4, 15), ("linear", 1e-4, 10_000):

        def loop(target=target):
            truth = TARGETS[target](np.zeros((1, 1)))
            sets = (training_set(target, 500, 10) for _ in range(10_000))
            return [
                (np.linalg.lstsq(np.c_[np.ones(500), X], y)[0][0] - truth) ** 2 for X, y in sets
            ]

        keys = {"n_train": 500, "dimensions": 10, "estimators": {"least_squares": {}}}
        ours = our_seconds(precision, target=target, **keys)
        what = f"Least squares, {target}, N = 500, p = 10, to {precision:.2%}"
        faster(what, ours, "`lstsq` loop", peer_seconds(loop, precision), goal)


def ridge_to_precision():
    penalties, points = np.geomspace(1e-3, 1e3, 50), rng.uniform(-1, 1, (200, 20))
    truth = points[:, :1]

    def by_svd(X, y):
        centre = X.mean(0)
        left, singular, right = np.linalg.svd(X - centre, full_matrices=False)
        shrunk = (singular * (left.T @ y))[:, None] / (singular[:, None] ** 2 + penalties)
        return (points - centre) @ (right.T @ shrunk) + y.mean()

    def by_scikit_learn(X, y):
        return Ridge(penalties).fit(X, np.tile(y[:, None], 50)).predict(points)

    keys = {"n_train": 100, "dimensions": 20, "at": {"points": points}}
    ours = our_seconds(0.002, target="linear", estimators={"ridge": {"penalty": penalties}}, **keys)
    for name, fit, count, goal in (
        ("SVD loop", by_svd, 4000, 10),
        ("`Ridge`", by_scikit_learn, 1000, None),
    ):

        def loop(fit=fit, count=count):
            fits = (fit(*training_set("linear", 100, 20)) for _ in range(count))
            return [((predicted - truth) ** 2).mean(0) for predicted in fits]

        what = "Ridge, N = 100, p = 20, 50 penalties at 200 points, to 0.2%"
        faster(what, ours, name, peer_seconds(loop, 0.002), goal)


@numba.njit(fastmath=True)
def brute_force(rng, n, p, is_cubic, replicates):
    errors = np.empty(replicates)
    for replicate in range(replicates):
        least, first = np.inf, 0.0
        for _ in range(n):
            x = 2 * rng.random() - 1
            squared = x * x
            for _ in range(p - 1):
                squared += (2 * rng.random() - 1) ** 2
            if squared < least:
                least, first = squared, x
        missed = (first + 1) ** 3 / 2 - 0.5 if is_cubic else first
        errors[replicate] = (missed + rng.standard_normal()) ** 2
    return errors


def nearest_neighbor_to_precision():
    brute_force(rng, 1, 1, True, 1)
    times = {}
    for target in TARGETS:
        for p in range(1, 11):
            arguments = rng, 500, p, target == "cubic", 20_000
            peer = peer_seconds(lambda arguments=arguments: brute_force(*arguments), 3e-4)
            times[target, p] = our_seconds(3e-4, target=target, n_train=500, dimensions=p), peer
    target, p = max(times, key=lambda key: times[key][0] / times[key][1])
    what = f"1-NN with noise, N = 500, to 0.03%, at its worst of p = 1..10 ({target}, p = {p})"
    faster(what, times[target, p][0], "Numba loop", times[target, p][1], 400)


def two_gaussians(n, p):
    y, X = rng.integers(2, size=n), rng.standard_normal((n, p))
    X[:, :2] = np.einsum("nij,nj->ni", COLOURINGS[y], X[:, :2]) + np.array(MEANS)[y]
    return X, y


def classes_to_precision():
    """Each peer gets its best number of test points."""

    def by_numpy(X, y, at):
        plane = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)[0]
        squared = (X * X).sum(1) - 2 * at @ X.T
        votes = y[squared.argpartition(14)[:, :15]].mean(1)
        return plane[0] + at @ plane[1:] > 0.5, y[squared.argmin(1)], votes > 0.5

    def by_scikit_learn(X, y, at):
        models = LinearRegression(), KNeighborsClassifier(1), KNeighborsClassifier(15)
        return [model.fit(X, y).predict(at) > 0.5 for model in models]

    def loop(fit, p, points, count):
        for _ in range(count):
            at, labels = two_gaussians(points, p)
            yield (np.array(fit(*two_gaussians(200, p), at)) != labels).mean(1)

    dimensions = [2, 5, 10, 20, 50]
    keys = {"classes": {}, "n_train": 200, "dimensions": dimensions, "noise_sd": 0}
    for precision in 0.005, 0.001:
        ours = our_seconds(
            precision, **keys, estimators={"least_squares": {}, "knn": {"k": [1, 15]}}
        )
        for name, fit, count, goal in (
            ("NumPy", by_numpy, 300, 2),
            ("scikit-learn", by_scikit_learn, 60, None),
        ):
            peer = min(
                sum(
                    peer_seconds(partial(list, loop(fit, p, points, count)), precision)
                    for p in dimensions
                )
                for points in (250, 1000)
            )
            what = f"Two Gaussians, least squares, 1-NN and 15-NN, p = 2 to 50, to {precision:.1%}"
            faster(what, ours, f"{name} loop", peer, goal)


BENCHMARKS = (
    least_squares_to_precision,
    ridge_to_precision,
    nearest_neighbor_to_precision,
    classes_to_precision,
)
