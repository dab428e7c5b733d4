"""Random streams named by what they are for, so that no result depends on the order of work."""

import hashlib
import json

import numpy as np


def random_stream(seed: int, *identity: str | int | float) -> np.random.Generator:
    digest = hashlib.sha256(json.dumps([seed, *identity]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))


def small_seed(seed: int, *identity: str | int | float) -> int:
    """For libraries that take an integer."""
    return int(random_stream(seed, *identity).integers(2**31))
