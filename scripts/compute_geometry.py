"""Compute the curves behind the geometry figures."""

from biasvar.geometry.curves import compute_geometry
from biasvar.geometry.settings import GeometrySettings
from biasvar.pipeline.task import Task
from biasvar.storage.results import write_result


def main(job: Task[GeometrySettings]) -> None:
    write_result(compute_geometry(job.settings), job.output(".nc"))
