"""Adding to a result of an earlier format what later ones hold. Nothing stored is changed."""

import json
import re

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from biasvar.core.terms import Role, Term, Terms, terms_as_attrs

# What format 1 had no key for, since it was always so.
STUDY_KEYS_OF_FORMAT_1 = {
    "design": "random",
    "loss": "squared",
    "noise": {"kind": "gaussian"},
    "snr": None,
    "train_error": False,
}
TERMS_OF_FORMAT_2: dict[Role, list[str]] = {
    "total": ["mse", "epe", "loss", "test_error"],
    "level": ["noise"],
    "part": ["bias2", "bias", "bias_and_noise", "variance_hurts", "variance_helps", "variance"],
    "detail": ["variance_inputs", "variance_noise"],
    "measure": ["distance", "train_error", "degrees_of_freedom"],
}


def migrated(result: xr.Dataset) -> xr.Dataset:
    if "terms" in result.attrs or "estimator" not in result.variables:
        return result
    if result.attrs["format_version"] == 1:
        result = _with_keys_and_coordinates(result)
    return _with_terms(result)


def _with_terms(result: xr.Dataset) -> xr.Dataset:
    has_votes = "variance_hurts" in result
    terms = [
        Term(
            name,
            result[name].attrs.get("long_name", name),
            "detail" if has_votes and name == "variance" else role,
            -1 if name == "variance_helps" else 1,
        )
        for role, names in TERMS_OF_FORMAT_2.items()
        for name in names
        if name in result.data_vars
    ]
    loss = "zero_one" if has_votes or "class" in result.dims else "squared"
    return result.assign_attrs(terms_as_attrs(loss, Terms(terms)))


def _with_keys_and_coordinates(result: xr.Dataset) -> xr.Dataset:
    """Format 1 had an estimator's entry and parameters only in its label."""
    keys = json.loads(result.attrs["config"])
    if result.attrs["biasvar_result"] == "study":
        keys = STUDY_KEYS_OF_FORMAT_1 | keys
    for entry in keys.get("estimators", {}).values():
        entry["steps"] = None
    result = result.assign_attrs(config=json.dumps(keys, ensure_ascii=False))
    labels = result["estimator"].values.tolist()
    params = [dict(re.findall(r"[( ](\w+)=(.*?)(?=, \w+=|\)$)", label)) for label in labels]
    coords: dict[str, ArrayLike] = {"family": [label.partition("(")[0] for label in labels]}
    for name in {name for settings in params for name in settings}:
        try:
            coords[f"param_{name}"] = np.array(
                [settings.get(name, np.nan) for settings in params], float
            )
        except ValueError:
            coords[f"param_{name}"] = [settings.get(name, "") for settings in params]
    if "coefficients" in result:
        result = result.assign_attrs(coefficients_of="least_squares")
    return result.assign_coords({name: ("estimator", values) for name, values in coords.items()})
