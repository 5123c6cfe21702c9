"""`biasvar clean`: plan as a dry run does, and remove what the plan has no use for."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from biasvar.command.options import Options
from biasvar.command.run import Quiet
from biasvar.core.errors import BiasvarError
from biasvar.pipeline import leftovers
from biasvar.pipeline.config_sources import CONFIG
from biasvar.pipeline.job import Job
from biasvar.pipeline.session import lock_folder
from biasvar.pipeline.stamp import STATE


def clean(options: Options) -> None:
    config = options.arguments.folder / CONFIG
    if not (options.arguments.config_files or config.exists()):
        raise BiasvarError(
            f"there is no {config.as_posix()} to say which results you want, so nothing was "
            "removed; give `clean` the --configfile of your run"
        )
    cleaner = _Cleaner(options)
    with redirect_stdout(sys.stderr):  # where a dry run prints
        cleaner.call_snakemake(replays=False)
    if not cleaner.lines:  # as with --list-rules
        raise BiasvarError("with these options Snakemake plans no jobs, so nothing was removed")
    print(*cleaner.lines, sep="\n")


class _Cleaner(Quiet):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._only_lists = options.arguments.is_dry_run
        options.arguments.force_dry_run()
        self.lines: list[str] = []

    def planned(self, jobs: list[Job], stale: list[Job], config_files: list[Path]) -> None:
        removes = STATE.exists() and not self._only_lists
        if removes:
            lock_folder()
        claims = leftovers.Claims(config_files)
        outputs = leftovers.left_outputs(jobs, stale, claims)
        blocks = leftovers.unused_blocks(jobs, stale, claims)
        names = leftovers.in_short(outputs)
        if sizes := [os.path.getsize(file) for files in blocks.values() for file in files]:
            names.append(f"unused blocks ({len(sizes):,} of them, {sum(sizes) / 1e6:,.1f} MB)")
        if removes:
            leftovers.remove(outputs | blocks)
            claims.narrow_to(jobs)
        verb = "Would remove" if self._only_lists else "Removed"
        self.lines = [f"{verb} {name}" for name in names] or ["There is nothing to remove."]
        self.lines += [f"What {' with '.join(source)} uses stays." for source in claims.of_others]
        sys.exit(0)
