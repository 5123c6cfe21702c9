"""On random studies, titles, tables and closing lines agree, and each is true of the numbers."""

import re

import numpy as np
import pytest
import xarray as xr

from biasvar import compare, plot, run_study
from biasvar.analysis.analysis import Analysis
from biasvar.analysis.trends import course
from biasvar.figures.arrangement import arrange
from biasvar.figures.settings import View
from biasvar.figures.study_rows import STUDY, study_rows
from biasvar.figures.titles import TITLES
from biasvar.report import tables, verdicts
from biasvar.text.describe import Describer
from text_boxes import drawn_texts

WORDS = Describer()


def title(study, kind, view):
    analysis = Analysis(study)
    words = WORDS.about(analysis.contents)
    rows = study_rows(analysis, words, view, view.y, kind == "best", False).assign(**{STUDY: ""})
    shown = arrange(rows, view.y, view, list(analysis.contents.grid), 6)
    return TITLES[kind](words, analysis, shown)


def random_keys(seed):
    rng = np.random.default_rng(seed)
    keys = {"target": str(rng.choice(["bump", "cubic", "linear", "sine"])), "seed": seed}
    keys |= {"noise_sd": float(rng.choice([0.05, 0.3, 1])), "at": {"random": 6}, "n_train": 40}
    return rng, keys | {"replicates": int(rng.choice([40, 400]))}


def test_a_title_names_a_winner_just_where_the_table_and_the_closing_lines_do():
    outcomes = set()
    for seed in range(30):
        rng, keys = random_keys(seed)
        penalty = float(rng.choice([0.01, 0.1, 3, 30]))
        estimators = {"least_squares": {}, "ridge": {"penalty": penalty}}
        study = run_study(**keys, dimensions=[2, 3, 5], estimators=estimators)
        table = tables.of_standings(WORDS, Analysis(study)).stored
        lines = verdicts.of_study(WORDS, Analysis(study))
        assert ["leads" in line.remark for line in lines] == list(table.verdict == "clear")
        has_winner = (table.verdict == "clear").all() and table.best_estimator.nunique() == 1
        found = re.fullmatch(
            r"The MSE of (.*) is (\S+).* times that of .*",
            title(study, "best", View("dimension", ["mse"])),
        )
        assert bool(found) == has_winner
        outcomes.add(has_winner)
        if found:
            gap = compare(study, table.runner_up[0], table.best_estimator[0])
            assert (gap.mse_difference > 0).all() and float(found[2]) > 1
            assert found[1].startswith(table.runner_up[0][:5])
    assert outcomes == {True, False}


def test_a_stated_trend_is_true_of_the_numbers():
    stated = set()
    for seed in range(60):
        rng, keys = random_keys(seed)
        x, sweep = [
            (
                "dimension",
                {
                    "dimensions": [1, 2, 4, 8],
                    "estimators": {"knn": {"k": int(rng.choice([1, 20]))}},
                },
            ),
            (
                {"knn": "k"},
                {"dimensions": 2, "estimators": {"knn": {"k": [1, 3, int(rng.choice([6, 39]))]}}},
            ),
            (
                "n_train",
                {"dimensions": 2, "n_train": [12, 40, 400], "estimators": {"least_squares": {}}},
            ),
        ][seed % 3]
        study = run_study(**keys | sweep)
        text = title(study, "errors", View(x, ["mse", "bias2", "variance"]))
        study = study.squeeze()
        mse = study.mse.values
        if found := re.search("(bias|variance) (drives up|remains)", text):
            name = found[1].replace("bias", "bias2")
            part, se = study[name].values, study[f"{name}_se"].values
            if found[2] == "remains":
                assert mse[-1] < mse[0] and part[-1] > mse[-1] / 2
                assert part[-1] - part[0] < 2 * (se[0] + se[-1])
            else:
                assert part[-1] - part[0] > (mse[-1] - mse[0]) / 2 > 0
            stated.add(found[2])
        elif "is least" in text:
            assert 0 < mse.argmin() < len(mse) - 1
            stated.add("least")
    assert stated == {"remains", "drives up", "least"}


def test_bias_that_grows_is_not_said_to_remain():
    keys = {
        "target": "linear",
        "noise_sd": 1,
        "n_train": 12,
        "dimensions": 6,
        "at": {"random": 20},
    }
    study = run_study(**keys, estimators={"ridge": {"penalty": [0.01, 0.1, 1000]}})
    assert study.bias2[-1] > max(10 * study.bias2[0], study.variance[-1] * 2)
    text = title(study, "errors", View({"ridge": "penalty"}, ["mse", "bias2", "variance"]))
    assert study.mse[-1] < study.mse[0] and text.startswith("Bias and variance of")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1, 3], "rises"),
        ([0, 1, 2.5], "level"),
        ([3, 0, 9], "dips"),
        ([0, 9, 1], "peaks"),
        ([9, 10, 0], "falls"),
        ([0, 8, 4, 9], "wavers"),
        ([0, np.inf, 1], "unknown"),
    ],
)
def test_a_course_counts_only_beyond_two_standard_errors(values, expected):
    variables = {"error": ("k", values), "error_se": ("k", np.ones(len(values)))}
    analysis = Analysis(xr.Dataset(variables, {"k": range(len(values))}, {"config": "{}"}))
    assert course(analysis, "error", analysis.places("error")).kind == expected


class Spline:
    def __init__(self, df):
        self.df = df

    def fit(self, X, y):
        self.coefficients = np.polyfit(X[:, 0], y, self.df)

    def predict(self, X):
        return np.polyval(self.coefficients, X[:, 0])


def test_the_users_keys_keep_their_names_and_a_count_is_called_one():
    keys = {"target": {"function": "linear", "params": {"nonzero": 3}}, "dimensions": 3}
    estimators = {"spline": {"class": Spline, "params": {"df": [1, 2, 3]}}}
    figure = plot(run_study(**keys, n_train=30, replicates=20, estimators=estimators))
    assert figure.axes[0].get_xlabel() == "df"
    assert "non-zero slopes = 3" in " ".join(
        " ".join(t.get_text() for t in drawn_texts(figure)).split()
    )


def test_an_unresolved_value_is_marked_where_it_lies():
    study = run_study(target="bump", dimensions=[3, 5, 20], replicates=300)
    (marks,) = (
        line
        for line in plot(study, y=["mse", "variance"], yscale="linear").axes[0].lines
        if line.get_gid() == "unresolved"
    )
    assert study.variance_se.isnull().values.ravel().tolist() == [False, False, True]
    assert marks.get_xdata() == 20 and marks.get_ydata() < 0.05


def test_a_squared_loss_of_classes_is_called_a_brier_score():
    keys = {"classes": {"means": [[0], [2]]}, "loss": "squared", "dimensions": 1, "replicates": 40}
    study = run_study(**keys, estimators={"knn": {"k": 5}})
    words = WORDS.about(Analysis(study).contents)
    (verdict,) = verdicts.of_study(WORDS, Analysis(study))
    said = " ".join(
        [verdicts.sentence(words, verdict), *(t.get_text() for t in drawn_texts(plot(study)))]
    )
    assert "excess Brier score" in said and "MSE" not in said and "quared error" not in said


def test_a_choice_that_hardly_varies_is_named():
    keys = {"target": "linear", "noise_sd": 0.1, "dimensions": 2, "n_train": 30, "replicates": 40}
    study = run_study(**keys, estimators={"ridge": {"penalty": [0.01, 1000], "tune": {}}})
    remark = verdicts.of_study(WORDS, Analysis(study))[-1].remark
    assert re.search(r"chooses ridge .*0\.01.* most often, in 100% of", remark)
