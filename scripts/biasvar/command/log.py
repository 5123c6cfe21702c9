"""Keeping what Snakemake and its jobs print off the terminal."""

import os
import sys
import tempfile
from pathlib import Path
from typing import IO

from biasvar.core.errors import NOTE


class Log:
    """It takes over the process's standard error, in a scratch file until it gets a `path`."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.terminal = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        self._passed_on: set[str] = set()
        self._stderr_before = sys.stderr
        self._take_over(tempfile.TemporaryFile("a+b"))  # noqa: SIM115
        # The old stream may have the locale's encoding, and that of a Windows console can write
        # to nothing but a console.
        sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)

    def _take_over(self, file: IO[bytes]) -> None:
        sys.stderr.flush()
        os.dup2(file.fileno(), 2)
        self._file = file

    def _text(self) -> str:
        sys.stderr.flush()
        self._file.seek(0)
        return self._file.read().decode(errors="replace")

    def keep_as(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(self._text().encode())
        self.path = path.absolute()
        self._take_over(path.open("a+b"))

    def pass_on_notes(self) -> None:
        for line in self._text().splitlines():
            if line.startswith(NOTE) and line not in self._passed_on:
                self._passed_on.add(line)
                print(line, file=self.terminal)

    def close(self) -> str:
        """Gives the terminal back, and returns all that was printed."""
        text = self._text()
        os.dup2(self.terminal.fileno(), 2)
        sys.stderr = self._stderr_before
        return text
