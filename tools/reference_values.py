"""Holding the default run's stored results against values known from elsewhere."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import biasvar

# Over the 160 or so estimates checked, chance alone gets this far once in a thousand seeds.
STANDARD_ERRORS = 4.6

# For 1-NN: study, variable, dimension -> value, and the reference's own uncertainty.
# From independent quadrature (bump, cubic) and simulation (distances, ESL Figures 2.9 and 7.3).
REFERENCE = [
    ("bump", "bias2", {2: 0.00010147, 4: 0.10093, 6: 0.59642, 10: 0.98738}, 1e-5),
    ("bump", "variance", {3: 0.0042383, 5: 0.025965, 10: 0.00023645}, 1e-6),
    ("cubic", "bias2", {5: 0.0011945, 10: 0.013165}, 1e-6),
    ("cubic", "variance", {2: 0.0014346, 5: 0.055723, 10: 0.21782}, 1e-5),
    ("bump", "distance", {3: 0.111, 5: 0.331, 10: 0.868}, 5e-4),
    ("noisy_linear", "epe_ratio", {1: 1.996, 5: 2.026, 10: 2.083}, 0.005),
    ("noisy_cubic", "epe_ratio", {1: 1.598, 5: 1.659, 10: 1.814}, 0.005),
    ("step", "bias2", {20: 0.105}, 0.005),
    ("step", "variance", {20: 0.201}, 0.005),
]
# The error rates of least squares, 1-NN and 15-NN on the two Gaussians, simulated to about 0.001.
CLASSES = [
    [0.146, 0.151, 0.158, 0.173, 0.216],
    [0.168, 0.198, 0.250, 0.312, 0.382],
    [0.123, 0.151, 0.186, 0.231, 0.300],
]
EDGES = {0.01: 0.63096, 0.1: 0.79433}


def reference_problems(data: Path) -> Iterator[str]:
    studies = {path.stem: biasvar.open_result(path) for path in data.glob("studies/*.nc")}
    classes = studies.pop("two_gaussians").squeeze()
    for term, rates in ("loss", np.array(CLASSES)), ("noise", np.array(0.1107)):
        if not (abs(classes[term] - rates) <= 0.001 + 4 * classes[f"{term}_se"]).all():
            yield f"two_gaussians: {term} strays from its reference values"
    for name, study in studies.items():
        for term in "bias2", "variance", "mse", "epe":
            misses = abs(study[term] - study[f"{term}_exact"]) / study[f"{term}_se"]
            if (misses > STANDARD_ERRORS).any():
                yield f"{name}: {term} is {misses.max():.1f} standard errors from its exact value"
    for name, variable, values, slack in REFERENCE:
        for p, expected in values.items():
            cell = studies[name].sel(estimator="knn(k=1)", dimension=p)
            se = cell[f"{variable}_se"].item()
            found = cell[variable].item()
            if not abs(found - expected) <= slack + 4 * se:
                yield f"{name}: {variable} at p = {p} is {found:.5g}, not {expected}"

    geometry = biasvar.open_result(data / "geometry.nc")
    for fraction, edge in EDGES.items():
        if not abs(geometry.edge_length.sel(dimension=10, fraction=fraction) - edge) < 1e-5:
            yield f"geometry: the edge for a fraction of {fraction} is not {edge}"
    exact, replicates = geometry.empty_probability, json.loads(geometry.config)["replicates"]
    # The Dvoretzky-Kiefer-Wolfowitz bound on a whole simulated curve, at one in 10,000.
    if not abs(geometry.empty_simulated - exact).max() < np.sqrt(np.log(2e4) / (2 * replicates)):
        yield "geometry: the simulated empty centre strays from (1 - r^p)^N"
    for path in data.glob("fits/*.nc"):
        fit = biasvar.open_result(path)
        if not (fit.test_error + 4 * fit.test_error_se > fit.bayes_error).all():
            yield f"{path.stem}: a test error lies below the Bayes error"
