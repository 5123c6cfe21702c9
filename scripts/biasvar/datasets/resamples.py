"""A dataset's decomposition: each estimator's loss in its terms."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
import xarray as xr

from biasvar.datasets.frames import frames
from biasvar.datasets.settings import ResampleSettings
from biasvar.engine.assembly import Assembly, with_estimators
from biasvar.engine.block import CellWork
from biasvar.engine.estimates import SomeEstimators
from biasvar.engine.summary import summarize
from biasvar.engine.tally import Tally
from biasvar.storage.results import new_result
from biasvar.text.notes import Note, as_attributes, list_input_notes, note


class _NoteRecorder:
    """Collects why a table's terms are withheld, and which estimators got the encoded form."""

    def __init__(self) -> None:
        self._refused_inputs: dict[str, str] = {}
        self._infinite_labels: list[str] = []
        self._overlapping_sizes: set[int] = set()

    def record_cell(
        self, _: Assembly, work: CellWork, tally: Tally, chunks: list[SomeEstimators]
    ) -> None:
        self._refused_inputs |= {e.label: tally.refused_input.item() for e in work.estimators}
        if work.problem.truth.points != "held out":
            return
        if not (pairing := work.problem.truth.pairing).is_disjoint:
            self._overlapping_sizes.add(pairing.n_train)
            return
        for chunk in chunks:
            labels = work.place_of(chunk.columns)["estimator"]
            self._infinite_labels += compress(labels, np.isnan(chunk.estimates["variance"].value))

    def list_notes(self) -> list[Note]:
        notes = list_input_notes(self._refused_inputs)
        if self._overlapping_sizes:
            notes.append(note("no_room", map(str, sorted(self._overlapping_sizes))))
        if self._infinite_labels:
            notes.append(note("infinite_split", dict.fromkeys(self._infinite_labels)))
        return notes


def resamples_result(
    settings: ResampleSettings, done: Iterable[tuple[CellWork, Tally]], of_table: list[Note]
) -> xr.Dataset:
    decomposition, recorder = settings.decomposition, _NoteRecorder()
    variables = summarize(decomposition, done, recorder.record_cell)
    notes = [*of_table, *settings.notes, *recorder.list_notes()]
    if settings.framed_sets:
        variables |= frames(settings.framed_sets, settings.framed)
    attrs = decomposition.attrs | {"method": settings.method}
    attrs |= as_attributes(notes)
    if settings.n_train:
        attrs["n_train"] = settings.n_train
    return with_estimators(new_result("resamples", attrs, variables), decomposition.estimators)
