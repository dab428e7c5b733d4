"""Safe BGA: as close to plain BGA as can be without risk of harm, if the true shares lie in a box."""

from collections.abc import Callable

import numpy as np

from reshift.core.adjust.certificate import Bound
from reshift.core.adjust.solver import project
from reshift.core.adjust.tasks import Problem
from reshift.core.arrays import Booleans, Floats
from reshift.core.bregman.divergences import Separable
from reshift.core.optimise.box import Box

# The search ends when the box's scale is known to this, or the margin left is as small a part of the box.
PRECISION = 1e-3
# A closed class makes a margin infinitely bad, which tells the search nothing, and a tiny box often mends it.
# So the box shrinks by this factor: to leap there at once would leave the solver without a good start.
SHRINKING = 1 / 32


def safe_multipliers(problem: Problem, divergence: Separable) -> Floats:
    """The projection onto the smallest box around the target whose gain is guaranteed over the allowed box."""
    constraints, safe = problem.constraints(), np.zeros(problem.tolerance.shape)
    # Rows whose mean may be the truth stay as they are.
    outside = np.flatnonzero(~problem.allowed.holds(constraints.unadjusted()))
    if not len(outside):
        return safe
    constraints, tolerance = constraints.select(outside), problem.tolerance[outside]
    target, stated, allowed = (box.select(outside) for box in (problem.target, problem.stated, problem.allowed))
    latest = None

    def attempt(scales: Floats, undecided: Booleans) -> Floats:
        """Project onto boxes that grow from the target, at scale 0, to the allowed box, at 1, and keep what is safe.

        The result is the margin: the guaranteed gain over the multipliers' spread, nearly linear in the scale.
        """
        nonlocal latest
        lower = target.lower + scales[:, None] * (stated.lower - target.lower - tolerance)
        upper = target.upper + scales[:, None] * (stated.upper - target.upper + tolerance)
        latest = project(constraints, divergence, Box(np.maximum(lower, 0), np.minimum(upper, 1)), latest)
        problem.refuse({outside[place]: error for place, error in latest.unreachable.items() if scales[place] == 1})
        margins, solved = np.full(len(scales), -np.inf), np.flatnonzero(undecided & latest.solved)
        if len(solved):
            multipliers = latest.multipliers[solved]
            gains = Bound.of(constraints.select(solved), divergence, multipliers).gain(allowed.select(solved))
            # Without a tolerance the theorem holds, whatever rounding does to a gain near 0.
            gains = np.where(tolerance[solved].any(1), gains, 0)
            spreads = multipliers.max(1) - multipliers.min(1, initial=np.inf, where=multipliers > -np.inf)
            margins[solved] = gains / np.where(spreads > 0, spreads, 1)
            safe[outside[solved[gains >= 0]]] = multipliers[gains >= 0]
        return margins

    _search(attempt, tolerance.max(1))
    return safe


# The margins of decided problems are infinite, and what follows from them is not used.
@np.errstate(invalid="ignore")
def _search(attempt: Callable[[Floats, Booleans], Floats], widths: Floats) -> None:
    """Try scales until each problem's least with a margin of 0 or more is found.

    A problem that is decided keeps its scale, and so costs the solver no further pass.
    """
    count = len(widths)
    at_target = attempt(np.zeros(count), np.ones(count, bool))
    undecided = at_target < 0
    if not undecided.any():
        return
    scales = undecided.astype(float)
    at_allowed = attempt(scales, undecided)

    # The margin is not proved monotone, so keep a bracket whose upper end qualifies (Illinois rule).
    # Row 0 of these is the unsafe end, and row 1 the safe end.
    margins, ends = np.array([at_target, at_allowed]), np.array([np.zeros(count), np.ones(count)])
    enough = PRECISION * np.minimum(at_allowed - at_target, widths)
    last_side, places = np.full(count, -1), np.arange(count)
    # Rounding can make the widest box fail, when the mean is a hair outside it. Those rows stay as they are.
    undecided &= (at_allowed >= 0) & (at_allowed > enough)
    while undecided.any():
        part = (enough / 2 - margins[0]) / (margins[1] - margins[0])
        part = np.where((part > 0) & (part < 1), part, np.where(ends[0] == 0, SHRINKING, 0.5))
        scales = np.where(undecided, ends[0] + (ends[1] - ends[0]) * part, scales)
        found = attempt(scales, undecided)
        side = (found >= 0).astype(int)
        margins[1 - side, places] /= np.where(side == last_side, 2, 1)
        margins[side, places], ends[side, places], last_side = found, scales, side
        undecided &= (ends[1] - ends[0] > PRECISION) & ((found < 0) | (found > enough))
