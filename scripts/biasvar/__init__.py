"""Least squares, k-nearest neighbours and bias-variance studies."""

# Each name loads on first use, so that a job imports, and depends on, only what it needs.
lazy from biasvar.api.datasets import draw_dataset, fit_dataset, resample_dataset
lazy from biasvar.api.decompositions import decompose_squared, decompose_zero_one
lazy from biasvar.api.geometry import compute_geometry
lazy from biasvar.api.plotting import plot
lazy from biasvar.api.studies import compare, replay, run_study
lazy from biasvar.api.summaries import summary
lazy from biasvar.core.errors import BiasvarError
lazy from biasvar.estimators.knn import KNN
lazy from biasvar.estimators.least_squares import LeastSquares
lazy from biasvar.estimators.ridge import Ridge
lazy from biasvar.shortcuts.exact_knn import exact_knn
lazy from biasvar.storage.results import open_result

__all__ = [
    "KNN",
    "BiasvarError",
    "LeastSquares",
    "Ridge",
    "compare",
    "compute_geometry",
    "decompose_squared",
    "decompose_zero_one",
    "draw_dataset",
    "exact_knn",
    "fit_dataset",
    "open_result",
    "plot",
    "replay",
    "resample_dataset",
    "run_study",
    "summary",
]
