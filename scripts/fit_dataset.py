"""Fit the estimators to a dataset."""

import os

from biasvar.core.threads import limit_threads
from biasvar.datasets.fit import fit_points
from biasvar.datasets.settings import FitSettings
from biasvar.pipeline.task import Task
from biasvar.storage.results import open_result, write_result


def main(job: Task[FitSettings]) -> None:
    threads = int(os.environ.get("OMP_NUM_THREADS", 1))  # as many as Snakemake gave the job
    # The threads share out the rows. More than one in BLAS would change the last bits.
    with limit_threads():
        fit = fit_points(open_result(job.inputs[0]), job.settings, job.checkpoint, threads)
    write_result(fit, job.output(".nc"))
