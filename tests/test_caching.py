"""Each kind of edit, and the exact set of jobs that it reruns."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest
import xarray as xr
import yaml

import biasvar
from project import ROOT, Project

pytestmark = pytest.mark.xdist_group("caching")

CONFIG = """
seed: 1
datasets:
  g: {kind: gaussians, n_test: 200, resamples: 0, estimators: {knn: {k: [3]}}}
  t: {kind: table, path: t.csv, label: y, resamples: 5, estimators: {least_squares: {}}}
geometry: {replicates: 20}
studies:
  a: {target: bump, dimensions: [1, 2], replicates: 300}
  b:
    target: cubic
    dimensions: [2]
    n_train: [20]
    replicates: 30
    estimators: {knn: {}, mine: {class: "model.py:Mean"}}
figures: {dpi: 40}
"""
MODEL = '''
import helper

class Mean:
    """Predicts a constant."""
    def fit(self, X, y):
        self.level = helper.average(y)
        with open("fits.log", "a") as log:
            log.write(".")
    def predict(self, X):
        return X[:, 0] * 0 + self.level
'''
REPORT = {"write_report"}
G = {"draw_dataset/g", "fit_dataset/g", "plot_fit/g"}
T = {"read_table/t", "fit_dataset/t", "plot_fit/t", "resample_dataset/t", "plot_resamples/t"}
T_BLOCKS = {"simulate_block/resamples-of/t/least_squares"}
T |= T_BLOCKS
GEOMETRY = {"compute_geometry", "plot_geometry"}
A = {"simulate_block/a/knn", "summarize_study/a", "plot_study/a"}
B_MINE = {"simulate_block/b/mine", "summarize_study/b", "plot_study/b"}
B = B_MINE | {"simulate_block/b/knn"}
ALL = G | T | GEOMETRY | A | B
PLOTS = {job for job in ALL if job.startswith("plot")}
LIBRARY = "scripts/biasvar/"
CONFIG_FILE = "config/config.yaml"


def start(folder, config=CONFIG):
    """A copy of the checkout to edit, with its own config."""
    for part in "scripts", "workflow":
        shutil.copytree(ROOT / part, folder / part)
    project = Project(folder, config, checkout=folder)
    project.write("model.py", MODEL)
    project.write("helper.py", "def average(y): return y.mean()\n")
    project.write("t.csv", "x,y\n" + "".join(f"{i},{i % 2}\n" for i in range(30)))
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = start(tmp_path_factory.mktemp("caching"))
    assert project.jobs() == ALL | REPORT
    return project


@contextmanager
def edited(path, old, new):
    original = path.read_bytes()
    assert old.encode() in original
    path.write_bytes(original.replace(old.encode(), new.encode(), 1))
    try:
        yield
    finally:
        path.write_bytes(original)


CODE = "\n\n", "\nEDITED = 1\n"


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (CONFIG_FILE, "seed: 1", "seed: 2", ALL - {"read_table/t"}),
        (CONFIG_FILE, "n_test: 200", "n_test: 300", G),
        (CONFIG_FILE, "k: [3]", "k: [5]", G - {"draw_dataset/g"}),
        (
            CONFIG_FILE,
            "resamples: 5",
            "resamples: 8",
            T_BLOCKS | {"resample_dataset/t", "plot_resamples/t"},
        ),
        (CONFIG_FILE, "replicates: 20", "replicates: 21", GEOMETRY),
        (CONFIG_FILE, "replicates: 300", "replicates: 400", A),
        (
            CONFIG_FILE,
            "replicates: 300",
            "replicates: 300, precision: 0.1",
            A - {"simulate_block/a/knn"},
        ),
        (CONFIG_FILE, "dpi: 40", "dpi: 50", PLOTS),
        (CONFIG_FILE, "replicates: 300", "replicates: 3e2, noise_sd: 0 ", None),
        (CONFIG_FILE, "seed: 1", "seed: 1 # a comment", None),
        ("t.csv", "29,", "30,", T),
        ("model.py", "* 0", "* 1", B_MINE),
        ("helper.py", "mean", "max", B_MINE),
        ("model.py", "a constant.", "the mean.", set()),
        (LIBRARY + "geometry/curves.py", "401", "201", GEOMETRY),
        (LIBRARY + "geometry/curves.py", "The numbers", "Numbers", None),
        (LIBRARY + "estimators/knn.py", "\n\n\n", "\n# a comment\n\n\n\n", None),
        (
            LIBRARY + "estimators/knn.py",
            "= 400",
            "= 300",
            (G | A | B) - {"draw_dataset/g", "simulate_block/b/mine"},
        ),
        (LIBRARY + "estimators/least_squares.py", "1e4", "1e3", T - {"read_table/t"}),
        (LIBRARY + "estimators/ridge.py", "1e6", "1e5", None),
        (
            LIBRARY + "estimators/registry.py",
            "= {",
            '= {"new": "biasvar.estimators.ridge.RidgeFamily",',
            None,
        ),
        (
            LIBRARY + "shortcuts/exact_knn.py",
            "601",
            "801",
            {job for job in A | B if "block" not in job},
        ),
        (LIBRARY + "tables/raw_table.py", *CODE, T),
        (LIBRARY + "figures/palette.py", "#0072B2", "#0072B3", PLOTS),
        (LIBRARY + "figures/geometry.py", "1.04", "1.05", {"plot_geometry"}),
        (LIBRARY + "text/en.toml", "Unit cube", "The unit cube", PLOTS),
        (LIBRARY + "text/en.toml", "Reproduce this", "Do it again", set()),
        (LIBRARY + "text/zh.toml", "偏差", "偏倚", None),
        (CONFIG_FILE, "{dpi: 40}", "{dpi: 40, language: zh}", PLOTS),
        (CONFIG_FILE, "{dpi: 40}", "{dpi: 40, font: DejaVu Serif}", PLOTS),
        (CONFIG_FILE, "replicates: 300", "replicates: 300, plot: {y: mse}", {"plot_study/a"}),
        (CONFIG_FILE, "replicates: 300", "replicates: 300, seed: 5", A),
        (LIBRARY + "report/templates/report.html", "<main>", "<main> ", set()),
        (LIBRARY + "cli.py", *CODE, None),
        ("scripts/draw_figures.py", *CODE, PLOTS),
    ],
)
def test_an_edit_reruns_exactly(built, file, old, new, expected):
    with edited(built.folder / file, old, new):
        assert built.jobs("-n") == (set() if expected is None else expected | REPORT)


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("matplotlib", PLOTS | REPORT),
        ("numpy", ALL | REPORT),
        ("python_calamine", T | REPORT),
        ("pytest", set()),
    ],
)
def test_a_new_library_version_reruns_what_uses_it(built, tmp_path, library, expected):
    (tmp_path / f"{library}-99.dist-info").mkdir()
    (tmp_path / f"{library}-99.dist-info/METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    assert built.jobs("-n", env=os.environ | {"PYTHONPATH": str(tmp_path)}) == expected


@pytest.mark.parametrize(
    ("file", "old", "new", "reasons"),
    [
        (
            CONFIG_FILE,
            "replicates: 300",
            "replicates: 400",
            ["summarize_study a is stale: replicates went from 300 to 400", "a.nc is made again"],
        ),
        (CONFIG_FILE, "k: [3]", "k: [5]", ["g is stale: estimators.knn.k went from [3] to [5]"]),
        ("helper.py", "mean", "max", ["is stale: helper changed"]),
        ("t.csv", "29,", "30,", ["read_table t is stale: t.csv changed"]),
        ("data/datasets/g.csv", "x1", "x", ["g is stale: data/datasets/g.csv changed"]),
    ],
)
def test_a_dry_run_says_why(built, file, old, new, reasons):
    with edited(built.folder / file, old, new):
        output = built.run("-n")
    assert all(reason in output for reason in reasons), re.findall(".* is stale.*", output)


def test_the_only_lint_is_the_conda_advice(built):
    lints = re.findall(r"\* (.*):\n", built.run("--lint", succeeds=False))
    assert set(lints) == {"Specify a conda environment or container for each rule."}


def test_cheap_cells_share_a_job_and_keep_their_numbers(here):
    tree = {"class": "sklearn.tree.ExtraTreeRegressor"}
    study = {"target": "cubic", "n_train": [10, 20], "dimensions": "1..4", "replicates": 10}
    project = Project(here, {"studies": {"s": study | {"estimators": {"tree": tree}}}})
    project.run("data/studies/s.nc")
    assert len(list(here.glob("data/blocks/s/*"))) == 1
    assert project.jobs("data/studies/s.nc", "-n") == set()
    expected = biasvar.run_study(**study, estimators={"tree": tree})
    xr.testing.assert_identical(project.open("studies/s"), expected)


def test_more_resamples_continue_from_the_finished_ones(tmp_path, monkeypatch):
    keys = {"path": "t.csv", "label": "y", "estimators": {"mine": {"class": "model.py:Mean"}}}
    project = start(tmp_path, {"datasets": {"t": keys | {"resamples": 5}}})
    project.run("data/resamples/t.nc")
    project.write("fits.log", "")
    project.run("data/resamples/t.nc", "--config", "datasets={t: {resamples: 7}}")
    assert len(project.read("fits.log")) == 2
    monkeypatch.chdir(tmp_path)
    expected = biasvar.resample_dataset(**keys, resamples=7)
    xr.testing.assert_identical(project.open("resamples/t"), expected)


def test_times_key_order_and_snakemakes_folder_do_not_matter(built, tmp_path):
    def reversed_keys(value):
        return (
            {k: reversed_keys(value[k]) for k in reversed(value)}
            if isinstance(value, dict)
            else value
        )

    shutil.copytree(built.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))
    copy = Project(tmp_path / "copy", reversed_keys(yaml.safe_load(CONFIG)), tmp_path / "copy")
    for age, path in enumerate(sorted(copy.folder.rglob("*"))):
        os.utime(path, (1e9 - age, 1e9 - age))
    assert copy.jobs() == set()
    with edited(copy.folder / CONFIG_FILE, "replicates: 20", "replicates: 21"):
        assert copy.jobs("-n") == GEOMETRY | REPORT
    assert copy.jobs("--forcerun", "compute_geometry") >= {"compute_geometry"}


def test_a_fresh_clone_trusts_no_committed_figure_and_cores_change_no_byte(built, tmp_path):
    clone = start(tmp_path)
    shutil.copytree(built.folder / "figures", tmp_path / "figures")
    assert clone.jobs("--cores", "1") == ALL | REPORT
    assert clone.outputs() == built.outputs()


def test_a_run_ends_with_its_own_headlines(built):
    assert built.run(cwd=ROOT).endswith(headlines := built.read("data/headlines.txt"))
    assert "MSE, p = 2" in headlines


def test_a_damaged_or_foreign_result_is_rebuilt_each_time(built):
    good, path = built.outputs(), built.folder / "data/studies/a.nc"
    truncated = path.read_bytes()[:5000]
    for content in truncated, truncated, (built.folder / "data/studies/b.nc").read_bytes():
        path.write_bytes(content)
        assert built.jobs() == {"summarize_study/a", "plot_study/a"} | REPORT
        assert built.outputs() == good


def test_a_figure_that_the_config_no_longer_makes_is_removed(tmp_path):
    project = Project(tmp_path, "datasets: {g: {n_test: 9, resamples: 0}}\nfigures: {dpi: 40}")
    project.run()
    project.run("--config", "datasets={g: {estimators: {knn: {k: [1, 7]}}}}")
    names = {path.name for path in (tmp_path / "figures/datasets/g").glob("knn*")}
    assert names == {"knn_k1.png", "knn_k7.png"}


def test_an_import_that_cannot_be_traced_still_counts(tmp_path):
    project = Project(tmp_path, "studies: {s: {target: 't.py:f', dimensions: 1, replicates: 5}}")
    project.write("t.py", "import sys; sys.path.append('lib')\nfrom shared import f")
    for level in 1, 2:
        project.write("lib/shared.py", f"def f(X): return X[:, 0] * 0 + {level}")
        project.run("data/studies/s.nc")
        assert project.open("studies/s").mean_prediction == level
    assert project.jobs("data/studies/s.nc") == set()


def test_growing_a_study_computes_only_what_is_new(tmp_path, monkeypatch):
    mine = {"class": "model.py:Mean"}
    study = {
        "target": "cubic",
        "n_train": 200,
        "dimensions": [2],
        "replicates": 30,
        "block_size": 50,
    }
    study["estimators"] = {"knn": {}, "mine": mine}
    project, log = start(tmp_path), tmp_path / "fits.log"
    steps = [
        ({}, 30),
        ({"replicates": 70}, 40),
        ({"dimensions": [2, 3]}, 70 + 3),  # with over two blocks, three quick fits are timed
        ({"estimators": study["estimators"] | {"other": mine | {"replicates": 10}}}, 20),
    ]
    for change, fits in steps:
        log.write_text("")
        project.configure({"seed": 5, "studies": {"s": (study := study | change)}})
        project.run("data/studies/s.nc")
        assert len(log.read_text()) == fits
    monkeypatch.chdir(tmp_path)
    xr.testing.assert_identical(project.open("studies/s"), biasvar.run_study(seed=5, **study))
