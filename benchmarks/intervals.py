"""How often the 95% intervals miss, and how often they are withheld, on easy and hard designs.

The tests run the same designs with fewer seeds.
"""

import numpy as np

from biasvar.api.running import like_a_job, run_grid
from biasvar.config.study import Study
from biasvar.engine.estimates import estimated
from biasvar.planning import stages

TERMS = {"squared": ("bias2", "variance", "mse"), "log": ("bias", "variance", "loss")}
TERMS["zero_one"] = "bias", "variance_hurts", "loss"
RANDOM = {"target": "bump", "n_train": 60, "at": {"random": 100}, "estimators": {"knn": {"k": 5}}}
PLANE = {"target": "linear", "inputs": "gaussian", "noise_sd": 1, "n_train": 20, "replicates": 400}
PLANE |= {"at": {"random": 10}, "estimators": {"least_squares": {}}}
CUBIC = {"target": "cubic", "dimensions": 5}
EASY = {
    "1-NN, bump, p = 3": {"target": "bump", "dimensions": 3},
    "1-NN, bump, p = 5": {"target": "bump", "dimensions": 5},
    "1-NN, cubic, p = 5, noise": CUBIC | {"noise_sd": 1},
    "The same, `replicates: auto` to 2%": CUBIC | {"replicates": "auto", "precision": 0.02},
    "5-NN, bump, N = 60, p = 4, all x": RANDOM | {"dimensions": 4},
    "Least squares, N = 20, p = 5, all x": PLANE | {"dimensions": 5},
    "Least squares, N = 20, p = 40, all x": PLANE | {"dimensions": 40},
}
HARD = {
    **{f"1-NN, bump, p = {p}": {"target": "bump", "dimensions": p} for p in (1, 8, 10, 12, 20)},
    "The same, p = 10, 100 replicates": {"target": "bump", "dimensions": 10, "replicates": 100},
    "The same, p = 10, 30 replicates": {"target": "bump", "dimensions": 10, "replicates": 30},
    "1-NN, cubic, p = 5, 30 replicates": CUBIC | {"replicates": 30},
    "1-NN, step at 0.493": {"target": "step", "dimensions": 1, "at": 0.493},
    "1-NN, step at 0.497": {"target": "step", "dimensions": 1, "at": 0.497},
    "Least squares, N = 20, p = 15, all x": PLANE | {"dimensions": 15},
    "Least squares, N = 20, p = 17, all x": PLANE | {"dimensions": 17},
}
EASY, HARD = (
    {name: {"replicates": 1000} | keys for name, keys in designs.items()}
    for designs in (EASY, HARD)
)
STEP = {"target": "step", "inputs": {"low": 0}, "n_train": 80, "dimensions": 3}
SLOPE = {"target": lambda X: 0.5 + 0.2 * X[:, 0], "n_train": 200, "dimensions": 2}
VOTES = {"loss": "zero_one", "replicates": 100, "at": {"random": 300}}
CLASSES = {
    "0-1 loss, 1-NN, step, N = 80, p = 3": STEP | VOTES | {"at": {"random": 2000}},
    "0-1 loss, least squares, the same": STEP | VOTES | {"estimators": {"least_squares": {}}},
    "0-1 loss, 9-NN, a slope, N = 200, p = 2": SLOPE | VOTES | {"estimators": {"knn": {"k": 9}}},
    "Log loss, 60-NN, the same": SLOPE | VOTES | {"loss": "log", "estimators": {"knn": {"k": 60}}},
}
JUMP = {"target": lambda X: X[:, 0] + (X[:, 0] > 0.007), "noise_sd": 0.01, "dimensions": 1}
CHEAP = {
    "1-NN, a jump at 0.007, noise, 100,000 replicates": JUMP,
    **{f"1-NN, bump, p = {p}, the same": {"target": "bump", "dimensions": p} for p in (1, 10, 13)},
}


def estimates(keys, seed):
    """What `run_study` would report, without the cost of building a Dataset."""
    with like_a_job(seed):
        ((work, tally),) = run_grid(stages.study_grid(Study(**keys), seed), "")
        return estimated(work.problem, work.estimators, tally)[0].estimates


def rates(keys, seeds):
    """For each term: the shares of the seeds whose interval misses and that have none, and the
    standard error over the real scatter. That is taken about the truth, so it holds any bias."""
    runs = [estimates(keys, seed) for seed in range(seeds)]
    terms = TERMS[keys.get("loss", "squared")]
    truth = {term: runs[0][term].exact for term in terms}
    if "loss" in keys:  # its points are drawn once, so the truth needs many draws
        long = keys | {"replicates": 4000, "at": {"random": 1000}}
        long_runs = [estimates(long, seeds + i) for i in range(max(seeds // 10, 10))]
        truth = {term: np.mean([run[term].value for run in long_runs], 0) for term in terms}
    elif np.isnan(truth["mse"]):
        many = 100_000 if isinstance(keys.get("at"), dict) else 10**7
        long_run = estimates(keys | {"replicates": many}, seeds)
        truth = {term: long_run[term].value for term in terms}
    found = {}
    for term in terms:
        value, se = np.array([(run[term].value, run[term].se) for run in runs]).transpose(1, 0, 2)
        off, is_withheld = abs(value - truth[term]), np.isnan(se)
        scatter = np.sqrt((off**2).mean())
        is_plain = is_withheld.mean() < 0.5 and scatter > 1e-20
        ratio = np.nanmean(se) / scatter if is_plain else np.nan
        found[term] = (off > 1.96 * se + 1e-20).mean(), is_withheld.mean(), ratio
    return found


def print_row(name, keys, seeds):
    found = rates(keys, seeds).values()
    cells = [f"{missed:.1%} / {none:.0%}" for missed, none, _ in found]
    ratios = ", ".join("–" if np.isnan(ratio) else f"{ratio:.2f}" for *_, ratio in found)
    print(f"| {name} | {' | '.join(cells)} | {ratios} |", flush=True)


if __name__ == "__main__":
    print("| Design | Bias | Variance | Total | SE over scatter |\n|---|---|---|---|---|")
    for name, keys in (EASY | HARD).items():
        print_row(name, keys, 1000)
    for name, keys in (CLASSES | CHEAP).items():
        print_row(name, keys, 300)
