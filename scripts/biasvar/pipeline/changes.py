"""Comparing what the user's code read with how things are now."""

from functools import cache

from biasvar.pipeline.scratch_files import is_written_by_code
from biasvar.pipeline.stamp import load_observed
from biasvar.usercode import states


class Changes:
    """It looks at each thing once."""

    def __init__(self) -> None:
        self._state_of = cache(states.state)
        self.since = cache(self._since)

    def _since(self, stored_as: str | None) -> list[str]:
        """In words, what differs from the list that is stored under this name."""
        changed = (
            name
            for name, before in load_observed(stored_as).items()
            if self._state_of(name) != before and not is_written_by_code(name, before)
        )
        return sorted(set(map(states.in_words, changed)))
