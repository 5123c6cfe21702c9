"""Sparing the garbage collector work that cannot find anything."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """For imports and planning, which make many objects and little garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
