"""Each feature through Python, the workflow and the command, at a usual size and ten times it.

Every route computes the result and draws all its figures. The last two also write the report.
"""

import io
import shutil
import tempfile
from contextlib import chdir, redirect_stderr
from pathlib import Path

import numpy as np
import pandas as pd

import biasvar
from biasvar.api.plotting import figures_of
from biasvar.command.examples import ROOT
from measure import seconds, short
from workflow import EVERYTHING, SNAKEMAKE, command, configure, runner

MODEL = "import numpy as np\ndef ripple(X): return np.cos(3 * X[:, 0]) * X[:, -1]\n"
BASE = {"target": "m.py:ripple", "noise_sd": 0.4, "n_train": 70, "at": {"random": 40}}
SVR = {"class": "sklearn.svm.SVR", "params": {"C": [1, 10]}}
PIPELINE = {"steps": [{"class": "sklearn.preprocessing.StandardScaler"}, SVR]}
PATH = {"ridge": {"penalty": {"log": [0.01, 300], "n": 30}}}
SMOOTHERS = {"polynomial": {"degree": "0..9"}, "kernel": {"bandwidth": [0.05, 0.2]}}
TUNED = {
    "knn": {"k": "1..20", "tune": {"folds": 5}},
    "lasso": {"alpha": [0.01, 0.1], "tune": {"folds": 5}},
}
LINEAR = {"class": "sklearn.kernel_ridge.KernelRidge", "params": {"kernel": "rbf"}, "linear": True}
STEPWISE = {"class": "stepwise.py:Stepwise", "params": {"size": "0..8"}, "path": "size"}
THREE = {"means": [[0, 0], [2, 0], [0, 2]], "priors": [0.5, 0.3, 0.2]}
PRINTED = {"language": "zh", "preset": "paper", "formats": ["pdf"]}


def studies(x):
    """`x` is 1 or 10."""
    auto = {"replicates": "auto", "precision": 0.005 / x**0.5, "dimensions": [2, 6]}
    swept = {"noise_sd": [0.2, 0.5, 1], "dimensions": [5, 40], "replicates": 600 * x}
    fixed = {"design": "fixed", "at": {"grid": 150}, "dimensions": 1, "n_train": 90 * x}
    votes = {"target": "step", "noise_sd": 0, "loss": "zero_one", "replicates": 7000 * x}
    cells = {"n_train": f"60..{59 + 4 * x}", "at": "origin", "replicates": 40}
    some = {"dimensions": 12, "replicates": 400 * x}
    classes = {
        "target": None,
        "noise_sd": None,
        "at": None,
        "classes": THREE,
        "dimensions": [2, 30],
    }
    return {
        "Own target, `replicates: auto`": auto | {"estimators": {"knn": {"k": [3, 9]}}},
        "Ridge path over a noise sweep": swept | {"estimators": PATH},
        "Fixed design, training error": fixed | {"train_error": True, "estimators": SMOOTHERS},
        "0-1 loss": votes | {"dimensions": 7, "estimators": {"knn": {"k": "1..25"}}},
        "A scikit-learn pipeline": {"dimensions": 3, "replicates": 200 * x}
        | {"estimators": {"svr": PIPELINE}},
        "A sweep of 2,000 combinations": cells
        | {"estimators": {"knn": {"k": "1..49"}, "ridge": {}}},
        "Three Gaussian classes": some
        | classes
        | {"estimators": {"least_squares": {}, "knn": {"k": [1, 9]}}},
        "Inputs from a table": some
        | {"inputs": {"kind": "table", "path": "t.csv"}, "dimensions": None, "estimators": PATH},
        "Tuned k-NN and lasso": some | {"estimators": TUNED},
        "Own estimators with `linear` and `path`, over `ar1`": some
        | {"inputs": {"kind": "gaussian", "ar1": [0, 0.6]}}
        | {"estimators": {"kernel_ridge": LINEAR, "stepwise": STEPWISE}},
    }


def datasets(x):
    rows = 1500 * x
    table = {"path": "t.csv", "label": "y", "resamples": 50}
    return {
        "A table with groups and gaps": table | {"path": "gaps.csv", "group": "subject"},
        "Leave-one-out": table | {"folds": rows, "resamples": 0},
        "A learning curve": table | {"n_train": [rows // 20, rows // 6, rows // 2]},
        "A workbook with text columns": table | {"path": "t.xlsx"},
        "A table of 60 rows and 2,000 columns": table | {"path": "wide.csv"},
    }


def write_tables(x):
    rng, rows = np.random.default_rng(x), 1500 * x
    y = rng.integers(3, size=rows)
    table = pd.DataFrame(rng.normal(size=(rows, 12)) + rng.normal(size=(3, 12))[y] / 2).round(4)
    table = table.add_prefix("x")
    table.assign(y=y).to_csv("t.csv", index=False)
    gaps = table.mask(rng.random(table.shape) < 0.02)
    gaps.assign(y=y, subject=np.arange(rows) // 5).to_csv("gaps.csv", index=False)
    towns = [f"town {number}" for number in rng.integers(30, size=rows)]
    table.assign(town=towns, y=y).to_excel("t.xlsx", index=False)
    wide = pd.DataFrame(rng.normal(size=(60, 2000 * x))).round(3).add_prefix("gene")
    wide.assign(y=y[:60]).to_csv("wide.csv", index=False)


def configs(x):
    found = {}
    for what, keys in studies(x).items():
        study = {key: value for key, value in (BASE | keys).items() if value is not None}
        found[what] = {"studies": {"s": study}}
    found |= {what: {"datasets": {"d": keys}} for what, keys in datasets(x).items()}
    mixture = {"kind": "mixture", "n_per_class": 120 * x}
    return found | {"Chinese PDFs for a paper": {"datasets": {"d": mixture}, "figures": PRINTED}}


def in_python(config):
    looks = config.get("figures", {})
    results = [biasvar.run_study(**keys) for keys in config.get("studies", {}).values()]
    for keys in config.get("datasets", {}).values():
        results.append(biasvar.fit_dataset(**keys))
        results += [biasvar.resample_dataset(**keys)] if keys.get("resamples") != 0 else []
    for result in results:
        for name in figures_of(result):
            figure = biasvar.plot(result, name, **looks)
            for kind in "png", *looks.get("formats", ()):
                figure.savefig(io.BytesIO(), format=kind)


def timed(what, x):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stderr(io.StringIO()):
        config = configs(x)[what]
        Path("m.py").write_text(MODEL)
        shutil.copy(ROOT / "config/examples/sparse/stepwise.py", folder)
        write_tables(x)
        configure(folder, config)
        workflow = [*SNAKEMAKE, "-s", ROOT / "workflow/Snakefile", "--cores", "2"]
        routes = (runner(folder, program, EVERYTHING) for program in (workflow, command()))
        return seconds(lambda: in_python(config), *routes, repeats=1)


def every_route():
    print("\n| Feature | Python | `snakemake` | `biasvar run` | Most growth |\n|" + "---|" * 5)
    in_python(configs(1)["0-1 loss"])  # so that imports do not count against the first row
    for what in configs(1):
        pairs = list(zip(timed(what, 1), timed(what, 10), strict=True))
        times = " | ".join(f"{short(usual)}, {short(large)}" for usual, large in pairs)
        print(f"| {what} | {times} | {max(b / a for a, b in pairs):.1f}x |", flush=True)


BENCHMARKS = (every_route,)
