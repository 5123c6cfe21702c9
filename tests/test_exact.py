import csv
import math

import numpy as np
import pytest
from scipy import integrate, special

from biasvar import run_study
from biasvar.shortcuts.exact_knn import exact_knn


def test_published_table(reference):
    rows = list(csv.DictReader((reference / "knn_exact.csv").read_text().splitlines()))
    assert len(rows) == 29
    for row in rows:
        keys = {key: int(row[key]) for key in ("n_train", "dimension", "k")}
        found = exact_knn(row["target"], noise_sd=float(row["noise_sd"]), **keys)
        assert found == pytest.approx((float(row["bias2"]), float(row["variance"])), 1e-4, 0)


@pytest.mark.parametrize("n", [1, 2, 1000, 10**12])
def test_closed_form_in_one_dimension(n):
    """|X| of the nearest point is Beta(1, N)."""
    m2, m4, m6 = (math.prod(i / (n + i) for i in range(1, power + 1)) for power in (2, 4, 6))
    expected = (1.5 * m2) ** 2, (m6 + 15 * m4 + 9 * m2) / 4 - (1.5 * m2) ** 2
    assert exact_knn("cubic", n_train=n, dimension=1) == pytest.approx(expected, 1e-4, 0)
    if n > 1000:
        found = exact_knn("bump", n_train=n, dimension=1)
        assert found == pytest.approx((64 * m2**2, 64 * (m4 - m2**2)), 1e-4, 0)


@pytest.mark.parametrize("p", [2, 7, 30, 100])
@pytest.mark.parametrize("n", [1, 50])
def test_closed_form_when_k_is_n(p, n):
    m1, m2 = ((math.sqrt(math.pi / c) * math.erf(math.sqrt(c)) / 2) ** p for c in (8, 16))
    found = exact_knn("bump", n_train=n, k=n, dimension=p)
    assert found == pytest.approx(((1 - m1) ** 2, (m2 - m1**2) / n), 1e-3, 0)
    cubic = (1 / 7 + 3 + 3) / 4 - 0.25
    found = exact_knn("cubic", n_train=n, k=n, dimension=p, noise_sd=2)
    assert found == pytest.approx((0.25, (cubic + 4) / n), 1e-3)


@pytest.mark.parametrize(("p", "n"), [(30, 10**12), (60, 10**6), (100, 10**12), (100, 1000)])
def test_high_dimensions_against_laplace_inversion(p, n):
    """P(|X|^2 <= s) from its transform, a method that shares nothing with the code's."""

    def integrand(z, s):
        return (np.sqrt(np.pi / z) * special.erf(np.sqrt(z)) / 2) ** p * np.exp(z * s) / z

    def cdf(s):
        tilts = np.geomspace(0.3, 300, 200)
        saddle = tilts[integrand(tilts[tilts * s < 600], s).argmin()]
        z = saddle + 1j * np.linspace(0, max(150, 5 * saddle), 3001)
        return integrate.trapezoid(integrand(z, s).real, z.imag) / np.pi

    s = np.linspace(0.2, p / 3, 600)
    log_beyond = n * np.log1p(-np.clip([cdf(value) for value in s], 0, 0.9))
    beyond, within = np.exp(log_beyond), -np.expm1(log_beyond)
    mean_square = s[0] + integrate.simpson(beyond, x=s)
    assert exact_knn("linear", n_train=n, dimension=p)[1] == pytest.approx(mean_square / p, 1e-3)
    # E exp(-cS) is the integral of c exp(-cs) P(S <= s).
    m1, m2 = (integrate.simpson(c * np.exp(-c * s) * within, x=s) for c in (8, 16))
    assert exact_knn("bump", n_train=n, dimension=p)[1] == pytest.approx(m2 - m1**2, 1e-3, 0)


@pytest.mark.parametrize(
    "keys",
    [
        {
            "target": "cubic",
            "n_train": 10**12,
            "dimensions": [3, 100],
            "estimators": {"knn": {"k": [1, 4]}},
        },
        {"target": "bump", "n_train": 40, "dimensions": 2, "inputs": {"low": -0.5, "high": 0.5}},
        {"target": "cubic", "n_train": 12, "dimensions": 4, "estimators": {"knn": {"k": [11, 12]}}},
        {
            "target": "linear",
            "inputs": {"kind": "gaussian", "mean": 1, "sd": 2, "correlation": 0.6},
            "at": {"random": 5},
            "noise_sd": 0.7,
            "n_train": 25,
            "dimensions": [1, 6],
            "estimators": {"least_squares": {}},
        },
    ],
)
def test_simulation_agrees_with_the_exact_values(keys):
    study = run_study(replicates=20_000, **keys)
    for term in "bias2", "variance", "epe":
        assert (abs(study[term] - study[f"{term}_exact"]) < 4 * study[f"{term}_se"]).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"target": "step"},
        {"at": 0.1},
        {"inputs": {"low": 0}, "at": "origin"},
        {"inputs": "gaussian"},
    ],
)
def test_no_exact_value_is_claimed_where_none_is_known(keys):
    study = run_study(**{"target": "bump", "n_train": 20, "dimensions": 2, "replicates": 9} | keys)
    assert study.mse_exact.isnull().all()
