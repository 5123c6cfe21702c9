"""The installed command, outside the checkout and without activating its environment."""

import json
import shutil
import subprocess
import sys

import pytest

from figure_images import image_problems
from project import COMMAND, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("install")]


def run(*command, succeeds=True, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(folder, source):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "-c", ROOT / "requirements.lock", source)
    return folder / "bin/biasvar"


def test_from_a_wheel_the_default_run(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    command = install(tmp_path / "my ënv", *tmp_path.glob("*.whl"))
    (scripts,) = tmp_path.glob("my ënv/lib/*/site-packages/biasvar/bundle/scripts")
    assert {p.name for p in scripts.glob("*.py")} == {p.name for p in ROOT.glob("scripts/*.py")}
    (work := tmp_path / "été 课").mkdir()
    assert run(command, "run", cwd=work).endswith("Report: figures/report.html\n")
    assert list(image_problems(work / "figures", ROOT / "figures", tmp_path / "diff")) == []
    code = json.loads((work / ".biasvar/compute_geometry/geometry.json").read_text())["order"][
        "code"
    ]
    assert "numpy" in code["versions"] and "numpy" not in code["modules"]
    run(command, "run", "--report", "snakemake.html", cwd=work)
    again = run(command, "run", "--cores", "1", cwd=work)
    assert "Nothing to be done" in again and "0.988" in again
    assert "lecture.ipynb" in run(command, "init", tmp_path / "class", "--example", "lecture")


def test_from_git_the_researchers_example(tmp_path):
    repository = tmp_path / "repository"
    for part in "scripts", "workflow", "config":
        shutil.copytree(ROOT / part, repository / part)
    for part in "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / part, repository)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for step in ["init"], ["add", "."], ["commit", "-m", "Snapshot"]:
        run("git", *identity, *step, cwd=repository)
    command = install(tmp_path / "env", f"git+{repository.as_uri()}")
    run(command, "init", work := tmp_path / "my stüdy")
    assert "MSE, p = 8" in run(command, "run", cwd=work)
    assert (work / "figures/studies/wave/bias_variance.png").exists()
    assert "mine(penalty=20)" in (work / "data/studies/wave.csv").read_text()


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "my_model.py").write_text("mine")
    output = run(*COMMAND, "init", tmp_path, succeeds=False)
    assert "nothing was written" in output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
