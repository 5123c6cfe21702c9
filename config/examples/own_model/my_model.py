"""An example target and estimator. Change them to your own."""

import numpy as np


def wave(X):
    """A target maps an (n, p) array to n values."""
    return np.sin(np.pi * X[:, 0])


class Shrunk:
    """Ridge regression. An estimator needs only `fit` and `predict`."""

    def __init__(self, penalty=1.0):
        self.penalty = penalty

    def fit(self, X, y):
        self.centre, self.level = X.mean(axis=0), y.mean()
        X = X - self.centre
        self.slopes = np.linalg.solve(X.T @ X + self.penalty * np.eye(X.shape[1]), X.T @ y)
        return self

    def predict(self, X):
        return self.level + (X - self.centre) @ self.slopes
