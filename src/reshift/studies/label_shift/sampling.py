"""Validation and shifted test samples, drawn call for call as the authors drew them."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from reshift.core.arrays import Floats, Integers

TWEAKED_CLASS = 3


def _dirichlet(alpha: float, source: Floats, rng: RandomState) -> Floats:
    return rng.dirichlet(np.full(len(source), alpha))


def _dirichlet_as_coded(alpha: float, source: Floats, rng: RandomState) -> Floats:
    """The authors' code draws ten shares, even for CIFAR100."""
    return _dirichlet(alpha, source[:10], rng)


def _tweak_one(share: float, source: Floats, rng: RandomState) -> Floats:
    return np.where(
        np.arange(len(source)) == min(TWEAKED_CLASS, len(source) - 1), share, (1 - share) / (len(source) - 1)
    )


def _healthy(share: float, source: Floats, rng: RandomState) -> Floats:
    return np.append(share, (1 - share) * source[1:] / source[1:].sum())


def _healthy_as_coded(share: float, source: Floats, rng: RandomState) -> Floats:
    """These do not sum to 1, so `draw_test` tops the sample up, mostly with the first and last classes."""
    return np.append(share, (1 - share) * source[1:])


# From a parameter and the whole pool's class shares to the test sample's nominal shares.
TARGET_SHARES: dict[str, Callable[[float, Floats, RandomState], Floats]] = {
    "dirichlet": _dirichlet,
    "dirichlet-as-coded": _dirichlet_as_coded,
    "tweak-one": _tweak_one,
    "healthy": _healthy,
    "healthy-as-coded": _healthy_as_coded,
}


def draw_test(labels: Integers, shares: Floats, size: int, rng: RandomState) -> Integers:
    """Rows of the pool, with replacement: each class's whole quota, then one draw for each place left."""
    by_class = [np.flatnonzero(labels == label) for label in range(len(shares))]
    rows = [rng.choice(pool, int(size * share)) for pool, share in zip(by_class, shares, strict=True)]
    cumulative = shares.cumsum()
    for _ in range(size - sum(map(len, rows))):
        label = min(int(cumulative.searchsorted(rng.uniform())), len(shares) - 1)
        rows.append(rng.choice(by_class[label], 1))
    return np.concatenate(rows)
