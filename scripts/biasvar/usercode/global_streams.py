"""The random streams that the user's code may draw from without being given them.

These are NumPy's, Python's and PyTorch's global ones, and each generator that the user's modules
or objects hold. Left alone, such a generator would start again in every job, and repeat its draws.
"""

import gc
import io
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType, ModuleType

import cloudpickle
import numpy as np

from biasvar.core.streams import key
from biasvar.usercode.objects import UserValue
from biasvar.usercode.references import is_editable

GENERATORS = np.random.BitGenerator, np.random.RandomState, random.Random
_modules: list[ModuleType] = []  # of the user's
# Each generator: a number that the user's own seed decides, and the state that it was found in.
_held: dict[UserValue, tuple[int, object]] = {}
_last_seed: int | None = None  # None outside a replicate
_is_importing = False


def seed(value: int, held: bool = True) -> None:
    global _last_seed
    if held:
        _last_seed = value
        _seed_held(_held, value)
    np.random.seed(value % 2**32)
    random.seed(value % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(value % 2**32)


def _seed_held(generators: Iterable[UserValue], value: int) -> None:
    for generator in generators:
        salt, _ = _held[generator]
        generator.__init__(key(value, salt) % 2**32)  # which also renews what it spawns


@contextmanager
def restored(held: bool = True) -> Iterator[None]:
    global _last_seed
    numpy_state, python_state, last_seed = np.random.get_state(), random.getstate(), _last_seed
    states = {generator: generator.__getstate__() for generator in _held if held}
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state() if torch else None
    try:
        yield
    finally:
        for generator, state in states.items():
            generator.__setstate__(state)
        _last_seed = last_seed
        np.random.set_state(numpy_state)
        random.setstate(python_state)
        if torch:
            torch.set_rng_state(torch_state)


@contextmanager
def importing() -> Iterator[None]:
    """An import gives the same draws before the first replicate and in the middle of one.

    It finds the held generators as the user left them, and its own get that replicate's seed.
    """
    global _is_importing
    if _is_importing:
        yield
        return
    earlier, _is_importing = set(_held), True
    try:
        with restored():
            _rewind()
            yield
    finally:
        _is_importing = False
    if _last_seed is not None:
        _seed_held(_held.keys() - earlier, _last_seed)


def hold_generators_of(module: ModuleType) -> None:
    _modules.append(module)
    hold_new_generators()


def hold_generators_reached_by(value: object) -> None:
    """Those that a copy of it in another process would use, such as a notebook's."""
    with suppress(Exception):  # what cannot be copied never leaves this process
        _GeneratorSearch(io.BytesIO(), buffer_callback=lambda _: None).dump(value)


class _GeneratorSearch(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> object:
        if isinstance(value, GENERATORS):
            _hold([value])
            return int, ()
        if isinstance(value, type | FunctionType | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if _is_users_import(name):
                hold_generators_of(sys.modules[name])
        return super().reducer_override(value)


def _is_users_import(name: str) -> bool:
    """Such a module is not copied, but imported again."""
    module = sys.modules.get(name)
    if name.partition(".")[0] in ("__main__", "biasvar") or module in _modules:
        return False
    path = getattr(module, "__file__", None)
    return path is not None and is_editable(Path(path))


def hold_new_generators() -> bool:
    """Whether the user's modules have come by any since the last look."""
    count = len(_held)
    _hold(_generators_in(_modules))
    return len(_held) > count


def _hold(generators: Iterable[object]) -> None:
    for generator in generators:
        if generator not in _held and not isinstance(generator, random.SystemRandom):
            _held[generator] = key(0, _seed_of(generator)), generator.__getstate__()


def _rewind() -> None:
    """Put each held generator back to where the user left it."""
    for generator, (_, state) in _held.items():
        generator.__setstate__(state)


def release() -> None:
    _rewind()
    _modules.clear()
    _held.clear()


def _seed_of(generator: object) -> str:
    """Where it can, what the generator began from, since its state depends on its draws so far."""
    if isinstance(generator, np.random.BitGenerator):
        return repr(generator.seed_seq)
    return repr(generator.__getstate__())


def _generators_in(modules: list[ModuleType]) -> Iterator[object]:
    """At any depth: in classes, objects, containers, default arguments, closures and caches."""
    names = {module.__name__ for module in modules}
    waiting: list[object] = [vars(module) for module in modules]
    # The global streams have a seed of their own.
    seen = {id(vars(random)["_inst"]), id(vars(np.random.mtrand)["_rand"])}
    while waiting:
        for value in gc.get_referents(waiting.pop()):
            if id(value) in seen or not gc.is_tracked(value):
                continue
            seen.add(id(value))
            if issubclass(type(value), GENERATORS):
                yield value
            elif _may_be_users(value, names):
                waiting.append(value)


def _may_be_users(value: object, module_names: set[str]) -> bool:
    """This keeps the search out of other modules, and of their classes and functions."""
    if issubclass(type(value), type | FunctionType):
        return value.__module__ in module_names
    is_namespace = type(value) is dict and "__name__" in value
    return not (is_namespace or issubclass(type(value), ModuleType))
