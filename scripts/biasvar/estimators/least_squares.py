"""Least squares with an intercept, for one training set or a stack of them."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import lapack  # the planner does without SciPy

from biasvar.core.arrays import CACHE_SIZED, Array
from biasvar.core.batch import Batch, Size
from biasvar.estimators.family import Family, Fit, Folds, HeldOut, Scores
from biasvar.estimators.leave_one_out import linear_leave_one_out
from biasvar.estimators.regressor import Regressor

EPS = np.finfo(float).eps
# How far rounding may be inflated for the normal equations to be solved directly, and with
# refinement. Past that, the SVD takes over.
DIRECT, REFINED = 1e4, 1e8
MANY_FEATURES = 100  # then the careful way, one set at a time, costs no more than the quick one


@dataclass
class Planes(Fit):
    """Fitted planes, held about their centres, where a large offset costs no precision."""

    centre: Array  # (sets, 1, p)
    level: Array  # (sets, 1, responses), the fit at the centre
    slopes: Array  # (sets, p, responses)
    has_intercept: bool
    # What noise in Y adds. With more rows than columns: the covariance of the level and the
    # slopes, (sets, 1 + p, 1 + p). Otherwise a factor of it, (sets, 1 + p, n).
    covariance: Array | None = None
    factor: Array | None = None

    def predict(self, points: Array) -> Scores:
        offsets = points - self.centre
        scores = Scores((offsets @ self.slopes + self.level)[:, :, None])
        if (covariance := self.covariance) is not None:
            weighted = offsets @ covariance[:, 1:, 1:] + 2 * covariance[:, :1, 1:]
            variance = np.einsum("sqp,sqp->sq", weighted, offsets) + covariance[:, 0, :1]
            scores.variance_noise = np.maximum(variance, 0)[..., None]
        elif (factor := self.factor) is not None:
            weights = offsets @ factor[:, 1:] + factor[:, :1]
            scores.variance_noise = np.vecdot(weights, weights)[..., None]
        return scores

    def leverage(self, X: Array) -> Array | None:
        # The fit is a projection, so a row's weight is the sum of the squares of all weights.
        return fit_planes(X, X[..., :1], 1.0, self.has_intercept).predict(X).variance_noise

    def coefficients(self) -> Array:
        return np.vstack([self.level[0] - self.centre[0] @ self.slopes[0], self.slopes[0]])


def fit_planes(
    X: Array, Y: Array, noise_variance: float | Array | None = None, intercept: bool = True
) -> Planes:
    """Fit each of X (sets, n, p) to Y (sets, n, responses)."""
    sets, n, p = X.shape
    averaging = np.full((1, n), intercept / n)
    planes = Planes(averaging @ X, averaging @ Y, np.empty((sets, p, Y.shape[2])), intercept)
    Y = Y - planes.level
    is_sound = np.zeros(sets, bool)
    if noise_variance is not None or not MANY_FEATURES <= p < n:
        with np.errstate(all="ignore"):
            is_sound = (_fit_tall if p < n else _fit_wide)(planes, X, Y, noise_variance)
    for i in np.flatnonzero(~is_sound):
        planes.centre[i] = intercept * X[i, 0]
        offsets = X[i] - planes.centre[i]  # a constant column becomes exactly zero
        mean = averaging @ offsets
        offsets -= mean
        if noise_variance is None:
            planes.slopes[i] = _careful_slopes(offsets, Y[i], planes.centre[i] + mean)
        else:
            # The slopes are linear in y, and only its part in the span of the columns counts.
            basis = np.linalg.qr(offsets)[0] if p < n else np.eye(n)
            weights = _careful_slopes(offsets, basis, planes.centre[i] + mean) @ basis.T
            planes.slopes[i] = weights @ Y[i]
            set_noise = np.broadcast_to(noise_variance, (sets, n))[i]
            factor = _factor(averaging - mean @ weights, weights, set_noise)
            if planes.factor is not None:
                planes.factor[i] = factor
            elif planes.covariance is not None:
                planes.covariance[i] = factor @ factor.T
        planes.level[i] -= mean @ planes.slopes[i]
    return planes


def _fit_tall(planes: Planes, X: Array, Y: Array, noise: float | Array | None) -> Array:
    """By the normal equations. Returns which sets they solved precisely."""
    sets, n, p = X.shape
    inverse, inflation = _invert_gram(X, planes.centre)
    planes.slopes = inverse @ (X.mT @ Y - planes.centre.mT * (np.ones((1, n)) @ Y))
    if isinstance(noise, float):
        planes.covariance = np.zeros((sets, 1 + p, 1 + p))
        planes.covariance[:, 0, 0] = noise * planes.has_intercept / n
        planes.covariance[:, 1:, 1:] = noise * inverse
    elif noise is not None:
        factor = _factor(planes.has_intercept / n, inverse @ (X - planes.centre).mT, noise)
        planes.covariance = factor @ factor.mT
    return inflation < DIRECT


def _fit_wide(planes: Planes, X: Array, Y: Array, noise: float | Array | None) -> Array:
    """The shortest slopes that interpolate. Returns which sets were solved precisely."""
    n, offsets = X.shape[1], X - planes.centre
    # Centring leaves one direction empty; a constant column fills it and changes no slope.
    filler = np.sqrt((offsets**2).mean((1, 2), keepdims=True) * X.shape[2] / n)
    filled = np.dstack([offsets, np.broadcast_to(planes.has_intercept * filler, (len(X), n, 1))])
    inverse, inflation = _invert_gram(filled.mT, np.zeros((len(X), 1, n)))
    planes.slopes = offsets.mT @ (inverse @ Y)
    if noise is not None:
        weights = offsets.mT @ inverse
        planes.factor = _factor(
            planes.has_intercept / n, weights, np.broadcast_to(noise, X.shape[:2])
        )
    is_near = np.abs(planes.centre).max((1, 2)) < DIRECT * filler[:, 0, 0]
    return np.asarray((inflation < DIRECT * n) & is_near)


def _factor(for_level: float | Array, for_slopes: Array, noise: Array) -> Array:
    """The weights (..., 1 + p, n) that the level and the slopes give to y, times its noise's sd."""
    level = np.broadcast_to(for_level, for_slopes[..., :1, :].shape)
    return np.asarray(np.concatenate([level, for_slopes], -2) * np.sqrt(noise)[..., None, :])


def _invert_gram(X: Array, centre: Array) -> tuple[Array, Array]:
    """The inverse of each centred X'X, and the factor by which it inflates rounding errors."""
    _, n, p = X.shape
    with np.errstate(all="ignore"):
        gram = X.mT @ X
        norms = np.sqrt(np.einsum("sii->si", gram))[:, :, None]
        gram -= n * centre.mT * centre
        gram /= norms * norms.mT
        # Keeps one singular set from failing the whole stack.
        gram[~np.isfinite(gram)] = 0
        inverse = np.linalg.inv(gram + 16 * p * EPS * np.eye(p))
        # Collinear and offset columns both show on the diagonal.
        inflation = np.abs(np.einsum("sii->si", inverse)).sum(1)
        inflation[((norms < 1e-140) | (norms > 1e140)).any((1, 2))] = np.inf
        return inverse / (norms * norms.mT), inflation


def _careful_slopes(centred: Array, Y: Array, centre: Array) -> Array:
    high, low = centred.max(0), centred.min(0)
    spread, magnitude = np.maximum(high, -low), np.maximum(high + centre[0], -low - centre[0])
    varies = spread > 0
    slopes = np.zeros((len(spread), Y.shape[1]))
    if not varies.any():
        return slopes
    X = centred if varies.all() else centred.compress(varies, axis=1)
    spread = spread[varies]
    offset = magnitude[varies] / spread
    may_refine = len(spread) < len(X) and offset.max() < REFINED
    refined = _slopes_by_refinement(X, Y) if may_refine else None
    slopes[varies] = _slopes_by_svd(X, Y, spread, offset) if refined is None else refined
    return slopes


def _slopes_by_refinement(centred: Array, Y: Array) -> Array | None:
    """By the normal equations; None where even refinement cannot make them precise."""
    with np.errstate(all="ignore"):
        gram = centred.T @ centred
        norms = np.sqrt(gram.diagonal())[:, None]
        if not 1e-140 < norms.min() <= norms.max() < 1e140:
            return None
    gram /= norms * norms.T
    factor, has_failed = lapack.dpotrf(gram.T, lower=True, clean=False, overwrite_a=True)
    if has_failed or lapack.dpocon(factor, 1, uplo="L")[0] < 1 / REFINED:
        return None
    slopes = np.zeros((centred.shape[1], Y.shape[1]))
    for _ in range(3):  # each pass fits what the last one left
        step = centred.T @ (Y - centred @ slopes) / norms
        slopes += lapack.dpotrs(factor, step, lower=True)[0] / norms
    return slopes


def _slopes_by_svd(centred: Array, Y: Array, spread: Array, offset: Array) -> Array:
    """The shortest solution, with the rank judged on columns of equal scale."""
    n, p = centred.shape
    left, singular, right = np.linalg.svd(centred / spread, full_matrices=False)
    # A direction counts only if it is larger than the rounding already in the data.
    rounding = np.abs(right) @ offset * np.sqrt(n) / 2
    is_real = singular > EPS * np.maximum(rounding, max(n, p) * singular[0])
    along = left[:, is_real].T @ Y / singular[is_real, None]
    slopes: Array = right[is_real].T @ along / spread[:, None]
    if 0 < is_real.sum() < p:
        row_space = np.linalg.qr((right[is_real] * spread).T)[0]
        shortest: Array = row_space @ (row_space.T @ slopes)
        # With columns of wildly different scale, shortening can spoil the fit.
        if np.abs(centred @ (shortest - slopes)).max() <= 1e-10 * np.abs(Y).max():
            return shortest
    return slopes


class LeastSquaresFamily(Family):
    switches = ("intercept",)
    is_linear = cross_validates = True
    has_coefficients = True
    exact_values = "biasvar.shortcuts.exact_least_squares.exact_terms"

    def fit(self, batch: Batch) -> Planes:
        intercept = self.estimators[0].params.get("intercept", True)
        return fit_planes(batch.X, batch.Y, batch.noise_variance, intercept)

    def sets_at_once(self, size: Size) -> int:
        return max(1, 4 * CACHE_SIZED // (size.dimension * (size.points + size.dimension)))

    def cross_validate(self, folds: Folds) -> HeldOut | None:
        if not self.estimators[0].params.get("intercept", True):
            return None
        return linear_leave_one_out(folds, [0])

    def seconds(self, size: Size) -> float:
        n, p, points = size
        return 1e-9 * (3000 + p * (n * min(n, p) / 15 + 3 * points))


class LeastSquares(Regressor):
    """The linear model with an intercept that minimises the residual sum of squares.

    Where many do, it is the one with the shortest slopes. Fitting sets `intercept_`, `coef_`
    and `rss_`.

    Examples
    --------
    >>> LeastSquares().fit([0, 1, 2, 3], [0, 0, 1, 1]).predict([0, 3]).round(6).tolist()
    [-0.1, 1.1]
    """

    def _fit(self, X: Array, Y: Array) -> None:
        self._planes = fit_planes(X[None], Y[None])
        coefficients = self._planes.coefficients().reshape(-1, *self._response_shape)
        self.intercept_, self.coef_ = coefficients[0], coefficients[1:]
        self.rss_ = ((Y - self._predict(X)) ** 2).reshape(len(Y), *self._response_shape).sum(0)

    def _predict(self, X: Array) -> Array:
        return np.asarray(self._planes.predict(X[None]).values[0, :, 0])
