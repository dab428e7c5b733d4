"""What an adjustment is sure to gain, known without labels: Theorem 22, for shares that may be off.

For labels with any class shares s:  loss(p) − loss(a) >= mean d(p, a) + ⟨s − mean(a), λ⟩.
With groups, the last term is summed over them, each by its part of the weight.
"""

from dataclasses import dataclass, replace

import numpy as np

from reshift.core.adjust.constraints import Constraints
from reshift.core.adjust.rules import Rule
from reshift.core.adjust.tasks import Problem, Task
from reshift.core.arrays import Floats
from reshift.core.blocks import each
from reshift.core.bregman.divergences import Separable
from reshift.core.optimise.box import SUM_ROUNDING, Box

MAX_SECANT_STEPS = 50
# No row makes up so small a share, so it must not be charged a closed class's infinite price.
NO_SHARE = 1e-100


@dataclass(frozen=True)
class Bound:
    """The right side, for b problems. Within each group, the classes are in the order of their multipliers."""

    moved: Floats
    # k×groups. It picks from a flattened b×d array; classes lead, so that sums over them are fast.
    order: Floats
    shares: Floats
    prices: Floats

    @staticmethod
    def of(constraints: Constraints, divergence: Separable, multipliers: Floats) -> "Bound":
        shares, moved = constraints.outcome(divergence, multipliers)
        # Rounding must not make rows that stay as they are look harmed.
        moved = np.maximum(moved, 0) * multipliers.any(1)
        closed = np.isinf(multipliers)
        if closed.any() and not divergence.multiplicative:
            # Any multiplier that keeps the class at 0 gives a true bound, and the largest the tightest.
            multipliers = multipliers.copy()
            multipliers[closed] = constraints.balance(divergence, multipliers, closed, shares, np.zeros(shares.shape))
        by_group = multipliers.reshape(-1, constraints.classes)
        order = (by_group.argsort() + constraints.classes * np.arange(len(by_group))[:, None]).T
        return Bound(moved, order, shares.take(order), (multipliers * constraints.masses).take(order))

    def gain(self, box: Box) -> Floats:
        """The least fall in loss over all class shares in the box."""
        lower, upper = box.lower.take(self.order), box.upper.take(self.order)
        # The worst shares fill the classes with the smallest multipliers first.
        room, spare = upper - lower, 1 - lower.sum(0)
        # The solver takes so little for none, and may close a class, whose price can be infinite.
        spare[spare < 2 * SUM_ROUNDING] = 0
        left_to_place = spare - (room.cumsum(0) - room)
        change = lower + np.minimum(np.maximum(left_to_place, 0), room) - self.shares
        by_group = (change * np.where(np.abs(change) < NO_SHARE, 0, self.prices)).sum(0)
        return self.moved + by_group.reshape(len(self.moved), -1).sum(1)

    @np.errstate(all="ignore")
    def breakdown(self, box: Box) -> Floats:
        """How far every side of the box can move out before the gain is negative.

        The gain is convex and piecewise linear in that margin, so secant steps reach its root without passing it.
        """
        margin, gain = np.zeros(len(box)), self.gain(box)
        # At first, a bound on how fast it can fall.
        fall = len(self.prices) * (self.prices[-1] - self.prices[0]).reshape(len(box), -1).sum(1)
        for _ in range(MAX_SECANT_STEPS):
            step = np.where((gain > 0) & (fall > 0), np.minimum(gain / fall, 1 - margin), 0)
            step[step < 1e-14] = 0
            if not step.any():
                break
            margin += step
            earlier, gain = gain, self.gain(box.widened(margin[:, None]))
            fall = (earlier - gain) / step
        return np.where(self.gain(box.widened(1.0)) >= 0, 1.0, margin)


@dataclass(frozen=True)
class Certificate:
    """What a fitted rule is sure to gain on the rows that it was fitted on."""

    # The least fall in mean loss, for any labels that fit what was stated to within the tolerance.
    gain: float
    # The largest tolerance at which that is not negative; with one grouping, in any group.
    breakdown: float
    # The same for each group by itself. Overlapping groups have no figures of their own.
    group_gains: Floats | None = None
    group_breakdowns: Floats | None = None


def certify(task: Task, rule: Rule, costs: Floats | None = None, *, breakdowns: bool = True) -> Certificate:
    """`costs` come off the gains: one for each separate group, or one in all if the groups overlap.

    The `breakdowns` take longer than the gains. Where they are not wanted they are given as 0.
    """

    def figures(problem: Problem) -> Floats:
        multipliers = rule.multipliers[problem.members].reshape(len(problem.stated), -1)
        bound = Bound.of(problem.constraints(), rule.divergence, multipliers)
        if costs is not None:
            bound = replace(bound, moved=bound.moved - (costs if task.overlaps else costs[problem.members]))
        # Reconciling never moves a share of 0.
        rounding = rule.disagreement * (problem.stated.upper > 0)
        gains = bound.gain(problem.stated.widened(np.maximum(problem.tolerance, rounding)))
        return np.column_stack([gains, bound.breakdown(problem.stated) if breakdowns else np.zeros(len(gains))])

    found, groups = each(figures, task.problems), task.groupings[0]
    if task.overlaps:
        return Certificate(*found[0][0].tolist())
    gains, margins = task.gathered(found, 2)[0].T
    margins[groups.idle(task.weights)] = 1
    return Certificate(float(groups.masses(task.weights) @ gains), float(margins.min()), gains, margins)
