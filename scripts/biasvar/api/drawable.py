"""Bringing a result into the shape that figures expect: with all its dimensions."""

import re
from typing import Any

import xarray as xr

from biasvar.core.errors import BiasvarError
from biasvar.storage.migration import migrated
from biasvar.storage.results import config_of

ALONG_ESTIMATOR_IN_A_FIT = {"train_error", "test_error", "test_error_se", "confusion", "surface"}
ALONG_ESTIMATOR_IN_A_FIT |= {"shown_wrong", "shown_predicted", "chosen", "map_agreement"}
ALONG_ESTIMATOR_IN_A_FIT |= {"test_error_gap_se", "test_error_jackknife"}


def drawable(result: object) -> xr.Dataset:
    if not (isinstance(result, xr.Dataset) and "biasvar_result" in result.attrs):
        raise BiasvarError(
            "give what run_study, fit_dataset, resample_dataset or open_result returns; "
            f"this {type(result).__name__} is none of those"
        )
    if "replicates" in result and result["replicates"].isnull().all():
        raise BiasvarError(
            "none of these cells was run, since their N is too small for the estimator"
        )
    return _with_all_dimensions(migrated(result))  # xarray may have opened it


def _with_all_dimensions(result: xr.Dataset) -> xr.Dataset:
    """`sel(dimension=5)` leaves a lone value where there was a dimension."""
    lone = {str(name): coord.variable for name, coord in result.coords.items() if not coord.dims}
    if not lone:
        return result
    swept = _design_keys(config_of(result))
    dims = [
        name
        for name in lone
        if name == "estimator" or re.sub("^(test_sampler|test|target|sampler)_", "", name) in swept
    ]
    is_fit = result.attrs["biasvar_result"] == "fit"
    result = result.drop_vars(lone)
    result = result.assign(
        {
            name: values.expand_dims(dims)
            for name, values in result.items()
            if not is_fit or name in ALONG_ESTIMATOR_IN_A_FIT
        }
    )
    along = {
        name: name if name in dims else "estimator"
        for name in lone
        if name in dims or "estimator" in dims
    }
    result = result.assign_coords({name: lone[name].set_dims(dim) for name, dim in along.items()})
    return result.transpose("estimator", "n_train", "dimension", ..., missing_dims="ignore")


def _design_keys(keys: dict[str, Any]) -> set[str]:
    """Those that may have been dimensions."""
    target = keys.get("target")
    keywords = [*target["params"]] if isinstance(target, dict) else []
    at = keys.get("at")
    samplers = keys.get("inputs", {}), at.get("inputs", {}) if isinstance(at, dict) else {}
    keywords = [*keywords, *(key for inputs in samplers for key in inputs.get("params", ()))]
    of_inputs = "mean", "sd", "correlation", "ar1", "low", "high"
    return {"n_train", "dimension", "noise_sd", "snr", "df", *of_inputs, *keywords}
