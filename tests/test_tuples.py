"""A config has only lists, and some parameters need a tuple."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from biasvar import BiasvarError, run_study
from biasvar.config import yaml_text
from biasvar.config.study import Study
from biasvar.estimators.foreign import Maker

KEYS = {"target": "cubic", "n_train": 20, "dimensions": 2, "replicates": 3, "at": 0.5}
SCALER, RIDGE = "sklearn.preprocessing.MinMaxScaler", "sklearn.linear_model.Ridge"


def scaled(feature_range):
    return {"steps": [{"class": SCALER, "params": {"feature_range": feature_range}}, RIDGE]}


def pipeline(feature_range=(0, 1)):
    return make_pipeline(MinMaxScaler(feature_range), Ridge())


def predictions(entry):
    return run_study(**KEYS, estimators={"e": entry}).first_predictions.values


@pytest.mark.parametrize(
    "entry",
    [
        scaled([[-3, 3]]),
        scaled({"tuple": [-3, 3]}),
        scaled((-3, 3)),
        {"steps": [SCALER, RIDGE], "params": {"minmaxscaler__feature_range": [[-3, 3]]}},
        {"steps": [scaled([[-3, 3]])]},
        {"class": pipeline(), "params": {"minmaxscaler__feature_range": [[-3, 3]]}},
        {"steps": [{"class": MinMaxScaler(), "params": {"feature_range": [[-3, 3]]}}, RIDGE]},
        pipeline((-3, 3)),
    ],
)
def test_a_scaler_gets_its_tuple_and_so_does_the_stored_config(entry):
    study = run_study(**KEYS, estimators={"e": entry})
    assert_array_equal(study.first_predictions, predictions(pipeline((-3, 3))))
    again = run_study(**json.loads(study.config))
    assert_array_equal(again.first_predictions, study.first_predictions)


@pytest.mark.parametrize("sweep", [[[0, 1], [-3, 3]], [(0, 1), (-3, 3)]])
def test_tuples_can_be_swept(sweep):
    study = run_study(**KEYS, estimators={"e": scaled(sweep)})
    expected = [predictions(pipeline(ends))[0] for ends in ((0, 1), (-3, 3))]
    assert_array_equal(study.first_predictions, expected)
    assert_array_equal(run_study(**json.loads(study.config)).estimator, study.estimator)


class Takes:
    def __init__(self, plain=None, box=((0, 1),), pair: tuple[int, int] | None = None):
        self.given = plain, box, pair

    fit = predict = None


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ("{plain: [[1]], box: [[[2, 3]]], pair: [[4, 5]]}", ([1], ((2, 3),), (4, 5))),
        ("{plain: {a: [{tuple: [1, [2]]}]}}", ({"a": [(1, [2])]}, ((0, 1),), None)),
    ],
)
def test_a_list_stays_one_unless_a_tuple_is_asked_for(params, expected):
    entry = {"class": Takes, "params": yaml_text.load(params, "params")}
    (estimator,) = Study(**KEYS, estimators={"e": entry}).expanded
    assert Maker(estimator)._new(0).given == expected


def test_a_target_gets_its_tuple_and_so_does_the_stored_config(here):
    (here / "m.py").write_text("def f(X, pair): return X[:, 0] * {(1, 2): 4}[pair]")
    target = {"function": "m.py:f", "params": {"pair": (1, 2)}}
    study = run_study(**KEYS | {"target": target})
    assert np.ravel(run_study(**json.loads(study.config)).truth) == [2]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([0, 1], r"feature_range takes a tuple.*\[\[0, 1\]\]"),
        ("(0, 1)", "feature_range takes a tuple"),
        ({"tuple": 3}, "`tuple` needs a list"),
    ],
)
def test_what_is_no_tuple_is_told_how_to_write_one(given, cause):
    with pytest.raises(BiasvarError, match=cause):
        predictions(scaled(given))
