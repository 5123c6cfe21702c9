"""Importing the user's modules so that every process gets the same ones.

Each folder of the user's has its own set of modules, since two folders may both hold a
`helper.py`. Only the set of the folder whose code is running is in `sys.modules`.
"""

import ast
import copyreg
import importlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import util
from importlib.machinery import ModuleSpec, SourceFileLoader
from operator import getitem
from pathlib import Path
from types import CodeType, LazyImportType, ModuleType

import cloudpickle

from biasvar.core.streams import key
from biasvar.usercode import global_streams
from biasvar.usercode.named_paths import texts_in
from biasvar.usercode.references import is_editable
from biasvar.usercode.tracing import Trace

# cloudpickle cannot copy a function that has not yet used one of its lazy imports.
copyreg.pickle(LazyImportType, lambda name: (getitem, ([name.resolve()], 0)))


@contextmanager
def _seeded_for(name: str) -> Iterator[None]:
    """A module that draws random numbers as it loads gets the same ones every time."""
    with global_streams.restored(held=False):
        global_streams.seed(key(0, "import", name), held=False)
        yield


class _SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Bytecode is trusted by size and whole seconds, so it can outlive a quick edit.
        source = self.get_data(self.path)
        if Trace.current:
            Trace.current.watch_texts(texts_in(ast.parse(source)), self.path)
        return self.source_to_code(source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        # joblib's worker processes then get the code itself, and need not import it.
        cloudpickle.register_pickle_by_value(module)
        with global_streams.importing():
            with _seeded_for(Path(self.path).name):
                super().exec_module(module)
            global_streams.hold_generators_of(module)


class Importer:
    """While a folder is active, this is first on `sys.meta_path`."""

    def __init__(self) -> None:
        self._active: tuple[str, ...] = ()
        self._added_to_path: list[str] = []
        self._names: set[str] = set()
        self._put_away: dict[tuple[str, ...], dict[str, ModuleType]] = defaultdict(dict)

    def activate(self, folders: tuple[str, ...]) -> None:
        """Look for modules in these folders first. With none, imports are as Python left them."""
        if folders == self._active:
            return
        if self._active:
            loaded = self._names & sys.modules.keys()
            self._put_away[self._active] = {name: sys.modules.pop(name) for name in loaded}
            sys.meta_path.remove(self)
            for folder in self._added_to_path:
                if folder in sys.path:
                    sys.path.remove(folder)
        self._active, self._added_to_path = folders, list(folders)
        self._names = set(self._put_away[folders])
        if folders:
            sys.modules.update(self._put_away[folders])
            sys.meta_path.insert(0, self)
            sys.path[:0] = folders

    def forget(self) -> None:
        self.activate(())
        self._put_away.clear()
        importlib.invalidate_caches()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """What the other finders find, with the user's own modules noted and loaded our way."""
        specs = (
            other.find_spec(name, path, target) for other in sys.meta_path if other is not self
        )
        spec = next(filter(None, specs), None)
        if spec is None or name.partition(".")[0] == "biasvar":
            return spec
        place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        if is_editable(Path(place)):
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _SourceLoader(name, place)
                self._names.add(name)
            elif spec.origin is None:  # a folder without __init__.py
                self._names.add(name)
        return spec

    def module(self, home: str) -> ModuleType:
        """The module of that name, or the one in that file of the active folder."""
        if not home.endswith(".py"):
            with _seeded_for(home):
                return importlib.import_module(home)
        file = os.path.realpath(home)
        name = Path(file).stem
        if not self._is_free_for(name, file):
            name = f"_biasvar_{key(0, file):x}"
        if name not in sys.modules:
            # The stubs still ask a loader for `load_module`, which Python has dropped.
            spec = util.spec_from_loader(name, _SourceLoader(name, file))  # type: ignore[arg-type]
            assert spec and spec.loader
            self._names.add(name)
            sys.modules[name] = util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]

    def _is_free_for(self, name: str, file: str) -> bool:
        """A file called `types.py`, or one that the caller imported, must replace no module."""
        if name in sys.modules:
            return name in self._names and sys.modules[name].__file__ == file
        return "." not in name and name not in sys.stdlib_module_names
