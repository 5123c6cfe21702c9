"""The link between Snakemake and the plan.

Reading the Snakefile only reads the config. The jobs are planned when Snakemake first asks about
one, since by then it is known whether this is a real run, and only a real run writes anything.
"""

import atexit
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, TypedDict

from filelock import FileLock, Timeout

from biasvar.config.raw import Raw
from biasvar.core.collector import without_collecting
from biasvar.core.digests import signature
from biasvar.core.errors import BiasvarError, nearest
from biasvar.figures.galleries import galleries
from biasvar.pipeline import backups, leftovers, reporter, runner
from biasvar.pipeline.config_sources import config_of, source_of
from biasvar.pipeline.freshness import Freshness, merely_newer
from biasvar.pipeline.job import Job, JobMaker, order_path
from biasvar.pipeline.orders import write_orders
from biasvar.pipeline.plan import Planner
from biasvar.pipeline.snakemake_internals import Wildcards, Workflow, regardless_of_time
from biasvar.pipeline.stamp import STATE, write_whole
from biasvar.text.words import Words

# Snakemake reads the Snakefile again on each node of a cluster, and finds the plan here.
STORED_PLAN = STATE / "plan.json"


class Step(TypedDict):
    """What Snakemake needs to know of a job."""

    script: str
    inputs: list[str]
    mem_mb: int
    runtime: int
    threads: int


@contextmanager
def _errors_end_the_run() -> Iterator[None]:
    try:
        yield
    except (BiasvarError, OSError) as error:
        sys.exit(f"biasvar: {error}")


class Session:
    """`config` is the Snakefile's, and `root` the folder that holds `workflow/`."""

    def __init__(self, workflow: Workflow, config: dict[str, Raw], root: Path) -> None:
        self._workflow, self._scripts = workflow, root / "scripts"
        self._reasons: dict[tuple[str, str], str] = {}
        self._merely_newer: set[str] = set()
        self.runner = [sys.executable, "-P", runner.__file__]
        self.figures: dict[str, dict[str, list[str]]] = defaultdict(dict)
        with _errors_end_the_run():
            if workflow.has_prefix:
                raise BiasvarError("as a module it takes no `prefix`; use --directory instead")
            if workflow.is_main_process:
                self._config = config_of(workflow, config, root, reporter.current.assignments)
                reporter.current.known_targets = self._known_targets
                self._planner = Planner(self._config, JobMaker(self._scripts, self._outputs))
                self._planner.adapt_to_tables()
                self._galleries = galleries(self._config)
                for gallery in self._galleries:
                    self.figures[gallery.rule][gallery.name] = gallery.files(self._config)

    def names(self, rule: str) -> list[str]:
        """The datasets that `draw_dataset` or `read_table` makes."""
        if not self._workflow.is_main_process:
            return list(self._steps.get(rule, ()))
        datasets = self._config.datasets.items()
        return [name for name, entry in datasets if entry.is_table == (rule == "read_table")]

    def script(self, rule: str, name: str = "") -> Callable[[Wildcards], str]:
        """An input function for the rule's script. Every rule has one, so planning starts here."""

        def script_of(wildcards: Wildcards) -> str:
            job_name = name or wildcards.name
            step = self._step(rule, job_name)
            if reason := self._reasons.pop((rule, job_name), None):
                print(f"{rule} {job_name} is stale: {reason}", file=sys.stderr)
            return regardless_of_time(str(self._scripts / f"{step['script']}.py"))

        return script_of

    def file(self, pattern: str, name: str = "") -> Callable[[Wildcards], list[str]]:
        """An input function for a file that counts by its content, and not by its time."""
        return lambda wildcards: self._by_content(
            [str(pattern).format(name=name or wildcards.get("name"))]
        )

    def files(self, rule: str, name: str = "") -> Callable[[Wildcards], list[str]]:
        """As `file`, for all the inputs of a job, where the plan decides which they are."""
        return lambda wildcards: self._by_content(
            self._step(rule, name or wildcards.name)["inputs"]
        )

    def _by_content(self, paths: list[str]) -> list[str]:
        self._steps  # noqa: B018 (planning fills `_merely_newer`)
        return [regardless_of_time(path) if path in self._merely_newer else path for path in paths]

    def planned(
        self, rule: str, what: Literal["mem_mb", "runtime", "threads"], name: str = ""
    ) -> Callable[[Wildcards], int]:
        """A function of the wildcards that gives a job's `mem_mb`, `runtime` or `threads`."""
        return lambda wildcards: self._step(rule, name or wildcards.name)[what]

    def order(self, rule: str, name: str = "") -> Callable[[Wildcards], str]:
        return lambda wildcards: order_path(rule, name or wildcards.name).as_posix()

    def _step(self, rule: str, name: str) -> Step:
        if name not in (steps := self._steps.get(rule, {})):
            hint = nearest(name, steps)
            sys.exit(f"biasvar: the config gives {rule} nothing called '{name}' to make{hint}")
        return steps[name]

    @cached_property
    def _steps(self) -> dict[str, dict[str, Step]]:
        with _errors_end_the_run(), without_collecting():
            if self._workflow.is_main_process:
                return self._plan()
            return dict(json.loads(STORED_PLAN.read_bytes()))

    def _plan(self) -> dict[str, dict[str, Step]]:
        workflow = self._workflow
        is_real, is_deleting = workflow.runs_jobs, workflow.is_deleting
        if is_real or is_deleting:
            lock_folder()
        planner = self._planner
        planner.on_cluster, planner.trials.may_fit = workflow.is_on_cluster, is_real
        jobs, freshness = planner.jobs(self._galleries), Freshness()
        backups.refuse_inputs_under_outputs(jobs)
        stale = freshness.stale(jobs, self._is_forced)
        reporter.current.planned(jobs, list(stale), source_of(workflow))
        # Together these make Snakemake run just the stale jobs.
        self._merely_newer = merely_newer([job for job in jobs if job not in stale])
        workflow.force([path for job in stale for path in job.outputs])
        steps: dict[str, dict[str, Step]] = {}
        for job in jobs:
            steps.setdefault(job.rule, {})[job.name] = Step(
                script=job.script,
                inputs=job.inputs,
                mem_mb=job.memory_mb,
                runtime=job.minutes,
                threads=job.threads,
            )
        if workflow.is_dry_run:
            self._reasons = {(job.rule, job.name): reason for job, reason in stale.items()}
        if is_real or is_deleting:
            _keep_users_files(list(stale))
        if is_real:
            workflow.lift_default_rate_limit()
            planner.trials.save()
            write_orders(jobs, list(stale), freshness)
            write_whole(STORED_PLAN, json.dumps(steps).encode())
            claims = leftovers.Claims(source_of(workflow))
            claims.extend(jobs)
            words = Words(self._config.figures.language)
            closing_lines = _closing_lines(jobs, list(stale), claims, words)
            run = reporter.Run(list(stale), workflow.first_outputs_to_make, words, closing_lines)
            reporter.current.begin(run)
        return steps

    def _outputs(self, rule: str, name: str) -> list[str]:
        """The rules alone say where their outputs lie."""
        return [pattern.format(name=name) for pattern in self._workflow.output_patterns(rule)]

    def _known_targets(self) -> list[str]:
        """What can be asked for by name, less the blocks."""
        config = self._config
        made = [("write_report", ""), *(("summarize_study", name) for name in config.studies)]
        made += [
            (gallery.source_rule, name) for gallery in self._galleries for name in gallery.sources
        ]
        made += [
            (rule, name) for rule in ("draw_dataset", "read_table") for name in self.names(rule)
        ]
        return [
            *(path for rule, name in made for path in self._outputs(rule, name)),
            *(path for gallery in self._galleries for path in gallery.files(config)),
            *self._workflow.rule_names(),
        ]

    def _is_forced(self, job: Job) -> bool:
        is_generated = job.rule != "plot_geometry" and job.name in self.figures[job.rule]
        rule = f"{job.rule}_{job.name}" if is_generated else job.rule
        return self._workflow.is_forced(rule, job.outputs)


def lock_folder() -> None:
    """The system frees the lock however the process ends."""
    lock = FileLock(STATE / "lock", thread_local=False, is_singleton=True)
    try:
        STATE.mkdir(exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise BiasvarError(f"another run is already working in {Path.cwd()}; wait for it") from None
    except OSError as error:
        raise BiasvarError(f"cannot write in {Path.cwd()}: {error.strerror}") from None
    atexit.register(lock.release)


def _keep_users_files(stale: list[Job]) -> None:
    copies = backups.Backups()
    for job in stale:
        if job.rule != "simulate_block":  # blocks are only a cache
            copies.copy_what_is_not_ours(job)
    atexit.register(lambda: sys.stderr.writelines(f"{line}\n" for line in copies.settle()))


def _closing_lines(
    jobs: list[Job], stale: list[Job], claims: leftovers.Claims, words: Words
) -> Callable[[], str]:
    """They are asked for when Snakemake has left the working folder."""
    report, folder = jobs[-1], Path.cwd()
    before = signature(report.stamp)

    def lines() -> str:
        with chdir(folder), suppress(FileNotFoundError):
            if report not in stale or signature(report.stamp) != before:  # so they are current
                text = Path(report.outputs[1]).read_text("utf-8")
                if left := leftovers.in_short(leftovers.left_outputs(jobs, stale, claims)):
                    text += words("closing.leftovers", files=words.listed(left, 6)) + "\n"
                return f"\n{text}"
        return ""

    return lines
