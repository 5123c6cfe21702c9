"""Which files the user's code writes itself, such as a log or a cache, so that they rerun nothing.

One job may only name a file that another writes, so the evidence is shared. It holds for as long as
the code that gave it stays the same.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from biasvar.core.digests import digest
from biasvar.pipeline.stamp import STATE, write_whole
from biasvar.planning.syntax import parse
from biasvar.usercode.states import in_words
from biasvar.usercode.tracing import REWRITTEN


def _folder_of(name: str) -> Path:
    return STATE / "scratch" / digest(in_words(name))


@cache
def _syntax_of(source: str) -> str | None:
    return parse(Path(source)).syntax_digest if Path(source).is_file() else None


def record_write(name: str, before: str | None, sources: Iterable[str]) -> None:
    """`before` is the state that the code replaced, or REWRITTEN where there is no doubt."""
    evidence = [before, {source: _syntax_of(source) for source in sources}]
    write_whole(_folder_of(name) / f"{digest(evidence)}.json", json.dumps(evidence).encode())


def is_written_by_code(name: str, before: str | None) -> bool:
    """Whether the code itself accounts for a change from the state `before`."""
    replaced = set()
    for path in _folder_of(name).glob("*.json"):
        state, sources = json.loads(path.read_bytes())
        if all(_syntax_of(source) == syntax for source, syntax in sources.items()):
            replaced.add(state)
    if before is None and None in replaced:
        return True  # a file that it makes once, such as a download, counts from then on
    # A single change during a call may be the user's own edit.
    return REWRITTEN in replaced or len(replaced - {None}) > 1
