"""Files that biasvar wrote, and that the config no longer makes.

Several configs may share a folder, through --configfile. So each run claims the files that it
uses, and nothing that another config claims is left over for as long as that config exists.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from biasvar.core.digests import file_digest
from biasvar.pipeline.freshness import Freshness
from biasvar.pipeline.job import Job
from biasvar.pipeline.reuse import find_donors
from biasvar.pipeline.simulations import RULE as BLOCKS
from biasvar.pipeline.stamp import STATE, Stamp, load_observed, write_whole

CLAIMS = STATE / "claims.json"
Leftovers = dict[Path, list[str]]  # by the stamp that vouches for them
ConfigFiles = tuple[str, ...]  # the files of a config


class Claims:
    """The files that each config uses, as seen by the config in `config_files`."""

    def __init__(self, config_files: list[Path]) -> None:
        self._source = tuple(short_path(file).as_posix() for file in config_files)
        try:
            stored = {tuple(source): files for source, files in json.loads(CLAIMS.read_bytes())}
        except FileNotFoundError, ValueError, TypeError:
            stored = {}
        self._earlier: list[str] = stored.pop(self._source, [])
        self.of_others: dict[ConfigFiles, list[str]] = {
            source: files for source, files in stored.items() if any(map(os.path.exists, source))
        }

    def extend(self, jobs: list[Job]) -> None:
        """What `--set` leaves out of one run stays claimed."""
        self._store({*filter(os.path.exists, self._earlier), *_used_by(jobs)})

    def narrow_to(self, jobs: list[Job]) -> None:
        self._store(_used_by(jobs))

    def _store(self, files: set[str]) -> None:
        claims = self.of_others | {self._source: sorted(files)}
        write_whole(CLAIMS, json.dumps(sorted(claims.items())).encode())


def short_path(path: Path) -> Path:
    """Relative if it lies in the current folder. On Windows, some paths have no relative form."""
    path, folder = path.parent.resolve() / path.name, Path.cwd().resolve()
    return path.relative_to(folder) if path.is_relative_to(folder) else path


def left_outputs(jobs: list[Job], stale: list[Job], claims: Claims) -> Leftovers:
    """A file that the user has edited, or that a job now reads, is theirs and not among these."""
    rules = (folder for folder in STATE.glob("*/") if folder.name not in (BLOCKS, "observed"))
    stamps = {stamp for rule in rules for stamp in rule.glob("*.json")}
    fresh = {job.stamp for job in jobs} - {job.stamp for job in stale}
    return _unused(stamps - fresh, jobs, claims)


def unused_blocks(jobs: list[Job], stale: list[Job], claims: Claims) -> Leftovers:
    """A block that a longer one is about to continue from is still in use."""
    donors = find_donors([job for job in stale if job.rule == BLOCKS], Freshness())
    used = {job.stamp for job in jobs} | {donor.stamp for donor in donors.values()}
    return _unused(set((STATE / BLOCKS).rglob("*.json")) - used, jobs, claims)


def _unused(stamps: Iterable[Path], jobs: list[Job], claims: Claims) -> Leftovers:
    made = {path for job in jobs for path in job.outputs}
    found = {}
    for path in sorted(stamps):
        stamp = Stamp.read(path)
        outputs = (file for file in stamp.description.get("outputs", ()) if file not in made)
        if files := [file for file in outputs if file_digest(file) == stamp.hashes.get(file, "")]:
            found[path] = files
    if not found:
        return {}
    # Some systems take two names that differ in case for one file.
    needed = {_identity(file) for file in _used_by(jobs).union(*claims.of_others.values())}
    return {
        stamp: [file for file in files if _identity(file) not in needed]
        for stamp, files in found.items()
    }


def _used_by(jobs: list[Job]) -> set[str]:
    return {*(path for job in jobs for path in job.outputs), *_read_by(jobs)}


def _read_by(jobs: list[Job]) -> Iterator[str]:
    users = [job for job in jobs if job.code.has_user_code]
    yield from {file for job in jobs for file in job.code.files}
    for observed in {Stamp.read(job.stamp).observed for job in users}:
        names = load_observed(observed)
        yield from (name.removeprefix("file:") for name in names if name.startswith("file:"))


def _identity(file: str) -> tuple[int, int] | None:
    if not os.path.exists(file):
        return None
    status = os.stat(file)
    return status.st_dev, status.st_ino


def in_short(leftovers: Leftovers) -> list[str]:
    """A folder stands for its files, if it holds several and no others."""
    files = {Path(file) for group in leftovers.values() for file in group}
    held = {folder: set(folder.iterdir()) for folder in {file.parent for file in files}}
    whole = {folder for folder in held if len(held[folder]) > 1 and held[folder] <= files}
    singly = [file.as_posix() for file in files if file.parent not in whole]
    return sorted([*singly, *(f"{folder.as_posix()}/" for folder in whole)])


def remove(leftovers: Leftovers) -> None:
    for stamp, files in leftovers.items():
        for file in map(Path, files):
            file.unlink(missing_ok=True)
            for folder in file.parents[:-2]:  # but not data/ or figures/ itself
                if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                    folder.rmdir()
        if not any(map(os.path.exists, Stamp.read(stamp).description["outputs"])):
            stamp.unlink()
            stamp.with_suffix(".order").unlink(missing_ok=True)
