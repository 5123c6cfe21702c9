"""What differs between systems: names, encodings, open files and the ways to stop a run.

These tests also run on Windows and macOS, and under Wine through tools/under_wine.sh.
"""

import io
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import biasvar
from project import Project, wait_for

pytestmark = pytest.mark.xdist_group("platforms")

CONFIG = """
studies:
  凸起:
    target: bump
    dimensions: 2
    n_train: 30
    replicates: 60
    estimators: {knn: {k: 1}, 均值: {class: "模型.py:Mean"}}
figures: {language: zh, dpi: 40, formats: pdf}
"""
# Slow enough for its job to save unfinished work.
MODEL = """
import time
class Mean:
    def fit(self, X, y):
        print("拟合")
        time.sleep(0.125)
        self.level = y.mean()
    def predict(self, X):
        return X[:, 0] * 0 + self.level
"""
# Windows sends Ctrl-C to the whole console of the sender, which must first join that of the run.
PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def new_project(parent, model=MODEL):
    project = Project(parent / "第 2 讲", CONFIG)
    project.write("模型.py", model)
    return project


def start(project):
    """With a terminal of its own, a temporary folder in Chinese, and a Western encoding."""
    scratch = project.folder.with_name("临时")
    scratch.mkdir(exist_ok=True)
    with (project.folder / "run.txt").open("wb") as printed:
        return subprocess.Popen(
            [sys.executable, "-m", "biasvar", "run"],
            cwd=project.folder,
            env=os.environ | {"TMPDIR": str(scratch), "PYTHONIOENCODING": "cp1252"},
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def finish(project):
    assert start(project).wait(300) == 0, (project.folder / "run.txt").read_bytes()


def job_logs(project):
    logs = project.folder.glob("logs/*/**/*.log")
    return "".join(log.read_text("utf-8", "replace") for log in logs)


def press_ctrl_c(running):
    if os.name == "nt":
        subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(running.pid)], check=True)
    else:
        os.killpg(running.pid, signal.SIGINT)


def kill(running):
    processes = [psutil.Process(running.pid), *psutil.Process(running.pid).children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("finished"))
    finish(project)
    return project


def test_a_result_opens_by_a_chinese_path_and_is_closed_again(finished):
    path = finished.folder / "data/studies/凸起.nc"
    study = biasvar.open_result(path)
    path.write_bytes(path.read_bytes())  # which Windows refuses while the file is mapped
    assert "均值" in study.family.values and study.mse.notnull().all()


def test_opening_results_leaks_no_memory(finished):
    sizes = []
    for _ in range(6):
        biasvar.open_result(finished.folder / "data/studies/凸起.nc")
        sizes.append(psutil.Process().memory_info().rss)
    assert sizes[-1] - sizes[0] < 50e6


def test_a_chinese_pdf_holds_truetype_and_leaves_no_temporary_font(finished):
    pdf = (finished.folder / "figures/studies/凸起/bias_variance.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/FontFile3" not in pdf
    assert not list(finished.folder.with_name("临时").glob("tmp*"))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the open files from /proc")
def test_no_temporary_font_stays_open(finished):
    study = biasvar.open_result(finished.folder / "data/studies/凸起.nc")
    biasvar.plot(study, language="zh").savefig(io.BytesIO(), format="pdf")
    open_files = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    assert not [file for file in open_files if "Noto" in file and file.endswith("(deleted)")]


def test_logs_are_in_utf8(finished):
    assert job_logs(finished).count("拟合") == 60


def test_a_second_run_does_nothing(finished):
    def times():
        return {name: (finished.folder / name).stat().st_mtime_ns for name in finished.outputs()}

    before = times()
    finish(finished)
    assert times() == before


def test_an_interrupted_run_ends_as_an_undisturbed_one(tmp_path, finished):
    project = new_project(tmp_path)
    running = start(project)
    wait_for(lambda: "拟合" in job_logs(project))
    press_ctrl_c(running)
    assert running.wait(60) != 0
    assert job_logs(project).count("拟合") < 60

    running = start(project)
    wait_for(lambda: list(project.folder.glob(".biasvar/unfinished/*.pickle")))
    kill(running)
    assert running.wait(60) != 0

    finish(project)
    assert 0 < job_logs(project).count("拟合") < 60, "it carries on from the saved fits"
    assert project.outputs() == finished.outputs()
    assert not list(project.folder.rglob("*partial"))


def test_a_job_that_dies_is_explained(tmp_path):
    project = new_project(tmp_path, MODEL.replace("time.sleep(0.125)", "import os; os._exit(3)"))
    assert start(project).wait(300) != 0
    assert "the process exited (3) during the fit of estimator 均值" in job_logs(project)
