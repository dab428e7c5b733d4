"""What an adjustment method is given to solve."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reshift.core.adjust.constraints import Constraints
from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.optimise.box import Box


@dataclass(frozen=True)
class Problem:
    """b independent problems. Arrays are b×d, as in `constraints`."""

    # The groups that they are for, by their places among all.
    members: Integers
    # Called with those on first use, since PPA never looks at the rows.
    build_constraints: Callable[[Integers], Constraints]
    stated: Box
    # What to aim at. It differs where a share follows from the others, or the stated ones contradict each other.
    target: Box
    tolerance: Floats
    source_prior: Floats | None = None

    @cached_property
    def constraints(self) -> Constraints:
        return self.build_constraints(self.members)

    @cached_property
    def allowed(self) -> Box:
        """Where the true shares may be."""
        return self.stated.widened(self.tolerance)

    def between(self, scales: Floats, problems: Integers) -> Box:
        """For the chosen problems, a box that grows from the target at scale 0 to the allowed box at scale 1."""
        target, stated, tolerance = self.target.select(problems), self.stated.select(problems), self.tolerance[problems]
        lower = target.lower + scales[:, None] * (stated.lower - target.lower - tolerance)
        upper = target.upper + scales[:, None] * (stated.upper - target.upper + tolerance)
        return Box(np.maximum(lower, 0), np.minimum(upper, 1))
