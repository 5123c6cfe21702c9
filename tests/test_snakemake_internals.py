"""One module touches Snakemake, and what it touches is where it expects."""

import inspect
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version
from snakemake.scheduling import job_scheduler

from biasvar.pipeline import snakemake_internals
from biasvar.pipeline.snakemake_internals import Arguments
from project import ROOT, Project

# It calls every member of `Workflow`, and notes each event.
SNAKEFILE = """
import atexit, json, pathlib
from biasvar.pipeline import snakemake_internals as internals

ours, seen = internals.Workflow(workflow, rules), {}
atexit.register(lambda: pathlib.Path("seen.json").write_text(json.dumps(seen, default=str)))

class Listener:
    def jobs_chosen(self): seen["chosen"] = sorted(ours.first_outputs_to_make())
    def job_started(self, number, output, log): seen[output] = [number, log.name]
    def job_finished(self, number): seen["finished"] = number
    def job_failed(self, logs): seen["failed"] = [log.name for log in logs]
    def error(self, message): seen["missing"] = internals.missing_target(message)

internals.listen(Listener())

def inputs(wildcards):
    ours.force(["good"])
    if ours.runs_jobs: ours.lift_default_rate_limit()
    seen["place"] = [ours.is_main_process, ours.is_module, ours.has_prefix, ours.is_on_cluster]
    seen["mode"] = [ours.runs_jobs, ours.is_dry_run, ours.is_deleting]
    files = ours.main_snakefile, *ours.given_config_files, *ours.all_config_files
    seen["config"] = [*(file.name for file in files), *ours.config_options]
    seen["rules"] = [*ours.rule_names(), *ours.output_patterns("works")]
    seen["forced"] = [ours.is_forced(rule, []) for rule in ("works", "fails")]
    return internals.regardless_of_time("good")

rule fails:
    input: inputs
    output: "bad"
    log: "bad.log"
    shell: "exit 1"

rule works:
    output: "good"
    log: "good.log"
    shell: "echo > good"
"""


def test_the_workflow_and_its_events_are_where_we_look(tmp_path):
    project = Project(tmp_path)
    for name, text in {"Snakefile": SNAKEFILE, "c.yaml": "a: 1", "good": ""}.items():
        project.write(name, text)

    def seen(*options):
        subprocess.run([sys.executable, "-m", "snakemake", *options], cwd=tmp_path)
        return json.loads(project.read("seen.json"))

    assert seen("--configfile", "c.yaml", "--config", "key=2", "--forcerun", "fails") == {
        "place": [True, False, False, False],
        "mode": [True, False, False],
        "config": ["Snakefile", "c.yaml", "c.yaml", "key=2"],
        "rules": ["fails", "works", "good"],
        "forced": [False, True],
        "chosen": ["bad", "good"],
        "good": [1, "good.log"],
        "finished": 1,
        "bad": [0, "bad.log"],
        "failed": ["bad.log"],
        "missing": None,
    }
    assert seen("-n")["mode"] == [False, True, False]
    assert seen("--delete-all-output")["mode"] == [False, False, True]
    assert seen("absent")["missing"] == "absent"


def test_the_scheduler_still_words_an_interruption_as_we_expect():
    source = inspect.getsource(job_scheduler)
    assert all(words in source for words in snakemake_internals.INTERRUPTIONS)


def test_arguments_are_read_as_snakemake_reads_them(here):
    Project(here).write("mine/config.yaml", "dry-run: true\ndirectory: elsewhere")
    plain = Arguments([])
    assert (plain.is_dry_run, plain.is_verbose, plain.folder) == (False, False, Path())
    short = Arguments(["-pn", "--verb", "--configfiles", "a.yaml", "b.json", "data/geometry.nc"])
    assert short.is_dry_run and short.is_verbose
    assert short.config_files == [Path("a.yaml"), Path("b.json")]
    from_profile = Arguments(["--profile", "mine"])
    assert from_profile.is_dry_run and from_profile.folder == Path("elsewhere")


def test_no_other_module_touches_snakemake():
    # The Snakefile needs `workflow.current_basedir` to find the library.
    touch = re.compile(
        r"^\s*(import|from) snakemake\b|\bworkflow\.(dag|modifier|\w+_settings)\b", re.M
    )
    files = [*ROOT.glob("scripts/**/*.py"), *ROOT.glob("workflow/**/*.smk")]
    files.append(ROOT / "workflow/Snakefile")
    touching = [file.name for file in files if touch.search(file.read_text("utf-8"))]
    assert touching == ["snakemake_internals.py"]


def test_only_the_tested_minor_version_is_allowed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needs = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}
    tested = Version(version("snakemake"))
    assert tested in needs["snakemake"]
    assert f"{tested.major}.{tested.minor + 1}" not in needs["snakemake"]


def test_the_documented_module_finds_the_snakefile_of_a_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "installed")
    page = (ROOT / "docs/command.md").read_text("utf-8")
    project = Project(tmp_path / "work", "biasvar: {studies: {s: {target: bump, dimensions: 1}}}")
    project.write("Snakefile", re.search(r"```snakemake\n(.*?)```", page, re.DOTALL)[1])
    options = "data/studies/s.csv", "-n", "--snakefile", project.folder / "Snakefile"
    printed = project.run(*options, env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")})
    assert "installed/biasvar/bundle/scripts/summarize_study.py" in printed
