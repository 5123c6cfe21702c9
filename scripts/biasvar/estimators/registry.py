"""The built-in families, by their names in the config."""

FAMILIES = {
    "least_squares": "biasvar.estimators.least_squares.LeastSquaresFamily",
    "knn": "biasvar.estimators.knn.KnnFamily",
    "ridge": "biasvar.estimators.ridge.RidgeFamily",
    "lasso": "biasvar.estimators.lasso.LassoFamily",
    "polynomial": "biasvar.estimators.polynomial.PolynomialFamily",
    "kernel": "biasvar.estimators.kernel.KernelFamily",
}
LISTED_FIRST = "least_squares", "knn"  # all other entries follow by name
FOREIGN = "biasvar.estimators.foreign.ForeignFamily"  # for every entry with a `class`
LINEAR = "biasvar.estimators.foreign_linear.LinearFamily"  # unless it says `linear: true`
TUNED = "biasvar.engine.tuning.TunedFamily"
