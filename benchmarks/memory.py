"""Each job's peak memory against what it declares, for configs at the stated limits."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from biasvar.command.examples import ROOT
from biasvar.pipeline import runner
from measure import peak_megabytes, row
from workflow import command, configure

KNN, RIDGE = {"knn": {"k": "1..200"}}, {"ridge": {"penalty": "1..200"}}
ALL = {"least_squares": {}, "knn": {}, "ridge": {}}
FEW = {"target": "cubic", "noise_sd": 1, "replicates": 3, "sampler": "full"}
LIMITS = {
    "200 estimators at 500 points": FEW
    | {"at": {"random": 500}, "n_train": 300, "replicates": 70, "estimators": RIDGE},
    "10,000 points in 1,000 dimensions": FEW
    | {"at": {"random": 10_000}, "dimensions": [999, 1000], "n_train": 50, "estimators": ALL},
    "N = 10⁷, p = 1": FEW | {"n_train": 10**7, "dimensions": 1, "estimators": ALL},
    "N = 10⁴, p = 1,000": FEW | {"n_train": 10**4, "dimensions": 1000, "estimators": ALL},
    "20,000 combinations": FEW | {"n_train": "200..209", "estimators": KNN},
    "10⁸ kept predictions": {"target": "bump", "dimensions": 1, "replicates": 10**8}
    | {"keep_predictions": True},
}
CONFIGS = {what: {"studies": {"s": study}} for what, study in LIMITS.items()}
CONFIGS["10⁵ points per class, 10⁶ to test"] = {
    "datasets": {"d": {"n_per_class": 10**5, "n_test": 10**6, "resamples": 2}}
}


def declared_memory():
    for what, config in CONFIGS.items():
        with tempfile.TemporaryDirectory() as folder:
            configure(folder, config)
            subprocess.run(command(), cwd=folder, check=True, capture_output=True)
            peak, declared, rule = max(each_job(folder), key=lambda job: job[0] / job[1])
        ours, peer = f"{peak:,.0f} MB", f"declared {declared:,} MB"
        share = peak / declared
        row(f"{what}: `{rule}`", ours, peer, f"{share:.2f}x", "≤ 1x", share <= 1)


def each_job(folder):
    """Runs the jobs again, one at a time; of many of a rule, the three that declare most."""
    for rule, steps in json.loads(Path(folder, ".biasvar/plan.json").read_text()).items():
        for name in sorted(steps, key=lambda name: steps[name]["mem_mb"])[-3:]:
            script = ROOT / "scripts" / f"{steps[name]['script']}.py"
            job = (
                sys.executable,
                runner.__file__,
                script,
                f".biasvar/{rule}/{name}.order",
                "job.log",
            )
            yield peak_megabytes(*job, cwd=folder), steps[name]["mem_mb"], rule


BENCHMARKS = (declared_memory,)
