"""Deciding by content which jobs are stale, and saying why. Nothing here writes a file."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

from biasvar.core.digests import file_digest
from biasvar.core.masking import is_secret_name, masked
from biasvar.pipeline.changes import Changes
from biasvar.pipeline.job import Job
from biasvar.pipeline.stamp import Stamp

SHOWN_REASONS = 3


class Freshness:
    def __init__(self) -> None:
        self._digest_of = cache(file_digest)
        self._stamp_at = cache(Stamp.read)
        self._changes = Changes()
        self._latest: dict[Path, dict[str, Path]] = {}

    def stale(self, jobs: list[Job], is_forced: Callable[[Job], bool]) -> dict[Job, str]:
        """Each stale job with its reasons. A job must come after those that make its inputs."""
        stale, remade = {}, set[str]()
        for job in jobs:
            reasons = list(islice(self._reasons(job, remade), SHOWN_REASONS))
            if reasons or is_forced(job):
                stale[job] = "; ".join(reasons) or "it was asked for"
                remade.update(job.outputs)
        return stale

    def _reasons(self, job: Job, remade: set[str]) -> Iterator[str]:
        stamp = self._stamp_at(job.stamp)
        if not stamp.description:
            before = self._forerunner(job).description
            differences = _differences(before, job.description) if before else []
            yield from differences or ["it has not been run"]
            return
        yield from _differences(stamp.description, job.description)
        yield from (f"{what} changed" for what in self._changes.since(stamp.observed))
        for path in job.inputs:
            if path in remade:
                yield f"{path} is made again"
                return
        for path in (*job.inputs, *job.outputs):
            now = self._digest_of(path)
            if now is None or now != stamp.hashes.get(path):
                yield f"{path} {'changed' if now else 'is missing'}"

    def is_intact(self, stamp_path: Path) -> bool:
        """Whether a job's files, and all that it read, are as they were when it ended."""
        stamp = self._stamp_at(stamp_path)
        is_same = all(self._digest_of(path) == recorded for path, recorded in stamp.hashes.items())
        return bool(stamp.hashes) and is_same and not self._changes.since(stamp.observed)

    def _forerunner(self, job: Job) -> Stamp:
        """A job that is named by its content takes the place of the last one like it."""
        stem = job.stamp.stem.rpartition("-")[0]
        if job.rule != "simulate_block":
            return Stamp({}, {}, None)
        if job.stamp.parent not in self._latest:
            stamps = sorted(job.stamp.parent.glob("*.json"), key=os.path.getmtime)
            self._latest[job.stamp.parent] = {path.stem.rpartition("-")[0]: path for path in stamps}
        return self._stamp_at(self._latest[job.stamp.parent].get(stem, job.stamp))


def merely_newer(fresh: list[Job]) -> set[str]:
    """The inputs whose times alone would make Snakemake run one of these jobs again."""
    newer = set[str]()
    for job in fresh:
        oldest = min(map(os.path.getmtime, job.outputs))
        newer.update(path for path in job.inputs if os.path.getmtime(path) > oldest)
    return newer


def _differences(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """In words. Where the config's own keys differ, what is derived from them goes unsaid."""
    leaves = list(_unequal_leaves(old, new, ()))
    in_config = [leaf for leaf in leaves if "config" in leaf[0]]
    in_code = [leaf for leaf in leaves if leaf[0][0] == "code"]
    in_settings = [leaf for leaf in leaves if leaf[0][0] == "settings"]
    chosen = in_code + (in_config or in_settings) or leaves
    return list(dict.fromkeys(_sentence(*leaf) for leaf in chosen))


def _sentence(path: tuple[str, ...], before: object, after: object) -> str:
    if path[:2] == ("code", "versions"):
        return f"{path[-1]} went from {before or 'absent'} to {after or 'absent'}"
    if path[0] == "code":
        return f"{path[-1].rpartition(': ')[2]} changed"
    if path[0] != "settings":
        return f"it has other {path[0]}"
    if path[-1] == "planned_answers":
        return "the target, noise or sampler gives other answers"
    key = ".".join(path[path.index("config") + 1 :]) if "config" in path else path[-1]
    # A stamp holds the real secrets, so that a change of one is noticed.
    name = next(filter(is_secret_name, path), "")
    old, new = (_short(masked(value, name)) for value in (before, after))
    return f"{key} changed" if old == new else f"{key} went from {old} to {new}"


def _unequal_leaves(
    old: object, new: object, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], object, object]]:
    # As JSON, because Python takes 1, 1.0 and True for equal.
    if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        if path == ("settings", "blocks") and len(old) == len(new):
            old = dict(zip(new, old.values(), strict=True))  # their keys are digests
        for key in sorted(old.keys() | new.keys()):
            yield from _unequal_leaves(old.get(key), new.get(key), (*path, key))
    else:
        yield path, old, new


def _short(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:39]}…"
