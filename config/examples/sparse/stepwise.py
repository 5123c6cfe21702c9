"""Forward stepwise regression, with one fit for all of its sizes."""

import numpy as np


class Stepwise:
    """Each step adds the feature that lowers the residual sum of squares most."""

    def __init__(self, size: list[int]) -> None:
        self.size = size

    def fit(self, X: np.ndarray, y: np.ndarray) -> Stepwise:
        self.centre, self.level = X.mean(0), y.mean()
        X = X - self.centre
        left, chosen = X.copy(), []  # what the chosen features leave of each feature
        slopes = np.zeros((X.shape[1], max(self.size) + 1))
        for step in range(1, max(self.size) + 1):
            gain = (y @ left) ** 2 / np.maximum((left**2).sum(0), 1e-12)
            gain[chosen] = -1
            chosen.append(gain.argmax())
            added, used = left[:, chosen[-1]], X[:, chosen]
            left = left - np.outer(added, added @ left / (added @ added))
            slopes[chosen, step] = np.linalg.solve(used.T @ used, y @ used)
        self.slopes = slopes[:, self.size]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """A column for each size."""
        return self.level + (X - self.centre) @ self.slopes
