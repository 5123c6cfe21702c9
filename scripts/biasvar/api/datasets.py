"""Datasets from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import xarray as xr

from biasvar.api.running import given_keys, hints_at_keywords, like_a_job, run_grid, with_warning
from biasvar.config.dataset import DatasetEntry, entry_class
from biasvar.config.fields import DEFAULT_SEED
from biasvar.config.mistakes import validated
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.streams import stream
from biasvar.datasets.fit import fit_points
from biasvar.datasets.points import draw_points, points_table
from biasvar.datasets.resamples import resamples_result
from biasvar.datasets.settings import Shape
from biasvar.datasets.validation import shape_of
from biasvar.planning import stages
from biasvar.tables.plain import points_by_class
from biasvar.tables.table import read_table
from biasvar.text import notes
from biasvar.usercode.objects import UserValue


@hints_at_keywords
def fit_dataset(
    *,
    kind: Literal["gaussians", "mixture", "table"] | None = None,
    path: str | Path | None = None,
    data: pd.DataFrame | None = None,
    test_path: str | Path | None = None,
    label: str | int | None = None,
    response: str | int | None = None,
    features: Sequence[str] | None = None,
    categorical: Sequence[str | int] | None = None,
    gaps: Sequence[str | float] | None = None,
    keep_labels: Sequence[str | float] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    group: str | int | None = None,
    copies: Literal["together", "apart"] | None = None,
    missing: Literal["drop", "fill"] | None = None,
    missing_labels: Sequence[str] | None = None,
    labels: Literal["exact", "merged"] | None = None,
    n_train: int | Sequence[int] | Mapping[str, Any] | None = None,
    n_per_class: int | Sequence[int] | None = None,
    n_test: int | None = None,
    means: Sequence[Any] | Path | None = None,
    covariances: Sequence[Any] | None = None,
    components: int | None = None,
    variance: float | None = None,
    population_seed: int | None = None,
    estimators: Mapping[str, Any] | None = None,
    curve_k: int | str | Sequence[int] | None = None,
    folds: int | UserValue | None = None,
    resamples: int | None = None,
    loss: str | None = None,
    standardize: bool | Literal["auto"] | None = None,
    depends_on: Sequence[str] | None = None,
    seed: int = DEFAULT_SEED,
) -> xr.Dataset:
    """Fit estimators to a dataset, and return what `data/fits/` would hold.

    The keywords are the keys of a dataset in the config, and None stands for the default of its
    kind. The attribute `notes` says what was used of a table, and one warning tells of whatever
    was left out or filled.

    Parameters
    ----------
    kind
        `"gaussians"`, `"mixture"`, or `"table"`, which `path` implies.
    path, test_path
        The table, and one to measure errors on. Without the second they are cross-validated.
    data
        A DataFrame, in place of `path`. Its index is not used.
    label, response
        The column of classes, or else of a numeric outcome.
    features
        The columns to use; by default all others that hold numbers or categories.
    categorical
        Columns of codes, which are categories even if they are numbers.
    gaps
        What else marks a gap in the features or the response, such as -999.
    keep_labels
        The classes to keep; the rows of the others are left out.
    sheet, encoding, decimal, labels, missing_labels
        Needed only where the file is ambiguous; the error then says which.
    header
        False for a file without one, whose columns are then numbered from 1.
    group, copies
        A column whose rows are held out together; and whether copies of a row are.
    missing
        `"drop"` or `"fill"`; by default rows with gaps are dropped only if they are few.
    n_per_class, n_test
        The numbers of generated training and test points. A list gives each class its own size.
    means, covariances, components, variance, population_seed
        The distribution that they are drawn from. The last fixes a mixture, whatever `seed` is.
    estimators
        Name to the keys of a built-in family, or to a class or an object with `fit` and
        `predict`, which gets a table as a DataFrame. The default is least squares, 1-NN and 15-NN.
    curve_k
        The k of the error curve.
    folds
        For cross-validation: their number, or a scikit-learn splitter such as `TimeSeriesSplit()`.
    standardize
        Whether to scale the features by the training rows' mean and sd. A table's default,
        `"auto"`, does so only for the built-in families.
    resamples, n_train, loss, depends_on
        Not used here; they let a stored config be passed back.
    seed
        Decides every random draw.

    Examples
    --------
    >>> fit = fit_dataset(kind="gaussians")
    >>> bool((fit.test_error > fit.bayes_error).all())
    True
    """
    dataset = _entry(locals())
    with like_a_job(seed) as seed:
        _, points, shape = _points(dataset, seed)
        settings = stages.fit_settings(dataset, shape, seed)
        fit = fit_points(points, settings, Checkpoint(), threads=os.cpu_count() or 1)
    return with_warning(fit)


@hints_at_keywords
def resample_dataset(
    *,
    kind: Literal["gaussians", "mixture", "table"] | None = None,
    path: str | Path | None = None,
    data: pd.DataFrame | None = None,
    test_path: str | Path | None = None,
    label: str | int | None = None,
    response: str | int | None = None,
    features: Sequence[str] | None = None,
    categorical: Sequence[str | int] | None = None,
    gaps: Sequence[str | float] | None = None,
    keep_labels: Sequence[str | float] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    group: str | int | None = None,
    copies: Literal["together", "apart"] | None = None,
    missing: Literal["drop", "fill"] | None = None,
    missing_labels: Sequence[str] | None = None,
    labels: Literal["exact", "merged"] | None = None,
    n_train: int | Sequence[int] | Mapping[str, Any] | None = None,
    n_per_class: int | Sequence[int] | None = None,
    n_test: int | None = None,
    means: Sequence[Any] | Path | None = None,
    covariances: Sequence[Any] | None = None,
    components: int | None = None,
    variance: float | None = None,
    population_seed: int | None = None,
    estimators: Mapping[str, Any] | None = None,
    curve_k: int | str | Sequence[int] | None = None,
    folds: int | UserValue | None = None,
    resamples: int | None = None,
    loss: str | None = None,
    standardize: bool | Literal["auto"] | None = None,
    depends_on: Sequence[str] | None = None,
    seed: int = DEFAULT_SEED,
    n_jobs: int | None = None,
) -> xr.Dataset:
    """Split each estimator's loss into its terms, and return what `data/resamples/` would hold.

    A generated dataset is refitted on fresh training sets, and a table on pairs of training sets
    that share no row. The attribute `n_train` gives their size.

    Parameters
    ----------
    resamples
        The number of training sets.
    loss
        `"zero_one"`, `"log"` or `"squared"`; by default the first for classes, and else the last.
    n_jobs
        The number of processes, as in scikit-learn: -1 for one on each core. It changes no number.
    n_train
        Sizes for a learning curve. The other keywords are those of `fit_dataset`.

    Examples
    --------
    >>> terms = resample_dataset(kind="gaussians", resamples=20)
    >>> terms.variance.idxmax().item()
    'knn(k=1)'
    """
    dataset = _entry(locals())
    with like_a_job(seed) as seed:
        source, points, shape = _points(dataset, seed)
        grid = stages.resample_grid(dataset, source, shape, seed, points)
        settings = stages.resample_settings(dataset, shape, grid, seed)
        done = run_grid(grid, "resample_dataset", n_jobs)
        terms = resamples_result(settings, done, notes.notes_of(points.attrs))
    return with_warning(terms)


def draw_dataset(*, seed: int = DEFAULT_SEED, **keys: Any) -> pd.DataFrame:
    """The points that `fit_dataset` fits with the same keywords.

    The column `split` says `train` or `test`. The test rows are shuffled, so that they can be
    handed out: in `data/datasets/*.csv` their order gives their classes away.

    Examples
    --------
    >>> draw_dataset(n_per_class=10, n_test=5).split.value_counts().to_dict()
    {'train': 20, 'test': 5}
    """
    with like_a_job(seed) as seed:
        points = _points(_entry(keys), seed)[1]
    if count := points.sizes.get("test_row"):
        points = points.isel(test_row=stream(seed, "handed out").permutation(count))
    return points_table(points)


def _entry(arguments: dict[str, object]) -> DatasetEntry:
    given = given_keys(arguments).items()
    keys = {key: os.fspath(value) if isinstance(value, Path) else value for key, value in given}
    return validated(entry_class(keys), keys)


def _points(dataset: DatasetEntry, seed: int) -> tuple[object, xr.Dataset, Shape]:
    """Their source, the points and their shape, to which the dataset's defaults are adapted."""
    read = {path: points_by_class(table) for path, table in stages.mixture_files(dataset).items()}
    settings = stages.points_settings(dataset, seed, read)
    points = read_table(settings) if dataset.is_table else draw_points(settings)
    shape = shape_of(points, dataset.fold_spec, seed)
    if dataset.is_table:
        dataset.adapt_defaults(shape.fitted_rows)
    return settings.source, points, shape
