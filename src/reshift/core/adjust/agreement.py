"""Totals of overlapping groupings rarely agree exactly. Rounding is forgiven, and the rest is refused."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reshift.core.adjust.constraints import UnreachableError
from reshift.core.adjust.overlap import OverlappingShares
from reshift.core.adjust.tasks import Problem
from reshift.core.adjust.totals import InconsistentTotalsError
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Separable
from reshift.core.optimise.box import Box

# What rounding to whole percentages can do to a share.
ROUNDING = 0.005
# A box that only just holds a solution forces some probabilities to 0, so it is made this much wider.
HEADROOM = 1.02


def fit_agreeing(
    fit: Callable[[Problem, Separable], Floats], problem: Problem, divergence: Separable
) -> tuple[Floats, float]:
    """The multipliers, and how far the totals had to move beyond what the tolerance allows for."""
    shares = problem.constraints()
    assert isinstance(shares, OverlappingShares)
    try:
        guess = _by_least_squares(problem, shares) if problem.target.is_point else (problem, 0.0)
        if guess is not None:
            return fit(guess[0], divergence), guess[1]
    except UnreachableError:
        pass
    # Least squares is fast, but it knows neither ranges nor that probabilities cannot be negative.
    needed = shares.finest_cells(divergence).widening(problem.stated.reshaped(shares.classes))
    roomy = HEADROOM * needed + 1e-8
    if needed <= problem.tolerance.max():
        try:
            return fit(replace(problem, target=problem.allowed), divergence), 0.0
        except UnreachableError:
            pass
    if needed <= ROUNDING:
        return fit(_forgiving(problem, problem.stated.widened(roomy), roomy), divergence), roomy
    cause = "contradict each other"
    if shares.keeps_zeros(divergence):
        cause += ", or need probability where log loss keeps a 0 at 0"
    raise InconsistentTotalsError(f"the totals {cause}, by more than rounding explains", _rounded_up(roomy))


def _by_least_squares(problem: Problem, shares: OverlappingShares) -> tuple[Problem, float] | None:
    reconciled = shares.cells.reconciled(problem.target.lower.reshape(-1, shares.classes))
    if reconciled is None:
        return None
    agreed = Box.at(reconciled.reshape(1, -1))
    changes = np.abs(agreed.lower - problem.target.lower)
    if (changes <= problem.tolerance + 1e-11).all():
        return replace(problem, target=agreed), 0.0
    moved = float(changes.max())
    return (_forgiving(problem, agreed, moved), moved) if moved <= ROUNDING else None


def _forgiving(problem: Problem, agreed: Box, moved: float) -> Problem:
    """A tolerance, if there is one, must take in the agreed totals."""
    tolerance = np.maximum(problem.tolerance, moved) if problem.tolerance.any() else problem.tolerance
    return replace(problem, target=agreed, tolerance=tolerance)


def _rounded_up(value: float) -> float:
    unit = 10.0 ** (np.floor(np.log10(value)) - 2)
    return min(float(f"{np.ceil(value / unit) * unit:.3g}"), 1.0)
