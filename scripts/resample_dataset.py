"""Merge a dataset's blocks into the terms of each estimator's loss."""

from biasvar.datasets.resamples import resamples_result
from biasvar.datasets.settings import ResampleSettings
from biasvar.engine.block_files import stored_tallies
from biasvar.engine.settings import SummarySettings
from biasvar.pipeline.task import Task
from biasvar.storage.results import open_result, write_result
from biasvar.text.notes import notes_of


def main(job: Task[SummarySettings[ResampleSettings]]) -> None:
    done = stored_tallies(job.settings.work, job.settings.locations, job.inputs)
    last = job.inputs[-1]  # the table, if there is one
    notes = notes_of(open_result(last).attrs) if last.suffix == ".nc" else []
    write_result(resamples_result(job.settings.of, done, notes), job.output(".nc"))
