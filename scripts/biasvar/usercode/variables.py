"""Noting the environment variables that the user's code asks for."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType

from biasvar.usercode.references import is_standard

# These say where a job runs, and differ from one shell, job or node to the next.
SURROUNDINGS = re.compile(
    r".*_(NUM|MAX|MAXIMUM)_THREADS|JOB_(ID|NAME)|(SLURM|SNAKEMAKE|CONDA|XDG)_(?!ARRAY_TASK_ID).*"
    r"|(PBS|LSB|SGE)_(JOB|O_|NODE|HOST|QUEUE|DJOB|NP|NUM_).*|LD_(LIBRARY_PATH|PRELOAD)"
    r"|PYTHON(PATH|HOME|HASHSEED|UNBUFFERED|UTF8|IOENCODING|WARNINGS)|LC_(ALL|CTYPE|MESSAGES)"
    r"|TE?MP(DIR)?|(OLD)?PWD|COLUMNS|DISPLAY|HOME|HOSTNAME|LANG|PATH|SHELL|SHLVL|TERM|USER"
    r"|VIRTUAL_ENV|_"
)
_LOOKUPS = "Mapping.get", "Mapping.__contains__", "getenv"
# These read variables about the terminal and the processor, which differ from shell to shell.
_LIBRARIES = "biasvar", "joblib", "matplotlib", "numpy", "pandas", "scipy", "sklearn", "tqdm"


def variables_in(text: str) -> list[str]:
    """Those that a string of the code may name, for a copy of the environment or for a shell.

    >>> variables_in("SCALE"), variables_in("echo $LEVEL"), variables_in("A plain text")
    (['SCALE'], ['LEVEL'], [])
    """
    if re.fullmatch(r"[A-Z][A-Z\d_]+", text):
        return [text]
    return re.findall(r"\$\{?([A-Za-z_]\w*)", text)


def watch_environment(on_read: Callable[[str], None]) -> None:
    class Watched(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> str:
            if _is_asked_by_name(sys._getframe(1)):
                on_read(name)
            return str(super().__getitem__(name))

    os.environ.__class__ = Watched


def _is_asked_by_name(frame: FrameType) -> bool:
    """Whether the user's code wants this variable, and is not just copying them all."""
    while frame.f_back and frame.f_code.co_qualname in _LOOKUPS:
        frame = frame.f_back
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    if package in _LIBRARIES or frame.f_code.co_filename.startswith("<frozen"):
        return False
    return not is_standard(Path(frame.f_code.co_filename))
