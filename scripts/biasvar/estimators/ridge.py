"""Ridge regression: every penalty from one decomposition of each training set."""

from numbers import Real

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Size
from biasvar.core.errors import BiasvarError
from biasvar.estimators.family import Family, Folds, HeldOut, Parameter
from biasvar.estimators.leave_one_out import linear_leave_one_out
from biasvar.estimators.regressor import Regressor
from biasvar.estimators.shrunk_path import ShrunkPath

EPS = np.finfo(float).eps
WELL_CONDITIONED = 1e6  # past this, the Gram matrix has lost digits that the SVD keeps


class RidgePath(ShrunkPath):
    """With centred X = U S V', the slopes are V S U'y / (S^2 + penalty)."""

    def __init__(
        self,
        X: Array,
        Y: Array,
        penalties: Array,
        noise_variance: float | Array | None = None,
        intercept: bool = True,
    ) -> None:
        self.centre = intercept * X[:, :1]
        offsets = X - self.centre  # a constant column becomes exactly zero
        mean = intercept * offsets.mean(1, keepdims=True)
        self.centre += mean
        offsets -= mean
        self.directions, squares, rows = _decomposed(offsets, penalties.min(), intercept)
        divisors = squares[:, :, None] + penalties
        shrinkage = np.divide(1, divisors, out=np.zeros(divisors.shape), where=divisors > 0)
        super().__init__(rows, shrinkage, Y, noise_variance, intercept)

    def along(self, points: Array) -> Array:
        return np.asarray((points - self.centre) @ self.directions)

    def coefficients(self) -> Array:
        slopes = self.directions[0] @ (self.shrinkage[0, :, :1] * self.loadings[0])
        return np.vstack([self.level[0] - self.centre[0] @ slopes, slopes])


def _decomposed(X: Array, least_penalty: float, is_centred: bool) -> tuple[Array, Array, Array]:
    """D (sets, p, m), S^2 (sets, m) and R (sets, n, m), with D R' = V S U' and R orthogonal."""
    n, p = X.shape[1:]
    if p < n:
        squares, directions = np.linalg.eigh(X.mT @ X)
        rows = X @ directions
    else:
        squares, rows = np.linalg.eigh(X @ X.mT)
        if is_centred:  # which leaves n - 1 directions
            squares, rows = squares[:, 1:], rows[:, :, 1:]
        directions = X.mT @ rows
    smallest, largest = squares.min(1, initial=np.inf), squares.max(1, initial=0)
    for i in np.flatnonzero(~(largest < WELL_CONDITIONED * (smallest + least_penalty))):
        left, singular, right = np.linalg.svd(X[i], full_matrices=False)
        singular[singular <= EPS * max(n, p) * singular[0]] = 0
        leading = slice(squares.shape[1])
        directions[i], squares[i] = right[leading].T, singular[leading] ** 2
        rows[i] = left[:, leading] * singular[leading]
    return directions, squares, rows


class RidgeFamily(Family):
    switches = ("intercept",)
    is_linear = cross_validates = True
    exact_values = "biasvar.shortcuts.exact_least_squares.exact_terms"
    parameters = {"penalty": Parameter(float, default=1, low=0, high=1e100)}

    def fit(self, batch: Batch) -> RidgePath:
        penalties = np.array([estimator.params["penalty"] for estimator in self.estimators], float)
        intercept = self.estimators[0].params.get("intercept", True)
        return RidgePath(batch.X, batch.Y, penalties, batch.noise_variance, intercept)

    def cross_validate(self, folds: Folds) -> HeldOut | None:
        if not self.estimators[0].params.get("intercept", True):
            return None
        return linear_leave_one_out(folds, [e.params["penalty"] for e in self.estimators])

    def seconds(self, size: Size) -> float:
        n, p, points = size
        small, count = min(n, p), len(self.estimators)
        decomposing = 5000 + small * (n * p / 10 + 100 * small + small**2 / 4)
        return 1e-9 * (decomposing + points * (p * small / 10 + 8 * count))


class Ridge(Regressor):
    """The linear model that minimises RSS + penalty |slopes|², with a free intercept.

    Parameters
    ----------
    penalty
        Zero or more; scikit-learn calls it `alpha`. Features are used as they are, unscaled.

    Fitting sets `intercept_` and `coef_`.

    Examples
    --------
    >>> Ridge(penalty=2).fit([-1, 1], [0, 4]).predict([1]).tolist()
    [3.0]
    """

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def _fit(self, X: Array, Y: Array) -> None:
        if not (isinstance(self.penalty, Real) and 0 <= float(self.penalty) < np.inf):
            raise BiasvarError(f"penalty = {self.penalty!r} must be a number, zero or more")
        self._path: RidgePath = RidgePath(X[None], Y[None], np.array([self.penalty], float))
        coefficients = self._path.coefficients().reshape(-1, *self._response_shape)
        self.intercept_, self.coef_ = coefficients[0], coefficients[1:]

    def _predict(self, X: Array) -> Array:
        return self._path.predict(X[None]).values
