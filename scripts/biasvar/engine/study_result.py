"""A study's result: its terms, and what it holds besides them."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import xarray as xr

from biasvar.core.estimate import Estimates
from biasvar.core.terms import Place, Terms
from biasvar.engine.assembly import Assembly, with_estimators
from biasvar.engine.block import CellWork
from biasvar.engine.comparisons import comparisons
from biasvar.engine.estimates import SomeEstimators, replicates_needed
from biasvar.engine.reruns import RerunCollector
from biasvar.engine.settings import StudySettings
from biasvar.engine.summary import summarize
from biasvar.engine.tally import Tally
from biasvar.losses.loss import Loss
from biasvar.problems.queries import RandomPoints
from biasvar.problems.random_design import RandomDesign
from biasvar.storage.results import new_result
from biasvar.text.notes import as_attributes


def study_result(settings: StudySettings, done: Iterable[tuple[CellWork, Tally]]) -> xr.Dataset:
    decomposition = settings.decomposition
    sizes = {"point": settings.points, "coordinate": max(decomposition.axes["dimension"])}
    sizes["replicate"] = settings.stored_replicates
    sizes["measured_replicate"] = settings.kept_replicates
    reruns, add_details = RerunCollector(), partial(_add_details, settings)
    variables = summarize(decomposition, reruns.extract_reruns(done), add_details, sizes)
    variables |= reruns.build_variables(decomposition.labels)
    position = decomposition.labels["estimator"].index(settings.baseline)
    baseline = {
        name: values.isel(estimator=position, missing_dims="ignore")
        for name, values in variables.items()
    }
    variables |= comparisons(variables, baseline, "the baseline")
    run = slice(int(variables["replicates"].max()))
    variables = {
        name: values.isel(replicate=run, measured_replicate=run, missing_dims="ignore")
        for name, values in variables.items()
    }
    attrs = decomposition.attrs | {"baseline": settings.baseline} | as_attributes(settings.notes)
    return with_estimators(new_result("study", attrs, variables), decomposition.estimators)


def _add_details(
    settings: StudySettings,
    assembly: Assembly,
    work: CellWork,
    tally: Tally,
    chunks: list[SomeEstimators],
) -> None:
    design, put, terms = work.problem, assembly.put, settings.decomposition.terms
    assert isinstance(design, RandomDesign) and isinstance(tally.loss, Loss)
    for columns, theory, estimates in chunks:
        place, error = work.place_of(columns), estimates[terms.error]
        if isinstance(design.at, RandomPoints) or settings.points > 1:
            _add_pointwise(assembly, place, terms, *tally.loss.pointwise(columns, theory))
        needed = replicates_needed(error, tally, settings.precision)
        goal = f"replicates for a standard error of {100 * settings.precision:g}% of {terms.error}"
        put("replicates_needed", place, needed, goal)
        if settings.stops_when_precise:
            is_short = ~(needed <= tally.replicates) & (error.exact != 0)
            long_name = "1 if `replicates: auto` ended short of `precision`"
            put("stopped_short", place, is_short & bool(work.blocks[0].precision), long_name)
    place, is_whole = work.place_of(), work.blocks[0].shortcut is None
    put("whole_sets", place, is_whole, "1 if whole training sets were drawn")
    put("mean_prediction", place, tally.loss.mean_prediction().T, "mean prediction", "point")
    of_points = {name: work.place[name] for name in settings.axes_of_points}
    put("x", of_points, design.points, "test points", "point coordinate")
    truth, meaning = design.truth.values, "target at the test points"
    if design.classes > 2:
        truth, meaning = truth.argmax(1), "likeliest class at the test points"
    put("truth", of_points, truth, meaning, "point")
    name = "predictions" if settings.keep_predictions else "first_predictions"
    stored = np.concatenate(tally.stored).transpose(2, 0, 1)
    put(name, place, stored, "prediction of each replicate, from the first", "replicate point")
    for name, runs in tally.each.items():
        each = np.concatenate(runs)[: settings.kept_replicates].T
        long_name = "error on new data" if name == "error" else name
        put(f"{name}_each", place, each, f"{long_name} of each replicate", "measured_replicate")


def _add_pointwise(
    assembly: Assembly, place: Place, terms: Terms, replicates: int, estimates: Estimates
) -> None:
    put = assembly.put
    if estimates:
        put("pointwise_replicates", place, replicates, "training sets behind the pointwise values")
    for name, estimate in estimates.items():
        long_name = f"pointwise {terms.named(name).long_name}"
        put(f"{name}_pointwise", place, estimate.value.T, long_name, "point")
        long_name = f"standard error of pointwise {name}"
        put(f"{name}_pointwise_se", place, estimate.se.T, long_name, "point")
