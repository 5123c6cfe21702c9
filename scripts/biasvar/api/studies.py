"""Studies from Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import xarray as xr
from numpy.typing import ArrayLike

from biasvar.api.running import given_keys, hints_at_keywords, like_a_job, run_grid, with_warning
from biasvar.config.fields import DEFAULT_SEED
from biasvar.config.mistakes import validated
from biasvar.config.study import OneCell, Study
from biasvar.core.arrays import Array
from biasvar.core.errors import BiasvarError
from biasvar.engine.comparisons import comparisons
from biasvar.engine.schedule import schedule
from biasvar.engine.study_result import study_result
from biasvar.planning import stages
from biasvar.problems.answers import settled_answers
from biasvar.tables.plain import inspect_inputs
from biasvar.text.notes import Note

type Counts = int | str | Sequence[int] | Array | Mapping[str, Any]
type Numbers = float | Sequence[float] | Array | Mapping[str, Any]
type Function = Callable[..., ArrayLike]


@hints_at_keywords
def run_study(
    *,
    target: str | Mapping[str, Any] | Function | None = None,
    classes: Mapping[str, Any] | None = None,
    inputs: str | Mapping[str, Any] | Function = "uniform",
    noise_sd: Numbers | str | Function = 0,
    snr: Numbers | None = None,
    noise: str | Mapping[str, Any] | Function = "gaussian",
    design: Literal["random", "fixed"] | None = None,
    loss: str | None = None,
    train_error: bool = False,
    at: str | float | Sequence[float] | Mapping[str, Any] | None = None,
    n_train: Counts = 1000,
    dimensions: Counts | None = None,
    replicates: int | Literal["auto"] | None = None,
    max_replicates: int = 10**7,
    estimators: Mapping[str, Any] | None = None,
    sampler: Literal["auto", "full"] = "auto",
    baseline: str | None = None,
    precision: float = 0.01,
    keep_predictions: bool = False,
    block_size: int | None = None,
    compare_in: str | None = None,
    plot: Mapping[str, Any] | None = None,
    depends_on: Sequence[str] = (),
    seed: int = DEFAULT_SEED,
    n_jobs: int | None = None,
) -> xr.Dataset:
    """Run a bias-variance study, and return what the workflow would store.

    The keywords are the keys of a study in the config. Nothing is cached.

    Parameters
    ----------
    target
        The name of a built-in target, `"file.py:function"`, or a function from (n, p)
        to (n,); with keywords, `{"function": ..., "params": {...}}`.
    classes
        In place of `target`, `inputs` and the noise: Gaussian classes, by their `means`,
        `covariances` and `priors`, or `components`. `{}` is the default pair.
    inputs
        `"uniform"`, `"gaussian"`, a mapping with `kind` and its keys, or a function of
        `(rng, n, p)`.
    noise_sd, snr
        A number, a list to sweep, or a function of X; or in its place Var f / noise variance.
    noise
        Its shape: `"gaussian"`, `"laplace"`, `{"kind": "student_t", "df": 5}`, or a function of
        `(rng, n)` with variance 1.
    design
        `"fixed"` draws the inputs once, for all replicates.
    loss
        `"squared"`; or `"zero_one"` or `"log"`, under which the target is P(class 1 | x).
        The default for `classes` is `"zero_one"`.
    train_error
        Whether to add the training error, and a linear smoother's degrees of freedom.
    at
        `"origin"`, `"training"`, a point, `{"points": [...]}`, `{"grid": count}` or
        `{"random": count}`. The default is the origin, and for `classes` 250 random points.
        It is required where the origin is not inside uniform inputs or those of a table.
    n_train, dimensions
        A number, a list, or a range such as `"1..10"`, which is the default for `dimensions`.
    replicates, max_replicates
        Training sets for each cell; `"auto"` runs until `precision`, or else `max_replicates`.
        The default is 100,000 where only k-NN's neighbours are drawn, and else 1,000.
    estimators
        Name to the keys of a built-in family, or to a class or an object with `fit` and
        `predict`. The default is 1-NN.
    sampler
        `"full"` always draws whole training sets, and so pairs k-NN with the other estimators.
    baseline
        The label that differences and ratios refer to; the first by default.
    precision
        The relative standard error of the MSE that `"auto"` and `replicates_needed` aim at.
    keep_predictions
        Whether to return every replicate's predictions.
    block_size
        Replicates that are summed apart. It changes only the last digits.
    compare_in, depends_on
        Only recorded, so that a stored config can be passed back.
    plot
        The view that `biasvar.plot` gives of the result by default.
    seed
        Decides every random draw.
    n_jobs
        The number of processes, as in scikit-learn: -1 for one on each core. It changes no number.

    Examples
    --------
    >>> study = run_study(target="bump", dimensions=[10], replicates=1000)
    >>> round(study.bias2.item(), 2), round(study.bias2_exact.item(), 2)
    (0.99, 0.99)
    """
    study = validated(Study, given_keys(locals()))
    with like_a_job(seed) as seed:
        notes = _read_inputs(study)
        grid = stages.study_grid(study, seed)
        if study.functions:
            schedule(grid)  # which refuses a training set past the size limit
            settled_answers([cell.problem for cell in grid])
        settings = stages.study_settings(study, grid, seed, notes)
        result = study_result(settings, run_grid(grid, "run_study", n_jobs))
    if study.plot:
        result.attrs["plot"] = study.plot.model_dump_json()
    return with_warning(result)


def _read_inputs(study: Study) -> list[Note]:
    """A table of inputs sets the dimension."""
    if study.inputs.kind != "table":
        return []
    p, contains_origin, notes = inspect_inputs(study.inputs.sources)
    study.adapt_to_table(p, contains_origin)
    return notes


def compare(study: xr.Dataset, estimator: str, other: str) -> xr.Dataset:
    """Differences and ratios of two estimators' terms, with paired standard errors.

    Parameters
    ----------
    study
        From `run_study`, `fit_dataset`, `resample_dataset` or `open_result`.
    estimator, other
        Labels. A difference is the first minus the second.

    Examples
    --------
    >>> study = run_study(target="cubic", dimensions=10, estimators={"knn": {"k": [1, 9]}})
    >>> bool(compare(study, "knn(k=9)", "knn(k=1)").mse_ratio < 1)
    True
    """
    _check_labels([estimator, other], study["estimator"].values.tolist())
    # A fit also has errors along k, which belong to no one estimator.
    terms = study[[name for name, values in study.items() if "estimator" in values.dims]]
    terms = terms.assign(study[["truth"]] if "truth" in study else {})
    first, second = (terms.sel(estimator=label, drop=True) for label in (estimator, other))
    if not (variables := comparisons(first, second, "the other estimator")):
        raise BiasvarError(
            "this result was stored without the pairing of its estimators; run it again"
        )
    dims = next(iter(variables.values())).dims
    return xr.Dataset(variables, {dim: first[dim] for dim in dims})


def _check_labels(asked: list[str], labels: list[str]) -> None:
    for label in asked:
        if label not in labels:
            raise BiasvarError(f"'{label}' is not one of: {', '.join(labels)}")


def replay(
    replicate: int,
    *,
    seed: int = DEFAULT_SEED,
    dimension: int | None = None,
    estimator: str | None = None,
    **study_keys: Any,
) -> tuple[Array, Array]:
    """The training set (X, y) of one replicate of a study.

    Parameters
    ----------
    replicate
        Counted from 0.
    seed
        The study's.
    dimension
        With `n_train`, it narrows the study to one cell.
    estimator
        A label; needed only where the estimators saw different samples. Where k-NN drew only its
        neighbours, the set holds them first, and past the size limit of a whole set them alone.
    **study_keys
        The keywords of `run_study`, such as a stored `config`.

    Examples
    --------
    >>> X, y = replay(17, target="bump", n_train=50, dimension=3)
    >>> X.shape, y.shape
    ((50, 3), (50,))
    """
    keys = study_keys | ({} if dimension is None else {"dimensions": dimension})
    study = validated(OneCell, keys if "estimators" in keys else keys | {"sampler": "full"})
    _check_labels([estimator] if estimator else [], study.labels)
    with like_a_job(seed) as seed:
        _read_inputs(study)
        grid = stages.study_grid(study, seed)
        if len(grid.cells) > 1 or replicate < 0:
            raise BiasvarError("replay needs one value of each sweep, and a replicate from 0")
        blocks = [
            work.blocks[0]
            for work in schedule(grid)
            if estimator in (None, *(fitted.label for fitted in work.estimators))
            and not work.blocks[0].rerun_count
        ]
        if estimator and not blocks:
            raise BiasvarError(f"{estimator} needs more rows, and was not fitted in this cell")
        if len({block.shortcut for block in blocks}) > 1:
            raise BiasvarError("these estimators saw different samples; name one with `estimator`")
        shortcut = blocks[0].new_shortcut() if blocks else None
        return (shortcut or grid.cells[0].problem).training_set(replicate)
