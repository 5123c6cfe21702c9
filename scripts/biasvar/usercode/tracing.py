"""Noting what the user's code depends on while a job runs it. See states.py for the names."""

import math
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from biasvar.usercode.named_paths import as_pattern, is_input, names_in, paths_of
from biasvar.usercode.references import is_installed, is_standard
from biasvar.usercode.states import Watched, state
from biasvar.usercode.variables import SURROUNDINGS, variables_in, watch_environment

_NOT_FILES = "/proc/", "/sys/", "/dev/"
_WRITING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_FILE_CLOCK_LAG = 0.02  # seconds
REWRITTEN = "rewritten"


class Trace:
    """Starts when it is made, and lasts as long as the process.

    `covered` are the files whose changes are noticed in another way. `on_write` hears of each
    watched name that the code itself writes to, with the state that it had, or REWRITTEN, and with
    the source files of that code.
    """

    current: ClassVar[Trace | None] = None

    def __init__(
        self, covered: Iterable[str], on_write: Callable[[str, str | None, list[str]], None]
    ) -> None:
        self._folder, self._on_write = os.getcwd(), on_write
        self._known_modules = {"__mp_main__", *sys.modules}
        self._covered = {os.path.realpath(path) for path in covered}
        self._name_of = cache(self._name)
        self._watched: dict[str, Watched] = {}
        self._patterns: dict[str, str] = {}  # of the watched names that hold `*`
        self._writes = Counter[str]()  # by path
        self._outputs: set[str] = set()  # the watched names that those fall under
        self._sources: list[str] = []
        self._names: set[str] = set()  # of paths, from the code's strings
        self._bases = [self._folder]  # where those may start from
        self._environment, self._variables = dict(os.environ), set[str]()
        self._calls_began, self._is_paused = math.inf, False
        self.changed: dict[str, str | None] = {}  # during the job; each with its first state
        Trace.current = self
        sys.addaudithook(self._on_event)
        watch_environment(self._on_variable)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For the files that biasvar itself reads."""
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def watch_texts(self, texts: Iterable[str], source_file: str | None = None) -> None:
        """Whatever these strings name counts from now on, whether or not it exists."""
        for text in texts:
            self._names |= names_in(text)
            for variable in variables_in(text):
                self._on_variable(variable)
        if source_file:
            self._sources.append(self._shown(source_file))
            self._bases += map(str, Path(source_file).parents[:2])
        with self.paused():
            for path in paths_of(self._names, self._bases):
                if not (path.startswith(_NOT_FILES) or path.endswith(".py")):
                    self._watch(f"named:{self._shown(path)}")

    @contextmanager
    def early_call(self, is_loading: bool = False) -> Iterator[None]:
        """What changes meanwhile may be the code's own output, written where Python cannot see."""
        self._calls_began = math.inf if is_loading else min(self._calls_began, time.time())
        self._look(is_by_code=False, kinds=("file:", "named:"))
        try:
            yield
        finally:
            self._look(is_by_code=True, kinds=("file:", "named:"))

    def states(self) -> dict[str, str | None]:
        self._look(is_by_code=False, kinds=("file:", "named:", "module:"))
        found = {name: watched.state for name, watched in self._watched.copy().items()}
        for variable in self._variables.copy():
            if os.environ.get(variable) == self._environment.get(variable):
                found[f"variable:{variable}"] = state(f"variable:{variable}")
        return found

    def _look(self, is_by_code: bool, kinds: tuple[str, ...]) -> None:
        with self.paused():
            loaded = sys.modules.copy()
            for module in loaded.keys() - self._known_modules:
                self._known_modules.add(module)
                file = getattr(loaded[module], "__dict__", {}).get("__file__")
                if file and (name := self._name_of(file)):
                    self._watch(name)
            for name in list(self._watched):
                if name.startswith(kinds):
                    self._refresh(name, is_by_code)

    def _watch(self, name: str) -> None:
        if name not in self._watched:
            self._watched[name] = Watched(name, self._folder)
            if "*" in name:
                self._patterns[name] = as_pattern(self._watched[name].path)

    def _refresh(self, name: str, is_by_code: bool) -> None:
        before = self._watched[name].state
        if self._watched[name].refresh():
            self.changed.setdefault(name, before)
            if name in self._outputs and before is not None:
                self._on_write(name, REWRITTEN, self._sources)
            elif is_by_code:
                self._on_write(name, before, self._sources)

    def _on_variable(self, variable: str) -> None:
        if variable not in self._variables and not SURROUNDINGS.fullmatch(variable):
            self._variables.add(variable)
            # A value that names nothing may be a password, and is not to be stored.
            if os.path.exists(value := self._environment.get(variable, "")):
                self.watch_texts([value])

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.rename") or self._is_paused or isinstance(arguments[0], int):
            return
        with self.paused():
            path = os.path.abspath(os.fsdecode(arguments[0 if event == "open" else 1]))
            if event == "os.rename" or arguments[2] & _WRITING:
                self._note_write(path, event == "open" and bool(arguments[2] & os.O_APPEND))
                return
            # A file this new came from a program or library that the user's code ran.
            is_output = path in self._writes or _is_newer(path, self._calls_began)
            if not is_output and (name := self._name_of(path)):
                self._watch(name)

    def _note_write(self, path: str, is_appending: bool) -> None:
        self._writes[path] += 1
        if self._writes[path] > 2:
            return
        is_new = self._writes[path] == 1 and not (is_appending or os.path.exists(path))
        evidence = {
            f"{kind}:{self._shown(path)}": None if is_new else REWRITTEN
            for kind in ("file", "named")
        }
        if is_input(path, self._folder):
            around = [f"named:{self._shown(str(folder))}" for folder in Path(path).parents]
            around += [
                name for name, pattern in self._patterns.items() if fnmatchcase(path, pattern)
            ]
            evidence |= dict.fromkeys(around, REWRITTEN)
        for name in evidence.keys() & self._watched.keys():
            self._outputs.add(name)
            self._on_write(name, evidence[name], self._sources)

    def _name(self, path: str) -> str | None:
        file = Path(path)
        if path.startswith(_NOT_FILES) or file.suffix == ".pyc" or is_standard(file):
            return None
        if os.path.realpath(path) in self._covered or (file.exists() and not file.is_file()):
            return None
        for folder in sys.path:
            if is_installed(Path(folder)) and file.is_relative_to(folder):
                return f"module:{file.relative_to(folder).as_posix()}"
        return f"file:{self._shown(path)}"

    def _shown(self, path: str) -> str:
        """Relative where it can be, so that the working folder can be moved."""
        return path.removeprefix(self._folder + os.sep).replace(os.sep, "/")


def _is_newer(path: str, moment: float) -> bool:
    with suppress(OSError, ValueError):
        return moment - _FILE_CLOCK_LAG < os.path.getmtime(path) <= time.time()
    return False
