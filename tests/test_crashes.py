import os
import random
import re
import signal
import time

import pytest

from project import Project, wait_for

resource = pytest.importorskip("resource", reason="these tests use POSIX signals and limits")
pytestmark = pytest.mark.xdist_group("crashes")

STUDY = {"target": "bump", "dimensions": [2, 9], "replicates": 1_500_000, "block_size": 500_000}
CONFIG = {"studies": {"s": STUDY}, "figures": {"dpi": 40, "formats": ["svg", "pdf"]}}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("calm"), CONFIG)
    project.run()
    return project.outputs()


def finishes_the_same(project, expected):
    assert project.outputs().items() <= expected.items(), "a half-written output"
    stamps = (project.folder / ".biasvar/simulate_block/s").glob("*.json")
    finished = [f"data/blocks/s/{p.stem}.npz" for p in stamps]
    times = {
        name: (project.folder / name).stat().st_mtime_ns
        for name in finished
        if (project.folder / name).exists()
    }
    project.run()
    assert project.outputs() == expected
    assert times == {name: (project.folder / name).stat().st_mtime_ns for name in times}


@pytest.mark.parametrize(
    ("seed", "send", "which"),
    [(seed, os.killpg, signal.SIGKILL) for seed in range(4)]
    + [(4, os.kill, signal.SIGKILL), (5, os.killpg, signal.SIGINT)],
)
def test_the_same_command_finishes_an_interrupted_run(tmp_path, undisturbed, seed, send, which):
    project = Project(tmp_path, CONFIG)
    running = project.launch()
    # Somewhere in or just after one of the nine jobs, with the last still to come.
    rng = random.Random(seed)
    started = rng.randint(1, 7)
    wait_for(lambda: len(list(tmp_path.glob("logs/**/*.log"))) >= started)
    time.sleep(rng.uniform(0, 0.3))
    assert running.poll() is None
    send(running.pid, which)
    assert running.wait() != 0
    finishes_the_same(project, undisturbed)


@pytest.mark.parametrize("limit", [300, 20_000, 60_000])
def test_a_write_that_fails_part_way(tmp_path, undisturbed, limit):
    """A limit on file size fails writes as a full disk does: in a stamp, a block, the summary."""
    project = Project(tmp_path, CONFIG)
    output = project.run(
        succeeds=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "File too large" in output or "is the disk full?" in output
    finishes_the_same(project, undisturbed)
    assert not list(tmp_path.rglob("*partial"))


# No string names the files that steer these, or their appearing would count as a change.
WAITING = """
import os, time
class Model:
    def fit(self, X, y):
        open("started", "w").close()
        while not os.path.exists("GO".lower()):
            time.sleep(0.02)
        if os.path.exists("fail") and X.shape[1] == 2:
            raise RuntimeError("out of luck")
    def predict(self, X):
        return X[:, 0]
"""


@pytest.fixture
def waiting(tmp_path):
    study = {"target": "bump", "dimensions": [1, 2], "replicates": 5}
    project = Project(
        tmp_path, {"studies": {"s": study | {"estimators": {"m": {"class": "m.py:Model"}}}}}
    )
    project.write("m.py", WAITING)
    return project


def test_a_second_run_is_refused_but_a_dry_run_is_not(waiting):
    first = waiting.launch()
    try:
        wait_for((waiting.folder / "started").exists)
        assert "another run is already working in" in waiting.run(succeeds=False)
        assert "another run is" in waiting.run("--delete-all-output", succeeds=False)
        assert "summarize_study/s" in waiting.jobs("-n")
    finally:
        waiting.write("go", "")
        assert first.wait() == 0


def test_a_failing_estimator_stops_its_job_and_finished_blocks_stay(waiting):
    waiting.write("go", "")
    waiting.write("fail", "")
    output = waiting.run("--keep-going", succeeds=False)
    assert "estimator m failed at n_train=1000, dimension=2, replicate 0" in output
    assert "out of luck (m.py, line 9)" in output and "biasvar.replay(0," in output
    assert "Traceback" not in output
    (finished,) = waiting.outputs()
    assert "m-n1000-p1" in finished


def test_snakemakes_other_commands_work_after_a_kill(waiting):
    running = waiting.launch()
    wait_for((waiting.folder / "started").exists)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    waiting.run("--delete-all-output")
    waiting.write("go", "")
    waiting.run("--config", "studies={s: {replicates: 4}}")
    waiting.run("--config", "studies={s: {replicates: 4}}", "--report", "snakemake.html")
    assert "Studies" in waiting.read("snakemake.html")


SLOW = """
import os, time
class Model:
    def fit(self, X, y):
        self.level = y.mean()
        time.sleep(0 if os.path.exists("HURRY".lower()) else 0.25)
        with open("fits.log", "a") as log:
            log.write(".")
    def predict(self, X):
        return X[:, 0] * 0 + self.level
"""
SLOW_ENTRY = {"estimators": {"m": {"class": "m.py:Model"}}}


@pytest.mark.parametrize(
    ("config", "result", "which"),
    [
        (
            {"studies": {"s": {"target": "bump", "dimensions": 1, "replicates": 60} | SLOW_ENTRY}},
            "studies/s",
            signal.SIGINT,
        ),
        ({"datasets": {"d": {"resamples": 60} | SLOW_ENTRY}}, "resamples/d", signal.SIGKILL),
        (
            {"datasets": {"d": {"path": "t.csv", "response": "y", "folds": 59} | SLOW_ENTRY}},
            "fits/d",
            signal.SIGKILL,
        ),
    ],
)
def test_an_interruption_keeps_the_fits_that_were_done(tmp_path, config, result, which):
    project, calm = Project(tmp_path / "a", config), Project(tmp_path / "b", config)
    for run in project, calm:
        run.write("m.py", SLOW)
        run.write("t.csv", "x,y\n" + "".join(f"{i},{i % 7}\n" for i in range(59)))
    running = project.launch(f"data/{result}.nc")
    wait_for(lambda: len(project.read("fits.log")) >= 30)
    os.killpg(running.pid, which)
    assert running.wait() != 0
    for run in project, calm:
        run.write("hurry", "")
        run.write("fits.log", "")
        run.run(f"data/{result}.nc")
    assert len(project.read("fits.log")) <= len(calm.read("fits.log")) - 10
    assert project.open(result).identical(calm.open(result))
    assert not list((project.folder / ".biasvar/unfinished").iterdir())


@pytest.mark.parametrize(
    ("death", "cause"),
    [("os._exit(0)", "exited (0)"), ("ctypes.string_at(0)", "was ended by SIGSEGV")],
)
def test_a_process_that_dies_names_the_replicate(waiting, death, cause):
    waiting.write(
        "m.py",
        "import ctypes, os\nfits = []\nclass Model:\n    def predict(self, X): return X[:, 0]\n"
        f"    def fit(self, X, y):\n        fits.append(1)\n        if len(fits) == 4: {death}",
    )
    message = f"the process {cause} during the fit of estimator m at n_train=1000, dimension="
    assert re.search(re.escape(message) + r"\d, replicate 3\n", waiting.run(succeeds=False))
    assert any(message in log.read_text() for log in waiting.folder.glob("logs/**/*.log"))


def test_ctrl_c_ends_a_job_whose_estimator_would_catch_it(waiting):
    """As scikit-learn's networks do, which then return a half-trained model."""
    waiting.write(
        "m.py",
        "import contextlib, time\nclass Model:\n    def predict(self, X): return X[:, 0]\n"
        "    def fit(self, X, y):\n        with contextlib.suppress(KeyboardInterrupt):\n"
        "            print('training')\n            time.sleep(1)",
    )
    running = waiting.launch()
    wait_for(lambda: any("training" in log.read_text() for log in waiting.folder.rglob("*.log")))
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait() != 0
    assert not waiting.outputs()
