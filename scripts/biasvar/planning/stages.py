"""From the config to what each stage is told, the same for the workflow and for Python."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from biasvar.config.dataset import (
    DEFAULT_FOLDS,
    DatasetEntry,
    GeneratedEntry,
    MixtureEntry,
    TableEntry,
)
from biasvar.config.expansion import built_in, models_of
from biasvar.config.root import Geometry
from biasvar.config.study import Study
from biasvar.core.batch import Size
from biasvar.core.errors import BiasvarError
from biasvar.core.masking import masked_config
from biasvar.core.provenance import Provenance
from biasvar.datasets.settings import FitSettings, PointsSettings, ResampleSettings, Shape
from biasvar.engine.grid import Cell, Grid
from biasvar.engine.settings import Decomposition, StudySettings
from biasvar.engine.tally import KEPT_REPLICATES
from biasvar.estimators.family import Estimator, Nested
from biasvar.geometry.settings import GeometrySettings
from biasvar.losses.registry import LOSSES, check_classes, loss_named
from biasvar.planning import table_splits
from biasvar.planning.fingerprint import Fingerprints, version
from biasvar.planning.study_cells import study_cells
from biasvar.problems.classes import ByClass
from biasvar.problems.disjoint_sets import DisjointSets
from biasvar.problems.fresh_sets import FreshSets
from biasvar.problems.generated import GeneratedSource
from biasvar.problems.problem import Problem
from biasvar.problems.random_design import RandomDesign
from biasvar.tables.source import TableSource
from biasvar.text.notes import Note, note
from biasvar.usercode.objects import recorded

# Odd, so that two classes cannot tie.
GENERATED_CURVE = 1, 3, 5, 7, 9, 11, 15, 21, 31, 45, 69, 101, 151
TABLE_CURVE = range(1, 51)
FRAME_KS = 16  # values of k on the report's slider


def provenance(
    seed: int | None,
    config: dict[str, Any],
    user_code: Iterable[object] = (),
    estimators: Sequence[Estimator] = (),
) -> Provenance:
    references = [code for code in (*user_code, *models_of(estimators)) if isinstance(code, str)]
    libraries = {"numpy", "scipy"} if estimators else {"numpy"}
    libraries |= {e.family_class.library[1] for e in estimators if e.family_class.library}
    libraries |= Fingerprints().of_references(references, Path.cwd()).libraries
    shown = masked_config(recorded(config))  # an object's secrets come to light only here
    return Provenance(seed, shown, {name: version(name) for name in sorted(libraries)})


def geometry_settings(geometry: Geometry, seed: int) -> GeometrySettings:
    keys = geometry.recorded()
    return GeometrySettings(seed=seed, provenance=provenance(seed, keys), **keys)


def study_grid(study: Study, seed: int) -> Grid[RandomDesign]:
    cells = study_cells(study, seed)
    precisions = dict.fromkeys(study.automatic, study.precision)
    return Grid(
        cells,
        study.expanded,
        study.most_replicates,
        study.block_size,
        precisions,
        study.replicates_if_cheap,
    )


def study_settings(
    study: Study, grid: Grid[RandomDesign], seed: int, notes: list[Note]
) -> StudySettings:
    origin = provenance(seed, study.recorded(), study.functions, study.expanded)
    return StudySettings(
        Decomposition(grid.estimators, grid.axes, study.loss, study.terms, origin),
        axes_of_points=study.axes_of_points,
        points=study.points,
        baseline=study.baseline or study.labels[0],
        precision=study.precision,
        stored_replicates=study.stored_replicates,
        kept_replicates=min(KEPT_REPLICATES, 10**7 // (len(grid.cells) * len(grid.estimators))),
        keep_predictions=study.keep_predictions,
        stops_when_precise=bool(grid.precisions),
        notes=notes,
    )


def points_settings(
    dataset: DatasetEntry, seed: int, read: dict[str, ByClass] | None = None
) -> PointsSettings[Any]:
    """`read` holds the points in each file that a mixture names."""
    keys = dataset.model_dump(exclude=set(DatasetEntry.model_fields))
    if isinstance(dataset, TableEntry):
        return PointsSettings(dataset.source, provenance(None, keys))
    assert isinstance(dataset, GeneratedEntry)
    return PointsSettings(dataset.source(seed, read or {}), provenance(seed, keys))


def mixture_files(dataset: DatasetEntry) -> dict[str, PointsSettings[TableSource]]:
    """The tables that a mixture takes its training points or its means from."""
    if not isinstance(dataset, MixtureEntry):
        return {}
    tables = (TableEntry(path=path, label=dataset.label, missing="drop") for path in dataset.files)
    return {table.path: points_settings(table, 0) for table in tables}


def generated_shape(source: GeneratedSource, folds: int | Nested) -> Shape:
    """Here the folds only decide the job's runtime, so a splitter counts as the default."""
    rows, classes = len(source.outcomes("train")), source.classes
    count = min(folds if isinstance(folds, int) else DEFAULT_FOLDS, rows)
    sizes = rows, classes.dimension, classes.count, source.n_test
    return Shape(*sizes, -(-rows // count), count, [[1, rows]])


def _dataset_provenance(dataset: DatasetEntry, seed: int, unused: set[str]) -> Provenance:
    """Less the keys that only the other stage sees, so that an edit to it reruns only that."""
    splitter_code = () if "folds" in unused else dataset.splitter_references
    return provenance(seed, dataset.recorded(unused), splitter_code, dataset.expanded)


def fit_settings(dataset: DatasetEntry, shape: Shape, seed: int) -> FitSettings:
    rows = shape.fitted_rows
    where = "training rows" if shape.test_rows else "training rows left when a fold is held out"
    _check_rows(dataset, shape, rows, where)
    if dataset.curve_k and _curve(dataset, shape) and dataset.curve_k[-1] > rows:
        raise BiasvarError(f"curve_k = {dataset.curve_k[-1]} exceeds the {rows} {where}")
    return FitSettings(
        seed=seed,
        estimators=dataset.expanded,
        curve=_curve(dataset, shape),
        folds=dataset.fold_spec,
        standardize=dataset.standardize,
        notes=_notes(dataset, shape),
        provenance=_dataset_provenance(dataset, seed, unused={"resamples", "n_train", "loss"}),
    )


def _check_rows(dataset: DatasetEntry, shape: Shape, rows: int, where: str) -> None:
    if not dataset.has_default_estimators and (excess := dataset.beyond_rows(rows, shape.features)):
        raise BiasvarError(f"{excess} exceeds the {rows} {where}")


def _notes(dataset: DatasetEntry, shape: Shape) -> list[Note]:
    return [note("too_few_rows", k=k, count=shape.fitted_rows) for k in dataset.left_out_k]


def _curve(dataset: DatasetEntry, shape: Shape) -> list[Estimator]:
    """The estimators of the error curve: none without k-NN, and always those that are listed."""
    listed = [estimator for estimator in dataset.expanded if estimator.family_class.curve_parameter]
    if not listed:
        return []
    name, parameter = listed[0].name, str(listed[0].family_class.curve_parameter)
    if dataset.is_table:
        default = [k for k in TABLE_CURVE if k <= shape.rows - shape.largest_fold]
    else:
        default = [k for k in GENERATED_CURVE if k <= shape.rows]
    values = {*(dataset.curve_k or default), *(estimator.params[parameter] for estimator in listed)}
    return [built_in(name, {parameter: value}) for value in sorted(values)]


def resample_settings(
    dataset: DatasetEntry, shape: Shape, grid: Grid[Problem], seed: int
) -> ResampleSettings:
    if not dataset.resamples:
        raise BiasvarError("resamples is 0, so there is nothing to decompose")
    rows, where = shape.rows, "training rows"
    if not shape.test_rows:
        rows, where = table_splits.compute_max_size(shape), f"{where} left when some are held out"
    if rows < 1:
        raise BiasvarError(
            "one group holds nearly all rows, so none can be held out; set `resamples: 0`"
        )
    if dataset.n_train:
        if dataset.is_table and dataset.n_train[-1] > rows:
            raise BiasvarError(f"n_train = {dataset.n_train[-1]} exceeds the {rows} {where}")
        rows, where = dataset.n_train[-1], "rows of the largest n_train"
    _check_rows(dataset, shape, rows, where)
    check_classes(loss_named(dataset.loss_name), shape.classes)
    problem, curve = grid.cells[0].problem, _curve(dataset, shape)
    framed, framed_sets = [], None
    if isinstance(problem, FreshSets) and dataset.has_frames:
        framed = [built_in("least_squares", {}), *curve[:: -(-len(curve) // FRAME_KS)]]
        framed_sets = problem
    method = "disjoint training sets" if dataset.is_table else "fresh training sets"
    size = None if dataset.n_train else problem.size.n_train
    origin = _dataset_provenance(dataset, seed, {"folds"})
    decomposition = Decomposition(
        grid.estimators, grid.axes, dataset.loss_name, dataset.terms, origin
    )
    return ResampleSettings(
        decomposition, method, size, framed, framed_sets, _notes(dataset, shape)
    )


def resample_grid(
    dataset: DatasetEntry,
    source: object,
    shape: Shape,
    seed: int,
    table: object,
    table_digest: str = "",
) -> Grid[Problem]:
    """`table` is the dataset's points, or the path of their file."""
    sizes: Sequence[int | None] = dataset.n_train or [None]
    cells: list[Cell[Problem]] = []
    loss = LOSSES[dataset.loss_name]
    for n in sizes:
        place = {"n_train": n} if n else {}
        if isinstance(source, GeneratedSource):
            cells.append(Cell(place, FreshSets(source, bool(dataset.standardize), loss, n)))
            continue
        n = n or table_splits.compute_default_size(shape, _least_rows(dataset, shape))
        pairing = table_splits.plan_pairing(shape, n)
        size = Size(n, shape.features, pairing.max_part_size)
        problem = DisjointSets(
            seed, table, table_digest, size, pairing, shape.classes, loss, dataset.standardize
        )
        cells.append(Cell(place, problem))
    return Grid(cells, dataset.expanded, dict.fromkeys(dataset.entries, dataset.resamples))


def _least_rows(dataset: DatasetEntry, shape: Shape) -> int:
    """With which any of its estimators can be fitted."""
    needs = (e.rows_needed(shape.features) for e in dataset.expanded)
    return int(min(min(needs)[0], shape.rows))
