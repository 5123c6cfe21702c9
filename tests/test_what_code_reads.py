"""A result is stale after any change to what the user's code reads, and only then."""

import os
import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from project import Project, wait_for

RESULT = "data/studies/s.nc"
STUDY = {"target": "linear", "n_train": 20, "dimensions": 1, "replicates": 4}
MODEL = """
import glob, os, sqlite3, subprocess, time
from pathlib import Path
import numpy as np
lazy import netCDF4, pandas as pd
%s
class Model:
    def __init__(self, source=None): self.source = source
    def fit(self, X, y): self.level = float(%s)
    def predict(self, X): return X[:, 0] * 0 + self.level
"""


def parquet(path, level):
    pd.DataFrame({"x": [level]}).to_parquet(path)


def netcdf(path, level):
    xr.Dataset({"x": ("row", [level])}).to_netcdf(path)


def database(path, level):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"pragma user_version = {level}")


def binary(path, level):
    np.array([level], float).tofile(path)


def files(path, level):
    path.mkdir(exist_ok=True)
    for number in range(level):
        (path / f"{number}").touch()


def flag(path, level):
    if level == 3:
        path.touch()


def text(path, level):
    path.write_text(str(level))


# Each gives 2, and 3 after the change: the expression, the path that it reads, and its writer.
READERS = {
    "pandas": ("pd.read_parquet('a.parquet').x[0]", "a.parquet", parquet),
    "beside": ("pd.read_parquet(Path(__file__).parent / 'b.pq').x[0]", "m/b.pq", parquet),
    "folder": ("pd.read_parquet('parts').x[0]", "parts/0.parquet", parquet),
    "params": ("pd.read_parquet(self.source).x[0]", "given", parquet),
    "pieces": ("netCDF4.Dataset(f'data/p{X.shape[1]}.nc')['x'][0]", "data/p1.nc", netcdf),
    "base": ("netCDF4.Dataset(os.environ['STORE'] + '/c.nc')['x'][0]", "../store/c.nc", netcdf),
    "url": (
        "next(sqlite3.connect('file:d.db?mode=ro', uri=True).execute('pragma user_version'))[0]",
        "d.db",
        database,
    ),
    "memmap": ("np.memmap(chr(101), float)[0]", "e", binary),
    "listing": ("len(os.listdir('shelf'))", "shelf", files),
    "exists": ("2 + os.path.exists('flag')", "flag", flag),
    "program": ("subprocess.check_output('cat f.txt', shell=True)", "f.txt", text),
    "variable": ("os.environ['JOB_SCALE']", None, None),
    "copied": ("dict(os.environ)['LD_SCALE']", None, None),
}


def test_each_way_of_reading_is_noticed_and_nothing_else_is(tmp_path):
    estimators = {name: {"class": f"m/{name}_reader.py:Model"} for name in READERS}
    estimators["params"]["params"] = {"source": "given"}
    config = {"studies": {"s": STUDY | {"estimators": estimators}}}
    project = Project(tmp_path / "project", config)
    for name, (expression, *_) in READERS.items():
        project.write(f"m/{name}_reader.py", MODEL % ("", expression))

    def set_level(level):
        for _, name, write in READERS.values():
            if name:
                (project.folder / name).parent.mkdir(exist_ok=True)
                write(project.folder / name, level)
        variables = {"JOB_SCALE": str(level), "LD_SCALE": str(level)}
        return os.environ | variables | {"STORE": str(tmp_path / "store")}

    environment = set_level(2)
    project.run(RESULT, env=environment)
    assert (project.open("studies/s").mean_prediction == 2).all()
    project.write("notes.md", "unrelated")
    os.utime(project.folder / "a.parquet")
    os.link(project.folder / "d.db", tmp_path / "link")
    assert project.jobs(RESULT, env=environment | {"JOB_ID": "7", "SLURM_NODEID": "1"}) == set()
    output = project.run(RESULT, "-n", env=set_level(3))
    assert set(re.findall(r"simulate_block s/(\w+)-\S+ is stale", output)) == set(READERS)


def test_one_corrected_row_of_a_samplers_file_changes_the_result(tmp_path):
    study = STUDY | {"inputs": "m.py:rows", "replicates": 400, "estimators": {"knn": {"k": 20}}}
    project = Project(tmp_path, {"studies": {"s": study}})
    project.write(
        "m.py",
        "import pandas as pd\nROWS = pd.read_parquet('rows.parquet').to_numpy()\n"
        "def rows(rng, n, p): return ROWS[rng.integers(len(ROWS), size=n)]",
    )
    for typo, is_large in (1e4, True), (0, False):
        pd.DataFrame({"x": [typo, *[0.0] * 1999]}).to_parquet(tmp_path / "rows.parquet")
        project.run(RESULT)
        assert (project.open("studies/s").mse.item() > 100) == is_large


WRITER = """
NAMES = "data", "figures", "logs", "config", ".", "..", "/", "/tmp", ".csv"
def f(X): return X[:, 0]
def write_about(y):
    with open("fits.log", "a") as log:
        log.write(".")
    with sqlite3.connect("fits.db", timeout=60) as connection:
        connection.execute("create table if not exists fits (mean)")
        connection.execute("insert into fits values (?)", [y.mean()])
    os.makedirs("checkpoints", exist_ok=True)
    np.save(f"checkpoints/{time.time_ns()}.npy", y)
    if not os.path.exists("download.parquet"):
        pd.DataFrame({"x": [2]}).to_parquet("download.parquet")
    return pd.read_parquet("download.parquet").x[0]
"""


def test_what_the_code_writes_reruns_nothing_but_its_download_counts(tmp_path):
    estimators = {"knn": {}, "m": {"class": "m.py:Model"}}
    study = STUDY | {"target": "m.py:f", "estimators": estimators, "block_size": 2}
    project = Project(tmp_path, {"studies": {"s": study}, "figures": {"dpi": 40}})
    project.write("m.py", MODEL % (WRITER, "write_about(y)"))
    project.run("--cores", "1")
    project.write("fits.log", "")
    project.write("config/config.yaml", project.read("config/config.yaml") + "# a comment")
    assert project.jobs() == set()
    parquet(tmp_path / "download.parquet", 3)
    project.run(RESULT)
    assert project.open("studies/s").mean_prediction.sel(estimator="m") == 3


# Its fifth fit waits, by a name that no string gives away.
PAUSING = """
fits = []
def level():
    fits.append(float(open("level.txt").read()) + pd.read_parquet("level.parquet").x[0])
    if len(fits) == 5:
        Path(chr(119)).touch()
        while os.path.exists(chr(119)):
            time.sleep(0.02)
    return fits[-1]
"""


@pytest.mark.parametrize("is_edited", [False, True])
def test_only_changed_content_stops_a_run(tmp_path, is_edited):
    study = STUDY | {"replicates": 8, "estimators": {"m": {"class": "m.py:Model"}}}
    project = Project(tmp_path / "project", {"studies": {"s": study}})
    project.write("m.py", MODEL % ("import slopes" + PAUSING, "level()"))
    project.write("site-packages/slopes.py", "")
    project.write("level.txt", "1")
    parquet(project.folder / "level.parquet", 2)
    environment = os.environ | {"PYTHONPATH": str(project.folder / "site-packages")}
    running = project.launch(RESULT, env=environment)
    wait_for((project.folder / "w").exists)
    for number, name in enumerate(
        ["m.py", "level.txt", "level.parquet", "site-packages/slopes.py"]
    ):
        os.link(project.folder / name, tmp_path / str(number))
        os.utime(project.folder / name)
    if is_edited:
        parquet(project.folder / "level.parquet", 5)
    (project.folder / "w").unlink()
    assert running.wait() == is_edited
    assert ("level.parquet changed while the run" in project.read("run.txt")) == is_edited
    assert (project.folder / RESULT).exists() != is_edited
