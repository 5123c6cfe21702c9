"""Whatever the user's code depends on, no result is stale and none is a blend."""

import os
import shutil

import numpy as np
import pytest
import xarray as xr

from biasvar import BiasvarError, run_study
from project import ROOT, Project, wait_for

RESULT = "data/studies/s.nc"
STUDY = {"target": "t.py:f", "n_train": 20, "dimensions": 1, "at": 1, "replicates": 4}
STUDY["estimators"] = {"least_squares": {}}
OWN_MODEL = STUDY | {"target": "linear", "estimators": {"m": {"class": "m.py:Model"}}}
CONSTANT = """
class Model:
    def fit(self, X, y): self.level = %s
    def predict(self, X): return X[:, 0] * 0 + self.level
"""
# Its 150th fit waits, in the second of three blocks, for a file that no string names.
PAUSING = """
import os, time
class Model:
    def fit(self, X, y):
        self.level = %s
        with open("fits.log", "a") as log:
            log.write(".")
        while os.path.getsize("fits.log") == 150 and not os.path.exists("GO".lower()):
            time.sleep(0.02)
    def predict(self, X): return X[:, 0] * 0 + self.level
"""


def project_with(folder, study, **keywords):
    return Project(folder, {"studies": {"s": study}}, **keywords)


def prediction(project, *options, **keywords):
    project.run(RESULT, *options, **keywords)
    return project.open("studies/s").mean_prediction.item()


@pytest.mark.parametrize(
    ("level", "file", "old", "new"),
    [
        ("3", "m.py", "level = 3", "level = 13"),
        ("float(open('level.txt').read())", "level.txt", "3", "13"),
        ("3", "scripts/biasvar/losses/sums.py", "[0].copy()", "[0] + 0"),
    ],
)
def test_an_edit_during_a_run_is_never_recorded_as_the_old_code(tmp_path, level, file, old, new):
    for part in "scripts", "workflow":
        shutil.copytree(ROOT / part, tmp_path / part)
    study = OWN_MODEL | {"replicates": 300, "block_size": 100}
    project = project_with(tmp_path, study, checkout=tmp_path)
    project.write("m.py", PAUSING % level)
    project.write("level.txt", "3")
    running, original = project.launch(RESULT, "--cores", "1", "--keep-going"), project.read(file)
    wait_for(lambda: len(project.read("fits.log")) == 150)
    assert old in original
    project.write(file, original.replace(old, new))
    project.write("go", "")
    assert running.wait() != 0
    assert f"{file} changed while the run was working" in project.read("run.txt")
    project.write(file, original)
    project.write("fits.log", "." * 150)
    assert prediction(project) == 3
    assert len(project.read("fits.log")) == 350  # the first block was good, and was kept


@pytest.mark.parametrize(
    "source",
    [
        "beta = np.random.randn(5)\ndef f(X): return X @ beta",
        "from helper import beta\ndef f(X): return X @ beta",
        "import functools\n@functools.cache\ndef beta(p): return np.random.randn(p)\n"
        "def f(X): return X @ beta(5)",
    ],
)
def test_every_job_sees_the_same_random_coefficients(here, source):
    study = STUDY | {"dimensions": 5, "replicates": 6, "block_size": 2}
    project = project_with(here, study)
    project.write("t.py", f"import numpy as np\n{source}")
    project.write("helper.py", "import numpy as np\nbeta = np.random.randn(5)")
    project.run(RESULT)
    assert project.open("studies/s").mse < 1e-20 < abs(project.open("studies/s").truth)
    xr.testing.assert_identical(project.open("studies/s"), run_study(**study))


def test_a_function_that_cannot_be_made_the_same_is_refused(here):
    project = project_with(here, STUDY)
    project.write(
        "t.py", "import numpy\nb = numpy.random.default_rng().random(1)\nf = b.__rmatmul__"
    )
    assert "studies.s: the target, noise or sampler is another" in project.run(succeeds=False)
    with pytest.raises(BiasvarError, match="give its random generator a seed"):
        run_study(**STUDY)
    private_rng = np.random.default_rng(0)
    with pytest.raises(BiasvarError, match="must draw from the `rng`"):
        run_study(target="bump", inputs=lambda _, n, p: private_rng.random((n, p)))


SOURCES = {
    "a file": "float(open('slope.txt').read())",
    "a file that NumPy reads": "__import__('numpy').loadtxt('slope.txt')",
    "a variable": "float(__import__('os').environ.get('SLOPE', 2))",
    "an installed package": "__import__('slopes').SLOPE",
}


@pytest.mark.parametrize("reader", ["target", "estimator"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_change_in_what_the_code_reads_is_noticed(tmp_path, source, reader):
    project = project_with(tmp_path, STUDY if reader == "target" else OWN_MODEL)
    project.write("t.py", f"def f(X): return X[:, 0] * {SOURCES[source]}")
    project.write("m.py", CONSTANT % SOURCES[source])
    project.write("site-packages/slopes-1.dist-info/METADATA", "Name: slopes\nVersion: 1\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")}
    for slope, replicates in (2, 4), (30, 8):
        project.write("slope.txt", str(slope))
        project.write("site-packages/slopes.py", f"SLOPE = {slope}")
        options = "--config", f"studies={{s: {{replicates: {replicates}}}}}"
        assert prediction(project, *options, env=environment) == pytest.approx(slope)
        environment["SLOPE"] = "30"
    assert project.jobs(RESULT, *options, env=environment) == set()
    project.write("slope.txt", "4")
    project.write("site-packages/slopes.py", "SLOPE = 4")
    output = project.run(RESULT, "-n", *options, env=environment | {"SLOPE": "4"})
    assert "summarize_study s is stale" in output


def test_an_estimator_beyond_our_seeds_and_its_scratch_files_rerun_nothing(tmp_path):
    project = project_with(tmp_path, OWN_MODEL | {"block_size": 2})
    level = "np.random.default_rng().random() + scratch()"
    project.write(
        "m.py",
        "import numpy as np, os\ndef scratch():\n    os.system('echo $$ >out.txt')\n"
        "    return len(open('out.txt').read() + os.environ.get('OMP_NUM_THREADS', ''))"
        + CONSTANT
        % level,
    )
    project.run(RESULT)
    assert project.jobs(RESULT) == set()


@pytest.mark.parametrize("imported", ["import helper", "helper = import_module('helper')"])
def test_a_late_import_gets_the_helper_beside_it(here, imported):
    project = Project(here)
    level = (
        f"from importlib import import_module\ndef level():\n {imported}\n return helper.LEVEL\n"
    )
    project.write("a/t.py", level + "def f(X): return X[:, 0] * 0 + level()")
    project.write("b/e.py", level + CONSTANT % "level()")
    project.write("a/helper.py", "LEVEL = 1")
    project.write("b/helper.py", "LEVEL = 2")
    keys = {"target": "a/t.py:f", "replicates": 600, "estimators": {"m": {"class": "b/e.py:Model"}}}
    study = run_study(**STUDY | keys)
    assert (study.truth, study.mean_prediction, study.variance) == (1, 2, 0)


@pytest.mark.parametrize(
    ("file", "preamble", "level"),
    [
        ("m.py", "import joblib", "sum(joblib.Parallel(2)([joblib.delayed(seven)()]))"),
        ("my.model.py", "import joblib", "sum(joblib.Parallel(2)([joblib.delayed(seven)()]))"),
        ("m.py", "import multiprocessing as m", "m.get_context('spawn').Pool(1).apply(seven)"),
        ("m.py", "import os", "os.chdir('config') or seven()"),
    ],
)
def test_estimators_may_start_workers_and_change_folder(tmp_path, file, preamble, level):
    study = OWN_MODEL | {"replicates": 2, "estimators": {"m": {"class": f"own/{file}:Model"}}}
    project = project_with(tmp_path, study)
    project.write(f"own/{file}", f"{preamble}\ndef seven(): return 7" + CONSTANT % level)
    assert prediction(project) == 7
    assert project.jobs(RESULT) == set()
