"""Draw the figures of one or more results."""

from biasvar.figures.render import render
from biasvar.figures.settings import PlotSettings
from biasvar.pipeline.task import Task
from biasvar.storage.results import open_result


def main(job: Task[PlotSettings]) -> None:
    render(list(map(open_result, job.inputs)), job.settings, job.drafts)
