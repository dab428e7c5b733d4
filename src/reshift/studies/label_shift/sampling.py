"""Validation and shifted test samples, drawn call for call as the authors drew them."""

import numpy as np
from numpy.random import RandomState

from reshift.core.arrays import Floats, Integers

SHIFTS = ("dirichlet", "dirichlet-as-coded", "tweak-one", "healthy", "healthy-as-coded")
TWEAKED_CLASS = 3


def target_shares(shift: str, parameter: float, source: Floats, rng: RandomState) -> Floats:
    """The test sample's nominal shares, from those of the whole pool. The parameter is α, or one class's share."""
    classes = len(source)
    if shift == "dirichlet":
        return rng.dirichlet(np.full(classes, parameter))
    if shift == "dirichlet-as-coded":
        # The authors' code draws ten shares, even for CIFAR100.
        return rng.dirichlet(np.full(min(classes, 10), parameter))
    if shift == "tweak-one":
        is_tweaked = np.arange(classes) == min(TWEAKED_CLASS, classes - 1)
        return np.where(is_tweaked, parameter, (1 - parameter) / (classes - 1))
    ill = (1 - parameter) * source[1:]
    # As coded they do not sum to 1, so `draw_test` tops the sample up, mostly with the first and last classes.
    return np.append(parameter, ill / source[1:].sum() if shift == "healthy" else ill)


def draw_test(labels: Integers, shares: Floats, size: int, rng: RandomState) -> Integers:
    """Rows of the pool, with replacement: each class's whole quota, then one draw for each place left."""
    by_class = [np.flatnonzero(labels == label) for label in range(len(shares))]
    rows = [rng.choice(pool, int(size * share)) for pool, share in zip(by_class, shares, strict=True)]
    cumulative = shares.cumsum()
    for _ in range(size - sum(map(len, rows))):
        label = min(int(cumulative.searchsorted(rng.uniform())), len(shares) - 1)
        rows.append(rng.choice(by_class[label], 1))
    return np.concatenate(rows)
