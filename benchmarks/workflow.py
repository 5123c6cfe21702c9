"""Whole runs on two cores, in units of a dry run of a one-rule Snakefile."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

import biasvar
from biasvar.command.examples import ROOT
from measure import faster, row, seconds, short

SNAKEMAKE = sys.executable, "-m", "snakemake"
FIRST_FIGURES = [
    *(f"figures/datasets/gaussians/{name}.png" for name in ("least_squares", "knn_k15", "knn_k1")),
    *(f"figures/geometry/{name}.png" for name in ("edge_length", "nearest_neighbor")),
    "figures/studies/bump/bias_variance.png",
]
PLANE = {"target": "linear", "noise_sd": 1, "n_train": 500, "dimensions": 10}
PLANE["estimators"] = {"least_squares": {}}


def command(*options, cores=2):
    return [str(Path(sys.executable).with_name("biasvar")), "run", *options, "--cores", str(cores)]


def configure(folder, config):
    (Path(folder) / "config").mkdir(exist_ok=True)
    (Path(folder) / "config/config.yaml").write_text(yaml.safe_dump(config))


def runner(folder, arguments, remove=()):
    def run():
        for part in remove:
            shutil.rmtree(Path(folder) / part, ignore_errors=True)
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    return run


EVERYTHING = "data", "figures", ".biasvar", ".snakemake"


def in_units(what, work, target=None):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Snakefile").write_text('rule a:\n    output: "a"\n    shell: "touch a"\n')
        ours, unit = seconds(work, runner(folder, [*SNAKEMAKE, "-n", "--cores", "2"]))
    goal = (f"≤ {target}", ours / unit <= target) if target else ()
    row(what, short(ours), f"dry run {short(unit)}", f"{ours / unit:.1f} units", *goal)


def default_run():
    with tempfile.TemporaryDirectory() as folder:
        snakemake = [*SNAKEMAKE, "-s", ROOT / "workflow/Snakefile", "--cores", "2"]
        in_units("The six first figures", runner(folder, command(*FIRST_FIGURES), EVERYTHING), 8)
        in_units("Default run, `snakemake`", runner(folder, snakemake, EVERYTHING), 20)
        in_units("Default run, `biasvar run`", runner(folder, command(), EVERYTHING), 20)
        in_units("Nothing to do", runner(folder, command()), 2)
        in_units(
            "One study's figures and the report",
            runner(folder, command(), ["figures/studies/bump"]),
            5,
        )


def tenfold_run():
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    for study in config["studies"].values():
        for owner in study, *study["estimators"].values():
            if "replicates" in owner:
                owner["replicates"] *= 10
    for dataset in config["datasets"].values():
        dataset["n_per_class"] *= 10
    with tempfile.TemporaryDirectory() as folder:
        configure(folder, config)
        in_units("Default run, replicates and points x 10", runner(folder, command(), EVERYTHING))


def small_cells():
    study = {"target": "cubic", "n_train": [50, 100], "dimensions": "1..8", "replicates": 200}
    study["estimators"] = {"tree": {"class": "sklearn.tree.DecisionTreeRegressor"}}
    with tempfile.TemporaryDirectory() as folder:
        configure(folder, {"studies": {"s": study}})
        in_units("A tree over 16 small cells", runner(folder, command(), EVERYTHING), 10)


def two_cores():
    with tempfile.TemporaryDirectory() as folder:
        configure(folder, {"studies": {"s": PLANE | {"replicates": 2**21}}})
        runs = (runner(folder, command(cores=cores), EVERYTHING) for cores in (2, 1))
        two, one = seconds(*runs, repeats=2)
    faster("A long study on two cores", two, "one core", one, 1.8)


def many_jobs():
    with tempfile.TemporaryDirectory() as folder:
        for size, replicates, what in (
            (2, 200, "Running 100 empty blocks"),
            (10**6, 10**9, "Planning 1,000 blocks"),
            (10**5, 10**9, "Planning 10,000 blocks"),
        ):
            configure(
                folder, {"studies": {"s": PLANE | {"replicates": replicates, "block_size": size}}}
            )
            options = ["data/studies/s.nc"] if size == 2 else ["-n"]
            in_units(what, runner(folder, command(*options), EVERYTHING))


def notebook_slider():
    cells = json.loads((ROOT / "config/examples/lecture/lecture.ipynb").read_text())["cells"]
    names = {}
    exec("".join(cells[1]["source"]), names)
    ks = [1, 5, 15, 69]
    fit = biasvar.fit_dataset(kind="mixture", estimators={"knn": {"k": ks}})
    box = names["sliders"](lambda k: biasvar.plot(fit, f"knn(k={k})"), k=ks)
    control = box.children[0]

    def move():
        control.index = (control.index + 1) % len(ks)

    in_units("A move of the notebook's slider, within the kernel", move, 0.3)
    in_units(
        "Drawing one of its pictures beforehand",
        lambda: names["sliders"](lambda k: biasvar.plot(fit, f"knn(k={k})"), k=[1]),
    )


BENCHMARKS = default_run, notebook_slider, small_cells, tenfold_run, two_cores, many_jobs
