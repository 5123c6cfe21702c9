"""`biasvar.plot`: its views, its looks, the user's own axes, and defaults that do not mislead."""

import io
import re
import warnings

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import awkward
from biasvar import BiasvarError, fit_dataset, plot, run_study
from text_boxes import drawn_texts, text_problems

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("awkward")]
NOISY = {"target": "linear", "n_train": 100, "dimensions": [1, 2, 4], "replicates": 100}


@pytest.fixture(scope="module")
def study():
    estimators = {"least_squares": {}, "ridge": {"penalty": [0.1, 10, 1000]}, "knn": {"k": 1}}
    return run_study(**NOISY, noise_sd=[0.5, 1], estimators=estimators)


@pytest.fixture(scope="module")
def fit():
    return fit_dataset(kind="gaussians", n_test=500)


def words_in(figure):
    return " | ".join(" ".join(text.get_text().split()) for text in drawn_texts(figure))


def has_curve(axes, values):
    drawn = [np.asarray(line.get_ydata(), float) for line in axes.lines]
    return any(curve.shape == values.shape and np.allclose(curve, values) for curve in drawn)


def saved(figure, kind):
    figure.savefig(file := io.BytesIO(), format=kind)
    return file.getvalue()


def test_a_view_shows_the_stored_numbers(study):
    view = {"x": "penalty", "y": "variance", "hue": "noise_sd", "col": "dimension"}
    figure = plot(study, **view, yscale="log", xlim=[0.01, 1e4], ylim=[1e-5, 1], title="Mine")
    assert [axes.get_title() for axes in figure.axes] == ["p = 1", "p = 2", "p = 4"]
    ridge = study["variance"].sel(estimator=study.family == "ridge", n_train=100)
    for axes, p in zip(figure.axes, (1, 2, 4), strict=True):
        assert all(has_curve(axes, ridge.sel(dimension=p, noise_sd=sd).values) for sd in (0.5, 1))
        assert axes.get_yscale() == "log"
        assert (axes.get_xlim(), axes.get_ylim()) == ((0.01, 1e4), (1e-5, 1))
    assert "Mine" in words_in(figure) and "noise sd = 0.5" in words_in(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "penality"}, "did you mean 'penalty'"),
        ({"y": "loss"}, "no 'loss'"),
        ({"x": "dimension", "hue": "dimension"}, "shown twice"),
        ({"yscale": "log", "ylim": [0, 1]}, "above 0"),
        ({"widht": "8cm"}, "did you mean 'width'"),
        ({"width": 8.5}, "width"),
        ({"preset": "paper", "font_size": 20}, "needs a width of at least"),
        ({"colors": {"bias": "reddish"}}, "not a colour"),
        ({"font": "DejaVu Serf"}, "did you mean 'DejaVu Serif'"),
        ({"style": "none.mplstyle"}, "missing"),
        ({"figure": "bayes"}, "it has: bias_variance"),
        ({"ax": 3}, "Matplotlib axes"),
    ],
)
def test_a_bad_option_is_named(study, options, message):
    with pytest.raises(BiasvarError, match=message):
        plot(study, **options)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_it_draws_into_the_users_axes_alone(study, fit, language, layout):
    figure = Figure(figsize=(11, 9), layout=layout)
    (left, right), (below, untouched) = figure.subplots(2, 2)
    one = study.sel(estimator="knn(k=1)", noise_sd=1)
    assert plot(one, ax=left, y="mse", language=language) is figure
    plot(fit, "knn(k=15)", ax=right, language=language)
    plot(study, ax=below, y="mse", x="penalty", col="noise_sd", language=language)
    assert has_curve(left, one["mse"].values.ravel()) and right.collections
    assert not untouched.has_data() and not figure.texts and not figure.legends
    assert tuple(figure.get_size_inches()) == (11, 9)
    with warnings.catch_warnings(action="error"):  # such as a missing glyph
        saved(figure, "png")


def test_it_changes_no_settings(study, fit):
    mpl.get_backend()  # pyplot resolves this setting at its first use, whichever test that is
    with mpl.rc_context({"lines.linewidth": 7, "font.family": "serif"}):
        before = dict(dict.items(mpl.rcParams)), len(mpl.font_manager.fontManager.ttflist)
        for figure in plot(study, language="zh"), plot(fit, preset="slide"):
            saved(figure, "pdf")
            assert max(line.get_linewidth() for line in figure.axes[0].lines) < 7
        assert before == (dict(dict.items(mpl.rcParams)), len(mpl.font_manager.fontManager.ttflist))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_pdf_has_truetype_and_an_svg_has_text(fit, language):
    figure = plot(fit, "error_vs_k", preset="paper", language=language)
    pdf = saved(figure, "pdf")
    assert set(re.findall(rb"/FontFile\d?|/Type3", pdf)) == {b"/FontFile2"}
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) == pytest.approx(8.5 / 2.54 * 72)
    label = {"en": "Training error", "zh": "训练错误率"}[language]
    assert f">{label}</text>" in saved(figure, "svg").decode()


def test_the_keys_of_a_look(fit, study, tmp_path):
    slide = Image.open(io.BytesIO(saved(plot(fit, "error_vs_k", preset="slide"), "png")))
    assert slide.width == 1920 and slide.height <= 1080
    style = tmp_path / "my.mplstyle"
    style.write_text("axes.facecolor: ffeedd\nfont.family: DejaVu Serif\n")
    keys = {"width": "120mm", "font_size": 9, "titles": False, "colors": {"training": "#123456"}}
    figure = plot(fit, "error_vs_k", style=style, **keys)
    axes = figure.axes[0]
    assert figure.get_figwidth() == pytest.approx(120 / 25.4) and not figure.texts
    assert to_hex(axes.get_facecolor()) == "#ffeedd" and axes.lines[0].get_color() == "#123456"
    assert (axes.xaxis.label.get_size(), axes.xaxis.label.get_fontname()) == (9, "DejaVu Serif")
    assert not list(text_problems(figure))
    assert "Bayes" in words_in(plot(fit))
    assert "Bayes" not in words_in(plot(fit, bayes_boundary=False))
    style.write_text("axes.facecolour: red\n")
    with pytest.raises(BiasvarError, match="facecolour"):
        plot(study, style=style)


def test_panels_share_a_scale_and_maps_are_square(fit):
    study = run_study(**NOISY, noise_sd=1, estimators={"least_squares": {}, "knn": {"k": 1}})
    assert len({axes.get_ylim() for axes in plot(study).axes}) == 1
    panels = Figure().subplots(1, 2)
    plot(study, ax=panels)
    assert panels[0].get_ylim() == panels[1].get_ylim()
    assert plot(fit).axes[0].get_aspect() == 1


def test_a_spike_gets_a_log_axis_and_infinity_a_mark():
    figure = plot(awkward.result("double_descent"), "best")
    assert figure.axes[0].get_yscale() == "log" and "Infinite" in words_in(figure)


def test_a_large_sweep_keeps_the_best_of_each_cell():
    study = awkward.result("large_sweep")
    figure = plot(study, y="mse", col="n_train")
    least = study["mse"].isel(estimator=study.mse_exact.fillna(study.mse).argmin("estimator"))
    for axes, n in zip(figure.axes, study.n_train.values, strict=True):
        assert has_curve(axes, least.sel(n_train=n).values)
    rings = plot(study.sel(n_train=600, dimension=3), x="k", y="mse")
    assert "Minimum" in words_in(rings)
    exact = study["mse_exact"].sel(n_train=[600], dimension=3).min("estimator")
    assert has_curve(rings.axes[0], exact.values)


def test_titles_state_what_each_study_finds():
    bump, cubic = (run_study(target=name, replicates=4000) for name in ("bump", "cubic"))
    assert "bias drives up the error of 1-NN" in words_in(plot(bump))
    assert "variance drives up the error of 1-NN" in words_in(plot(cubic))
    assert "goes from 1.00 to 0.006" in words_in(plot(bump, "mean_prediction"))


def test_a_target_from_python_is_named():
    def wave(X):
        return np.sin(X[:, 0])

    assert "wave" in words_in(plot(run_study(target=wave, dimensions=[1, 2], replicates=50)))


def test_a_cell_that_was_left_out_is_named():
    study = run_study(**NOISY | {"n_train": [3, 30]}, estimators={"knn": {"k": [1, 25]}})
    with pytest.raises(BiasvarError, match="N is too small"):
        plot(study.sel(estimator="knn(k=25)", n_train=3))
