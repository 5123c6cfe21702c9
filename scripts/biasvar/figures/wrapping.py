"""Fitting text into a width: by breaking it into lines, and by shortening labels."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, zip_longest

_WIDE = "\u2e80-\u9fff\uf900-\ufaff"
_CLOSING = "，。、；：？！）”"
# Chinese breaks between any two characters, but not before a closing mark. `N = 500` stays whole.
_PIECE = re.compile(
    f"[（“]?(?:[{_WIDE}]|(?:[^\\s{_WIDE}{_CLOSING}（“]| [=+−] )+)[{_CLOSING}]* *|.", re.DOTALL
)


def wrapped(text: str, width: float, width_of: Callable[[str], float]) -> str:
    if width_of(text) <= width:
        return text
    lines: list[list[str]] = [[]]
    for piece in _PIECE.findall(text):
        for part in _parts(piece, width, width_of):
            if lines[-1] and width_of("".join([*lines[-1], part]).rstrip()) > width:
                lines.append([])
            lines[-1].append(part)
    # The last line gets company for a lone word, or for a few Chinese characters.
    while len(lines) > 1 and len(lines[-2]) > 1 and _is_lone("".join(lines[-1])):
        if width_of("".join([lines[-2][-1], *lines[-1]])) > width:
            break
        lines[-1].insert(0, lines[-2].pop())
    return "\n".join("".join(line).strip() for line in lines)


def _parts(piece: str, width: float, width_of: Callable[[str], float]) -> list[str]:
    """A word that is too long breaks before a bracket or after `=` or `_`, and else anywhere."""
    for parts in [piece], re.split(r"(?=\()", piece), re.split(r"(?=\()|(?<=[=_])", piece):
        if all(width_of(part.rstrip()) <= width for part in parts):
            return parts
    return list(piece)


def _is_lone(line: str) -> bool:
    return len(line.split()) < 2 and len(re.findall(f"[{_WIDE}]", line)) < 4


def shortened(labels: Sequence[str], most: int = 48) -> list[str]:
    """A longer one keeps its start, and whatever tells it from the others.

    >>> shortened([f"forest(criterion=squared_error, bootstrap=True, depth={d})" for d in (2, 8)])
    ['forest(criterion=squared_error,…e, depth=2)', 'forest(criterion=squared_error,…e, depth=8)']
    """
    return [label if len(label) <= most else _cut(label, labels, most) for label in labels]


def _cut(label: str, labels: Sequence[str], most: int) -> str:
    forks = {
        next(at for at, (a, b) in enumerate(zip_longest(label, other)) if a != b)
        for other in labels
        if other != label
    }
    # With nothing to tell apart, the end says most.
    shown = {
        at for fork in forks or [len(label)] for at in range(fork - most // 5, fork + most // 6)
    }
    shown &= set(range(len(label)))
    shown |= set(range(max(most // 5, most - len(shown) - most // 8)))
    runs = groupby(range(len(label)), shown.__contains__)
    return "".join("".join(label[at] for at in run) if is_shown else "…" for is_shown, run in runs)
