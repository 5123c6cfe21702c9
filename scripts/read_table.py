"""Read the user's table, and say what was used of it."""

from biasvar.datasets.points import points_table
from biasvar.datasets.settings import PointsSettings
from biasvar.pipeline.task import Task
from biasvar.storage.export import write_csv
from biasvar.storage.results import write_result
from biasvar.tables.source import TableSource
from biasvar.tables.table import read_table


def main(job: Task[PointsSettings[TableSource]]) -> None:
    points = read_table(job.settings)
    print(points.attrs["notes"])
    write_result(points, job.output(".nc"))
    write_csv(job.output(".csv"), points_table(points))
