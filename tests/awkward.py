"""Results whose figures are hard to lay out."""

from functools import cache

import numpy as np
import pandas as pd

from biasvar import fit_dataset, resample_dataset, run_study

SMALL = {"target": "cubic", "noise_sd": 0.5, "n_train": 60, "replicates": 64}
LONG = "an_estimator_with_a_name_that_goes_on_and_on"
TREES = {"criterion": ["squared_error", "absolute_error"], "min_samples_leaf": [1, 5]}
TREES |= {"splitter": ["best", "random"]}
SINE = {"target": "sine", "inputs": {"kind": "uniform", "low": 0, "high": 1}, "dimensions": 1}
STUDIES = {
    "double_descent": SMALL
    | {
        "target": {"function": "linear", "params": {"norm": 2.2}},
        "inputs": "gaussian",
        "at": {"random": 10},
        "n_train": 20,
        "dimensions": [4, 8, 12, 16, 18, 19, 20, 21, 22, 24, 30, 50, 100],
        "estimators": {
            "least_squares": {"intercept": False},
            "ridge": {"penalty": {"log": [1e-6, 1e6], "n": 13}},
        },
    },
    "large_sweep": SMALL | {"n_train": [60, 600, 6000], "estimators": {"knn": {"k": "1..50"}}},
    "polynomials": SMALL
    | SINE
    | {
        "n_train": 25,
        "design": "fixed",
        "at": {"grid": 60},
        "train_error": True,
        "estimators": {"polynomial": {"degree": "0..15"}, "knn": {"k": "1..20"}},
    },
    "long_labels": SMALL
    | {
        "dimensions": [1, 3],
        "replicates": 24,
        "estimators": {LONG: {"class": "sklearn.tree.ExtraTreeRegressor", "params": TREES}},
    },
    "bars": SMALL
    | {
        "dimensions": 2,
        "estimators": {"least_squares": {}, "ridge": {"penalty": [0, 0.01, 0.1, 1, 10, 100]}},
    },
    "tiny_and_huge": {
        "target": "bump",
        "dimensions": [1, 2],
        "n_train": {"log": [10, 10**12], "n": 12},
        "replicates": 200,
    },
    "votes": {
        "target": "step",
        "loss": "zero_one",
        "at": {"random": 50},
        "n_train": 30,
        "dimensions": [2, 5],
        "replicates": 40,
        "estimators": {"least_squares": {}, "knn": {"k": [1, 5, 9]}},
    },
}


def _table(classes):
    rng = np.random.default_rng(0)
    y = np.arange(40 * classes) % classes
    X = rng.normal(size=(len(y), 3)) + 3 * rng.normal(size=(classes, 3))[y]
    table = pd.DataFrame(X * [1, 1e6, 1e-6], columns=["a", "b", "c"])
    return table.assign(y=[f"企鹅 of the southern islands, colony number {label}" for label in y])


TABLES = {
    "many_classes": lambda: fit_dataset(data=_table(14), label="y"),
    "two_features": lambda: fit_dataset(
        data=_table(3).rename(columns={"b": f"{LONG} $in$ {LONG}"}).drop(columns="a"), label="y"
    ),
    "learning": lambda: resample_dataset(
        data=_table(3), label="y", n_train=[16, 30, 60], resamples=20
    ),
}
NAMES = [*STUDIES, *TABLES]


@cache
def result(name):
    return run_study(**STUDIES[name]) if name in STUDIES else TABLES[name]()
