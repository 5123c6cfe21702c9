"""Keeping the user's own files where a job is about to write over them."""

import os
import shutil
from pathlib import Path

from biasvar.core.digests import file_digest
from biasvar.core.errors import BiasvarError
from biasvar.figures.checksum import has_valid_checksum
from biasvar.pipeline.job import Job
from biasvar.pipeline.stamp import STATE, Stamp

BACKUPS = Path("kept")


def refuse_inputs_under_outputs(jobs: list[Job]) -> None:
    """Snakemake removes a job's outputs before it starts."""
    codes = {id(job.code): job.code for job in jobs}.values()
    inputs = {os.path.realpath(file).casefold(): file for code in codes for file in code.files}
    for output in (path for job in jobs for path in job.outputs if os.path.lexists(path)):
        if file := inputs.get(os.path.realpath(output).casefold()):
            raise BiasvarError(
                f"your file {file} lies where the workflow writes {output}; "
                "move the file, or give the entry another name"
            )


class Backups:
    def __init__(self) -> None:
        self._copies: dict[Path, Path] = {}
        self._folder = Path.cwd()

    def copy_what_is_not_ours(self, job: Job) -> None:
        for output in filter(Path.is_file, map(Path, job.outputs)):
            found = file_digest(output)
            # Another rule may have made it, as when a drawn dataset becomes a table.
            stamps = (folder / f"{job.name}.json" for folder in STATE.iterdir() if folder.is_dir())
            recorded = {Stamp.read(stamp).hashes.get(output.as_posix()) for stamp in stamps}
            if found and found not in recorded and not has_valid_checksum(output):
                copy = BACKUPS / output.with_stem(f"{output.stem}-{found[:8]}")
                if file_digest(copy) != found:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(output, copy)
                self._copies[output] = copy

    def settle(self) -> list[str]:
        """A line for each file that was replaced. A copy of what is still in place is dropped."""
        lines = []
        for output, copy in self._copies.items():
            if file_digest(self._folder / output) == file_digest(self._folder / copy):
                (self._folder / copy).unlink(missing_ok=True)
                for folder in (self._folder / parent for parent in copy.parents[:-1]):
                    if not any(folder.iterdir()):
                        folder.rmdir()
            else:
                lines.append(
                    f"{output.as_posix()} was not as biasvar had written it, "
                    f"so it is kept as {copy.as_posix()}"
                )
        return lines
