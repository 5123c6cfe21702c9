"""What may be stored of a warning from the user's code: no secret, and no home path."""

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from biasvar.core.masking import is_secret_name, masked_text, secrets_in
from biasvar.usercode.references import is_editable

MOST_VALUES = 2000  # that are searched from one starting point, the nearest first
_BIASVAR = Path(__file__).parents[1]
# The usual homes of anyone. On Windows a user's name may hold spaces, and a repr doubles each `\`.
_HOMES = (
    r"(?i:\b[a-z]:[\\/]+Users[\\/]+)(?:[^\\/:'\"\n]+(?=[\\/])|[^\s\\/'\"]+)",
    r"(?<![\w.~-])/(?:home|Users)/[^\s/'\",:;)]+",
)


def storable(warning: str, settings: object) -> str:
    """Call it while the warning is being given, when the code's variables are on the stack."""
    environment = {**os.environ, "PWD": ""}  # a shell's PWD is no password
    starts = settings, environment, *_variables_of_users_code()
    secrets = {secret for start in starts for secret in _secrets_near(start)}
    return _without_home(masked_text(warning, secrets))


def _without_home(text: str) -> str:
    homes = list(_HOMES)
    with suppress(RuntimeError):  # an account may have no home
        for home in Path.home(), Path.home().resolve():
            if home.name:
                folders = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(home))))
                homes.insert(0, rf"(?<![\w.~-])(?i:{folders})(?![\w-])")
    return re.sub("|".join(homes), "~", text)


def _variables_of_users_code() -> Iterator[list[dict[str, object]]]:
    frame = inspect.currentframe()
    while frame:
        file = Path(frame.f_code.co_filename)
        if is_editable(file) and not file.is_relative_to(_BIASVAR):
            yield [dict(frame.f_locals), frame.f_globals]
        frame = frame.f_back


def _secrets_near(start: object) -> Iterator[str]:
    """Objects can lead anywhere, even in a circle, so the search is bounded."""
    waiting: list[tuple[object, object]] = [("", start)]
    for name, value in islice(waiting, MOST_VALUES):
        with suppress(Exception):  # a proxy may raise at any look, which must not end the fit
            if isinstance(value, str | bytes | int) or is_secret_name(name):
                yield from secrets_in(value, name)
            elif len(waiting) < MOST_VALUES:
                waiting += islice(_parts(value), MOST_VALUES // 4)


def _parts(value: object) -> Iterator[tuple[object, object]]:
    if isinstance(value, list | tuple):
        yield from (("", part) for part in value)
    elif isinstance(value, dict | frozendict):
        yield from (pair for pair in value.items() if not str(pair[0]).endswith("__"))
    elif not (inspect.ismodule(value) or inspect.isroutine(value)):
        classes = (value if isinstance(value, type) else type(value)).__mro__
        for holder in value, *classes[:-1]:
            yield from _parts(dict(getattr(holder, "__dict__", {})))
