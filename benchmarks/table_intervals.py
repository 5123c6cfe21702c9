"""A table's terms and its cross-validated errors against the truth, over many simulated tables.

The truth comes from scikit-learn on fresh draws. The tests run some designs with fewer tables.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from biasvar import resample_dataset
from biasvar.config.expansion import built_in
from biasvar.core.batch import Coding
from biasvar.core.estimate import Estimate
from biasvar.datasets.row_losses import usual_losses
from biasvar.engine.cross_validation import cross_validate, mean_loss
from biasvar.engine.fitting import Fitter
from biasvar.problems.folds import assign_folds

PEERS = {
    "least_squares": LinearRegression(),
    "knn(k=1)": KNeighborsRegressor(1),
    "knn(k=15)": KNeighborsRegressor(15),
}
BUILT_IN = {"least_squares": {}, "knn": {"k": [1, 15]}}
VALIDATED = [built_in("least_squares", {}), *(built_in("knn", {"k": k}) for k in (1, 15))]
TERMS = "loss", "bias_and_noise", "variance"


class Design(NamedTuple):
    """`draw_outcomes(rng, X)` gives classes unless the loss is for a `response`."""

    draw_outcomes: Callable
    rows: int = 300
    features: int = 3
    test_rows: int = 0
    loss: str = "response"
    group_size: int = 1  # rows that share a random offset in each feature and in the outcome

    def draw(self, rng, rows):
        X = rng.normal(size=(rows, self.features))
        if self.group_size == 1:
            return X, self.draw_outcomes(rng, X)
        offsets = rng.normal(size=(rows, self.features + 1))[np.arange(rows) // self.group_size]
        X += offsets[:, 1:]
        return X, self.draw_outcomes(rng, X) + offsets[:, 0]

    def draw_table(self, rng, rows):
        X, y = self.draw(rng, rows)
        return pd.DataFrame(X).add_prefix("x").assign(y=y)


def create_linear(slope=1, draw_noise=lambda rng, size: rng.normal(size=size)):
    return lambda rng, X: slope * X[:, 0] + draw_noise(rng, len(X))


def create_logistic(slope=2, intercept=0):
    return lambda rng, X: (rng.random(len(X)) < expit(slope * X[:, 0] + intercept)).astype(int)


def create_lognormal(slope, noise_sd):
    return lambda rng, X: np.exp(slope * X[:, 0] + noise_sd * rng.normal(size=len(X)))


NUMBERS, CLASSES = Design(create_linear()), Design(create_logistic(), loss="zero_one")
RARE = Design(create_logistic(2, -3.5), 400, loss="zero_one")
SKEWED, WIDE = Design(create_lognormal(0.6, 0.3)), Design(create_linear(), 150, 20)
# Designs like these, with other seeds, set the constants in losses/table_errors.py.
CALIBRATION_DESIGNS = {
    "Gaussian noise": NUMBERS,
    "Even classes": CLASSES,
    "A class of 10%, 400 rows": RARE,
    "A class of 10%, Brier score": RARE._replace(loss="squared"),
    "Skewed response": SKEWED,
    "150 rows, 20 features": WIDE,
    "100 rows, 60 features": Design(create_linear(), 100, 60),
    "A class of 10%, test table": RARE._replace(test_rows=1000),
    "Skewed response, test table": SKEWED._replace(test_rows=1000),
}
VALIDATION_DESIGNS = {
    "A class of 7%, 800 rows": Design(create_logistic(1.5, -3.4), 800, loss="zero_one"),
    "A class of 20%, 150 rows, test table": Design(
        create_logistic(1, -1.6), 150, 5, 300, "zero_one"
    ),
    "A class of 15%, Brier score": Design(create_logistic(1.5, -2.4), 250, 4, loss="squared"),
    "Exponential noise, 200 rows": Design(
        create_linear(2, lambda r, n: r.exponential(size=n)), 200
    ),
    "Noise t(5), test table": Design(
        create_linear(1, lambda r, n: r.standard_t(5, n)), 250, 4, 500
    ),
    "y = exp(0.4x₁ + 0.5ε), 500 rows": Design(create_lognormal(0.4, 0.5), 500),
    "80 rows, 200 features": Design(create_linear(), 80, 200),
    "120 rows, 80 features, test table": Design(create_linear(2), 120, 80, 300),
    "30 groups of 10 rows": NUMBERS._replace(group_size=10),
    "Very heavy tails: y = exp(x₁ + ε)": Design(create_lognormal(1, 1)),
}


def create_ordinary_design(has_classes, slope=1):
    """Three Gaussian features, of which the first matters."""
    if has_classes:
        return CLASSES._replace(draw_outcomes=create_logistic(2 * slope))
    return Design(create_linear(slope))


def draw(rng, rows, has_classes, slope=1):
    return create_ordinary_design(has_classes, slope).draw(rng, rows)


def true_terms(label, n_train, design, sets=1500):
    rng, terms = np.random.default_rng(0), []
    for _ in range(sets // 10):
        points, outcomes = design.draw(rng, 1000)
        fits = []
        for X, y in (design.draw(rng, n_train) for _ in range(10)):
            centre, unit = X.mean(0), X.std(0)
            fits.append(PEERS[label].fit((X - centre) / unit, y).predict((points - centre) / unit))
        fits = np.array(fits) > 0.5 if design.loss == "zero_one" else np.array(fits)
        loss, variance = ((1.0 * fits - outcomes) ** 2).mean(), fits.var(0, ddof=1).mean()
        terms.append([loss, loss - variance, variance])
    return np.mean(terms, 0)


def summary(values, ses, truth):
    """The mean over the truth, the share of intervals that miss, and the SE over the scatter."""
    missed = (abs(values - truth) > 1.96 * ses).mean(0)
    return values.mean(0) / truth, missed, ses.mean(0) / values.std(0, ddof=1)


def decompose_table(design, seed, **keys):
    rng = np.random.default_rng([1, seed])
    keys["data"] = design.draw_table(rng, design.rows)
    keys |= {"response": "y"} if design.loss == "response" else {"label": "y", "loss": design.loss}
    if design.group_size > 1:
        keys["data"]["site"], keys["group"] = np.arange(design.rows) // design.group_size, "site"
    with TemporaryDirectory() as directory:
        if design.test_rows:
            keys["test_path"] = Path(directory, "test.csv")
            design.draw_table(rng, design.test_rows).to_csv(keys["test_path"], index=False)
        return resample_dataset(seed=seed, **keys)


def decompositions(design, tables, estimators, sets=1500, **keys):
    """For each estimator, the true terms and their `summary`."""
    runs = [decompose_table(design, seed, estimators=estimators, **keys) for seed in range(tables)]
    values, ses = (
        np.array([[run[term + end].values for term in TERMS] for run in runs])
        for end in ("", "_se")
    )
    found = {}
    for i, label in enumerate(runs[0].estimator.values.tolist()):
        truth = true_terms(label, runs[0].attrs["n_train"], design, sets)
        found[label] = truth, *summary(values[..., i], ses[..., i], truth)
    return found


def cross_validations(rows, has_classes, slope, tables):
    """The share of misses and the SE over the scatter, and how often a true tie is called a lead.

    The tie is between one estimator on the first two features and on the first and the third.
    """
    values, ses, leads = [], [], []
    for seed in range(tables):
        X, y = draw(np.random.default_rng([2, seed]), rows, has_classes, slope)
        fitter = Fitter(VALIDATED, Coding(2 * has_classes), True, seed)
        fold, losses, training = assign_folds(X, y, 10, seed), [], []
        for features in X, X[:, [0, 1]], X[:, [0, 2]]:
            losses.append(
                usual_losses(fitter.coding, cross_validate(fitter, features, y, fold)[0], y)
            )
            fitted = fitter.predict(features, y, features, "")
            training.append(usual_losses(fitter.coding, fitted, y).mean(0))
        errors = mean_loss(np.hstack(losses), None, np.hstack(training))
        whole, second, third = map(
            Estimate, np.split(errors.value, 3), np.hsplit(errors.moves, 3), strict=True
        )
        values.append(whole.value)
        ses.append(whole.se)
        gap = second.minus(third)
        leads.append(abs(gap.value) > 2 * gap.se)
    design = create_ordinary_design(has_classes, slope)
    truth = [true_terms(e.label, rows * 9 // 10, design, 600)[0] for e in VALIDATED]
    return *summary(np.array(values), np.array(ses), truth)[1:], np.mean(leads, 0)


def print_decompositions(designs):
    """A cell has each term's share of misses, and the variance's SE over its scatter."""
    print(
        "| Design | Least squares | 1-NN | 15-NN | Largest error of a mean |\n" + "|---" * 5 + "|"
    )
    for name, design in designs.items():
        results = decompositions(design, 200, BUILT_IN).values()
        cells = [
            ", ".join(f"{share:.0%}" for share in missed) + f" / {ratios[2]:.1f}"
            for _, _, missed, ratios in results
        ]
        error = max(abs(means - 1).max() for _, means, _, _ in results)
        print(f"| {name} | {' | '.join(cells)} | {error:.0%} |", flush=True)


def print_cross_validations():
    print("| Outcome | Rows | Least squares | 1-NN | 15-NN |\n|---|---|---|---|---|")
    for has_classes, slope in (True, 0), (True, 1), (False, 0), (False, 1):
        for rows in 50, 100, 400, 2000:
            figures = cross_validations(rows, has_classes, slope, 400)
            cells = [f"{x:.1%} / {r:.2f} / {t:.1%}" for x, r, t in zip(*figures, strict=True)]
            outcome = f"{'Classes' if has_classes else 'Numbers'}, {'signal' if slope else 'null'}"
            print(f"| {outcome} | {rows:,} | {' | '.join(cells)} |", flush=True)


def print_beside_mlxtend():
    """mlxtend trains on 240 rows of each table and scores on 60, so its truth is for that size."""
    from mlxtend.evaluate import bias_variance_decomp

    print("| Estimator | Term | Truth, N = 120 | biasvar | Truth, N = 240 | mlxtend |")
    print("|---|---|---|---|---|---|")
    ours = decompositions(NUMBERS, 100, {"least_squares": {}, "knn": {}})
    for label, (truth, means, *_) in ours.items():
        tables = (draw(np.random.default_rng([1, seed]), 300, False) for seed in range(100))
        theirs = [
            bias_variance_decomp(
                PEERS[label], X[:240], y[:240], X[240:], y[240:], "mse", random_seed=0
            )
            for X, y in tables
        ]
        columns = truth, truth * means, true_terms(label, 240, NUMBERS), np.mean(theirs, 0)
        for i in 1, 2:
            print(f"| {label} | {TERMS[i]} | {' | '.join(f'{c[i]:.3f}' for c in columns)} |")


PARTS = {
    "calibration": lambda: print_decompositions(CALIBRATION_DESIGNS),
    "validation": lambda: print_decompositions(VALIDATION_DESIGNS),
    "cross_validations": print_cross_validations,
    "mlxtend": print_beside_mlxtend,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
