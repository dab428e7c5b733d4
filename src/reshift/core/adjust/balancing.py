"""Balancing: moving each class's multiplier by itself to meet that class's share, while the rows' constants stay.

It is a step of coordinate descent on the dual, so it never does harm. Under log loss it is one sweep of raking.
"""

import numpy as np

from reshift.core.arrays import Floats, weighted_sum
from reshift.core.bregman.divergences import Separable
from reshift.core.optimise.roots import rising_roots

# The step only prepares Newton's, so it need not be exact.
ACCURACY = 0.03


def raked_shares(multipliers: Floats, p: Floats, weights: Floats) -> Floats:
    """The adjusted shares under a multiplicative divergence. Not finite where the multipliers are extreme."""
    factors = np.exp(multipliers)
    return factors * weighted_sum(p, weights / (factors[:, None] @ p)[:, 0])


def scaling_step(shares: Floats, targets: Floats) -> Floats:
    """The changes of multiplier under a multiplicative divergence."""
    return np.log(targets / np.maximum(shares, 1e-300))


def balancing_step(divergence: Separable, slopes: Floats, weights: Floats, shares: Floats, targets: Floats) -> Floats:
    """The same under any other, for c classes whose entries are `divergence.entries` of the c×n slopes."""
    if not weights.all():
        slopes = np.where(weights > 0, slopes, -np.inf)
    # At the low end no entry passes the target, and at the high end one row supplies it all.
    low = divergence.gradient(targets) - slopes.max(1)
    high = np.fmin.reduce(divergence.gradient(targets[:, None] / weights) - slopes, 1)
    start = np.where(shares > 0, np.clip(0, low, high), high)

    def excess(change: Floats) -> tuple[Floats, Floats]:
        entries = divergence.entries(slopes + change[:, None])
        return np.vecdot(entries, weights) - targets, entries

    def rise(entries: Floats) -> Floats:
        return np.vecdot(divergence.sensitivity(entries), weights)

    return rising_roots(excess, rise, start, (low, high), ACCURACY * targets)[0]
