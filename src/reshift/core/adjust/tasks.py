"""The checked input of an adjustment, and its split into problems for the solver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from reshift.core.adjust.constraints import Constraints, UnreachableError
from reshift.core.adjust.overlap import OverlappingShares
from reshift.core.adjust.stacks import stacks_of_groups
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.optimise.box import Box


@dataclass(frozen=True)
class Problem:
    """What a method is given: b independent problems. Arrays are b×d, as in `constraints`."""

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

    def refuse(self, unreachable: dict[int, UnreachableError]) -> None:
        """Raise the first of these errors, if there is one, in the name of its problem's group."""
        for place, error in unreachable.items():
            raise UnreachableError(self.where(int(self.members[place])) + error.template, error.classes)


@dataclass(frozen=True)
class Task:
    # n×k
    probs: Floats
    # k exact shares, or what is known for each grouping.
    prior: Floats | Sequence[Totals]
    source_prior: Floats | None = None
    weights: Floats | None = None
    # k entries, or a row of them for each group.
    tolerance: Floats | None = None
    # Whether zeros get the floor that the guarantee can afford.
    raises_zeros: bool = False
    # That floor, for each group of the first grouping, once it is chosen. Overlapping groups all have the same.
    floors: Floats | None = None

    def __post_init__(self) -> None:
        for totals in self.groupings:
            totals.check()

    @cached_property
    def groupings(self) -> Sequence[Totals]:
        return [Totals(self.prior, self.prior)] if isinstance(self.prior, np.ndarray) else self.prior

    @property
    def codes(self) -> list[Integers | None]:
        return [totals.codes for totals in self.groupings]

    @property
    def overlaps(self) -> bool:
        return len(self.groupings) > 1

    def overall_shares(self) -> Floats:
        """The most that each class can have of all the rows."""
        return np.min([totals.masses(self.weights) @ totals.box.upper for totals in self.groupings], axis=0)

    @cached_property
    def problems(self) -> list[Problem]:
        """Overlapping groups are one problem, and separate ones come in stacks. Idle groups are in none."""
        first = self.groupings[0]
        stated = Box.joined([totals.stated for totals in self.groupings])
        target = Box.joined([totals.box for totals in self.groupings])
        widths = np.zeros(stated.lower.shape) + (0 if self.tolerance is None else self.tolerance)

        def problem(members: Integers, constraints: Callable[[], Constraints]) -> Problem:
            def own(table: Floats) -> Floats:
                return table[members].reshape(1 if self.overlaps else len(members), -1)

            own_stated, own_target = (Box(own(box.lower), own(box.upper)) for box in (stated, target))
            return Problem(members, constraints, own_stated, own_target, own(widths), self.source_prior, first.where)

        if self.overlaps:
            shares = OverlappingShares(self.probs, self.weights, self.groupings, self.floors)
            return [problem(shares.cells.members, lambda: shares)]
        active = np.flatnonzero(~first.idle(self.weights))
        stacks = stacks_of_groups(self.probs, self.weights, first.codes, active, self.floors)
        # A lone stack keeps its copy of the rows, for the certificate, as long as this task lives.
        return [problem(members, cache(shares) if len(stacks) == 1 else shares) for members, shares in stacks]

    def gathered(self, results: Sequence[Floats], width: int) -> list[Floats]:
        """The results of the problems: for each grouping, a row for each group. An idle group gets zeros."""
        ends = np.cumsum([len(totals) for totals in self.groupings])
        table = np.zeros((ends[-1], width))
        for problem, result in zip(self.problems, results, strict=True):
            table[problem.members] = result.reshape(-1, width)
        return np.split(table, ends[:-1])
