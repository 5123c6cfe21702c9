"""Write the HTML report, and the few lines that a run ends with."""

from biasvar.analysis.analysis import Analysis
from biasvar.pipeline.task import Task
from biasvar.report.headlines import headlines
from biasvar.report.page import render_page
from biasvar.report.settings import ReportSettings
from biasvar.storage.results import open_result
from biasvar.text.describe import Describer


def main(job: Task[ReportSettings]) -> None:
    results = {
        path.as_posix(): Analysis(open_result(path)) for path in job.inputs if path.suffix == ".nc"
    }
    words = Describer(job.settings.config["figures"]["language"])
    job.output(".html").write_bytes(render_page(results, job.settings).encode())
    job.output(".txt").write_bytes(headlines(words, results).encode())
