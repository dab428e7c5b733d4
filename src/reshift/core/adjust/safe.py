"""Safe BGA: as close to plain BGA as can be without risk of harm, if the true shares lie in a box."""

import numpy as np

from reshift.core.adjust.guarantee import Bound
from reshift.core.adjust.problem import Problem
from reshift.core.adjust.solver import Solves, project
from reshift.core.arrays import Booleans, Floats
from reshift.core.bregman.divergences import Separable
from reshift.core.optimise.box import Box

# The search ends when the box's scale is known to this, or the margin left is as small a part of the box.
PRECISION = 1e-3
# A closed class makes a margin infinitely bad, which tells the search nothing, and a tiny box often mends it.
# So the box shrinks by this factor: to leap there at once would leave the solver without a good start.
SHRINKING = 1 / 32


class _Attempts:
    """Projections onto boxes of chosen scales, for the problems that are still undecided."""

    def __init__(self, problem: Problem, divergence: Separable) -> None:
        self.problem, self.divergence = problem, divergence
        self.constraints = problem.constraints()
        self.undecided = np.arange(len(problem.stated))
        self.latest: Solves | None = None
        # The multipliers of each problem's last safe attempt. No change is always safe.
        self.safe = np.zeros(problem.stated.lower.shape)

    def go_on_with(self, kept: Booleans) -> bool:
        """Drop the other problems. False if none is left."""
        if not kept.any():
            return False
        places = kept.nonzero()[0]
        self.undecided, self.constraints = self.undecided[places], self.constraints.select(places)
        self.latest = None if self.latest is None else self.latest.select(places)
        return True

    def _box_at(self, scales: Floats) -> Box:
        """It grows from the target at scale 0 to the allowed box at scale 1."""
        target, stated = self.problem.target.select(self.undecided), self.problem.stated.select(self.undecided)
        tolerance = self.problem.tolerance[self.undecided]
        lower = target.lower + scales * (stated.lower - target.lower - tolerance)
        upper = target.upper + scales * (stated.upper - target.upper + tolerance)
        return Box(np.maximum(lower, 0), np.minimum(upper, 1))

    def margins(self, scales: Floats | float) -> Floats:
        """The guaranteed gain over the multipliers' spread, which is nearly linear in the scale."""
        box = self._box_at(np.full(len(self.undecided), scales)[:, None])
        self.latest = project(self.constraints, self.divergence, box, self.latest)
        margins, solved = np.full(len(box), -np.inf), self.latest.solved.nonzero()[0]
        if len(solved):
            problems, multipliers = self.undecided[solved], self.latest.multipliers[solved]
            bound = Bound.of(self.constraints.select(solved), self.divergence, multipliers)
            gains = bound.gain(self.problem.allowed.select(problems))
            # Without a tolerance the theorem holds, whatever rounding does to a gain near 0.
            gains = np.where(self.problem.tolerance[problems].any(1), gains, 0)
            spreads = multipliers.max(1) - multipliers.min(1, initial=np.inf, where=multipliers > -np.inf)
            margins[solved] = gains / np.where(spreads > 0, spreads, 1)
            self.safe[problems[gains >= 0]] = multipliers[gains >= 0]
        return margins


def safe_multipliers(problem: Problem, divergence: Separable) -> Floats:
    """The projection onto the smallest box around the target whose gain is guaranteed over the allowed box."""
    attempts = _Attempts(problem, divergence)
    if not attempts.go_on_with(~problem.allowed.holds(attempts.constraints.unadjusted())):
        return attempts.safe
    at_target = attempts.margins(0.0)
    if not attempts.go_on_with(at_target < 0):
        return attempts.safe
    at_allowed = attempts.margins(1.0)
    assert attempts.latest is not None
    for place, error in attempts.latest.unreachable.items():
        raise problem.refusal(attempts.undecided[place], error)

    # The margin is not proved monotone, so keep a bracket whose upper end qualifies (Illinois rule).
    # Row 0 of these is the unsafe end, and row 1 the safe end.
    margins = np.array([at_target[at_target < 0], at_allowed])
    ends = np.array([[0.0], [1.0]]).repeat(len(at_allowed), axis=1)
    enough = PRECISION * np.minimum(margins[1] - margins[0], problem.tolerance[attempts.undecided].max(1))
    last_side = np.full(len(at_allowed), -1)
    # Rounding can make the widest box fail, when the mean is a hair outside it. Those rows stay as they are.
    kept = (at_allowed >= 0) & (at_allowed > enough)
    while attempts.go_on_with(kept):
        margins, ends, enough, last_side = margins[:, kept], ends[:, kept], enough[kept], last_side[kept]
        with np.errstate(invalid="ignore"):
            part = (enough / 2 - margins[0]) / (margins[1] - margins[0])
        blind = np.where(ends[0] == 0, SHRINKING, 0.5)
        scales = ends[0] + (ends[1] - ends[0]) * np.where((part > 0) & (part < 1), part, blind)
        found = attempts.margins(scales)
        side, places = (found >= 0).astype(int), np.arange(len(found))
        margins[1 - side, places] /= np.where(side == last_side, 2, 1)
        margins[side, places], ends[side, places], last_side = found, scales, side
        kept = (ends[1] - ends[0] > PRECISION) & ((found < 0) | (found > enough))
    return attempts.safe
