"""From tallies to the terms of a result, for studies and datasets alike."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from biasvar.core.estimate import Estimate
from biasvar.core.terms import Place, Term
from biasvar.engine.assembly import Assembly
from biasvar.engine.block import CellWork
from biasvar.engine.estimates import SomeEstimators, estimated
from biasvar.engine.settings import Decomposition
from biasvar.engine.tally import Tally
from biasvar.storage.results import Variables, variable

AXES = {"n_train": "training set size N", "dimension": "dimension p"}
AXES |= {"noise_sd": "noise sd", "snr": "signal-to-noise ratio, Var f / noise"}
STORED_GROUPS = 256
# It adds to the result whatever else one kind of result holds of a cell.
type Details = Callable[[Assembly, CellWork, Tally, list[SomeEstimators]], None]


def summarize(
    settings: Decomposition,
    done: Iterable[tuple[CellWork, Tally]],
    details: Details | None = None,
    sizes: Mapping[str, int] = {},
) -> Variables:
    """`sizes` are those of the further dimensions that the details have."""
    assembly = Assembly(settings.labels, {**sizes, "group": STORED_GROUPS})
    decomposed = [term for term in settings.terms if term.role != "measure"]
    for work, tally in done:
        chunks = estimated(work.problem, work.estimators, tally)
        for columns, _, estimates in chunks:
            place = work.place_of(columns)
            for term in decomposed:
                is_compared = term.name in tally.loss.compared
                _put_estimate(assembly, place, term, estimates[term.name], is_compared)
        place, measured = work.place_of(), tally.measured()
        for name in settings.terms.names("measure"):
            measure = measured.get(name, Estimate(np.array(np.nan), np.array([np.nan])))
            assembly.put(name, place, measure.value, settings.terms.named(name).long_name)
            assembly.put(f"{name}_se", place, measure.se, f"standard error of {name}")
        warned = tally.warnings
        assembly.put("warnings", place, warned.counts.sum(), "number of warnings from the fits")
        assembly.put("first_warnings", place, str(warned), "the first warning of each kind")
        assembly.put("replicates", place, tally.replicates, "number of training sets")
        if details:
            details(assembly, work, tally, chunks)
    axes = {dim: variable(dim, values, AXES.get(dim, dim)) for dim, values in settings.axes.items()}
    variables = axes | assembly.variables
    return variables | {"first_warnings": variables["first_warnings"].astype(str)}


def _put_estimate(
    assembly: Assembly, place: Place, term: Term, estimate: Estimate, is_compared: bool
) -> None:
    put, name, se = assembly.put, term.name, estimate.se
    put(name, place, estimate.value, term.long_name)
    put(f"{name}_se", place, se, f"standard error of {name}")
    put(f"{name}_exact", place, estimate.exact, f"exact {term.long_name}")
    if is_compared:
        put_jackknife(assembly, place, name, estimate)
    if estimate.se_from_points is not None:
        part = np.minimum(estimate.se_from_points, se)
        put(f"{name}_se_points", place, part, f"the part of {name}_se from the test points")


def put_jackknife(assembly: Assembly, indexers: Place, name: str, estimate: Estimate) -> None:
    """Store the jackknife deviations of variable `name`, padded with zeros to `STORED_GROUPS`."""
    deviations = np.pad(estimate.moves, [(0, STORED_GROUPS - len(estimate.moves)), (0, 0)])
    long_name = f"weighted change in {name} when a group of replicates is left out"
    assembly.put(f"{name}_jackknife", indexers, deviations.T, long_name, "group")
