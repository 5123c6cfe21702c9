"""The `biasvar` command: what it prints, `--set`, the examples, and `clean`."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from biasvar.command.examples import examples
from biasvar.config import yaml_text
from biasvar.config.root import build_config
from project import COMMAND, Project

SMALL = {"target": "cubic", "dimensions": [1, 2], "replicates": 50}
CONFIG = {"studies": {"a": SMALL}, "figures": {"dpi": 40}}


@pytest.mark.xdist_group("default")
def test_the_default_run_prints_little_and_logs_the_rest(default_run):
    lines = default_run.printed.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 120
    assert re.search(r"^bump +MSE, p = 10 +1-NN +0.988 ", default_run.printed, re.MULTILINE)
    assert "rule " not in default_run.printed and "\x1b" not in default_run.printed
    assert default_run.read("logs/snakemake.log").count("Finished jobid") > 30


def test_a_terminal_gets_one_bar(tmp_path):
    Project(tmp_path, CONFIG)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*COMMAND, "run"], cwd=tmp_path, stderr=theirs, env=environment) as run:
        os.close(theirs)
        printed = b""
        while not printed.endswith(b"report.html\r\n"):
            printed += os.read(ours, 4096)
    bar = printed.decode().partition("Finished")[0]
    assert run.returncode == 0 and bar.count("% done") > 3 and bar.count("\n") <= 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rnu", "did you mean 'run'?"),
        ("init x --example lectur", "did you mean 'lecture'?"),
        ("run --coers 2", "unknown option --coers; did you mean '--cores'?"),
        ("run figures/studies/a/bias_varaince.png", "mean 'figures/studies/a/bias_variance.png'?"),
        ("run data/studies/aa.nc", "did you mean 'a'?"),
        ("run --set studies.a=null", "the config makes nothing"),
        ("run --set studies.aa.n_train=5", "no studies.aa; did you mean 'a'?"),
        ("run --set studies.aa=null", "no studies.aa; did you mean 'a'?"),
        ("run --set seed", "write it as a.b.c=value"),
        ("run --configfile wide.yaml", "wide.yaml, line 3: "),
        ("run --configfile=wide.yaml", "wide.yaml, line 3: "),
        ("run --cores many", "must be integer or 'all'"),
        ("run --directory confg", "there is no folder 'confg'; did you mean 'config'?"),
        ("clean -dnew/study", "there is no folder 'new/study'; create it first"),
    ],
)
def test_a_mistake_gets_a_few_lines_and_the_nearest_match(tmp_path, words, message):
    project = Project(tmp_path, CONFIG)
    project.write("wide.yaml", "geometry:\n  density：5\n  n_shown: 5\n")
    printed = project.biasvar(*words.split(), succeeds=False)
    assert message in printed and len(printed.splitlines()) <= 3
    assert not {"confg", "new"} & {path.name for path in tmp_path.iterdir()}


def test_a_failed_job_shows_its_cause_and_its_log(tmp_path):
    mine = {"estimators": {"mine": {"class": "m.py:Mine"}}}
    project = Project(tmp_path, {"studies": {"a": SMALL | mine}})
    project.write("m.py", "class Mine:\n  def fit(self, X, y): 1 / 0\n  def predict(self, X): 0\n")
    printed = project.biasvar("run", succeeds=False)
    assert "ZeroDivisionError" in printed and len(printed.splitlines()) <= 8
    logs = re.findall(r"logs/\S+", printed)
    assert len(logs) == 2 and all("ZeroDivisionError" in project.read(log) for log in logs)


# As on Windows: the console's stream fails once its descriptor leads elsewhere, and a path on
# another drive has no relative form.
LIKE_WINDOWS = """
import io, os, sys
import biasvar.cli

class Console(io.FileIO):
    began_as = os.fstat(2)

    def write(self, data):
        if not os.path.samestat(os.fstat(2), self.began_as):
            raise OSError(6, "The handle is invalid")
        return super().write(data)

def within_the_drive(path, *start, relpath=os.path.relpath):
    if str(path).endswith(".log") and relpath(path, *start).startswith(".."):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")
    return relpath(path, *start)

sys.stderr = io.TextIOWrapper(Console(2, "w", closefd=False), "utf-8", write_through=True)
os.path.relpath = within_the_drive
biasvar.cli.main()
"""


def test_a_failure_is_told_in_a_windows_console_on_another_drive(tmp_path):
    mine = {"estimators": {"mine": {"class": "m.py:Mine"}}}
    project = Project(tmp_path / "D", {"studies": {"a": SMALL | mine}})
    project.write("m.py", "class Mine:\n  def fit(self, X, y): 1 / 0\n  def predict(self, X): 0\n")
    command = [sys.executable, "-c", LIKE_WINDOWS, "run", "--directory", project.folder]
    done = subprocess.run(
        command, cwd=Project(tmp_path / "C").folder, capture_output=True, text=True
    )
    assert "ZeroDivisionError" in done.stderr
    assert done.stderr.endswith(f" and {project.folder / 'logs/snakemake.log'}\n")
    assert "Error in rule simulate_block" in project.read("logs/snakemake.log")


def test_the_log_is_utf8_and_a_name_is_printed_whatever_the_encoding(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    project = Project(tmp_path, {"studies": {"表": SMALL}})
    project.biasvar("run", "data/studies/表.nc")
    assert "output: data/studies/表.nc" in project.read("logs/snakemake.log")
    project.configure(CONFIG)
    assert "Would remove data/studies/" in project.biasvar("clean", "-n")
    assert "Wrote" in project.biasvar("init", "课")


def test_a_long_run_says_the_time_left_and_after_ctrl_c_how_to_go_on(tmp_path):
    Project(tmp_path, {"studies": {"a": SMALL | {"replicates": 10**10, "dimensions": 10}}})
    keywords = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*COMMAND, "run"], **keywords) as run:
        progress = run.stderr.readline()
        os.killpg(run.pid, signal.SIGINT)
        printed = run.communicate(timeout=60)[1]
    assert re.fullmatch(r"\d+% done, .* jobs, about \d+:\d\d:\d\d left\n", progress)
    assert run.returncode and printed.endswith("the same command carries on from here\n")


def test_set_replaces_one_key_and_reads_it_as_the_file_would():
    tree = {"class": "sklearn.linear_model.Ridge"}
    base = {"studies": {"v1.2": SMALL | {"estimators": {"knn": {}, "mine": tree}}}}

    def study(*assignments):
        return build_config(base, assignments=assignments).studies["v1.2"]

    changed = study("studies.v1.2.n_train=010", "studies.v1.2.estimators.knn.k=1..3")
    assert (changed.n_train, changed.replicates, len(changed.labels)) == ([10], 50, 4)
    assert study("studies.v1.2.estimators={ridge: {}}").labels == ["ridge(penalty=1)"]
    switched = study("studies.v1.2.estimators.mine.params.fit_intercept=no")
    assert switched.estimators["mine"].params == {"fit_intercept": False}


def test_every_example_is_listed_and_written_as_a_valid_config(tmp_path):
    project = Project(tmp_path)
    listed = project.biasvar("examples")
    for name in examples():
        assert re.search(rf"^{name} +[A-Zk].*\.$", listed, re.MULTILINE)
        project.biasvar("init", name, "--example", name)
    default, lecture = (
        build_config(yaml_text.load(tmp_path / name / "config/config.yaml")).model_dump()
        for name in ("default", "lecture")
    )
    assert lecture == default and (tmp_path / "lecture/lecture.ipynb").exists()


def test_clean_removes_what_is_left_over_and_nothing_else(tmp_path):
    more = {"datasets": {"g": {"n_test": 50, "resamples": 0, "estimators": {"ridge": {}}}}}
    project = Project(tmp_path, CONFIG | more)
    project.biasvar("run", "--set", "studies.b={target: step, dimensions: 2, replicates: 50}")
    project.write("data/studies/b.csv", "edited")
    project.write("figures/studies/b/mine.txt", "mine")
    table = {"path": "data/datasets/g.csv", "label": "y", "resamples": 0}
    project.configure(CONFIG | {"datasets": {"t": table | {"estimators": {"ridge": {}}}}})
    last = project.biasvar("run").splitlines()[-1]
    assert "no longer makes" in last and "data/studies/b.nc" in last and ".csv" not in last

    before = project.outputs()
    assert "Would remove data/studies/b.nc" in project.biasvar("clean", "-n")
    assert project.outputs() == before
    project.biasvar("clean")
    gone = {re.sub(r"knn-.*", "*", path) for path in before.keys() - project.outputs().keys()}
    assert gone == {
        "data/blocks/b/*",
        "data/studies/b.nc",
        "figures/studies/b/bias_variance.png",
        *(f"data/{kind}/g.nc" for kind in ("datasets", "fits")),
        *(f"figures/datasets/g/{name}.png" for name in ("bayes", "ridge_penalty1")),
    }
    again = project.biasvar("run")
    assert "Nothing to be done" in again and "no longer makes" not in again
    # A longer study will continue from the blocks that are there.
    assert "nothing to remove" in project.biasvar("clean", "--set", "studies.a.replicates=90")
