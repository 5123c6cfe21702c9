"""Classifiers against scikit-learn and mlxtend."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar import KNN
from biasvar.api.running import run_grid
from biasvar.config.dataset import TableEntry
from biasvar.config.expansion import built_in
from biasvar.core.batch import Coding
from biasvar.datasets.points import new_points, shape_of
from biasvar.datasets.resamples import resamples_result
from biasvar.engine.cross_validation import cross_validate
from biasvar.engine.fitting import Fitter
from biasvar.planning import stages
from biasvar.problems.folds import assign_folds
from measure import faster, peak_megabytes, row, seconds, short
from workflow import command, configure

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
rng = np.random.default_rng(0)


def blobs(n, p):
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, p)) + y[:, None] / np.sqrt(p), y


def samples():
    """A name, a target's weight, and training and test rows; the digits only where present."""
    if REFERENCE.is_dir():
        tables = [
            np.loadtxt(REFERENCE / f"zip23_{s}.csv", delimiter=",", skiprows=1)
            for s in ("train", "test")
        ]
        yield "zip digits", True, *((t[:, :-1].copy(), (t[:, -1] == 3).astype(int)) for t in tables)
    yield "14,000 x 30", False, blobs(14_000, 30), blobs(1000, 30)


def curve():
    ks = list(range(1, 51))
    fitter = Fitter([built_in("knn", {"k": k}) for k in ks], Coding(2), False, 0)
    for name, has_target, (X, y), _ in samples():
        ours, peer = seconds(
            lambda X=X, y=y: cross_validate(fitter, X, y, assign_folds(X, y, 5, 0)),
            lambda X=X, y=y: GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}).fit(X, y),
            repeats=2 if has_target else 1,
        )
        faster(f"5-fold curve, k = 1..50, {name}", ours, "`GridSearchCV`", peer, 10 * has_target)


def decomposition():
    fits = {
        "5-NN": ({"knn": {"k": 5}}, KNeighborsClassifier(5)),
        "least squares": ({"least_squares": {}}, RidgeClassifier(alpha=1e-9)),
    }
    for (name, has_target, train, test), title in product(samples(), fits):
        estimators, theirs = fits[title]

        def decompose(train=train, test=test, estimators=estimators):
            points = new_points({}, "y", list(range(train[0].shape[1])), [0, 1], [train, test])
            entry = TableEntry(path="t", label="y", standardize=False, estimators=estimators)
            shape, source = shape_of(points, 10, 0), stages.points_settings(entry, 0).source
            grid = stages.resample_grid(entry, source, shape, 0, points)
            settings = stages.resample_settings(entry, shape, grid, 0)
            resamples_result(settings, run_grid(grid, "decomposition"), [])

        ours, peer = seconds(
            decompose,
            lambda rows=(*train, *test), theirs=theirs: bias_variance_decomp(theirs, *rows),
            repeats=2 if has_target else 1,
        )
        faster(f"Decomposition, 200 fits, {title}, {name}", ours, "mlxtend", peer, 2)


def leave_one_out():
    X, y = blobs(2000, 10)
    for title, family, keys, theirs in (
        ("least squares", "least_squares", {}, LinearRegression()),
        ("5-NN", "knn", {"k": 5}, KNeighborsRegressor(5)),
    ):
        fitter = Fitter([built_in(family, keys)], Coding(0), True, 0)
        scaled = make_pipeline(StandardScaler(), theirs)
        ours, peer = seconds(
            lambda fitter=fitter: cross_validate(fitter, X, y + 0.0, np.arange(len(y))),
            lambda scaled=scaled: cross_val_predict(scaled, X, y, cv=LeaveOneOut()),
            repeats=1,
        )
        faster(f"Leave-one-out, {title}, 2,000 x 10", ours, "`cross_val_predict`", peer, 2)


def prediction():
    for n in 2000, 20_000:
        times = {}
        for p in 2, 4, 6, 8, 12, 16, 64, 256:
            (X, y), queries = blobs(n, p), blobs(2000, p)[0]
            times[p] = seconds(
                *(
                    lambda m=m, X=X, y=y, q=queries: m(5).fit(X, y).predict(q)
                    for m in (KNN, KNeighborsRegressor)
                )
            )
        p = max(times, key=lambda p: times[p][0] / times[p][1])
        what = f"5-NN on {n:,} rows, at its worst of p = 2..256 (p = {p})"
        faster(what, times[p][0], "scikit-learn", times[p][1], 1)


def large_table():
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join([*(f"x{i}" for i in range(50)), "y"])
        np.savetxt(
            f"{folder}/t.csv", np.c_[blobs(100_000, 50)], "%.15g", ",", header=header, comments=""
        )
        configure(folder, {"datasets": {"t": {"path": "t.csv", "label": "y"}}})
        peaks = []
        (time,) = seconds(lambda: peaks.append(peak_megabytes(*command(), cwd=folder)), repeats=1)
    row(
        "100,000 x 50 table, whole workflow",
        f"{peaks[0]:.0f} MB, {short(time)}",
        "",
        "",
        "< 1 GB, ≤ 43 s",
        peaks[0] < 1000 and time <= 43,
    )


BENCHMARKS = curve, decomposition, leave_one_out, prediction, large_table
