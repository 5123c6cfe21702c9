"""The lasso: every alpha from one run of scikit-learn's path solver."""

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.linear_model import lasso_path

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Size
from biasvar.estimators.family import Family, Fit, Parameter, Scores

# Its own tolerance of 1e-4 can leave a slope wrong in the second digit.
SOLVER = {"tol": 1e-7, "max_iter": 100_000, "check_input": False, "copy_X": False}


class LassoPath(Fit):
    def __init__(self, X: Array, Y: Array, alphas: Array, intercept: bool) -> None:
        """`alphas` ascend."""
        self._centre, self._level = (intercept * a.mean(1, keepdims=True) for a in (X, Y))
        (sets, n, p), responses = X.shape, np.ascontiguousarray((Y - self._level).mT)
        self._slopes = np.empty((sets, p, len(alphas), Y.shape[2]))
        with config_context(skip_parameter_validation=True):
            for i, offsets in enumerate(map(np.asfortranarray, X - self._centre)):
                gram = offsets.T @ offsets if n > p else False
                for j, y in enumerate(responses[i]):
                    known = {"precompute": gram, "Xy": y @ offsets if n > p else None}
                    path = lasso_path(offsets, y, alphas=alphas[::-1], **known, **SOLVER)[1]
                    self._slopes[i, :, ::-1, j] = path

    def predict(self, points: Array) -> Scores:
        sets, p, *shape = self._slopes.shape
        values = (points - self._centre) @ self._slopes.reshape(sets, p, -1)
        return Scores(values.reshape(sets, -1, *shape) + self._level[:, :, None])


class LassoFamily(Family):
    parameters = {"alpha": Parameter(float, default=1, low=1e-12, high=1e100)}
    switches = ("intercept",)
    library = "sklearn", "scikit-learn"

    def fit(self, batch: Batch) -> LassoPath:
        alphas = np.array([estimator.params["alpha"] for estimator in self.estimators], float)
        return LassoPath(batch.X, batch.Y, alphas, self.estimators[0].params.get("intercept", True))

    def seconds(self, size: Size) -> float:
        n, p, points = size
        return 1e-9 * (10**5 + len(self.estimators) * (15_000 + p * (10 * min(n, p) + points / 10)))
