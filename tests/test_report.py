"""The report, in a real browser."""

import io

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from biasvar.report import images
from biasvar.text.numbers import with_error
from browsing import column, copied, opened
from project import Project

pytestmark = pytest.mark.xdist_group("default")


def verdicts(page):
    return page.locator(".verdict").all_inner_texts()


@pytest.mark.parametrize("width", [1366, 390])
def test_it_fits_the_screen_and_shows_every_figure(browser, default_run, width):
    assert (default_run.folder / "figures/report.html").stat().st_size < 10**7
    with opened(browser, default_run, width) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        drawn = page.evaluate("[...document.images].filter(i => i.naturalWidth).length")
        assert drawn == len(list((default_run.folder / "figures").rglob("*.png")))
        assert page.locator("math[display=block]").count() >= 12
        scales = page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")
        assert min(scales) * 10 * 150 / 72 > 8.9  # the smallest text has 10 pt, at 150 dpi
        page.evaluate("scrollTo(0, 9000)")
        assert page.locator("nav").bounding_box()["y"] == pytest.approx(0, abs=1)


def test_the_k_slider_and_the_samples(browser, default_run):
    stored, fit = default_run.open("resamples/mixture"), default_run.open("fits/mixture")
    with opened(browser, default_run) as page:

        def state():
            shapes = [page.get_attribute(f"#map-{m} .region", "d") for m in ("knn", "linear")]
            return *shapes, page.get_attribute("#test-marker", "cx")

        assert (
            page.inner_text("#map-knn .test") == f"{fit.test_error.sel(estimator='knn(k=15)'):.3f}"
        )
        before = state()
        page.press("#k-slider", "ArrowLeft")
        assert page.inner_text("#k-value") == "11"
        assert [a != b for a, b in zip(before, state(), strict=True)] == [True, False, True]
        page.click("#k-slider", position={"x": 2, "y": 10})
        page.press("#next-sample", "Enter")
        assert state()[1] != before[1] == page.get_attribute("#map-linear .earlier", "d")
        assert (
            page.inner_text("#map-knn .test") == f"{stored.frame_test_error[1].sel(frame_k=1):.3f}"
        )


def test_the_dimension_slider(browser, default_run):
    with opened(browser, default_run) as page:
        before = page.locator(".bars").first.get_attribute("d")
        page.press("#dimension-slider", "End")
        assert page.inner_text("#dimension-value") == "10"
        assert page.locator(".bars").first.get_attribute("d") != before
        for term in "bias2", "variance":
            shown = list(map(float, page.locator(f".histogram .{term}").all_inner_texts()))
            studies = (default_run.open(f"studies/{name}") for name in ("bump", "cubic"))
            stored = [study[f"{term}_exact"][0, 0, -1] for study in studies]
            assert_allclose(shown, stored, rtol=5e-3)
        assert (
            page.locator(".simulated_bias2").first.inner_text()
            == column(page, "study-bump", "Bias²")[-1]
        )
        ticks = [
            panel.locator("text").all_text_contents() for panel in page.locator(".histogram").all()
        ]
        assert ticks[0] == ticks[1]


def test_the_sliders_have_names_and_survive_the_back_button(browser, default_run, tmp_path):
    (tmp_path / "other.html").write_text("<!doctype html><meta charset=utf-8>")
    with opened(browser, default_run) as page:
        assert page.get_by_role("slider", name="Dimension p").count() == 1
        page.get_by_role("slider", name="Number of neighbours k").press("End")
        page.goto((tmp_path / "other.html").as_uri())
        page.evaluate("setTimeout(() => history.back())")
        page.wait_for_timeout(1000)
        ks = default_run.open("resamples/mixture").frame_k.values[1:]
        assert page.inner_text("#k-value") == str(ks[int(page.input_value("#k-slider"))])


def test_without_scripts_the_panels_show_their_first_frame(browser, default_run):
    def shown(page):
        paths = page.locator(".play path:not(.earlier)").all()
        return [path.get_attribute("d") for path in paths], page.locator(
            ".play b"
        ).all_inner_texts()

    with opened(browser, default_run) as page:
        expected = shown(page)
    with opened(browser, default_run, java_script_enabled=False) as page:
        assert shown(page) == expected and not page.is_visible("#k-slider")


def test_tables_show_and_copy_the_stored_numbers(browser, default_run):
    bump = default_run.open("studies/bump").squeeze()
    with opened(browser, default_run) as page:
        cell = column(page, "study-bump", "Bias²")[4]
        assert_allclose(
            [*map(float, cell.split("±"))], [bump.bias2[4], bump.bias2_se[4]], atol=5e-5
        )
        table = pd.read_csv(io.StringIO(copied(page, "study-bump", "CSV")))
        assert_allclose(table.variance_se, bump.variance_se)
        page.locator("#study-bump [role=status]:empty").wait_for(state="attached", timeout=4000)
        assert cell.replace("±", r"$\pm$") in copied(page, "study-bump", "LaTeX")
        biases = column(page, "study-noisy_linear", "Bias²")
        assert all(bias.startswith("≈ 0") for bias in biases[:10])
        assert not any("−" in bias for bias in biases)


def test_it_is_ordered_as_a_lesson(browser, default_run):
    fit = default_run.open("fits/gaussians")
    with opened(browser, default_run) as page:
        headings = "#studies > h3[id^='studies.']"
        order = [heading.get_attribute("id") for heading in page.locator(headings).all()]
        paragraphs, text = page.locator(f"{headings} + p").count(), page.inner_text("main")
    names = ["one_dimension", "bump", "cubic", "noisy_linear", "noisy_cubic", "step"]
    assert order == [f"studies.{name}" for name in names] and paragraphs == len(names)
    steps = (
        "cross-validation stands in",
        "Variance is how much",
        "Cross-validation chooses",
        "Bias²",
        "turns up again",
        "variance that helps",
        "Back to the two classes",
    )
    first = [text.lower().index(words.lower()) for words in steps]
    assert (
        first[:3] == sorted(first[:3]) and first[1] < first[3] and first[-3:] == sorted(first[-3:])
    )
    assert "Replicates needed" not in text
    taught = "hyperplane", "smooths", "Euclidean", "only lengthen", "covariances differ"
    numbers = f"RSS of {fit.rss:.2f}", *(f"{abs(value):.3f}" for value in fit.coefficients.values)
    assert [words for words in (*taught, *numbers) if words not in text] == []


def test_the_contents_list_every_heading(browser, default_run):
    with opened(browser, default_run) as page:
        headings = page.locator("main h2, main h3").all_inner_texts()
        page.click("nav summary")
        assert page.locator("nav ol a").all_inner_texts() == headings and len(headings) > 25
        page.click("nav ol a:has-text('Try it: the dimension')")
        assert 0 < page.locator("#play-dimension h3").bounding_box()["y"] < 200
        assert not page.is_visible("nav ol")


def test_the_default_verdicts_say_which_part_fails(browser, default_run):
    with opened(browser, default_run) as page:
        assert verdicts(page) == ["Partly true", "False here", "True here", "Partly true"]
        k, dimension, _, stability = page.locator(".claims td:nth-child(2)").all_inner_texts()
    assert "test error grows only beyond the best k" in k and "training" not in k
    assert "For the bump, the bias does not stay level" in dimension
    assert "For the bump, the variance falls again: a far neighbour" in dimension
    assert "“Accurate” fails for 1-NN on the two Gaussians," in stability


def test_prose_and_verdicts_follow_the_config_which_reproduces_the_run(browser, tmp_path):
    config = {
        "geometry": {"dimensions": [2, 4], "replicates": 10},
        "studies": {"s": {"target": "cubic", "dimensions": [1, 3]}},
        "figures": {"dpi": 40},
    }
    project = Project(tmp_path, config)
    project.run()
    with opened(browser, project) as page:
        assert "With p = 4, 1% of the data takes 31.6%" in page.inner_text("#curse")
        assert verdicts(page) == ["Partly true"]
        project.configure(page.text_content("#config"))
    assert project.jobs("-n") == set()


def test_a_users_table_gets_a_report_of_just_that_with_markup_as_text(browser, tmp_path):
    label = "</script><img src=x onerror=alert(1)>"
    project = Project(tmp_path, "datasets: {t: {path: t.csv, label: <i>y</i>, resamples: 5}}")
    rows = "".join(f"{i},{label if i % 2 else 'b'}\n" for i in range(40))
    project.write("t.csv", f"{label}_{{{{7*7}}}},<i>y</i>\n{rows}")
    project.run()
    with opened(browser, project) as page:
        headings = page.locator("h2").all_inner_texts()
        assert headings == ["Judging a method", "Data", "Reproduce this"]
        assert f"{label}_{{{{7*7}}}}" in page.inner_text("#tables")
        assert page.locator("i, img[src=x]").count() == 0


def test_figures_shrink_to_keep_the_page_small(default_run, monkeypatch):
    monkeypatch.setattr(images, "BUDGET", 100_000)
    uris = images.embedded(
        [str(p) for p in (default_run.folder / "figures/geometry").glob("*.png")]
    )
    assert len(uris) == 7 and sum(map(len, uris.values())) < 100_000 * 4 / 3 + 200


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.98738, 0.00012, "0.98738 ± 0.00012"),
        (2.5e-10, 1.1e-12, "(2.500 ± 0.011)×10⁻¹⁰"),
        (1234.5, 120, "1234 ± 120"),
        (1.0020243, 4e-8, "1.002024 ± 0.000001"),
        (1.0020243, 4e-16, "1.002"),
        (0, 0, "0"),
    ],
)
def test_rounding_follows_the_standard_error(value, se, text):
    assert with_error(value, se) == text
