"""The default run passes validation, and validation rejects what it should."""

import shutil

import pytest
import xarray as xr
from PIL import Image

from figure_images import image_problems
from figure_numbers import number_problems
from project import ROOT, Project
from reference_values import reference_problems

pytestmark = pytest.mark.xdist_group("default")
BUMP, MAP = "studies/bump/bias_variance.png", "datasets/gaussians/least_squares.png"


@pytest.fixture
def copy(default_run, tmp_path):
    shutil.copytree(
        default_run.folder, tmp_path / "run", ignore=shutil.ignore_patterns(".snakemake")
    )
    return Project(tmp_path / "run")


def images(project):
    return "\n".join(
        image_problems(project.folder / "figures", ROOT / "figures", project.folder / "diff")
    )


def redraw_with_fault(project, module, old, new, figure):
    project.checkout = project.folder.parent / "checkout"
    for part in "scripts", "workflow", "config":
        shutil.copytree(ROOT / part, project.checkout / part)
    path = project.checkout / "scripts/biasvar/figures" / module
    source = path.read_text(encoding="utf-8")
    assert old in source
    path.write_text(source.replace(old, new), encoding="utf-8")
    project.run(f"figures/{figure}")


def test_the_default_run_is_valid(default_run):
    assert images(default_run) == ""
    assert list(number_problems(default_run.folder)) == []
    assert list(reference_problems(default_run.folder / "data")) == []


def test_a_missing_or_blank_figure_is_rejected(copy):
    (copy.folder / "figures" / MAP).unlink()
    path = copy.folder / "figures" / BUMP
    Image.new("RGB", Image.open(path).size, "white").save(path)
    assert f"{MAP}: committed, but the workflow did not make it" in images(copy)
    assert f"{BUMP}: " in images(copy) and (copy.folder / "diff" / BUMP).exists()
    assert list(number_problems(copy.folder)) == [f"{BUMP}: no numbers in it"]


def test_swapped_curves_are_rejected(copy):
    swap = (
        'term = {"bias2": "variance", "variance": "bias2"}.get(term, term)\n    x, y, se, exact = '
    )
    redraw_with_fault(copy, "study.py", "x, y, se, exact = ", swap, BUMP)
    assert images(copy).startswith(BUMP) and (copy.folder / "diff" / BUMP).exists()
    assert f"{BUMP}: the series 'Variance' shows bias2" in "\n".join(number_problems(copy.folder))


def test_a_curve_that_is_drawn_too_high_is_rejected(copy):
    redraw_with_fault(copy, "curves.py", "axes.plot(x, y, ", "axes.plot(x, 1.001 * y, ", BUMP)
    assert f"{BUMP}: the series 'MSE' is not what" in "\n".join(number_problems(copy.folder))


def test_a_moved_boundary_is_rejected(copy):
    redraw_with_fault(
        copy, "regions.py", "LineCollection(loops,", "LineCollection([a + 0.1 for a in loops],", MAP
    )
    assert MAP in images(copy) and (copy.folder / "diff" / MAP).exists()
    assert f"{MAP}: the boundary is not where" in "\n".join(number_problems(copy.folder))


def test_a_wrong_stored_number_is_rejected(copy):
    path = copy.folder / "data/studies/cubic.nc"
    study = xr.load_dataset(path)
    study["variance"].values *= 1.02
    study.to_netcdf(path)
    problems = "\n".join(reference_problems(copy.folder / "data"))
    assert "from its exact value" in problems and "not 0.21782" in problems
