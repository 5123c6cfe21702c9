"""The classes of Trunk (1979)."""

import numpy as np


def means(p: int) -> list[np.ndarray]:
    """Feature i has the means ±1/√i, so each one tells less than the last."""
    mean = 1 / np.sqrt(np.arange(1, p + 1))
    return [-mean, mean]
