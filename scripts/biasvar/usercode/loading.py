"""Loading what a config refers to, and calling it safely."""

import math
import os
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.usercode import global_streams
from biasvar.usercode.importing import Importer
from biasvar.usercode.objects import UserValue
from biasvar.usercode.references import split
from biasvar.usercode.tracing import Trace

EARLY_CALLS = 3  # of each function, around which a job looks for the files that it writes
_importer = Importer()


class UserCode:
    """A function, class or object of the user's, with the surroundings that it was loaded in."""

    def __init__(self, value: UserValue, folders: tuple[str, ...] = ()) -> None:
        self.value, self._folders, self._working_folder = value, folders, os.getcwd()
        self._calls = Counter[str]()

    def call(self, what: str, function: Callable[..., UserValue], *arguments: object) -> UserValue:
        """Run a part of this code. It may import its helpers late, or change the folder."""
        if Trace.current and self._calls[what] < EARLY_CALLS:
            self._calls[what] += 1
            with Trace.current.early_call():
                return self._call(what, function, *arguments)
        return self._call(what, function, *arguments)

    def _call(self, what: str, function: Callable[..., object], *arguments: object) -> object:
        _importer.activate(self._folders)
        ours = os.getcwd()
        try:
            if ours != self._working_folder:
                os.chdir(self._working_folder)
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise BiasvarError(f"{what} raised {describe(error)}") from error
        finally:
            os.chdir(ours)

    def numbers(
        self,
        what: str,
        function: Callable[..., object],
        shape: tuple[int, ...] | None,
        *arguments: object,
    ) -> Array:
        """As `call`, for a function that must return finite numbers, of `shape` unless None."""
        values: Array = self.call(what, lambda: _as_floats(function(*arguments)))
        if shape not in (None, values.shape):
            raise BiasvarError(f"{what} returned shape {values.shape}, not {shape}")
        if not (math.isfinite(values.item()) if values.size == 1 else np.isfinite(values).all()):
            raise BiasvarError(f"{what} returned NaN or infinity")
        return values


def _as_floats(returned: object) -> Array:
    if isinstance(returned, np.ndarray) and returned.dtype.kind == "c":
        raise TypeError("complex numbers were returned")
    return np.array(returned, dtype=float)  # a copy, since the user may reuse their array


def describe(error: BaseException) -> str:
    """An exception in one line, with the place where it was raised."""
    text = f"{type(error).__name__}: {error}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    path = Path(frame.filename)
    if frame.filename.startswith("<") or Path(__file__).parents[1] in path.parents:
        return text
    return f"{text} ({path.name}, line {frame.lineno})"


def load(reference: object) -> UserCode:
    """What a reference names. Anything but a string is already loaded."""
    return _load(reference) if isinstance(reference, str) else UserCode(reference)


def forget() -> None:
    """Make the next `load` read the user's files again, and leave Python's imports as they were."""
    _load.cache_clear()
    _importer.forget()
    global_streams.release()


@cache
def _load(reference: str) -> UserCode:
    home, name = split(reference)
    ours = os.getcwd()
    beside = os.path.dirname(os.path.realpath(home)) if home.endswith(".py") else ours
    folders = tuple(dict.fromkeys([beside, ours]))
    _importer.activate(folders)
    with Trace.current.early_call(is_loading=True) if Trace.current else nullcontext():
        try:
            with global_streams.importing():
                return UserCode(getattr(_importer.module(home), name), folders)
        except (Exception, SystemExit) as error:
            hint = "; name it as package.module.name" if "relative import" in str(error) else ""
            raise BiasvarError(f"cannot load {reference}: {describe(error)}{hint}") from error
        finally:
            os.chdir(ours)
