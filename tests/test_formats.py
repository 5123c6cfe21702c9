"""Results that earlier releases stored still open whole, and are drawn and compared."""

import gzip
import json

import netCDF4
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import biasvar
from biasvar.api.plotting import figures_of
from project import ROOT
from text_boxes import text_problems

FORMATS = ROOT / "tests/formats"
SAMPLES = sorted(f"{path.parent.name}/{path.name[:-6]}" for path in FORMATS.glob("*/*.nc.gz"))


def unpacked(folder, sample):
    path = folder / "old.nc"
    path.write_bytes(gzip.decompress((FORMATS / f"{sample}.nc.gz").read_bytes()))
    return path


def holds_all_of(new, old):
    if not isinstance(old, dict):
        return new == old
    return all(key in new and holds_all_of(new[key], value) for key, value in old.items())


@pytest.mark.parametrize("sample", SAMPLES)
def test_it_opens_whole(tmp_path, sample):
    result = biasvar.open_result(unpacked(tmp_path, sample))
    with netCDF4.Dataset(tmp_path / "old.nc") as file:
        attrs = dict(vars(file))
        assert holds_all_of(json.loads(result.config), json.loads(attrs.pop("config")))
        assert holds_all_of(result.attrs, attrs)
        for name, stored in file.variables.items():
            described = {key: text for key, text in vars(stored).items() if key != "coordinates"}
            assert (result[name].dims, result[name].attrs) == (stored.dimensions, described)
            assert_array_equal(result[name], stored[...])
    result.to_netcdf(tmp_path / "again.nc")
    xr.testing.assert_identical(biasvar.open_result(tmp_path / "again.nc"), result)


@pytest.mark.slow
@pytest.mark.parametrize("sample", [name for name in SAMPLES if name != "1/dataset"])
def test_it_is_drawn_even_if_xarray_opened_it(tmp_path, sample):
    result = xr.load_dataset(unpacked(tmp_path, sample))
    figures = [biasvar.plot(result, name, dpi=80) for name in figures_of(result)]
    assert figures and [problem for figure in figures for problem in text_problems(figure)] == []


@pytest.mark.parametrize("sample", ["1/study_random_points", "2/study", "3/study"])
def test_a_study_can_be_compared_and_run_again(tmp_path, sample):
    study = biasvar.open_result(unpacked(tmp_path, sample))
    found = biasvar.compare(study, "knn(k=3)", "least_squares").isel(dimension=0)
    stored = study.sel(estimator="knn(k=3)").isel(dimension=0)
    assert_allclose(found.mse_ratio_se, stored.mse_ratio_se)
    again = biasvar.run_study(seed=study.seed, **json.loads(study.config))
    assert_allclose(again.first_predictions, study.first_predictions)


def test_a_dataset_without_its_pairing_is_not_compared(tmp_path):
    with pytest.raises(biasvar.BiasvarError, match="run it again"):
        biasvar.compare(biasvar.open_result(unpacked(tmp_path, "2/fit")), "knn(k=1)", "knn(k=3)")


def test_a_truncated_or_foreign_file_is_named(tmp_path):
    (tmp_path / "cut.nc").write_bytes(unpacked(tmp_path, "1/study").read_bytes()[:-100])
    xr.Dataset({"mse": 1}).to_netcdf(tmp_path / "other.nc")
    for name, cause in ("cut", "damaged"), ("other", "not a biasvar result"):
        with pytest.raises(biasvar.BiasvarError, match=f"{name}.nc is .*{cause}"):
            biasvar.open_result(tmp_path / f"{name}.nc")
