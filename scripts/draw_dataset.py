"""Draw the training and test points of a known distribution."""

from biasvar.datasets.points import draw_points, points_table
from biasvar.datasets.settings import PointsSettings
from biasvar.pipeline.task import Task
from biasvar.problems.generated import GeneratedSource
from biasvar.storage.export import write_csv
from biasvar.storage.results import write_result


def main(job: Task[PointsSettings[GeneratedSource]]) -> None:
    points = draw_points(job.settings)
    write_result(points, job.output(".nc"))
    write_csv(job.output(".csv"), points_table(points))
