"""Whoever started Snakemake, and how they learn what a run is doing."""

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from biasvar.core.progress import QUIET_SECONDS, Progress
from biasvar.pipeline.job import Job
from biasvar.text.words import Words


@dataclass
class Run:
    stale: list[Job]
    first_outputs_to_make: Callable[[], list[str]]  # to be asked when the jobs are chosen
    words: Words
    closing_lines: Callable[[], str]  # to be asked when it is over


class Reporter:
    """Someone who calls Snakemake directly. The `biasvar` command puts itself in `current`."""

    assignments: Sequence[str] = ()  # of `--set`
    known_targets: Callable[[], list[str]] | None = None  # set once the config is read

    def planned(self, jobs: list[Job], stale: list[Job], config_files: list[Path]) -> None:
        """Called in every run, also a dry one, before anything is written."""

    def begin(self, run: Run) -> None:
        """Called in a real run, before its first job."""
        blocks = [job for job in run.stale if job.rule == "simulate_block"]
        threading.Thread(target=_watch, args=[blocks], daemon=True).start()
        atexit.register(lambda: sys.stderr.write(run.closing_lines()))


def _watch(waiting: list[Job]) -> None:
    """Report the time left over all blocks; each job reports only on its own."""
    progress = Progress("All simulations", sum(job.seconds for job in waiting))
    while waiting:
        time.sleep(QUIET_SECONDS)
        done = {job for job in waiting if os.path.exists(job.outputs[0])}
        waiting = [job for job in waiting if job not in done]
        if done:
            progress.advance(sum(job.seconds for job in done))


current = Reporter()
