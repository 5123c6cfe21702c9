"""The user's files, and Snakemake's commands that should leave everything as it is."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from project import COMMAND, ROOT, Project

pytestmark = pytest.mark.xdist_group("users_files")
CONFIG = "studies: {s: {target: bump, dimensions: 1, replicates: 5}}\nfigures: {dpi: 40}"
FIGURE = "figures/studies/s/bias_variance.png"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built"), CONFIG)
    project.run()
    return project


@pytest.fixture
def project(built, tmp_path):
    return Project(shutil.copytree(built.folder, tmp_path / "copy"))


def set_aside(project, output):
    lines = re.findall(r"(\S+) was not as biasvar had written it, so it is kept as (\S+)", output)
    return {old: (project.folder / new).read_bytes() for old, new in lines}


def test_the_users_own_and_edited_files_are_kept(built, tmp_path):
    project = Project(tmp_path, CONFIG)
    users_files = {"figures/report.html": b"my page", "data/studies/s.csv": b"my,table"}
    for name, content in users_files.items():
        project.write(name, content.decode())
    assert set_aside(project, project.run()) == users_files
    assert project.outputs() == built.outputs()
    edited = (tmp_path / FIGURE).read_bytes().replace(b"Squared error", b"Squared ERROR")
    (tmp_path / FIGURE).write_bytes(edited)
    assert set_aside(project, project.run("--config", "seed=5")) == {FIGURE: edited}
    project.write("figures/report.html", "notes")
    assert set_aside(project, project.run("--delete-all-output")) == {
        "figures/report.html": b"notes"
    }


@pytest.mark.parametrize(
    ("way_in", "options"),
    [
        ("biasvar", "run --delete-all"),
        ("biasvar", "run --delete-temp-output --all-temp"),
        ("biasvar", "run --profile deleting"),
        ("run", "--delete-all"),
    ],
)
def test_an_edited_file_is_kept_however_deleting_is_asked_for(project, way_in, options):
    project.write("deleting/config.yaml", "delete-all-output: true")
    project.write("data/studies/s.csv", "edited")
    printed = getattr(project, way_in)(*options.split())
    assert not (project.folder / "data/studies/s.csv").exists()
    assert set_aside(project, printed) == {"data/studies/s.csv": b"edited"}


@pytest.mark.parametrize("options", ["-np", "--dryr", "--profile dry"])
def test_clean_only_lists_however_a_dry_run_is_asked_for(project, options):
    project.write("dry/config.yaml", "dry-run: true")
    project.configure("geometry:")
    before = project.outputs()
    assert f"Would remove {FIGURE}" in project.biasvar("clean", *options.split())
    assert project.outputs() == before


def test_clean_refuses_without_a_config(project):
    (project.folder / "config/config.yaml").rename(project.folder / "paper.yaml")
    before = project.outputs()
    assert "there is no config/config.yaml" in project.biasvar("clean", succeeds=False)
    assert "nothing to remove" in project.biasvar("clean", "--configfile", "paper.yaml")
    assert project.outputs() == before


def test_clean_keeps_the_results_of_other_config_files_while_they_exist(project):
    first = project.outputs().keys()
    project.write(
        "paper.yaml", "studies: {s: null, p: {target: step, dimensions: 1, replicates: 5}}"
    )
    printed = project.biasvar("run", "--configfile", "paper.yaml")
    assert "no longer makes" not in printed
    both = project.outputs()
    assert "data/studies/p.nc" in both
    assert "What paper.yaml uses stays" in project.biasvar("clean")
    project.biasvar("clean", "--configfile", project.folder / "paper.yaml")
    assert project.outputs() == both
    (project.folder / "paper.yaml").unlink()
    project.biasvar("clean")
    assert project.outputs().keys() == first


@pytest.mark.parametrize("has_run", [False, True])
def test_a_read_only_folder_allows_a_dry_run_and_refuses_a_run(project, tmp_path, has_run):
    folder = project.folder if has_run else Project(tmp_path / "new", CONFIG).folder
    # Root may write anywhere, unless it gives up that right.
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    command = [*(as_user if os.geteuid() == 0 else []), *COMMAND, "run", "--set", "seed=5"]
    keywords = {"cwd": folder, "capture_output": True, "text": True}
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    dry = subprocess.run([*command, "-n"], **keywords)
    real = subprocess.run(command, **keywords)
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    assert dry.returncode == 0 and "summarize_study s is stale" in dry.stderr
    assert real.returncode == 1
    assert real.stderr == f"biasvar: cannot write in {folder}: Permission denied\n"


def test_a_clone_with_committed_outputs_runs_quietly(project):
    shutil.rmtree(project.folder / ".biasvar")
    assert "kept" not in project.run()
    for part in ".biasvar", "data":
        shutil.rmtree(project.folder / part)
    (project.folder / "figures/report.html").unlink()
    assert "kept" not in project.run("--config", "seed=5")
    assert not (project.folder / "kept").exists()


def test_touch_makes_nothing_fresh(project):
    project.run("--touch", "--config", "seed=5")
    project.run("--config", "seed=5")
    assert project.open("studies/s").seed == 5


@pytest.mark.parametrize("option", ["-n", "--list-rules", "--summary", "--dag", "--list-untracked"])
def test_listing_changes_nothing(project, option):
    def state():
        files = (path for path in project.folder.rglob("*") if ".snakemake" not in path.parts)
        return {path: path.stat().st_mtime_ns for path in files}

    before = state()
    assert "Report: figures" not in project.run(option, "--config", "seed=5")
    assert "Report: figures" not in project.run(option)
    assert state() == before


def test_the_users_profile_decides_the_cores(project):
    project.write("mine/config.yaml", "cores: 7")
    output = project.run("--profile", project.folder / "mine", "--forcerun", "write_report")
    assert "Provided cores: 7" in output


def test_the_command_takes_a_target_after_config(project):
    command = [*COMMAND, "run"]
    options = "--config", "seed=5", "data/studies/s.nc"
    subprocess.run([*command, *options], cwd=project.folder, check=True, capture_output=True)
    assert project.open("studies/s").seed == 5


def test_make_refuses_an_old_python_and_leaves_nothing(tmp_path):
    for name in "Makefile", "requirements.lock", "pyproject.toml":
        shutil.copy(ROOT / name, tmp_path)
    old = tmp_path / "python3.14"
    code = "import sys; sys.version_info = (3, 14); exec(sys.argv[2])"
    old.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{code}" "$@"\n')
    old.chmod(0o755)
    done = subprocess.run(["make", f"PYTHON={old}"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "needs Python 3.15 or later" in done.stderr
    assert not (tmp_path / ".venv").exists()
