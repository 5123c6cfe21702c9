"""Who is called best, and what is called a tie."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from biasvar import compare, fit_dataset, plot, run_study
from biasvar.analysis.analysis import Analysis
from biasvar.analysis.ranking import ranked
from biasvar.report import verdicts
from biasvar.text.describe import Describer
from text_boxes import drawn_texts

STUDY = {"target": "cubic", "noise_sd": 0.3, "n_train": 40, "at": {"random": 10}}


def sentences(study):
    words = Describer()
    return [verdicts.sentence(words, line) for line in verdicts.of_study(words, Analysis(study))]


def test_each_cell_has_its_own_best_with_the_paired_gap():
    estimators = {"least_squares": {}, "knn": {"k": [2, 4]}, "polynomial": {"degree": 1}}
    study = run_study(**STUDY | {"noise_sd": [0.1, 1]}, dimensions=[1, 2, 8], estimators=estimators)
    standings = ranked(Analysis(study), "mse")
    for standing in standings:
        cell = study.sel(standing.cell)
        assert [
            cell.mse.sel(estimator=name) for name in (standing.best, standing.runner_up)
        ] == sorted(cell.mse)[:2]
        if not standing.tied:
            paired = compare(study, standing.runner_up, standing.best).sel(standing.cell)
            assert standing.gap == pytest.approx(
                (paired.mse_difference.item(), paired.mse_difference_se.item())
            )
    # A polynomial of degree 1 is least squares, so wherever one wins the two tie.
    planes = [standing for standing in standings if "knn" not in standing.best]
    assert 0 < len(planes) < len(standings) and all(
        standing.runner_up in standing.tied for standing in planes
    )
    finding = " ".join(sentences(study))
    assert (
        re.search("It ties with (least squares|degree 1)", finding)
        and "NN has the lowest" in finding
    )


def test_over_many_cells_methods_are_compared_at_their_best():
    estimators = {"polynomial": {"degree": 0}, "knn": {"k": "1..12"}}
    study = run_study(**STUDY, dimensions="1..6", replicates=200, estimators=estimators)
    least = (study.mse[-1] - study.mse[:-1].min("estimator")).min()
    (finding,) = sentences(study)
    assert finding.startswith("For p = 1 to 6: k-NN at its best k has the lowest MSE")
    assert finding.endswith(f"It leads degree 0 by about {least:#.3g} or more.")


class Jittered:
    def fit(self, X, y):
        self.level = y.mean() + np.random.normal(0, 0.3)

    def predict(self, X):
        return np.full(len(X), self.level)


class Mirrored(Jittered):
    def fit(self, X, y):
        self.level = y.mean() - np.random.normal(0, 0.3)


def test_two_equally_good_estimators_seldom_get_a_winner():
    keys = STUDY | {"dimensions": "1..60", "replicates": 100, "n_train": 5}
    standings = ranked(
        Analysis(run_study(**keys, estimators={"a": Jittered, "b": Mirrored})), "mse"
    )
    assert sum(not standing.tied for standing in standings) <= 8


def test_an_error_that_is_not_resolved_is_not_beaten():
    estimators = {"least_squares": {}, "knn": {}}
    study = run_study(target="step", dimensions=1, n_train=100, estimators=estimators)
    (finding,) = sentences(study)
    assert (
        finding
        == "The MSE of 1-NN is not resolved. Its estimate is 0, without a reliable error bar."
    )
    study["mse"].loc["knn(k=1)"] = 1
    (finding,) = sentences(study)
    assert "lowest" not in finding and "The error of 1-NN is not resolved" in finding


def test_fits_that_differ_by_rounding_tie_and_have_no_ratio():
    same = {"least_squares": {}, "polynomial": {"degree": 1}, "ridge": {"penalty": 0}}
    keys = STUDY | {"target": "linear", "noise_sd": 0, "dimensions": [1, 2], "replicates": 50}
    study = run_study(**keys, estimators=same)
    assert all(len(standing.tied) == 2 for standing in ranked(Analysis(study), "mse"))
    assert study.epe_ratio_se.isnull().all()
    assert "Not resolved" in {text.get_text() for text in drawn_texts(plot(study, "epe_ratio"))}


class Zero:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return np.zeros(len(X))


def test_a_constant_prediction_has_an_error_bar():
    keys = STUDY | {"noise_sd": 0, "dimensions": 1, "at": {"random": 50}, "replicates": 2000}
    study = run_study(**keys, estimators={"zero": Zero})
    assert abs(study.mse - 16 / 7) < 3 * study.mse_se < 0.1 * 16 / 7


def test_a_datasets_gap_is_paired_over_its_test_rows(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 2)), columns=["a", "b"])
    table["y"] = table.a + np.sin(2 * table.b) + rng.normal(size=500)
    train, test = table[:200], table[200:]
    test.to_csv(tmp_path / "test.csv", index=False)
    keys = {"response": "y", "standardize": False, "test_path": str(tmp_path / "test.csv")}
    fit = fit_dataset(data=train, estimators={"least_squares": {}, "knn": {"k": 9}}, **keys)
    a, b = (
        (model.fit(train[["a", "b"]], train.y).predict(test[["a", "b"]]) - test.y) ** 2
        for model in (LinearRegression(), KNeighborsRegressor(9))
    )
    assert ranked(Analysis(fit), "test_error")[0].gap == pytest.approx(
        (abs((a - b).mean()), (a - b).sem())
    )
    (of_k,) = ranked(Analysis(fit), "curve_cv_error")
    assert of_k.best == str(fit.best_k.item()) and of_k.tied and "1" not in of_k.tied
