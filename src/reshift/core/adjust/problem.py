"""What an adjustment method is given to solve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reshift.core.adjust.constraints import ClassShares, Constraints, UnreachableError
from reshift.core.adjust.solver import Solves
from reshift.core.adjust.stacks import Groups, Repeats, plan_stacks
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.optimise.box import Box


@dataclass(frozen=True)
class Problem:
    """b independent problems. Arrays are b×d, as in `constraints`."""

    # The groups that they are for, by their places among all.
    members: Integers
    # Made on demand, since PPA never looks at the rows, and a stack's copy of them is freed with its solve.
    constraints: Callable[[], Constraints]
    stated: Box
    # What to aim at. It differs where a share follows from the others, or the stated ones contradict each other.
    target: Box
    tolerance: Floats
    source_prior: Floats | None = None
    # The start of a message about a group.
    where: Callable[[int], str] = lambda group: ""

    @cached_property
    def allowed(self) -> Box:
        """Where the true shares may be."""
        return self.stated.widened(self.tolerance)

    def refusal(self, place: int, error: UnreachableError) -> UnreachableError:
        return UnreachableError(self.where(int(self.members[place])) + error.template, error.classes)

    def multipliers_of(self, solves: Solves) -> Floats:
        """All the problems must have been solved."""
        for place, error in solves.unreachable.items():
            raise self.refusal(place, error)
        return solves.multipliers


def separate_problems(
    rows: Groups | Repeats, totals: Totals, tolerance: Floats, source_prior: Floats | None, active: Integers
) -> list[Problem]:
    """The active ones of G groups that do not touch each other, a stack at a time. Arrays are G×k."""

    def shares_of(members: Integers) -> ClassShares:
        return ClassShares(rows.rows(members))

    problems = []
    for stack in plan_stacks(rows.sizes[active], tolerance.shape[1]):
        members = active[stack]
        stated, target = (Box(box.lower[members], box.upper[members]) for box in (totals.stated, totals.box))
        source = None if source_prior is None else source_prior[members]
        constraints = partial(shares_of, members)
        problems.append(Problem(members, constraints, stated, target, tolerance[members], source, totals.where))
    return problems


def gathered(problems: Sequence[Problem], results: Sequence[Floats], shape: tuple[int, int]) -> Floats:
    """The problems' results, with a row for each group. A group that is in none of them gets zeros."""
    table = np.zeros(shape)
    for problem, result in zip(problems, results, strict=True):
        table[problem.members] = result.reshape(-1, shape[1])
    return table
