"""What an adjustment is sure to gain, known without labels.

For labels with any class shares s:  loss(p) − loss(a) >= mean d(p, a) + ⟨s − mean(a), λ⟩.
"""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.blocks import Rows
from reshift.core.divergences import Separable
from reshift.core.solver import opening_multipliers


def box(prior: Floats, tolerance: Floats | float) -> tuple[Floats, Floats]:
    return np.maximum(prior - tolerance, 0), np.minimum(prior + tolerance, 1)


@dataclass(frozen=True)
class Guarantee:
    moved: float
    shares: Floats
    multipliers: Floats

    @staticmethod
    def of(rows: Rows, divergence: Separable, multipliers: Floats) -> "Guarantee":
        def moved_and_shares(block: Floats, weights: Floats) -> Floats:
            adjusted = divergence.rows(block, multipliers[None])[0]
            return np.append(adjusted @ weights, divergence.between(block, adjusted) @ weights)

        sums = rows.average(moved_and_shares)
        closed = np.isinf(multipliers)
        if closed.any():
            # Any multiplier that keeps the class at 0 gives a true bound, and the largest the tightest.
            multipliers = np.where(closed, opening_multipliers(rows, divergence, multipliers), multipliers)
        return Guarantee(float(sums[-1]), sums[:-1], multipliers)

    def gain(self, prior: Floats, tolerance: Floats | float) -> float:
        """The least fall in loss over all class shares within the tolerance of the prior."""
        lower, upper = box(prior, tolerance)
        # The worst shares fill the classes with the smallest multipliers first.
        order = self.multipliers.argsort()
        room = (upper - lower)[order]
        worst = lower[order] + np.minimum(np.maximum(1 - lower.sum() - (room.cumsum() - room), 0), room)
        change = worst - self.shares[order]
        return self.moved + float(change @ np.where(change == 0, 0, self.multipliers[order]))

    def breakdown(self, prior: Floats) -> float:
        """The largest tolerance, the same for all classes, at which the gain is not negative."""
        if self.gain(prior, 1.0) >= 0:
            return 1.0
        safe, unsafe = 0.0, 1.0
        for _ in range(50):
            middle = (safe + unsafe) / 2
            safe, unsafe = (middle, unsafe) if self.gain(prior, middle) >= 0 else (safe, middle)
        return safe
