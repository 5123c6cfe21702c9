"""Figures as a lecturer uses them: exact maps that hold still, layers, styles and pyplot."""

import matplotlib.pyplot as plt
import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.path import Path
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import biasvar
from biasvar import BiasvarError, fit_dataset, plot, resample_dataset, run_study
from biasvar.analysis.analysis import Analysis
from biasvar.analysis.regions import of_estimator, of_frame
from biasvar.figures.wrapping import wrapped
from text_boxes import drawn_texts, text_problems

ESTIMATORS = {"least_squares": {}, "knn": {"k": [1, 15]}, "tree": DecisionTreeClassifier}


@pytest.fixture(scope="module")
def fit():
    return fit_dataset(kind="mixture", seed=37, n_test=500, estimators=ESTIMATORS)


@pytest.fixture(scope="module")
def studies():
    return [
        run_study(target=name, dimensions=[1, 5, 10], replicates=500) for name in ("bump", "cubic")
    ]


def classes_at(regions, points):
    """By the winding number, as Matplotlib fills them."""
    found = np.zeros(len(points), int)
    for c, loops in regions.items():
        turns = [np.sign(np.sum(x[:-1] * y[1:] - x[1:] * y[:-1])) for x, y in (a.T for a in loops)]
        inside = [Path(loop).contains_points(points) for loop in loops]
        found[np.array(turns) @ np.reshape(inside, (-1, len(points))) != 0] = c
    return found


def words(figure):
    return [" ".join(text.get_text().split()) for text in drawn_texts(figure)]


@pytest.mark.parametrize("seed", range(6))
def test_the_polygons_of_1_nn_and_least_squares_are_exact(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 3
    X = rng.normal(size=(80, 2)) * [1, 30] + [1e4, 0]
    if seed > 3:  # on a lattice, four cells meet in each corner
        X = np.indices((8, 10)).reshape(2, -1).T * [1.0, 3.0]
    y = rng.integers(classes, size=80)
    keys = {
        "label": "y",
        "standardize": seed % 2 == 0,
        "estimators": {"least_squares": {}, "knn": {}},
    }
    analysis = Analysis(fit_dataset(data=pd.DataFrame(X, columns=["a", "b"]).assign(y=y), **keys))
    at = rng.uniform(X.min(0), X.max(0), (20_000, 2))
    scaler = StandardScaler(with_std=keys["standardize"]).fit(X)
    nearest = KNeighborsClassifier(1).fit(scaler.transform(X), y).predict(scaler.transform(at))
    assert_array_equal(classes_at(of_estimator(analysis, "knn(k=1)"), at), nearest)
    linear = biasvar.LeastSquares().fit(X, np.eye(classes)[y]).predict(at).argmax(1)
    assert_array_equal(classes_at(of_estimator(analysis, "least_squares"), at), linear)


def test_every_training_point_lies_in_the_region_that_the_fit_gives_it(fit):
    three = fit_dataset(means=[[0, 0], [1, 0], [0, 1]], n_test=10, estimators=ESTIMATORS)
    for result in fit, three:
        for label in result.estimator.values:
            found = classes_at(of_estimator(Analysis(result), label), result.shown_x.values)
            assert (found != result.shown_y).mean() == result.train_error.sel(estimator=label)
            assert_array_equal(found, result.shown_predicted.sel(estimator=label))
    frames = resample_dataset(kind="mixture", resamples=2, n_test=10)
    for k in 0, 1, 15:
        found = classes_at({1: of_frame(Analysis(frames), 3, k)}, frames.frame_x[3].values)
        assert (found != frames.frame_y).mean() == frames.frame_train_error[3].sel(frame_k=k)


@pytest.mark.slow
@pytest.mark.parametrize("look", [{}, {"preset": "slide"}, {"preset": "paper", "language": "zh"}])
def test_the_maps_of_a_dataset_hold_still(fit, look):
    figures = [plot(fit, name, dpi=60, **look) for name in ("bayes", *fit.estimator.values)]
    figures += [plot(fit, show=layers, dpi=60, **look) for layers in ([], "points", ["regions"])]
    places = [[*figure.bbox.size, *figure.axes[0].get_window_extent().bounds] for figure in figures]
    assert_allclose(places, [places[0]] * len(places), atol=1e-6)


def test_layers_and_lists(fit):
    points, regions = (plot(fit, "knn(k=1)", show=[layer]) for layer in ("points", "regions"))
    assert "The 200 training points" in words(points) and not points.axes[0].collections
    assert regions.axes[0].patches and not regions.axes[0].lines
    row = plot(fit, ["least_squares", "knn(k=1)", "bayes"])
    assert [axes.get_title()[:4] for axes in row.axes] == ["Leas", "1-NN", "Baye"]
    for arguments, keywords in (
        (["error_vs_k"], {"show": "points"}),
        ([["bayes", "error_vs_k"]], {}),
    ):
        with pytest.raises(BiasvarError, match="maps"):
            plot(fit, *arguments, **keywords)


def test_the_ringed_error_is_explained_and_the_users_classifier_is_there(fit):
    text = " ".join(words(plot(fit, "error_vs_k")))
    assert "tree, test error" in text and "tends to be too low" in text
    assert f"{fit.best_k_error:.3f}" in text


def test_predictions_share_their_scale(studies):
    left, right = plot(studies).axes
    assert left.get_xlim() == right.get_xlim()
    bump, cubic = (plot(study, "mean_prediction").axes[0].get_ylim() for study in studies)
    assert_allclose(bump, cubic, atol=0.002)


def test_a_slide_has_no_small_print_and_a_term_keeps_its_colour(studies):
    assert len(plot(studies[0], preset="slide").texts) == 1
    colors = [
        {to_hex(line.get_color()) for line in plot(studies[0], y=y).axes[0].lines}
        for y in ("variance", ["bias2", "variance"])
    ]
    assert colors[0] < colors[1]


def test_no_text_ends_in_a_lone_word():
    assert wrapped("aa bb cc dd ee", 11, len) == "aa bb cc\ndd ee"
    assert wrapped("1-NN: error 0.146", 12, len) == "1-NN:\nerror 0.146"
    assert wrapped("my_tree(max_depth=3)", 14, len) == "my_tree\n(max_depth=3)"
    assert wrapped("偏差推高了最近邻的误差", 10, len) == "偏差推高了最近\n邻的误差"


@pytest.mark.slow
@pytest.mark.parametrize("style", ["dark_background", "ggplot", "seaborn-v0_8", "fivethirtyeight"])
def test_named_styles_are_legible(fit, studies, style):
    for figure in (
        plot(fit, "error_vs_k", style=style),
        plot(studies[0], "neighbor_distance", style=style),
    ):
        paper = figure.axes[0].get_facecolor()[:3]
        assert to_hex(paper) == to_hex(matplotlib.style.library[style]["axes.facecolor"])
        inks = [line.get_color() for line in figure.axes[0].lines]
        inks += [text.get_color() for text in drawn_texts(figure)]
        assert (
            min(abs(np.dot(np.subtract(to_rgb(ink), paper), (0.3, 0.6, 0.1))) for ink in inks)
            > 0.25
        )
        assert not list(text_problems(figure))


@pytest.mark.slow
def test_pyplot_shows_the_figures_and_a_loop_does_not_hoard_them(studies):
    plt.close("all")
    figures = [plot(studies[0], dpi=30, titles=False) for _ in range(22)]
    assert plt.gcf() is figures[-1] and 10 < len(plt.get_fignums()) < 20


def test_a_ratio_names_its_estimator():
    study = run_study(
        target="linear",
        noise_sd=1,
        dimensions=[1, 2],
        replicates=50,
        estimators={"least_squares": {}, "knn": {}},
    )
    assert "EPE ratio of 1-NN to least squares" in words(plot(study, "epe_ratio", titles=False))


def test_a_summary_has_a_row_for_each_estimator_and_cell_that_ran():
    study = run_study(
        target="cubic", n_train=[3, 30], dimensions=[1, 2], estimators={"knn": {"k": [1, 5]}}
    )
    table = biasvar.summary(study).set_index(["estimator", "n_train", "dimension"])
    assert len(table) == 6 and table.shape[1] < 12
    for row, found in table.iterrows():
        cell = study.sel(dict(zip(table.index.names, row, strict=True)))
        assert (found.mse, found.variance_se) == (cell.mse, cell.variance_se)
    assert len(biasvar.summary(study.sel(n_train=30, dimension=2))) == 2
    with pytest.raises(BiasvarError, match="no estimators"):
        biasvar.summary(biasvar.compute_geometry(replicates=2))
