"""All that biasvar uses of Snakemake, most of which is no public interface.

No other module imports Snakemake or touches its objects. Before `pyproject.toml` allows another
minor version, run the tests against it; `tests/test_snakemake_internals.py` shows what has moved.
"""

import io
import logging
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, Protocol

import snakemake.cli
import snakemake.jobs
import snakemake.workflow
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import print_exception
from snakemake.io import ancient
from snakemake.logging import LogEvent, logger
from snakemake.persistence.file import FilePersistence
from snakemake.utils import available_cpu_count, min_version

from biasvar.core.errors import BiasvarError

type Wildcards = Any  # what Snakemake passes to an input function
INTERRUPTIONS = "Terminating processes on user request", "Will exit after finishing currently"
NO_RULE = re.compile(r"No rule to produce (.+?)( \(if .*|\.?)$", re.MULTILINE)


class Arguments:
    """A command line as Snakemake understands it, with abbreviations and profiles resolved."""

    def __init__(self, words: list[str]) -> None:
        """If Snakemake refuses the words, the error holds its complaint."""
        self._printed = io.StringIO()
        try:
            with redirect_stderr(self._printed):
                self._parser, self._parsed = snakemake.cli.parse_args(words)
        except SystemExit as end:
            if not end.code:  # after its help or its version
                raise
            complaint = re.split(r"(?m)^[\w.-]+: error: |^Error: ", self._printed.getvalue())[-1]
            raise BiasvarError(complaint.strip()) from None
        except Exception as error:  # the parsers of single values raise many kinds
            raise BiasvarError(str(error)) from None
        self._reclaim_targets()
        self.is_dry_run: bool = self._parsed.dryrun
        self.is_verbose: bool = self._parsed.verbose
        self.folder: Path = self._parsed.directory or Path()
        self.config_files: list[Path] = self._parsed.configfile

    def _reclaim_targets(self) -> None:
        """Snakemake takes a target that follows --config or --configfile for one more of those."""
        parsed = self._parsed
        targets = [word for word in parsed.config or () if "=" not in word]
        if targets:
            parsed.config = [word for word in parsed.config if "=" in word]
        for file in parsed.configfile[1:]:
            if file.suffix not in (".yaml", ".yml", ".json"):
                parsed.configfile.remove(file)
                targets.append(file.as_posix())
        parsed.targets = [*parsed.targets, *targets]

    def force_dry_run(self) -> None:
        """`is_dry_run` still says what the user asked for."""
        self._parsed.dryrun = True

    def carry_out(self) -> int:
        """Returns the exit status."""
        sys.stderr.write(self._printed.getvalue())
        try:
            return 0 if snakemake.cli.args_to_api(self._parsed, self._parser) else 1
        except Exception as error:
            print_exception(error)
            return 1


def option_names() -> list[str]:
    actions = snakemake.cli.get_argument_parser()._actions
    return [name for action in actions for name in action.option_strings]


def missing_target(errors: str) -> str | None:
    """The target that Snakemake says no rule makes."""
    found = NO_RULE.search(errors)
    return found[1] if found else None


def read_as_snakemake(config_file: Path) -> object:
    return load_configfile(config_file)


def regardless_of_time(path: str) -> str:
    """Marks an input, so that being newer than an output starts no job."""
    marked: str = ancient(path)
    return marked


class Listener(Protocol):
    def jobs_chosen(self) -> None: ...
    def job_started(self, number: int, first_output: str, log: Path) -> None: ...
    def job_finished(self, number: int) -> None: ...
    def job_failed(self, logs: list[Path]) -> None: ...
    def interrupted(self) -> None: ...
    def error(self, message: str) -> bool:
        """Returns whether Snakemake may print it too."""


def listen(listener: Listener) -> None:
    def hear(record: logging.LogRecord) -> bool:
        fields, message = vars(record), str(record.msg)
        event = fields.get("event")
        if event == LogEvent.RUN_INFO:
            listener.jobs_chosen()
        elif event == LogEvent.JOB_INFO and fields["output"] and fields["log"]:
            log = Path(fields["log"][0]).absolute()
            listener.job_started(fields["jobid"], fields["output"][0], log)
        elif event == LogEvent.JOB_FINISHED:
            listener.job_finished(fields["job_id"])
        elif event == LogEvent.JOB_ERROR:
            listener.job_failed([Path(log).absolute() for log in fields["log"]])
        elif message.startswith(INTERRUPTIONS):
            listener.interrupted()
        elif record.levelno >= logging.ERROR:
            return listener.error(message)
        return True

    logger.addFilter(hear)  # a filter, since Snakemake removes every handler


class Workflow:
    """Wraps a Snakefile's `workflow` and `rules`. Make it while the Snakefile is being read."""

    def __init__(self, workflow: Any, rules: Any) -> None:
        min_version("9.27")
        self._workflow, self._rules = workflow, rules
        self.is_main_process: bool = workflow.is_main_process  # and not a cluster's node
        self.is_module = not workflow.modifier.is_main_snakefile()
        self.has_prefix = bool(workflow.modifier.path_modifier.prefix)
        self.main_snakefile = Path(workflow.main_snakefile)
        self.given_config_files = [Path(file) for file in workflow.config_settings.configfiles]
        self.all_config_files = [Path(file) for file in workflow.configfiles]
        self.config_options: list[str] = list(workflow.config_settings.config_args or ())
        self.is_deleting = False  # known, as the properties are, once Snakemake asks about a job
        self._notice_deleting()
        self._default_to_all_cores()
        self._allow_read_only_folder()
        for handler in workflow.logger_manager.logfile_handlers:
            if isinstance(stream := getattr(handler, "stream", None), io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8")  # it would have the locale's

    def _notice_deleting(self) -> None:
        """No setting tells of --delete-all-output or --delete-temp-output, but both end up here."""
        delete = self._workflow.delete_output

        def delete_output(only_temp: bool = False, dryrun: bool = False) -> None:
            self.is_deleting = not dryrun
            delete(only_temp=only_temp, dryrun=dryrun)

        self._workflow.delete_output = delete_output

    def _default_to_all_cores(self) -> None:
        """A default that stood in our profile would win over the user's profile."""
        settings = self._workflow.resource_settings
        if settings.cores is None and settings.nodes is None:
            settings.cores = available_cpu_count()
            self._workflow.register_resource("_cores", settings.cores)

    def _allow_read_only_folder(self) -> None:
        """Snakemake writes in `.snakemake/` even for a dry run or a listing."""

        async def accept(job: object) -> None:
            pass

        def persistence(**options: object) -> object:
            try:
                records = FilePersistence(**options)
                probe = Path(records.iocache_path, "probe")  # the folders may exist already
                probe.write_bytes(b"")
                probe.unlink(missing_ok=True)
                return records
            except OSError:
                if self.is_dry_run:  # it would stop at the first stale output that is read-only
                    snakemake.jobs.Job.check_protected_output = accept
                scratch = self._workflow.snakemake_tmp_dir / "persistence"
                return FilePersistence(**options | {"path": scratch})

        snakemake.workflow.FilePersistence = persistence

    @property
    def is_dry_run(self) -> bool:
        return bool(self._workflow.dryrun)

    @property
    def runs_jobs(self) -> bool:
        workflow = self._workflow
        return workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)

    @property
    def is_on_cluster(self) -> bool:
        return bool(self._workflow.non_local_exec)

    def rule_names(self) -> list[str]:
        return [rule.name for rule in self._workflow.rules]

    def output_patterns(self, rule: str) -> list[str]:
        return [str(pattern) for pattern in getattr(self._rules, rule).output]

    def is_forced(self, rule: str, outputs: Sequence[str]) -> bool:
        dag = self._workflow.dag
        is_rule_forced = getattr(self._rules, rule).rule in dag.forcerules
        return is_rule_forced or not dag.forcefiles.isdisjoint(outputs)

    def force(self, outputs: Sequence[str]) -> None:
        self._workflow.dag.forcefiles.update(outputs)

    def first_outputs_to_make(self) -> list[str]:
        """One for each job that Snakemake has chosen to run."""
        return [str(job.output[0]) for job in self._workflow.dag.needrun_jobs() if job.output]

    def lift_default_rate_limit(self) -> None:
        """It protects a cluster's queue. On one machine it only delays the end by a second."""
        settings = self._workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if not self.is_on_cluster and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None
