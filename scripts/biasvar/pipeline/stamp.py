"""The two files that the workflow keeps for each job. See docs/architecture.md."""

import json
import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from biasvar.core.digests import digest

STATE = Path(".biasvar")
DRAFT = ".biasvar-partial"
Observed = dict[str, str | None]  # what the user's code read -> its state; see usercode/states.py


@dataclass
class Order:
    """What the planner asks of a job. The job learns its settings from nowhere else."""

    title: str
    settings: bytes  # pickled apart, since unpickling imports code that must be checked first
    inputs: list[str]
    outputs: list[str]
    description: dict[str, Any]  # the above and the code, as JSON
    on_disk: dict[str, tuple[str | None, str | None]]  # see `Code.on_disk`
    has_user_code: bool
    stamp: Path
    earlier_stamps: list[Path]  # those of the jobs whose files it reads
    reusable: dict[str, str]  # for a simulation: its key -> a file with its first replicates

    @staticmethod
    def read(path: Path) -> Order:
        order: Order = pickle.loads(path.read_bytes())
        return order


@dataclass
class Stamp:
    """What a finished job records. An unreadable or missing stamp vouches for nothing."""

    description: dict[str, Any]  # of the order that it carried out
    hashes: dict[str, str | None]  # of its inputs and outputs
    observed: str | None  # where `store_observed` put what the user's code read

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            return cls(stored["order"], stored["made"]["hashes"], stored["made"].get("observed"))
        except FileNotFoundError, ValueError, TypeError, KeyError:
            return cls({}, {}, None)

    def write(self, path: Path) -> None:
        made = {"hashes": self.hashes, "observed": self.observed}
        write_whole(path, json.dumps({"order": self.description, "made": made}).encode())


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}{DRAFT}")


def write_whole(path: Path, content: bytes) -> None:
    """No reader ever sees a part of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def store_observed(observed: Observed) -> str | None:
    """A library brings hundreds of files, so jobs that read the same share one list."""
    if not observed:
        return None
    name = digest(observed)
    if load_observed(name) != observed:  # Windows cannot replace a file that another job reads
        write_whole(STATE / "observed" / f"{name}.json", json.dumps(observed).encode())
    return name


def load_observed(name: str | None) -> Observed:
    path = STATE / "observed" / f"{name}.json"
    try:
        return dict(json.loads(path.read_bytes())) if name else {}
    except FileNotFoundError, ValueError:
        return {f"file:{path.as_posix()}": "unreadable"}
