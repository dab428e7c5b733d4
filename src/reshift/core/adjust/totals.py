"""What a user knows of the new class shares: a range for each class, in each group of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, class_shares
from reshift.core.caching import cached_property
from reshift.core.errors import ClassError, InputError
from reshift.core.optimise.box import SUM_ROUNDING, Box


class InconsistentTotalsError(InputError):
    """No labels can have all the stated totals."""

    def __init__(self, message: str, tolerance: float) -> None:
        super().__init__(message, tolerance)
        # A tolerance that would admit them.
        self.tolerance = tolerance

    def __str__(self) -> str:
        return f"{self.args[0]}; a tolerance of {self.tolerance:.3g} would admit them"


@dataclass(frozen=True)
class Totals:
    """The class shares of the G groups of one grouping. An exact share has equal ends, and an unknown one 0 and 1."""

    # G×k, or k for one group.
    lower: Floats
    upper: Floats
    # Each row's group, from 0. None puts all rows in one group.
    codes: Integers | None = None
    # For messages: the names of the groups, and of the grouping.
    names: Sequence[object] | None = None
    by: str | None = None
    # Shaped as `lower`: the shares that were stated as the range (0, 0), and not as the number 0.
    never: Booleans | None = None
    # What to aim at, if that is not what was stated.
    aim: Box | None = None

    @cached_property
    def stated(self) -> Box:
        """The ranges, G×k. A tolerance widens these, and the guarantee speaks of them."""
        return Box(*np.atleast_2d(self.lower, self.upper))

    @cached_property
    def box(self) -> Box:
        """What to aim at: where one share alone is not exact, it is what the others leave."""
        if self.aim is not None:
            return self.aim
        if self.stated.is_point:
            return self.stated
        lower, upper = self.stated.lower, self.stated.upper
        inexact = lower != upper
        rest = 1 - lower.sum(1, keepdims=True, where=~inexact)
        fits = (lower - SUM_ROUNDING <= rest) & (rest <= upper + SUM_ROUNDING)
        lone = inexact & fits & (inexact.sum(1, keepdims=True) == 1)
        rest = self.stated.nearest(rest)
        return Box(np.where(lone, rest, lower), np.where(lone, rest, upper))

    def __len__(self) -> int:
        return len(self.box)

    def where(self, group: int) -> str:
        """The start of a message about one group."""
        if self.codes is None:
            return ""
        name = group if self.names is None else self.names[group]
        return f"{self.by or 'group'} {name.item() if isinstance(name, np.generic) else name!r}: "

    def masses(self, weights: Floats | None) -> Floats:
        """Each group's part of the weight."""
        return np.ones(1) if self.codes is None else class_shares(self.codes, len(self), weights)

    def idle(self, weights: Floats | None) -> Booleans:
        """The groups that stay as they are, since they have no weight or nothing is known of them."""
        unknown = (self.stated.upper - self.stated.lower == 1).all(1)
        return unknown if weights is None else unknown | (self.masses(weights) == 0)

    def check(self) -> None:
        if self.box.is_point:
            return
        lower, upper = self.box.lower, self.box.upper
        for at_fault, problem in (
            (lower > upper, "the range of class {} ends below its start"),
            (
                (lower > 0) & (lower.sum(1, keepdims=True) > 1 + SUM_ROUNDING),
                "the shares of class {} sum to {least:.6g} at the least, which is more than 1",
            ),
            (
                (upper < 1) & (upper.sum(1, keepdims=True) < 1 - SUM_ROUNDING),
                "the shares of class {} sum to {most:.6g} at the most, which is less than 1",
            ),
        ):
            if at_fault.any():
                group = int(at_fault.any(1).argmax())
                problem = problem.format("{}", least=lower[group].sum(), most=upper[group].sum())
                raise ClassError(f"{self.where(group)}prior: {problem}", at_fault[group].nonzero()[0].tolist())


def with_half_rows(groupings: Sequence[Totals], weights: Floats | None, *, as_ranges: bool) -> list[Totals]:
    """A share of 0 in only some groups becomes the range from 0 to half a row, or else just half a row.

    A small group with no case so far does not show that the class is impossible there.
    """
    if all(totals.codes is None or totals.box.lower.all() for totals in groupings):
        return list(groupings)
    zeros = []
    for totals in groupings:
        totals.check()
        nothing_left = totals.box.lower.sum(1, keepdims=True) >= 1 - SUM_ROUNDING
        zeros.append((totals.box.upper == 0) | (nothing_left & (totals.box.lower == 0)))
    in_all = [own[totals.masses(weights) > 0].all(0) for totals, own in zip(groupings, zeros, strict=True)]
    possible = ~np.any(in_all, axis=0)
    return [_opened(totals, own & possible, weights, as_ranges) for totals, own in zip(groupings, zeros, strict=True)]


def _opened(totals: Totals, zeros: Booleans, weights: Floats | None, as_ranges: bool) -> Totals:
    if totals.never is not None:
        zeros = zeros & ~totals.never
    if totals.codes is None or not zeros.any():
        return totals
    weights = np.ones(len(totals.codes)) if weights is None else weights
    lightest = np.full(len(totals), np.inf)
    np.minimum.at(lightest, totals.codes, np.where(weights > 0, weights, np.inf))
    rows = np.bincount(totals.codes, weights, len(totals)) / lightest
    # Many such classes in a small group take half of it at most.
    half_rows = zeros * (0.5 / np.maximum(rows, zeros.sum(1)).clip(1))[:, None]
    left = 1 - half_rows.sum(1, keepdims=True)
    if as_ranges:
        return replace(totals, lower=totals.lower * left, upper=np.maximum(totals.upper, half_rows))
    return replace(totals, aim=Box(totals.box.lower * left + half_rows, totals.box.upper * left + half_rows))
