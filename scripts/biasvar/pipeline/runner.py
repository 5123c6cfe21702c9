"""Runs a job's script in a process of its own: `python runner.py SCRIPT ORDER LOG`.

What the script prints goes to the log, and its errors and progress to the terminal as well. This
process also explains the end of a script that dies.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO

LIBRARY_ROOT = str(Path(__file__).parents[2])
NOTE_BYTES = 4096
ENDED = b"\x01"  # the note of a script that ended by itself, well or with its own message


def child_command(module: str, *arguments: str) -> list[str]:
    """Calls `main` in a module of this very library, even if another copy is installed."""
    code = f"import sys; sys.path[0] = sys.argv[1]; from {module} import main; main(*sys.argv[2:])"
    return [sys.executable, "-c", code, LIBRARY_ROOT, *arguments]


def child_environment() -> dict[str, str]:
    # The same hash seed gives every process the same order of a set of strings.
    defaults = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"}
    # What a child prints is read as UTF-8, whatever the locale.
    return defaults | dict(os.environ) | {"PYTHONIOENCODING": "utf-8:backslashreplace"}


def run(script: str, order: str, log: IO[bytes], notes: Path) -> int:
    notes.write_bytes(bytes(NOTE_BYTES))
    child = subprocess.Popen(
        child_command("biasvar.pipeline.task", script, order, str(notes)),
        stdout=log,
        stderr=subprocess.PIPE,
        env=child_environment(),
    )
    # Ctrl-C reaches the child by itself; a cluster's request to stop may not.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())

    # Through a file object, which alone shows UTF-8 rightly in a Windows console.
    terminal = os.fdopen(2, "wb", closefd=False)

    def say(text: bytes) -> None:
        log.write(text)
        terminal.write(text)
        terminal.flush()

    def copy() -> None:
        assert child.stderr
        while text := os.read(child.stderr.fileno(), 65536):
            say(text)

    copying = threading.Thread(target=copy, daemon=True)
    copying.start()
    status = child.wait()
    copying.join(1)  # a worker that the script left behind may hold the pipe open
    note = notes.read_bytes().partition(b"\0")[0]
    if note == ENDED:
        return status
    cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"exited ({status})"
    say(f"biasvar: the process {cause} during ".encode() + (note or b"its start") + b"\n")
    return 1


if __name__ == "__main__":
    with open(sys.argv[3], "ab", 0) as log_file, tempfile.TemporaryDirectory() as scratch:
        sys.exit(run(sys.argv[1], sys.argv[2], log_file, Path(scratch, "notes")))
