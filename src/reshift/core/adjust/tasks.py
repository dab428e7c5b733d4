"""The checked input of an adjustment, and its split into problems for the solver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reshift.core.adjust.constraints import ClassShares, UnreachableError
from reshift.core.adjust.overlap import OverlappingShares
from reshift.core.adjust.problem import Problem
from reshift.core.adjust.stacks import Groups, Repeats, plan_stacks
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.blocks import each
from reshift.core.bregman.divergences import Separable
from reshift.core.caching import cached_property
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
    # Whether zeros get the floor that the guarantee can afford.
    raises_zeros: bool = False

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

    def widths(self, totals: Totals) -> Floats:
        """The tolerance of a grouping, G×k."""
        return np.zeros(totals.box.lower.shape) + (0 if self.tolerance is None else self.tolerance)

    def overlapping(self) -> Problem:
        """All the groupings as one problem, without the groups that have no weight."""
        kept = [totals.masses(self.weights) > 0 for totals in self.groupings]
        groupings = [totals.only(own) for totals, own in zip(self.groupings, kept, strict=True)]
        shares = OverlappingShares.of(self.probs, self.weights, groupings)
        stated, target = Box.joined([each.stated for each in groupings]), Box.joined([each.box for each in groupings])
        tolerance = np.concatenate([self.widths(totals) for totals in groupings]).reshape(1, -1)
        return Problem(np.concatenate(kept).nonzero()[0], lambda _: shares, stated, target, tolerance)

    def separate(self) -> "Separate":
        """With one grouping: a problem for each group."""
        (totals,) = self.groupings
        groups, widths = Groups.of(self.probs, self.weights, totals.codes, len(totals)), self.widths(totals)
        source = None if self.source_prior is None else self.source_prior + np.zeros(widths.shape)
        return Separate(groups, totals, widths, source, totals.idle(self.weights))


@dataclass(frozen=True)
class Batch:
    """A study's set of rows, to be adjusted to each of b priors. The rows and priors are positive and sum to 1."""

    # k×n
    columns: Floats
    # b×k
    priors: Floats
    source_prior: Floats
    # In place of the studies' fixed one.
    tolerance: Floats | float | None = None


@dataclass(frozen=True)
class Separate:
    """G problems that do not touch each other: a user's groups, or a study's points. Arrays have a row for each."""

    rows: Groups | Repeats
    totals: Totals
    tolerance: Floats
    source_prior: Floats | None
    # Those that need no solving, and whose results are 0.
    idle: Booleans

    @staticmethod
    def of_batches(batches: Sequence[Batch], widths: Sequence[Floats | float]) -> "Separate":
        """All have the same classes, and each has its tolerance in `widths`."""
        batch_of = np.repeat(np.arange(len(batches)), [len(batch.priors) for batch in batches])
        priors = np.concatenate([batch.priors for batch in batches])
        sources = np.array([batch.source_prior for batch in batches])[batch_of]
        tolerances = np.array([np.full(priors.shape[1], width, float) for width in widths])[batch_of]
        rows = Repeats([batch.columns for batch in batches], batch_of)
        return Separate(rows, Totals(priors, priors), tolerances, sources, np.zeros(len(priors), bool))

    def solve(self, solver: Callable[[Problem, Separable], Floats], divergence: Separable, width: int) -> Floats:
        """A row of `width` results for each problem. The solver gets them a stack at a time."""
        results = np.zeros((len(self.totals), width))

        def fill(members: Integers) -> None:
            stated, target = (Box(b.lower[members], b.upper[members]) for b in (self.totals.stated, self.totals.box))
            source = None if self.source_prior is None else self.source_prior[members]
            problem = Problem(members, self._constraints, stated, target, self.tolerance[members], source)
            try:
                results[members] = solver(problem, divergence)
            except UnreachableError as error:
                where = self.totals.where(int(members[error.problem]))
                raise UnreachableError(where + error.template, error.classes) from None

        active = (~self.idle).nonzero()[0]
        each(fill, [active[stack] for stack in plan_stacks(self.rows.sizes[active], self.tolerance.shape[1])])
        return results

    def _constraints(self, members: Integers) -> ClassShares:
        return ClassShares(self.rows.rows(members))
