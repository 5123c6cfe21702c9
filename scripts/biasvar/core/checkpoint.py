"""What long work tells the process around it, so that an interruption or a crash costs little."""

from collections.abc import Callable
from typing import Any


class Checkpoint:
    """This one keeps nothing, as suits a call from Python. A job's checkpoint writes to disk."""

    def recall(self, key: object) -> Any:
        """What an interrupted run last kept under this key, or None."""

    def save(self, key: object, value: object) -> None:
        """Work that is worth not doing again. The key must cover all that decides it."""

    def announce(self, activity: str) -> None:
        """What is about to run, to be named if the process dies."""

    def remember[T](self, key: object, work: Callable[[], T]) -> T:
        value: T | None = self.recall(key)
        if value is None:
            value = work()
            self.save(key, value)
        return value
