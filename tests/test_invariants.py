"""Identities that hold for random configs which combine features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from biasvar import run_study
from biasvar.storage.contents import Contents

ENTRIES = {
    "least_squares": {},
    "knn": {"k": [1, 3]},
    "ridge": {"penalty": [0.1, 1e4], "tune": {"folds": 3}},
    "lasso": {"alpha": 0.1},
    "kernel": {"bandwidth": [0.3, 1], "tune": {"validation": 7}},
    "polynomial": {"degree": 1, "replicates": 37},
    "constant": DummyRegressor(strategy="constant", constant=0.3),
    "shrunk": Ridge(1e3),
    "smoother": {"class": Ridge(2), "linear": True},
    "random": ExtraTreeRegressor(max_depth=3),
    "tree": {"class": DecisionTreeRegressor, "params": {"max_depth": [1, 2]}, "tune": {"folds": 2}},
}


def draw_config(seed):
    """Return a study's keys, and one further entry for its estimators."""
    rng = np.random.default_rng(seed)

    def choose(*options):
        return options[rng.integers(len(options))]

    keys = {"seed": seed, "n_train": choose(12, 30, [15, 400]), "dimensions": choose(2, 3)}
    keys |= {"replicates": choose(9, 14, 22), "train_error": choose(False, False, True)}
    keys |= {
        "at": choose(0.5, {"random": 6}, {"random": 25}),
        "keep_predictions": choose(True, None),
    }
    keys |= {"design": choose("random", "random", "fixed")}
    entries, distance = dict(ENTRIES), choose(1, 3, 7)
    if choose(True, False):
        keys |= {
            "target": choose("cubic", "linear", "bump", "step"),
            "noise_sd": choose(0, 1, [0, 1]),
        }
    else:
        keys["loss"] = choose("zero_one", "log", "squared")
        class_count = choose(2, 3) if keys["loss"] == "zero_one" else 2
        keys["classes"] = {"means": (distance * np.eye(class_count, 2)).tolist()}
        entries["bayes"] = GaussianNB(var_smoothing=1e-2)
    *names, further = rng.choice(list(entries), 3, replace=False).tolist()
    return keys | {"estimators": {name: entries[name] for name in names}}, {
        further: entries[further]
    }


def assert_same_terms(actual, expected):
    for name in Contents.stored(expected).terms.names():
        values = actual[name].sel(estimator=expected.estimator)
        assert_allclose(values, expected[name], rtol=1e-8, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("seed", range(40))
def test_terms_add_up_and_depend_on_their_estimator_alone(seed):
    keys, further_entry = draw_config(seed)
    study = run_study(**keys)
    terms = Contents.stored(study).terms
    total = sum(term.sign * study[term.name] for term in terms if term.role in ("level", "part"))
    is_withheld = total.isnull() & np.isinf(study[terms.whole])
    assert_allclose(total.where(~is_withheld, np.inf), study[terms.whole], atol=1e-12)
    for name in {*terms.names()} - {"bias2", "bias", "bias_inflation"}:
        assert not (study[name] < 0).any(), name
    keys_with_further = keys | {"estimators": keys["estimators"] | further_entry}
    assert_same_terms(run_study(**keys_with_further), study)
    assert_same_terms(run_study(**keys, block_size=1 + seed % 7), study)


@pytest.mark.slow
def test_n_jobs_changes_no_term():
    for seed in range(40, 52):
        keys, _ = draw_config(seed)
        assert run_study(**keys, n_jobs=2).identical(run_study(**keys)), seed
