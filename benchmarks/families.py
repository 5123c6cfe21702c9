"""Each family through `run_study`, per replicate, against a plain NumPy loop over the same path."""

import numpy as np

from biasvar import run_study
from measure import faster, seconds

rng = np.random.default_rng(0)
DEGREES, BANDWIDTHS = range(13), np.geomspace(0.05, 1, 12)


def polynomials(X, y, points):
    basis, at = (np.vander(inputs[:, 0], 13, increasing=True) for inputs in (X, points))
    return [at[:, : d + 1] @ np.linalg.lstsq(basis[:, : d + 1], y)[0] for d in DEGREES]


def kernels(X, y, points):
    squared = ((points[:, None] - X) ** 2).sum(2)
    squared -= squared.min(1, keepdims=True)
    kernels = (np.exp(-squared / (2 * h**2)) for h in BANDWIDTHS)
    return [weights @ y / weights.sum(1) for weights in kernels]


def through_origin(X, y, points):
    return [points @ np.linalg.lstsq(X, y)[0]]


NO_INTERCEPT = {"least_squares": {"intercept": False}}
CASES = [
    ("Polynomials of degree 0..12", {"polynomial": {"degree": DEGREES}}, polynomials, 100, 1),
    ("Kernel, 12 bandwidths", {"kernel": {"bandwidth": BANDWIDTHS}}, kernels, 100, 5),
    ("Least squares without intercept", NO_INTERCEPT, through_origin, 100, 20),
    ("The same", NO_INTERCEPT, through_origin, 40, 120),
]


def whole_paths():
    for what, estimators, fit, n, p in CASES:
        points, count = rng.uniform(-1, 1, (100, p)), 2000

        def loop(fit=fit, n=n, p=p, points=points, count=count):
            total = squares = 0
            for _ in range(count):
                X = rng.uniform(-1, 1, (n, p))
                predicted = np.array(fit(X, X[:, 0] + rng.standard_normal(n), points))
                total, squares = total + predicted, squares + predicted**2

        keys = {"n_train": n, "dimensions": p, "at": {"points": points}, "replicates": count}
        keys |= {"target": "linear", "noise_sd": 1, "estimators": estimators}
        ours, peer = seconds(lambda keys=keys: run_study(**keys), loop)
        faster(f"{what}, N = {n}, p = {p}, 100 points", ours / count, "NumPy loop", peer / count, 2)


BENCHMARKS = (whole_paths,)
