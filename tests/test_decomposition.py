from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from biasvar import decompose_squared, decompose_zero_one
from biasvar.losses.sums import Sums


def test_small_cases():
    assert decompose_squared(1e9 + np.arange(3), 1e9)["variance"] == 1
    assert decompose_squared([0.25, 0.75], 0.5)["mse"] == 0.0625
    assert decompose_squared([0, 1], 0.5)["mse"] == 0.25
    perfect = decompose_squared([2, 2, 2], 2, noise_sd=0.5)
    assert [perfect[term] for term in ("bias2", "variance", "noise", "epe")] == [0, 0, 0.25, 0.25]
    terms = decompose_zero_one(["b", "b", "a"], "a")
    assert_allclose([terms["loss"], terms["bias"], terms["variance_helps"]], [2 / 3, 1, 1 / 3])


def test_terms_add_up_and_the_standard_error_of_a_mean_is_the_textbook_one():
    rng = np.random.default_rng(0)
    predictions, truth = rng.normal(1, 2, (200, 7)), rng.normal(size=7)
    terms, losses = decompose_squared(predictions, truth), ((predictions - truth) ** 2).mean(1)
    assert terms["mse"] == pytest.approx(losses.mean())
    assert terms["mse_se"] == pytest.approx(losses.std(ddof=1) / np.sqrt(200))
    assert terms["variance"] == pytest.approx(predictions.var(0, ddof=1).mean())


def test_a_bias_of_zero_is_estimated_without_bias_and_covered():
    rng = np.random.default_rng(1)
    runs = [decompose_squared(rng.normal(size=30), 0) for _ in range(2000)]
    bias2, se = (np.array([run[name] for run in runs]) for name in ("bias2", "bias2_se"))
    assert abs(bias2.mean()) < 0.004  # the plug-in estimate would average 1/30
    assert (abs(bias2) < 1.96 * se).mean() > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_sums_do_not_depend_on_how_a_run_is_cut(seed):
    rng = np.random.default_rng(seed)
    values = 1e6 + rng.normal(size=(3000, 1, 1))
    whole, cut, first, second = (Sums.empty(64, 1, 1) for _ in range(4))
    whole.add(0, values)
    edges = [0, *np.sort(rng.choice(np.arange(1, 3000), 9, replace=False)), 3000]
    for start, stop in pairwise(edges):
        cut.add(start, values[start:stop])
    assert_array_equal([whole.first, whole.second], [cut.first, cut.second])
    first.add(0, values[:1001])
    second.add(1001, values[1001:])
    first.merge(second)
    assert_allclose([first.first, first.second], [whole.first, whole.second], atol=1e-9)


@pytest.mark.parametrize("classes", [2, 4])
def test_zero_one_terms_equal_a_plain_count(classes):
    rng = np.random.default_rng(classes)
    predicted, truth = rng.integers(classes, size=(61, 40)), rng.integers(classes, size=40)
    terms, main = decompose_zero_one(predicted, truth), stats.mode(predicted).mode
    assert terms["loss"] == pytest.approx((predicted != truth).mean())
    assert terms["bias"] == pytest.approx((main != truth).mean())
    assert terms["variance"] == pytest.approx((predicted != main).mean())
    total = terms["bias"] + terms["variance_hurts"] - terms["variance_helps"]
    assert total == pytest.approx(terms["loss"])
