"""The message catalogues. A message is a whole sentence or label, with `{places}` to fill."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

Language = Literal["en", "zh"]
IN_FIGURES = "list", "family", "axis", "symbol", "target", "term", "design", "figure", "loss"
IN_NOTES = "list", "notes"
IN_REPORT = *IN_FIGURES, "notes", "verdict", "closing", "report"
# Chinese puts a space beside Latin letters and digits, but none between its own characters.
_HAN, _WIDE_MARKS = "\u4e00-\u9fff", "\u3001-\u303f\uff01-\uff5e"
_NEEDLESS_SPACE = re.compile(
    f"(?<=[{_HAN}]) (?=[{_HAN}])|(?<=[{_WIDE_MARKS}]) | (?=[{_WIDE_MARKS}])"
)


def catalogue_path(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.toml")


@cache
def messages(language: str) -> dict[str, str]:
    """By their dotted keys."""
    return dict(_flattened(tomllib.loads(catalogue_path(language).read_text("utf-8"))))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class Words:
    """Calling it gives a message with its places filled."""

    def __init__(self, language: str = "en") -> None:
        self.language, self.messages = language, messages(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return self.spaced(self.messages[key].format(**values))

    def __contains__(self, key: str) -> bool:
        return key in self.messages

    def spaced(self, text: str) -> str:
        return _NEEDLESS_SPACE.sub("", text) if self.language == "zh" else text

    def listed(self, items: Sequence[str], most: int = 30) -> str:
        """Items of one kind, such as names."""
        shown = self.messages["list.items"].join(items[:most])
        return self("list.more", items=shown, count=len(items) - most) if items[most:] else shown

    def joined(self, items: Sequence[str]) -> str:
        """As `listed`, with a word before the last."""
        if len(items) < 2:
            return self.listed(items)
        return self("list.both", items=self.listed(items[:-1]), last=items[-1])

    def clauses(self, parts: Iterable[str]) -> str:
        return self.messages["list.clauses"].join(filter(None, parts))

    def sentences(self, parts: Iterable[str]) -> str:
        return self.spaced(" ".join(filter(None, parts)))
