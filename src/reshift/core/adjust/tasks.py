"""The checked input of an adjustment, and its split into problems for the solver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from reshift.core.adjust.constraints import ClassShares, UnreachableError
from reshift.core.adjust.overlap import OverlappingShares
from reshift.core.adjust.problem import Problem
from reshift.core.adjust.stacks import Groups, plan_stacks, stack_columns
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, Integers
from reshift.core.blocks import each
from reshift.core.optimise.box import Box


@dataclass(frozen=True)
class Task:
    # n×k
    probs: Floats
    # k exact shares, or what is known for each grouping.
    prior: Floats | Sequence[Totals]
    # These two have k entries. With one grouping they may be G×k.
    source_prior: Floats | None = None
    weights: Floats | None = None
    tolerance: Floats | None = None

    @cached_property
    def groupings(self) -> Sequence[Totals]:
        return [Totals(self.prior, self.prior)] if isinstance(self.prior, np.ndarray) else self.prior

    @property
    def codes(self) -> list[Integers | None]:
        return [totals.codes for totals in self.groupings]

    @property
    def overlaps(self) -> bool:
        return len(self.groupings) > 1

    def widths(self, totals: Totals) -> Floats:
        """The tolerance of a grouping, G×k."""
        return np.zeros(totals.box.lower.shape) + (0 if self.tolerance is None else self.tolerance)

    def overlapping(self) -> tuple[Problem, OverlappingShares]:
        """All the groupings as one problem."""
        shares = OverlappingShares.of(self.probs, self.weights, self.groupings)
        stated = Box.joined([totals.stated for totals in self.groupings])
        target = Box.joined([totals.box for totals in self.groupings])
        tolerance = np.concatenate([self.widths(totals) for totals in self.groupings]).reshape(1, -1)
        return Problem(lambda: shares, stated, target, tolerance), shares

    def by_group(self, solve: Callable[[Problem, Integers], Floats]) -> Floats:
        """With one grouping: a row of results for each group. `solve` gets a stack of groups, and their numbers."""
        (totals,) = self.groupings
        groups, widths = Groups.of(self.probs, self.weights, totals.codes, len(totals)), self.widths(totals)
        source = None if self.source_prior is None else self.source_prior + np.zeros(widths.shape)

        def solve_stack(members: Integers) -> Floats:
            stated, target = (Box(box.lower[members], box.upper[members]) for box in (totals.stated, totals.box))
            old = None if source is None else source[members]
            try:
                problem = Problem(lambda: ClassShares(groups.rows(members)), stated, target, widths[members], old)
                return solve(problem, members)
            except UnreachableError as error:
                raise UnreachableError(
                    totals.where(int(members[error.problem])) + error.template, error.classes
                ) from None

        return _in_order(solve_stack, groups.stacks())


@dataclass(frozen=True)
class Batch:
    """One set of rows, to be adjusted to each of b priors. The rows and priors are positive and sum to 1."""

    # k×n
    columns: Floats
    # b×k
    priors: Floats
    source_prior: Floats
    # In place of the method's own.
    tolerance: Floats | float | None = None


def by_prior(
    batches: Sequence[Batch], widths: Sequence[Floats | float], solve: Callable[[Problem], Floats]
) -> list[Floats]:
    """For each batch, b rows of results. All have the same classes, and each has its tolerance in `widths`."""
    counts = [len(batch.priors) for batch in batches]
    batch_of = np.repeat(np.arange(len(batches)), counts)
    priors = np.concatenate([batch.priors for batch in batches])
    if not len(priors):
        return [priors] * len(batches)
    sizes = np.array([batch.columns.shape[1] for batch in batches])[batch_of]
    sources = np.array([batch.source_prior for batch in batches])[batch_of]
    tolerances = np.array([np.full(priors.shape[1], width, float) for width in widths])[batch_of]

    def rows_of(members: Integers) -> ClassShares:
        return ClassShares(stack_columns([batches[batch].columns for batch in batch_of[members].tolist()]))

    def solve_stack(members: Integers) -> Floats:
        shares = Box.at(priors[members])
        return solve(Problem(partial(rows_of, members), shares, shares, tolerances[members], sources[members]))

    return np.split(_in_order(solve_stack, plan_stacks(sizes, priors.shape[1])), np.cumsum(counts[:-1], dtype=int))


def _in_order(solve_stack: Callable[[Integers], Floats], stacks: list[Integers]) -> Floats:
    if len(stacks) == 1 and len(stacks[0]) == 1:
        return solve_stack(stacks[0])
    return np.concatenate(each(solve_stack, stacks))[np.concatenate(stacks).argsort()]
