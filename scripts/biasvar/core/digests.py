"""Short digests of values and files."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple


class Signature(NamedTuple):
    """While this stays the same, so does a file's content. A touch or a new link changes it too."""

    size: int
    modified: int
    status_changed: int  # on Windows, created


def plain(value: object) -> Any:
    """Settings in the form that JSON gives back, with `{1: x}` kept apart from `{"1": x}`."""
    if dataclasses.is_dataclass(value):
        return {
            f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.compare
        }
    if isinstance(value, dict):
        return {k if isinstance(k, str) else f"<{k!r}>": plain(v) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: str | Path) -> str | None:
    """None where there is no such file."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except FileNotFoundError, NotADirectoryError:
        return None


def signature(path: str | Path) -> Signature | None:
    """None where there is no such file."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
