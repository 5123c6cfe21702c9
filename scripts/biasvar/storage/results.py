"""Results as xarray Datasets, and their NetCDF files."""

import json
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from biasvar.core.errors import BiasvarError
from biasvar.storage import netcdf
from biasvar.storage.migration import migrated

FORMAT_VERSION = 3
type Variable = xr.Variable[Any, Any]
type Variables = dict[str, Variable]


def variable(dims: str | Sequence[Hashable], values: ArrayLike, long_name: str) -> Variable:
    """Several `dims` may be given in one string, apart by spaces."""
    names = dims.split() if isinstance(dims, str) else dims
    return xr.Variable(names, np.asarray(values), {"long_name": long_name})


def new_result(kind: str, attrs: Mapping[str, object], variables: Variables) -> xr.Dataset:
    """A variable named as its dimension is a coordinate."""
    return xr.Dataset(
        variables, {}, {"biasvar_result": kind, "format_version": FORMAT_VERSION, **attrs}
    )


def rounding_level(study: Mapping[Any, Any]) -> float:
    """The squared error below which a fit differs from the truth only by rounding."""
    if "truth" not in study:
        return 0
    sizes = np.nanmax(study["truth"].values ** 2), np.nanmax(study["noise"].values)
    return float(1e-26 * (max(sizes) or 1))


def config_of(result: xr.Dataset) -> dict[str, Any]:
    return dict(json.loads(result.attrs["config"]))


def write_result(result: xr.Dataset, path: Path) -> None:
    try:
        netcdf.save(result, path)
    except RuntimeError as error:  # how the C library reports a failed write
        raise OSError(f"cannot write {path} ({error}); is the disk full?") from error


def open_result(path: str | Path) -> xr.Dataset:
    """Load a stored result, of this release or an earlier one.

    Parameters
    ----------
    path
        A `.nc` file under `data/`. A damaged or foreign file raises `BiasvarError`.

    Examples
    --------
    >>> study = open_result("data/studies/bump.nc")  # doctest: +SKIP
    >>> study.mse.sel(dimension=10)  # doctest: +SKIP
    """
    try:
        result = netcdf.load(Path(path).expanduser())
    except (OSError, RuntimeError, ValueError) as error:
        raise BiasvarError(f"{path} is missing, damaged or not NetCDF ({error})") from error
    if "biasvar_result" not in result.attrs:
        raise BiasvarError(f"{path} is not a biasvar result")
    if result.attrs["format_version"] > FORMAT_VERSION:
        raise BiasvarError(f"{path} was written by a newer biasvar; upgrade to read it")
    return migrated(result)
