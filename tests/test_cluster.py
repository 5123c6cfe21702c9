import os

import pytest

from project import ROOT, Project

CONFIG = (ROOT / "config/examples/cluster/config/config.yaml").read_text()
TARGET = "data/studies/plane.nc"


def equals_the_local_run(tmp_path, *options):
    local, remote = Project(tmp_path / "local", CONFIG), Project(tmp_path / "remote", CONFIG)
    local.run(TARGET)
    output = remote.run(TARGET, *options)
    assert remote.outputs() == local.outputs()
    assert remote.jobs(TARGET) == set()
    return output


def test_cluster_generic(tmp_path):
    submit = tmp_path / "submit"
    submit.write_text('#!/bin/sh\nsh "$1" >/dev/null 2>&1 &\necho $!\n')
    submit.chmod(0o755)
    options = "--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit, "--jobs", "4"
    output = equals_the_local_run(tmp_path, *options, "--seconds-between-status-checks", "1")
    assert output.count("Submitted job") == 5


@pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="start one with tools/local_slurm.sh")
def test_slurm(tmp_path):
    # That SLURM keeps no accounts, so sacct knows nothing.
    options = "--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"
    output = equals_the_local_run(tmp_path, "--workflow-profile", "slurm", *options)
    assert output.count("submitted with SLURM jobid") == 5


def test_the_time_limit_rests_on_a_timed_fit(tmp_path):
    study = {"target": "bump", "dimensions": 1, "estimators": {"m": {"class": "m.py:Slow"}}}
    project = Project(tmp_path, {"studies": {"s": study}})
    project.write(
        "m.py",
        "import time\nclass Slow:\n    def fit(self, X, y): time.sleep(1)\n"
        "    def predict(self, X): return X[:, 0]",
    )
    refuse = "echo {resources.runtime} >>minutes; false"
    options = "--executor", "cluster-generic", "--cluster-generic-submit-cmd", refuse, "--jobs", "1"
    project.run(*options, succeeds=False)
    assert int(project.read("minutes").split()[0]) > 3 * 1000 / 60
