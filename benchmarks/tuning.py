"""Tuned estimators and the user's own, at N = 100, beside a researcher's plain loop."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeCV, lasso_path
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from biasvar import run_study
from measure import faster, seconds
from precision import our_seconds, peer_seconds, rng, training_set

POINTS = 100


def per_replicate(what, p, estimators, count, peer_name, fit, peer_count, target):
    """`fit(X, y, points)` gives the peer's predictions."""
    keys = {
        "target": "cubic",
        "noise_sd": 1,
        "n_train": 100,
        "dimensions": p,
        "at": {"random": POINTS},
    }
    ours, peer = seconds(
        lambda: run_study(**keys, estimators=estimators, replicates=count),
        lambda: [
            fit(*training_set("cubic", 100, p), rng.uniform(-1, 1, (POINTS, p)))
            for _ in range(peer_count)
        ],
    )
    faster(what, ours / count, peer_name, peer / peer_count, target)


def tuned():
    """Our time includes the study of every fixed setting, which `tune` adds to."""
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": range(1, 31)}, cv=10)
    entry = {"knn": {"k": "1..30", "tune": {"folds": 10}}}
    per_replicate(
        "k-NN tuned over 30 values, 10 folds",
        5,
        entry,
        1000,
        "`GridSearchCV`",
        lambda X, y, at: search.fit(X, y).predict(at),
        2,
        300,
    )
    penalties = np.geomspace(0.01, 1000, 50)
    entry = {"ridge": {"penalty": penalties, "tune": "leave_one_out"}}
    per_replicate(
        "Ridge tuned over 50 penalties, leave-one-out, p = 20",
        20,
        entry,
        1000,
        "`RidgeCV`",
        lambda X, y, at: RidgeCV(penalties).fit(X, y).predict(at),
        200,
        5,
    )


def lasso():
    alphas = np.geomspace(1, 0.01, 50)

    def fit(X, y, at):
        slopes = lasso_path(X - X.mean(0), y - y.mean(), alphas=alphas)[1]
        return (at - X.mean(0)) @ slopes + y.mean()

    for p in 10, 50:
        per_replicate(
            f"Lasso, 50 values, p = {p}",
            p,
            {"lasso": {"alpha": alphas}},
            500,
            "`lasso_path`",
            fit,
            200,
            2,
        )


def linear_smoothers():
    points = np.linspace(-0.9, 0.9, POINTS)[:, None]
    for name, model in {
        "`KernelRidge`": KernelRidge(0.1, kernel="rbf"),
        "A spline pipeline": make_pipeline(SplineTransformer(), Ridge(0.1)),
    }.items():

        def loop(model=model):
            fits = (model.fit(*training_set("cubic", 100, 1)).predict(points) for _ in range(500))
            return [
                ((predicted - (points[:, 0] + 1) ** 3 / 2) ** 2).mean(keepdims=True)
                for predicted in fits
            ]

        keys = {"target": "cubic", "n_train": 100, "dimensions": 1, "at": {"points": points}}
        ours = our_seconds(0.002, **keys, estimators={"mine": {"class": model, "linear": True}})
        faster(
            f"{name} with `linear: true`, to 0.2%", ours, "its loop", peer_seconds(loop, 0.002), 30
        )


def two_processes():
    keys = {
        "target": "friedman",
        "noise_sd": 1,
        "n_train": 100,
        "dimensions": 10,
        "at": {"random": POINTS},
    }
    keys |= {"estimators": {"forest": RandomForestRegressor(30)}, "replicates": 950}
    two, one = seconds(lambda: run_study(**keys, n_jobs=2), lambda: run_study(**keys), repeats=1)
    faster(
        "A forest with `n_jobs=2`, including the start of the processes", two, "one job", one, 1.7
    )


BENCHMARKS = tuned, lasso, linear_smoothers, two_processes
