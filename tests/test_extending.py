"""A new family takes a module and a line of registration."""

import shutil

import pandas as pd

from project import ROOT, Project

MODULE = """
import numpy as np

from biasvar.core.terms import Term
from biasvar.estimators.family import Family, Fit, Parameter, Scores


class Trimmed(Fit):
    def __init__(self, Y, cuts):
        ordered = np.sort(Y, axis=1)
        parts = [ordered[:, cut : Y.shape[1] - cut] for cut in cuts]
        self.levels = np.stack([part.mean(1) for part in parts], axis=1)
        self.used = np.tile([float(part.shape[1]) for part in parts], (len(Y), 1))

    def predict(self, points):
        values = np.repeat(self.levels[:, None], points.shape[1], axis=1)
        return Scores(values, {"rows_used": self.used})


class TrimmedFamily(Family):
    parameters = {"df": Parameter(int, default=1, low=0, high=100)}
    measures = (Term("rows_used", "rows that are averaged"),)

    def fit(self, batch):
        return Trimmed(batch.Y, [estimator.params["df"] for estimator in self.estimators])

    def seconds(self, size):
        return 1e-6
"""


def test_a_family_of_two_files_is_stored_drawn_and_reported(tmp_path):
    for part in "scripts", "workflow":
        shutil.copytree(ROOT / part, tmp_path / part)
    estimators = {"knn": {}, "trimmed": {"df": [0, 2, 5]}}
    study = {"target": "cubic", "n_train": 20, "dimensions": [1, 2], "replicates": 20}
    study |= {"estimators": estimators, "plot": {"x": "df", "y": "rows_used"}}
    figures = {"dpi": 40, "formats": "svg", "colors": {"trimmed": "#123456"}}
    project = Project(tmp_path, {"studies": {"s": study}, "figures": figures}, checkout=tmp_path)
    project.write("scripts/biasvar/estimators/trimmed.py", MODULE)
    registry = "scripts/biasvar/estimators/registry.py"
    line = '= {"trimmed": "biasvar.estimators.trimmed.TrimmedFamily",'
    project.write(registry, project.read(registry).replace("= {", line, 1))
    project.run()
    table = pd.read_csv(tmp_path / "data/studies/s.csv").query("dimension == 1")
    assert table.rows_used.tolist()[1:] == [20, 16, 10]
    drawing = project.read("figures/studies/s/bias_variance.svg")
    assert ">Rows that are averaged<" in drawing and ">df<" in drawing
    assert "#123456" in project.read("figures/studies/s/best.svg")
    assert "Rows that are averaged" in project.read("figures/report.html")
