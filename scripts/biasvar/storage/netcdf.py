"""Reading and writing NetCDF files, under any name and safely against Ctrl-C.

We open and close each file ourselves, for two reasons. Ctrl-C can leave xarray's lock held, and
xarray then waits for it for ever. And xarray makes each path absolute, while on Windows the C
library finds only paths in ASCII.
"""

import mmap
import os
import threading
from pathlib import Path

import netCDF4
import xarray as xr
from xarray.backends import NetCDF4DataStore

from biasvar.core.digests import digest

# The C library serves one thread at a time. Ctrl-C cannot come between this lock and its `with`.
_LOCK = threading.Lock()


def save(dataset: xr.Dataset, path: Path) -> None:
    """On Windows the folders that `path` names must be in ASCII, as they are in a job."""
    # Without a fill value, NaN is stored as itself and whole numbers stay whole.
    encoding = {name: {"_FillValue": None} for name in dataset.variables}
    in_ascii = path.with_name(f".{digest(path.name)}{path.suffix}")
    try:
        with _LOCK, netCDF4.Dataset(in_ascii, "w") as file:
            store = NetCDF4DataStore(file, lock=None)  # type: ignore[no-untyped-call]
            dataset.dump_to_store(store, encoding=encoding)
        in_ascii.replace(path)
    finally:
        in_ascii.unlink(missing_ok=True)


def load(path: Path) -> xr.Dataset:
    # xarray's reader asks each variable for its compression. On Windows that loads the plugins
    # again each time, which under Wine takes seconds and leaks 50 MB for each study.
    with _LOCK, _opened(path) as file:
        file.set_auto_maskandscale(False)
        variables = {
            name: xr.Variable(stored.dimensions, stored[...], vars(stored), {"dtype": stored.dtype})
            for name, stored in file.variables.items()
        }
        encoded = xr.Dataset(variables, attrs=vars(file))
    dataset = xr.decode_cf(encoded).load()
    return dataset[[*dataset.data_vars, *dataset.coords]]  # in the order of xarray's reader


def _opened(path: Path) -> netCDF4.Dataset:
    if os.name != "nt" or str(path).isascii():
        return netCDF4.Dataset(path)
    # Only where it must be, since mapped pages count as the process's memory.
    with path.open("rb") as file:
        return netCDF4.Dataset(
            "mapped", memory=mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        )
