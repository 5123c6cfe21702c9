"""`biasvar run`: Snakemake, with its own output in a log, and only what the user needs in view."""

import sys
import time
from pathlib import Path

from biasvar.command.display import Display, Work
from biasvar.command.failures import Failure
from biasvar.command.log import Log
from biasvar.command.options import Options
from biasvar.pipeline import reporter, snakemake_internals
from biasvar.pipeline.job import Job
from biasvar.pipeline.leftovers import short_path

LOG = Path("logs/snakemake.log")


def run(options: Options) -> None:
    if options.arguments.is_verbose:
        reporter.current.assignments = options.assignments
        sys.exit(options.arguments.carry_out())
    else:
        Quiet(options).call_snakemake()


class Quiet(reporter.Reporter):
    def __init__(self, options: Options) -> None:
        self.assignments, self._arguments = options
        self._log, self._failure, self._work = Log(), Failure(), Work()
        self._run: reporter.Run | None = None
        self._by_output: dict[str, Job] = {}
        self._display: Display | None = None
        self._began = time.monotonic()

    def call_snakemake(self, replays: bool = True) -> None:
        """`replays` shows what Snakemake printed if that was the point, as in a listing."""
        reporter.current = self
        snakemake_internals.listen(self)
        status: int | str | None = None
        try:
            status = self._arguments.carry_out()
        except SystemExit as end:
            status = end.code
        except KeyboardInterrupt:
            status, self._failure.is_interrupted = 130, True
        finally:
            if self._display:
                self._display.stop()
            if self._run or status or not replays:
                self._log.pass_on_notes()
            printed = self._log.close()
        if status:
            self._fail(status, printed)
        if self._run:
            seconds, count = time.monotonic() - self._began, self._work.finished
            key = "finished" if count else "up_to_date"
            print(self._run.words(f"closing.{key}", count=count, seconds=seconds), file=sys.stderr)
            sys.stderr.write(self._run.closing_lines())
        elif replays:
            sys.stderr.writelines([printed, *(f"{error}\n" for error in self._failure.errors)])

    def _fail(self, status: int | str, printed: str) -> None:
        known = self.known_targets() if self.known_targets and not isinstance(status, str) else []
        lines = [status if isinstance(status, str) else self._failure.cause(printed, known)]
        if self._log.path and not self._failure.is_interrupted:
            logs = [str(short_path(log)) for log in (*self._failure.job_logs[:1], self._log.path)]
            lines.append(f"For more, see {' and '.join(logs)}")
        print(*lines, sep="\n", file=sys.stderr)
        sys.exit(status if isinstance(status, int) else 1)

    def begin(self, run: reporter.Run) -> None:
        self._run, self._by_output = run, {job.outputs[0]: job for job in run.stale}
        self._log.keep_as(LOG)
        self._log.pass_on_notes()

    def jobs_chosen(self) -> None:
        if not self._run or self._display:
            return
        outputs = self._run.first_outputs_to_make()
        self._work.expect([self._by_output[path] for path in outputs if path in self._by_output])
        if self._work.weights:
            self._display = Display(self._work, self._log.terminal, self._run.words)
            self._display.start()

    def job_started(self, number: int, first_output: str, log: Path) -> None:
        if job := self._by_output.get(first_output):
            self._work.start(number, job, log)

    def job_finished(self, number: int) -> None:
        self._work.finish(number)

    def job_failed(self, logs: list[Path]) -> None:
        self._failure.job_logs += logs

    def interrupted(self) -> None:
        self._failure.is_interrupted = True

    def error(self, message: str) -> bool:
        self._failure.errors.append(message)
        return self._run is not None  # a dry run would print it too, beside our line
