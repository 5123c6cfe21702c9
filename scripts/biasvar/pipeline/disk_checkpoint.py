"""A job's checkpoint: its unfinished work on disk, and a note of what it is doing."""

import mmap
import pickle
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from biasvar.core.checkpoint import Checkpoint
from biasvar.core.digests import digest
from biasvar.pipeline import stamp
from biasvar.pipeline.guard import Guard
from biasvar.pipeline.runner import NOTE_BYTES
from biasvar.pipeline.stamp import STATE

SAVE_SECONDS = 5.0


class DiskCheckpoint(Checkpoint):
    """Saves what it is given every few seconds, until the job ends well."""

    def __init__(self, scope: object, guard: Guard, notes: mmap.mmap) -> None:
        self._scope, self._guard, self._notes = digest(scope), guard, notes
        self._unsaved: dict[int, tuple[object, object]] = {}
        self._files: set[Path] = set()
        self._next_save = time.monotonic() + SAVE_SECONDS

    def _path(self, key: object) -> Path:
        path = STATE / "unfinished" / f"{digest([self._scope, key])}.pickle"
        self._files.add(path)
        return path

    def recall(self, key: object) -> Any:
        with self._guard.unwatched(), suppress(OSError, EOFError, pickle.UnpicklingError):
            observed, value = pickle.loads(self._path(key).read_bytes())
            if not self._guard.changed_since(observed):
                self._guard.inherit(observed)
                return value
        return None

    def save(self, key: object, value: object) -> None:
        self._unsaved[id(key)] = key, value
        if time.monotonic() >= self._next_save:
            observed = self._guard.observed()
            started = time.monotonic()
            for unsaved_key, unsaved_value in self._unsaved.values():
                stamp.write_whole(self._path(unsaved_key), pickle.dumps((observed, unsaved_value)))
            self._unsaved.clear()
            # Large values are saved less often, so that saving stays a small part of the work.
            now = time.monotonic()
            self._next_save = now + min(SAVE_SECONDS + 20 * (now - started), 25)

    def announce(self, activity: str) -> None:
        text = activity.encode(errors="replace")[: NOTE_BYTES - 1] + b"\0"
        self._notes[: len(text)] = text

    def discard(self) -> None:
        for path in self._files:
            path.unlink(missing_ok=True)
