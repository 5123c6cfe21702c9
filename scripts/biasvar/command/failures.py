"""The cause of a failed run, in a few lines."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from biasvar.core.errors import NOTE, nearest
from biasvar.pipeline.snakemake_internals import missing_target

MOST_LINES, MOST_CHARACTERS = 12, 1000


@dataclass
class Failure:
    """What Snakemake has told of it."""

    job_logs: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    is_interrupted: bool = False

    def cause(self, printed: str, known_targets: Sequence[str]) -> str:
        if self.is_interrupted:
            return "biasvar: the run was interrupted; the same command carries on from here"
        errors = "\n".join(dict.fromkeys(self.errors))
        if missing := missing_target(errors):
            hint = nearest(missing, known_targets, "`biasvar run --summary` lists what it makes")
            return f"biasvar: the config makes no '{missing}'{hint}"
        of_job = _of_job(self.job_logs[0]) if self.job_logs else ""
        return of_job or _shortened(errors or printed)


def _of_job(log: Path) -> str:
    """Our own last message, or else the end of what it printed."""
    with suppress(OSError):
        text = log.read_text("utf-8", "replace")
        ours = list(re.finditer(f"^(?!{NOTE})biasvar: ", text, re.MULTILINE))
        return _shortened(text[ours[-1].start() :] if ours else text)
    return ""


def _shortened(text: str) -> str:
    lines = [line[:MOST_CHARACTERS] for line in text.strip().splitlines()]
    if len(lines) > MOST_LINES:
        lines[2 : 3 - MOST_LINES] = ["…"]
    return "\n".join(lines)
