"""Picking results out of all that a run stored."""

from pathlib import PurePosixPath

import pandas as pd

from biasvar.analysis.analysis import Analysis, Places
from biasvar.text import describe

Results = dict[str, Analysis]
NEAREST = "knn(k=1)"


def of_kind(results: Results, kind: str) -> Results:
    """By the name they have in the config."""
    return {
        PurePosixPath(path).stem: analysis
        for path, analysis in results.items()
        if analysis.result.attrs["biasvar_result"] == kind
    }


def dimension_studies(results: Results) -> dict[str, tuple[Analysis, Places]]:
    """The studies of the bump or the cubic against dimension, each with 1-NN at its least N."""
    found = {}
    for name, study in of_kind(results, "study").items():
        keys, grid = study.contents.keys, study.contents.grid
        is_esl = keys["target"] in ("bump", "cubic") and describe.is_at_cube_centre(keys)
        is_over_p = len(grid) == 2 and len(grid["dimension"]) > 1
        if is_esl and is_over_p and NEAREST in study.result["estimator"]:
            place = {"estimator": NEAREST, "n_train": min(grid["n_train"])}
            found[name] = study, pd.DataFrame(place | {"dimension": grid["dimension"]})
    return found
