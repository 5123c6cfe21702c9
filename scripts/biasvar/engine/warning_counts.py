"""The warnings that fits gave."""

from dataclasses import dataclass, field

import numpy as np

from biasvar.core.arrays import Array


@dataclass
class WarningCounts:
    """For each kind of warning: its name, the text of the first, and how many there were."""

    kinds: Array = field(default_factory=lambda: np.array([], str))
    texts: Array = field(default_factory=lambda: np.array([], str))
    counts: Array = field(default_factory=lambda: np.array([], int))

    def add(self, kind: str, text: str, count: int = 1) -> None:
        if kind not in self.kinds:
            self.kinds, self.texts = np.append(self.kinds, kind), np.append(self.texts, text[:500])
            self.counts = np.append(self.counts, 0)
        self.counts[self.kinds == kind] += count

    def merge(self, later: WarningCounts) -> None:
        for kind, text, count in zip(later.kinds, later.texts, later.counts, strict=True):
            self.add(kind, text, count)

    def __str__(self) -> str:
        return "\n".join(
            f"{kind}: {text}" for kind, text in zip(self.kinds, self.texts, strict=True)
        )
