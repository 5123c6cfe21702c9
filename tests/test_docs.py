"""The examples in the docs run, each page from top to bottom in a folder of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biasvar.command.examples import CONFIG, examples
from project import ROOT, Project

PAGES = [*ROOT.glob("README*.md"), ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|yaml|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# .ci/run calls make, test_install.py calls pip, and test_cluster.py takes the two for SLURM.
RUN_ELSEWHERE = re.compile(
    r"^(make|pip install|tools/local_slurm|.*--workflow-profile slurm).*", re.M
)
PIPELINE = """
def make_pipeline():
    from sklearn import pipeline, svm
    return pipeline.make_pipeline(svm.SVR())
"""
STUDY = "studies:\n s:\n  target: cubic\n  n_train: 30\n  dimensions: 2\n  replicates: 8\n"


def as_shell(language, text):
    if language == "sh":
        return RUN_ELSEWHERE.sub("", text)
    if language == "python":  # a block may build on those before it
        return f"cat >> page.py <<'END'\n{text}END\npython page.py\n"
    if any(text == files[CONFIG].read_text("utf-8") for files in examples().values()):
        return ""  # test_examples.py runs these
    if text.startswith("estimators:"):
        text = STUDY + re.sub("(?m)^(?=.)", "  ", text)
    return f"mkdir -p config\ncat > {CONFIG} <<'END'\n{text}END\nbiasvar run\n"


def write_the_readers_files(folder):
    project, rng = Project(folder), np.random.default_rng(0)
    project.write("my_model.py", examples()["own_model"]["my_model.py"].read_text() + PIPELINE)
    for name, label, rows in (
        ("penguins", "species", 60),
        ("esl_mixture_train", "y", 200),
        ("esl_mixture_means", "y", 20),
    ):
        table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x1", "x2"])
        table.assign(**{label: np.arange(rows) * 2 // rows}).to_csv(
            folder / f"{name}.csv", index=False
        )
    for name in "zip.train", "zip.test":
        np.savetxt(folder / name, np.c_[np.arange(100) % 5, rng.normal(size=(100, 4))], "%.4f")
    # Stand-ins for a queue, and for being in a copy of the repository.
    snakemake = f'exec {sys.executable} -m snakemake -s "{ROOT}/workflow/Snakefile" "$@"'
    for name, line in ("qsub", 'sh "$1" >/dev/null 2>&1; echo 1'), ("snakemake", snakemake):
        project.write(f"bin/{name}", f"#!/bin/sh\n{line}\n")
        (folder / "bin" / name).chmod(0o755)


@pytest.mark.parametrize(
    "page",
    [path for path in PAGES if BLOCK.search(path.read_text("utf-8"))],
    ids=lambda path: path.relative_to(ROOT).as_posix(),
)
def test_its_examples_run(page, tmp_path):
    write_the_readers_files(tmp_path)
    script = "".join(as_shell(*block) for block in BLOCK.findall(page.read_text("utf-8")))
    path = os.pathsep.join(
        [str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    keywords = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    done = subprocess.run(["bash", "-exc", script], capture_output=True, **keywords)
    assert done.returncode == 0, done.stderr[-3000:]


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(
            r'(?:\]\(|src=")([\w./-]*)#?([\w-]*)[)"]', page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else []
            anchors = [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
