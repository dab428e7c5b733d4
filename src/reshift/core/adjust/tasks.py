"""The checked input of an adjustment, and its split into problems for the solver."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from reshift.core.adjust.overlap import OverlappingShares
from reshift.core.adjust.problem import Problem, separate_problems
from reshift.core.adjust.stacks import Groups
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, Integers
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

    @property
    def is_grouped(self) -> bool:
        return self.overlaps or self.groupings[0].codes is not None

    def overall_shares(self) -> Floats:
        """The most that each class can have of all the rows."""
        return np.min([totals.masses(self.weights) @ totals.box.upper for totals in self.groupings], axis=0)

    def widths(self, totals: Totals) -> Floats:
        """The tolerance of a grouping, G×k."""
        return np.zeros(totals.box.lower.shape) + (0 if self.tolerance is None else self.tolerance)

    @cached_property
    def problems(self) -> list[Problem]:
        """A lone one keeps its copy of the rows, for the certificate, as long as this task lives."""
        if self.overlaps:
            return [self._overlapping()]
        (totals,) = self.groupings
        groups, widths = Groups.of(self.probs, self.weights, totals.codes, len(totals)), self.widths(totals)
        source = None if self.source_prior is None else self.source_prior + np.zeros(widths.shape)
        problems = separate_problems(groups, totals, widths, source, np.flatnonzero(~totals.idle(self.weights)))
        return [replace(problems[0], constraints=cache(problems[0].constraints))] if len(problems) == 1 else problems

    def _overlapping(self) -> Problem:
        """All the groupings as one problem, without the groups that have no weight."""
        kept = [totals.masses(self.weights) > 0 for totals in self.groupings]
        groupings = [totals.only(own) for totals, own in zip(self.groupings, kept, strict=True)]
        shares = OverlappingShares.of(self.probs, self.weights, groupings)
        stated, target = Box.joined([each.stated for each in groupings]), Box.joined([each.box for each in groupings])
        tolerance = np.concatenate([self.widths(totals) for totals in groupings]).reshape(1, -1)
        return Problem(np.concatenate(kept).nonzero()[0], lambda: shares, stated, target, tolerance)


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
