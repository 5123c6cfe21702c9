"""The lecture's notebook runs from top to bottom, and what it says holds."""

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.neighbors import KNeighborsClassifier

from biasvar import draw_dataset
from biasvar.command.examples import examples

pytestmark = pytest.mark.slow
MOVE_EACH_SLIDER = """
for box in (value for value in Out.values() if isinstance(value, ipywidgets.VBox)):
    *controls, image = box.children
    for control in controls:
        before, control.index = image.value, 2
        print(control.description, image.value != before)
"""


def test_it_runs(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(examples()["lecture"]["lecture.ipynb"], as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_EACH_SLIDER))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    def outputs(words):
        (cell,) = (
            cell for cell in notebook.cells if cell.cell_type == "code" and words in cell.source
        )
        return cell.outputs

    def printed(words):
        return "".join(output.get("text", "") for output in outputs(words))

    # A figure shows once, as a cell's value or from inside a loop.
    for words, count in ('"error_vs_k"', 1), ("compute_geometry", 3):
        assert sum("image/png" in output.get("data", ()) for output in outputs(words)) == count
    assert printed("Out.values").split() == ["k", "True", "p", "True", "N", "True"]
    assert printed("radii").startswith("Formula 0.518, simulation 0.5")
    assert "training 1.0" in printed("projections") or "training 0.99" in printed("projections")

    handed_out = pd.read_csv(tmp_path / "homework/student_7.csv")
    training, test = (handed_out[handed_out.split == split] for split in ("train", "test"))
    assert test.y.isna().all() and len(list(tmp_path.glob("homework/*"))) == 30
    truth = draw_dataset(kind="mixture", population_seed=3, seed=7, n_test=500).y[200:].astype(int)
    assert abs(truth.autocorr()) < 0.15, "the order of the rows gives the classes away"
    model = KNeighborsClassifier(15).fit(training[["x1", "x2"]], training.y)
    answer = pd.read_csv(tmp_path / "answers.csv", index_col="student").loc[7, "knn(k=15)"]
    assert answer == pytest.approx(1 - model.score(test[["x1", "x2"]], truth))
