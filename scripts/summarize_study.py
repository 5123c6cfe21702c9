"""Merge a study's blocks into its NetCDF file and its CSV."""

from biasvar.engine.block_files import stored_tallies
from biasvar.engine.settings import StudySettings, SummarySettings
from biasvar.engine.study_result import study_result
from biasvar.pipeline.task import Task
from biasvar.storage.export import tidy_table, with_whole_numbers, write_csv
from biasvar.storage.results import write_result


def main(job: Task[SummarySettings[StudySettings]]) -> None:
    done = stored_tallies(job.settings.work, job.settings.locations, job.inputs)
    study = study_result(job.settings.of, done)
    write_result(study, job.output(".nc"))
    table = tidy_table(study, ["estimator", *job.settings.of.decomposition.axes])
    write_csv(job.output(".csv"), with_whole_numbers(table))
