"""A result in short."""

import pandas as pd
import xarray as xr

from biasvar.analysis.analysis import Analysis
from biasvar.api.drawable import drawable
from biasvar.core.errors import BiasvarError
from biasvar.storage.export import tidy_table


def summary(result: xr.Dataset) -> pd.DataFrame:
    """The error and its parts, with a row for each estimator and cell.

    Parameters
    ----------
    result
        From `run_study`, `fit_dataset`, `resample_dataset` or `open_result`, whole or cut down
        with `sel`.

    Examples
    --------
    >>> from biasvar import fit_dataset
    >>> summary(fit_dataset()).columns.tolist()
    ['estimator', 'test_error', 'test_error_se', 'train_error']
    """
    analysis = Analysis(drawable(result))
    if not analysis.terms:
        raise BiasvarError("this result has no estimators; give a study, a fit or a decomposition")
    dims, names = ["estimator", *analysis.contents.grid], analysis.main_variables
    table = tidy_table(analysis.result, dims).dropna(subset=names[:1])
    columns = [*dims, *(f"{name}{end}" for name in names for end in ("", "_se"))]
    return table.filter(columns).reset_index(drop=True)
