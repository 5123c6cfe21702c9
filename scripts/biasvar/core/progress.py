"""Progress and time left, for work that takes long enough to wonder about."""

import re
import sys
import time
from datetime import timedelta

QUIET_SECONDS = 5.0


class Progress:
    def __init__(self, title: str, total: float) -> None:
        self.title, self.total, self.done = title, total, 0.0
        self.started = self.shown = time.monotonic()

    def advance(self, amount: float) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self.shown >= QUIET_SECONDS and 0 < self.done < 0.99 * self.total:
            self.shown = now
            left = timedelta(seconds=round((now - self.started) * (self.total / self.done - 1)))
            share = self.done / self.total
            print(f"{self.title}: {share:.0%} done, about {left} left", file=sys.stderr)


def last_share(printed: str) -> float:
    """How far a `Progress` had got, by what it printed."""
    percents = re.findall(r": (\d+)% done, about ", printed)
    return int(percents[-1]) / 100 if percents else 0.0
