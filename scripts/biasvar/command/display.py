"""One display of how far a run has got: a bar on a terminal, and otherwise a few plain lines."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TextIO

lazy from rich import console, progress  # slow to import, and only a terminal needs it

from biasvar.core.progress import QUIET_SECONDS, last_share
from biasvar.pipeline.job import Job
from biasvar.text.words import Words

START_SECONDS, FIGURE_SECONDS = 0.3, 0.25
LONGEST_SILENCE = 60  # seconds, between plain lines


class Work:
    """The jobs of a run, each weighted by its estimated time."""

    def __init__(self) -> None:
        self.weights: dict[Job, float] = {}
        self.finished = 0
        self._done = 0.0
        self._running: dict[int, tuple[Job, Path]] = {}  # by Snakemake's number, with the log

    def expect(self, jobs: list[Job]) -> None:
        self.weights = {
            job: START_SECONDS
            + job.seconds
            + FIGURE_SECONDS * sum(path.endswith(".png") for path in job.outputs)
            for job in jobs
        }

    def start(self, number: int, job: Job, log: Path) -> None:
        self._running[number] = job, log

    def finish(self, number: int) -> None:
        if running := self._running.pop(number, None):
            self._done += self.weights.get(running[0], 0)
            self.finished += 1

    def share(self) -> float:
        """A long job tells its log how far it has got."""
        done = self._done
        for job, log in list(self._running.values()):
            with suppress(OSError), log.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
                done += self.weights.get(job, 0) * last_share(file.read().decode(errors="replace"))
        return done / sum(self.weights.values())


class Display(threading.Thread):
    def __init__(self, work: Work, terminal: TextIO, words: Words) -> None:
        super().__init__(daemon=True)
        self._work, self._terminal, self._words = work, terminal, words
        self._began, self._is_over = time.monotonic(), threading.Event()

    def stop(self) -> None:
        self._is_over.set()
        self.join()

    def run(self) -> None:
        is_live = self._terminal.isatty() and os.environ.get("TERM") != "dumb"
        with self._bar() if is_live else self._lines() as show:
            while not self._is_over.wait(0.25):
                share, elapsed = self._work.share(), time.monotonic() - self._began
                counts = {"done": self._work.finished, "count": len(self._work.weights)}
                text = self._words("closing.progress.jobs", share=share, **counts)
                if share > 0:
                    left = timedelta(seconds=round(elapsed * (1 / share - 1)))
                    text = self._words("closing.progress.left", text=text, time=left)
                show(share, text)

    @contextmanager
    def _bar(self) -> Iterator[Callable[[float, str], None]]:
        with progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(),
            "{task.description}",
            console=console.Console(file=self._terminal),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            task = bar.add_task("", total=1)
            yield lambda share, text: bar.update(
                task, completed=share, description=text, refresh=True
            )

    @contextmanager
    def _lines(self) -> Iterator[Callable[[float, str], None]]:
        last_time, next_share = self._began, 1e-9  # the first line comes as soon as it has a time

        def show(share: float, text: str) -> None:
            nonlocal last_time, next_share
            silence = time.monotonic() - last_time
            if silence >= (QUIET_SECONDS if share >= next_share else LONGEST_SILENCE):
                last_time, next_share = time.monotonic(), share + 0.2
                print(text, file=self._terminal)

        yield show
