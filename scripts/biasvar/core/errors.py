"""What users are told without a traceback: errors, hints and notes."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

NOTE = "biasvar: note: "


class BiasvarError(ValueError):
    """Bad input, or a failure in the user's own code. The message names the cause."""


@contextmanager
def prefixed(where: str) -> Iterator[None]:
    """Adds the config key that an error is about."""
    try:
        yield
    except BiasvarError as error:
        raise BiasvarError(f"{where}: {error}") from error.__cause__


def all_of[T](steps: Iterable[Callable[[], T]]) -> list[T]:
    """Takes every step even if some fail, so that one error can list all the causes."""
    results, causes = [], []
    for step in steps:
        try:
            results.append(step())
        except BiasvarError as error:
            causes.append(str(error))
    if causes:
        raise BiasvarError("\n".join(dict.fromkeys(causes)))
    return results


def nearest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about a name that is not known."""
    if close := get_close_matches(name, list(known), 1):
        return f"; did you mean '{close[0]}'?"
    return f"; {otherwise}" if otherwise else ""


def note(text: str) -> None:
    """The quiet command passes such a line on from its log."""
    print(NOTE + text, file=sys.stderr)
