"""Random streams, keyed by the seed and by what is drawn."""

import hashlib

import numpy as np


def key(seed: int, *purpose: str | int) -> int:
    return int.from_bytes(hashlib.sha256(repr((seed, *purpose)).encode()).digest()[:16], "little")


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(key(seed, *purpose)))
