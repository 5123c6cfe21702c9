from itertools import islice

import numpy as np
import pytest
from scipy.stats import ks_2samp

from biasvar import run_study
from biasvar.losses.registry import LOSSES
from biasvar.problems.inputs import Uniform
from biasvar.problems.random_design import RandomDesign
from biasvar.problems.response import Response
from biasvar.shortcuts.only_neighbors import nearest_in_turn


@pytest.mark.parametrize(
    ("n", "p", "k", "at"),
    [
        (200, 3, 1, 0.0),
        (50, 12, 3, 0.0),
        (8, 2, 8, 0.0),
        (6, 5, 5, 0.0),
        (30, 2, 4, 0.9),
        (5, 1, 5, 1.5),
    ],
)
def test_neighbours_have_the_law_of_those_in_whole_training_sets(n, p, k, at):
    design = RandomDesign(
        0, Response("bump"), Uniform(-1, 1), ((at,) * p,), n, p, LOSSES["squared"]
    )
    rng, count = np.random.default_rng([n, p]), 6000
    drawn = np.stack([x for x, _ in islice(nearest_in_turn(design, rng, count), k)], 1)
    whole = rng.uniform(-1, 1, (count, n, p))
    order = np.linalg.norm(whole - at, axis=2).argsort(1)[:, :k, None]
    plain = np.take_along_axis(whole, order, 1)
    assert abs(drawn).max() <= 1
    for statistic in (
        lambda X: np.linalg.norm(X[:, 0] - at, axis=1),
        lambda X: np.linalg.norm(X[:, -1] - at, axis=1),
        lambda X: X[:, -1, 0],
        lambda X: abs(X[:, -1]).max(1),
        lambda X: X.mean((1, 2)),
    ):
        assert ks_2samp(statistic(drawn), statistic(plain)).pvalue > 0.001


def test_the_two_samplers_agree_through_run_study():
    keys = {"target": "cubic", "n_train": 400, "dimensions": [2, 6], "at": 0.3, "noise_sd": 0.2}
    keys |= {"replicates": 8000, "estimators": {"knn": {"k": [1, 5]}}}
    auto, full = run_study(**keys), run_study(**keys, sampler="full")
    assert not auto.whole_sets.any() and full.whole_sets.all()
    for name in "bias2", "variance", "distance":
        se = np.hypot(auto[f"{name}_se"], full[f"{name}_se"])
        assert (abs(auto[name] - full[name]) < 4 * se).all()


def test_auto_draws_whole_sets_where_most_neighbours_would_be_discarded():
    study = run_study(target="cubic", n_train=200, dimensions=[5, 200], replicates=5)
    assert study.whole_sets.values.ravel().tolist() == [0, 1]
