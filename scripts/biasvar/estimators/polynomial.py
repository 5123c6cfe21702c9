"""Least squares on all monomials up to a degree: every degree from one QR decomposition."""

import math
from collections import Counter
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from biasvar.core.arrays import CACHE_SIZED, Array, slices
from biasvar.core.batch import Batch, Size
from biasvar.estimators.family import Family, Parameter, Scores
from biasvar.estimators.shrunk_path import ShrunkPath

MAX_MONOMIALS = 2000
DEPENDENT = 1e-13  # a column is left out if no more than this share of it is new


@cache
def _terms(p: int, degree: int) -> list[list[tuple[int, int]]]:
    """Each monomial as its (feature, power) pairs, in order of degree, from the constant."""
    return [
        list(Counter(features).items())
        for order in range(degree + 1)
        for features in combinations_with_replacement(range(p), order)
    ]


class PolynomialPath(ShrunkPath):
    """Products of Chebyshev polynomials span the monomials, and stay far from collinear."""

    def __init__(
        self, X: Array, Y: Array, degrees: Array, noise_variance: float | Array | None
    ) -> None:
        low, high = X.min(1, keepdims=True), X.max(1, keepdims=True)
        self._middle, self._half = (low + high) / 2, np.where(high > low, (high - low) / 2, 1)
        self._degree, p = int(degrees.max()), X.shape[2]
        basis = self._basis(X)
        rows, triangle = np.linalg.qr(basis)
        new = np.abs(np.einsum("smm->sm", triangle))
        is_deficient = (new <= DEPENDENT * np.sqrt(X.shape[1])).any(1)
        triangle[is_deficient] = np.eye(basis.shape[2])
        self._to_along = np.linalg.inv(triangle)
        for i in np.flatnonzero(is_deficient):
            rows[i], self._to_along[i] = _without_dependent_columns(basis[i])
        sizes = np.array([math.comb(p + degree, p) for degree in degrees])
        is_used = np.arange(basis.shape[2])[:, None] < sizes
        super().__init__(rows, is_used[None].astype(float), Y, noise_variance, intercept=False)

    def _basis(self, X: Array) -> Array:
        scaled = ((X - self._middle) / self._half).transpose(2, 0, 1)
        powers = [np.ones(scaled.shape), scaled]
        while len(powers) <= self._degree:
            powers.append(2 * scaled * powers[-1] - powers[-2])
        terms = _terms(X.shape[2], self._degree)
        basis = np.ones((len(terms), *scaled.shape[1:]))
        for column, factors in zip(basis, terms, strict=True):
            for feature, power in factors:
                column *= powers[power][feature]
        return basis.transpose(1, 2, 0)

    def along(self, points: Array) -> Array:
        return np.asarray(self._basis(points) @ self._to_along)

    def predict(self, points: Array) -> Scores:
        parts = slices(points.shape[1], 16 * CACHE_SIZED // self._to_along[:, 0].size)
        return Scores.joined([ShrunkPath.predict(self, points[:, part]) for part in parts])


def _without_dependent_columns(basis: Array) -> tuple[Array, Array]:
    """Q and the inverse of R, with zeros for each column that those before it span."""
    rows, independent = np.zeros(basis.shape), []
    for index, column in enumerate(basis.T):
        for _ in range(2):  # the second pass removes what rounding left of the first
            column = column - rows @ (rows.T @ column)
        if (length := np.linalg.norm(column)) > DEPENDENT * np.sqrt(len(basis)):
            rows[:, index] = column / length
            independent.append(index)
    inverse = np.zeros((basis.shape[1],) * 2)
    triangle = np.triu(rows[:, independent].T @ basis[:, independent])
    inverse[np.ix_(independent, independent)] = np.linalg.inv(triangle)
    return rows, inverse


class PolynomialFamily(Family):
    parameters = {"degree": Parameter(int, default=2, low=0, high=100)}
    is_linear = True

    def _monomials(self, p: int) -> int:
        return math.comb(p + self.estimators[-1].params["degree"], p)

    def fit(self, batch: Batch) -> PolynomialPath:
        degrees = np.array([estimator.params["degree"] for estimator in self.estimators])
        return PolynomialPath(batch.X, batch.Y, degrees, batch.noise_variance)

    def seconds(self, size: Size) -> float:
        m = self._monomials(size.dimension)
        return 1e-9 * (5000 + m * (size.n_train + size.points) * (10 + m / 4))

    def sets_at_once(self, size: Size) -> int:
        per_set = (size.n_train + size.points) * self._monomials(size.dimension)
        return max(1, 4 * CACHE_SIZED // per_set)

    @classmethod
    def rows_needed(cls, params: dict[str, int], dimension: int) -> tuple[float, str]:
        count = math.comb(dimension + params["degree"], dimension)
        words = f"degree = {params['degree']}, with {count:,} monomials in {dimension} dimensions"
        if count > MAX_MONOMIALS:
            return math.inf, f"{words} (the limit is {MAX_MONOMIALS:,}),"
        return count, f"{words},"
