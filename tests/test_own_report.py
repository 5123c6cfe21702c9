"""The report of the user's own study stands alone, whatever its size."""

import io
import re
import shutil
import subprocess

import pandas as pd
import pytest

from biasvar import compare
from biasvar.report.latex import latex_parts
from browsing import column, copied, opened
from project import Project

pytestmark = pytest.mark.xdist_group("own report")
MODEL = '''
import numpy as np

TOKEN = "hunter2"
PERIOD = 3.25

def unrelated(): return "private"

def angle(X):
    return PERIOD * X[:, 0] * bool(TOKEN)

def wave(X):
    """A wave, with <b>markup</b> & </script> in its docstring."""
    return np.sin(angle(X))

def spread(X):
    """More noise on the right."""
    return 0.5 + 0.2 * X[:, 0]

class Mean:
    """Predicts a constant."""
    def __init__(self, shrunk_by_a_rather_long_parameter=0): pass
    def fit(self, X, y): self.level = y.mean()
    def predict(self, X): return np.full(len(X), self.level)
'''
CONFIG = """
studies:
  big:
    target: m.py:wave
    noise_sd: m.py:spread
    inputs: {kind: uniform, high: [1, 2]}
    at: {random: 5}
    train_error: true
    n_train: [50, 60]
    dimensions: [1, 2, 3]
    replicates: 64
    estimators:
      knn: {k: 1..50}
      ridge: {}
      mean: {class: "m.py:Mean", params: {shrunk_by_a_rather_long_parameter: [0]}}
datasets:
  many: {n_test: 200, resamples: 0, estimators: {knn: {k: 1..50}}}
figures: {dpi: 40}
"""


@pytest.fixture(scope="module")
def users_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("own"), CONFIG)
    project.write("m.py", MODEL)
    project.biasvar("run")
    return project


def test_it_shows_the_users_code_and_no_more_of_their_file(browser, users_run):
    with opened(browser, users_run) as page:
        text = page.inner_text("body")
    assert "A wave, with <b>markup</b> & </script> in its docstring." in text
    shown = "PERIOD = 3.25", "def angle", "More noise on the right.", "class Mean", "pip install"
    assert all(words in text for words in shown)
    assert not re.search("hunter2|private", users_run.read("figures/report.html"))


def test_a_long_table_keeps_its_winners_and_sorts_filters_and_copies_whole(browser, users_run):
    mse = users_run.open("studies/big").mse
    with opened(browser, users_run) as page:

        def errors():
            return [float(cell.split()[0]) for cell in column(page, "study-big", "MSE")]

        winners = set(column(page, "best-big", "Best"))
        assert len(errors()) == 200 and winners <= set(column(page, "study-big", "Estimator"))
        assert len(pd.read_csv(io.StringIO(copied(page, "study-big", "CSV")))) == mse.size == 624
        for expected in mse.min(), mse.max():
            page.evaluate("document.querySelector('#study-big .scroll').scrollTop = 900")
            page.click("#study-big th:has-text('MSE')")
            page.wait_for_timeout(300)
            assert errors()[0] == pytest.approx(expected.item(), rel=0.1)
        assert page.evaluate("document.querySelector('#study-big .scroll').scrollTop") == 0
        page.locator("#study-big").get_by_label("Estimator").select_option(label="5-NN")
        page.locator("#study-big .count:has-text('12 match')").wait_for()
        page.locator("#study-big select").nth(3).select_option(label="2")
        page.locator("#study-big .count:has-text('4 match')").wait_for()
        assert set(column(page, "study-big", "Estimator")) == {"5-NN"}
        table = pd.read_csv(io.StringIO(copied(page, "study-big", "CSV")))
        chosen = mse.sel(estimator="knn(k=5)", dimension=2).values.ravel()
        assert table.mse.tolist() == pytest.approx(sorted(chosen, reverse=True))


def test_each_method_stands_at_its_best_setting(browser, users_run):
    study = users_run.open("studies/big")
    with opened(browser, users_run) as page:
        assert {"Ridge (penalty 1)", "mean(shrunk_by_a_rather_long_parameter=0)"} <= set(
            column(page, "study-big", "Estimator")
        )
        pairs = zip(
            *(column(page, "best-big", name) for name in ("Best", "Runner-up")), strict=True
        )
        assert not any("NN" in best and "NN" in second for best, second in pairs)
        table = pd.read_csv(io.StringIO(copied(page, "methods-big", "CSV")))
    assert len(table) == 3 * 12
    for row in table.itertuples():
        at_cell = study.sel(n_train=row.n_train, dimension=row.dimension, high=row.high)
        cell = at_cell.mse
        of_method = cell.where(cell.family == cell.family.sel(estimator=row.estimator))
        least = of_method.min().item()
        assert row.mse == pytest.approx(least)
        # The user's estimator is paired with the built-in ones, where that is more precise.
        paired = compare(at_cell, row.estimator, cell.idxmin("estimator").item())
        assert row.gap in map(
            pytest.approx, (least - cell.min().item(), paired.mse_difference.item())
        )


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="no pdftotext on PATH")
def test_a_printed_table_has_its_headings_on_every_page(browser, users_run, tmp_path):
    with opened(browser, users_run) as page:
        page.pdf(path=tmp_path / "report.pdf")
    text = subprocess.check_output(
        ["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True
    )
    of_table = [sheet for sheet in text.split("\f") if sheet.count("±") > 100]
    assert len(of_table) > 2 and all("Bias²" in sheet for sheet in of_table)


def test_no_column_is_cut_off_and_a_phone_keeps_the_labels_in_view(browser, users_run):
    hidden = "[...document.querySelectorAll('.scroll')].map(e => e.scrollWidth - e.clientWidth)"
    with opened(browser, users_run, 1366) as page:
        assert set(page.evaluate(hidden)) == {0}
    with opened(browser, users_run, 390) as page:
        page.evaluate("document.querySelector('#study-big .scroll').scrollLeft = 5000")
        cells = page.locator("#study-big tbody tr").first.locator("td")
        first, second, last = (cells.nth(i).bounding_box() for i in (0, 1, -1))
        assert 0 < first["x"] < second["x"] < last["x"] < 390


def test_fifty_values_of_k_give_six_maps(users_run):
    maps = {path.stem for path in users_run.folder.glob("figures/datasets/many/knn*")}
    assert len(maps) == 6 and {"knn_k1", "knn_k50"} <= maps


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_copied_latex_fits_an_article(browser, users_run, tmp_path):
    with opened(browser, users_run) as page:
        tables = [copied(page, name, "LaTeX") for name in ("study-big", "best-big", "fit-many")]
        wide = ["W_M%$&#" * 9, "−1.5×10⁻¹³", "≈ 0 ± 2×10⁵", "∞", "(−2.500 ± 0.011)×10⁻¹⁰"] * 3
        parts = latex_parts(["Variance that hurts"] * 15, [wide] * 70, labels=1)
        tables.append(page.evaluate("(parts) => asLatex(parts, [...Array(70).keys()])", parts))
    assert r"$-$1.5$\times$10$^{-13}$" in tables[-1]
    body = "\n\n".join(tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout[-2000:]


def test_a_docstring_reruns_only_the_report_and_a_key_leaves_the_code_out(users_run, tmp_path):
    shutil.copytree(users_run.folder, tmp_path / "copy")
    project = Project(tmp_path / "copy")
    project.write("m.py", MODEL.replace("More noise", "Much noise"))
    assert project.jobs() == {"write_report"} and "Much noise" in project.read(
        "figures/report.html"
    )
    project.biasvar("run", "--set", "report.source=false")
    assert not re.search("Much noise|PERIOD", project.read("figures/report.html"))
