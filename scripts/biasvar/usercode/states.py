"""What the user's code depends on, by name, and a digest of what each such thing holds now.

A name is `file:path` for a file that it opened, `named:path` for a path that its strings name,
`module:path below sys.path`, or `variable:NAME`.
"""

import hashlib
import os
import sys
from collections.abc import Sequence

from biasvar.core.digests import Signature, digest, file_digest, signature
from biasvar.usercode.named_paths import files_of

MOST_BYTES = 2**30  # the files of a larger folder count by their sizes and times


def state(name: str) -> str | None:
    """None where there is no such thing."""
    kind, _, place = name.partition(":")
    if kind != "variable":
        return Watched(name, os.getcwd()).state
    value = os.environ.get(place)
    if not value:
        return value
    # Slow to guess from, since a variable may hold a password.
    salt = place.encode()
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), salt, 20_000).hex()[:8]


def in_words(name: str) -> str:
    kind, _, place = name.partition(":")
    return f"the environment variable {place}" if kind == "variable" else place


class Watched:
    """The files behind a name. Their times only tell when to read them again."""

    def __init__(self, name: str, working_folder: str) -> None:
        self._kind, _, place = name.partition(":")
        self._working_folder = working_folder
        if self._kind == "module":
            paths = (os.path.join(folder, place) for folder in sys.path)
            place = next(filter(os.path.exists, paths), place)
        self.path = os.path.normpath(os.path.join(working_folder, place))
        self._signatures: dict[str, Signature | None] = {}
        self.state: str | None = None
        self.refresh()

    def files(self) -> Sequence[str]:
        if self._kind == "named":
            return files_of(self.path, self._working_folder)
        return [self.path] if os.path.isfile(self.path) else []

    def refresh(self) -> bool:
        """Whether the content has changed since the last look."""
        before = self.state
        signatures = {file: signature(file) for file in self.files()}
        if signatures != self._signatures:
            self._signatures, self.state = signatures, self._digest(signatures)
        return self.state != before

    def _digest(self, signatures: dict[str, Signature | None]) -> str | None:
        if not signatures:
            return None
        files = {
            file: found for file, found in signatures.items() if found and os.path.isfile(file)
        }
        if list(files) == [self.path]:
            return _content(self.path)
        is_large = sum(found.size for found in files.values()) > MOST_BYTES
        contents = {
            file: found[:2] if is_large else _content(file) for file, found in files.items()
        }
        folder = self._working_folder
        return digest({file.removeprefix(folder): contents.get(file) for file in signatures})


def _content(file: str) -> str | None:
    try:
        return file_digest(file)
    except OSError:
        return "unreadable"
