"""No text is clipped, overprinted or under 7 pt, in any figure, language or preset."""

import pytest

import awkward
import biasvar
from biasvar.api.plotting import figures_of
from text_boxes import text_problems

pytestmark = pytest.mark.slow

LOOKS = [(preset, language) for preset in ("paper", "slide") for language in ("en", "zh")]
every_look = pytest.mark.parametrize(("preset", "language"), [*LOOKS, ("screen", "en")])


def problems(result, **options):
    return [
        f"{name}: {problem}"
        for name in figures_of(result)
        for problem in text_problems(biasvar.plot(result, name, dpi=80, **options))
    ]


@pytest.mark.xdist_group("default")
@every_look
def test_the_default_figures(default_run, preset, language):
    names = [
        "geometry",
        "fits/gaussians",
        "fits/mixture",
        "resamples/gaussians",
        "resamples/mixture",
    ]
    names += [f"studies/{path.stem}" for path in default_run.folder.glob("data/studies/*.nc")]
    results = [default_run.open(name) for name in names]
    results.append([default_run.open(f"studies/noisy_{name}") for name in ("linear", "cubic")])
    assert [
        problem
        for result in results
        for problem in problems(result, preset=preset, language=language)
    ] == []


@pytest.mark.xdist_group("awkward")
@pytest.mark.parametrize(("preset", "language"), LOOKS)
@pytest.mark.parametrize("name", awkward.NAMES)
def test_awkward_figures(name, preset, language):
    assert problems(awkward.result(name), preset=preset, language=language) == []


def test_the_check_sees_each_kind_of_problem():
    figure = biasvar.plot(awkward.result("bars"), dpi=80)
    for x, text, size in (0.5, "one", 9), (0.5, "two", 9), (0.999, "outside", 9), (0.1, "tiny", 6):
        figure.text(x, 0.5, text, size=size)
    found = set(text_problems(figure))
    assert {"'one' overlaps 'two'", "'outside' is clipped", "'tiny' is under 7 pt"} <= found
