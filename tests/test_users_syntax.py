"""How the user's code spells an import, an annotation or a mapping changes no number."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from biasvar import Ridge, run_study
from biasvar.pipeline.sources import excerpt
from project import Project

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

STUDY = {"target": "linear", "n_train": 20, "dimensions": 1, "replicates": 40}
FILES = {
    "shared.py": "import numpy as np\nrng = np.random.default_rng(1)",
    "helper.py": "import numpy as np, shared\nrng = np.random.default_rng(0)\n"
    "LEVEL = shared.rng.normal()",
}
MODEL = """
import shared
{top}
def draw():
    {inside}
    return helper.LEVEL + helper.rng.normal() + shared.rng.normal()
class InFit:
    def fit(self, X, y): self.level = draw()
    def predict(self, X): return X[:, 0] * 0 + self.level
class InPredict:
    def fit(self, X, y): pass
    def predict(self, X): return X[:, 0] * 0 + draw()
"""
EARLY = MODEL.format(top="import helper", inside="")
LATE = {
    "lazy": MODEL.format(top="lazy import helper", inside=""),
    "in a function": MODEL.format(top="", inside="import helper"),
}


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("model", ["InFit", "InPredict"])
@pytest.mark.parametrize("spelling", LATE)
def test_a_late_import_gives_the_draws_of_an_early_one(here, spelling, model, n_jobs):
    for name, code in (FILES | {"early.py": EARLY, "late.py": LATE[spelling]}).items():
        (here / name).write_text(code)
    early = run_study(**STUDY, estimators={"mine": {"class": f"early.py:{model}"}})
    late = run_study(**STUDY, estimators={"mine": {"class": f"late.py:{model}"}}, n_jobs=n_jobs)
    assert_array_equal(late.first_predictions, early.first_predictions)
    assert len(np.unique(late.first_predictions)) == 40


def test_an_edit_to_a_lazily_imported_helper_makes_a_result_stale(tmp_path):
    study = STUDY | {"estimators": {"mine": {"class": "model.py:InFit"}}}
    project = Project(tmp_path, {"studies": {"s": study}})
    for name, code in (FILES | {"model.py": LATE["lazy"]}).items():
        (tmp_path / name).write_text(code)
    project.run("data/studies/s.nc")
    before = project.open("studies/s").first_predictions
    (tmp_path / "helper.py").write_text(FILES["helper.py"] + " + 100")
    project.run("data/studies/s.nc")
    np.testing.assert_allclose(project.open("studies/s").first_predictions, before + 100)


class Annotated(Ridge):
    def __init__(self, penalty: ArrayLike = 1, pair: tuple[ArrayLike, int] | None = None):
        super().__init__(penalty)
        self.pair = pair
        assert not isinstance(pair, list)


def sloped(X: ArrayLike, slope: ArrayLike = 1):
    return slope * X[:, 0]


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    entry = {"class": Annotated, "params": {"pair": [[1, 2]]}}
    keys = STUDY | {"target": partial(sloped, slope=2), "at": 0.5}
    study = run_study(**keys, estimators={"entry": entry, "object": Annotated(), "plain": Ridge()})
    assert study.truth.item() == 1 and len(np.unique(study.mse)) == 1


def test_a_frozendict_serves_as_a_dict():
    def study(mapping):
        keys = STUDY | {"target": mapping(function=sloped, params=mapping(slope=[1, 2]))}
        return run_study(**keys, at=mapping(random=5), estimators=mapping(knn=mapping(k=3)))

    assert study(frozendict).identical(study(dict))


def test_the_source_listing_has_the_type_aliases_that_it_uses():
    source = "type Rows = list[float]\ntype Other = int\ndef f(X: Rows): return X"
    assert excerpt(source, "f")[1] == "type Rows = list[float]\ndef f(X: Rows): return X"
