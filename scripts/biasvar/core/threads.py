"""Limiting native thread pools, whose size changes the last bits of a fit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@contextmanager
def limit_threads() -> Iterator[None]:
    """Give BLAS and OpenMP one thread, in loaded libraries and in those that load meanwhile."""
    environment = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
    controller = ThreadpoolController()
    thread_counts = {pool.filepath: pool.num_threads for pool in controller.lib_controllers}
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    controller.limit(limits=1)
    try:
        yield
    finally:
        for name in THREAD_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(environment)
        # A library that loaded meanwhile has read the limit, and would keep it after the call.
        default_count = max(thread_counts.values(), default=os.process_cpu_count() or 1)
        for pool in ThreadpoolController().lib_controllers:
            pool.set_num_threads(thread_counts.get(pool.filepath, default_count))
