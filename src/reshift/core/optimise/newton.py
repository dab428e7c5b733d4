"""The one Newton driver. Adjustment, calibration and maximum likelihood all run on it.

It finds an x at which the gradient g of a smooth convex function satisfies, in every coordinate,

    g = lower where x > 0,    g = upper where x < 0,    lower <= g <= upper where x = 0.

With lower = upper that is the equation g = lower. With a box it is the dual of a problem whose class
shares lie in that box. With upper = inf it keeps x >= 0.

Independent problems advance together, each at its own pace. Steps are judged by gradients alone: a function
value would cost another pass over the data, and rounding makes it useless near the optimum.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import Curvature, Matrices
from reshift.core.optimise.steps import Quadratic

MAX_STEPS = 1000
MAX_RADIUS = 1e30
# The factor by which a good step widens the bound on the next.
RADIUS_GROWTH = 4.0
# A step that overshoots the minimum on its line still counts if it cuts the best residual this much.
GOOD_PROGRESS = 0.7
# Hessians here are often singular. Relative to their trace, this much damping is always added.
MIN_DAMPING = 1e-14


@dataclass(frozen=True)
class Expansion:
    """The functions of b problems near a point each. Points and gradients are b×d."""

    point: Floats
    gradient: Floats
    curvature: Curvature

    def select(self, problems: Integers) -> "Expansion":
        if len(problems) == len(self.point):
            return self
        return Expansion(self.point[problems], self.gradient[problems], Matrices(self._matrices().entries[problems]))

    def replaced(self, problems: Integers, other: "Expansion") -> "Expansion":
        if len(problems) == len(self.point):
            return other
        point, gradient, entries = self.point.copy(), self.gradient.copy(), self._matrices().entries.copy()
        point[problems], gradient[problems], entries[problems] = other.point, other.gradient, other._matrices().entries
        return Expansion(point, gradient, Matrices(entries))

    def _matrices(self) -> Matrices:
        assert isinstance(self.curvature, Matrices), "a problem known by products is solved alone"
        return self.curvature


# From points, and the numbers of the problems that they belong to. The expansion may be at a better point.
Objective = Callable[[Floats, Integers], Expansion]


# Trial points may overflow or leave the domain. Their NaN fails every test, so they are rejected.
@np.errstate(all="ignore")
def minimise(
    objective: Objective,
    start: Floats | Expansion,
    bounds: Box,
    *,
    tolerance: float,
    units: Floats | float = 1.0,
    radius: Floats | float = 300.0,
    growth: float = RADIUS_GROWTH,
    max_steps: int = MAX_STEPS,
) -> tuple[Expansion, Floats]:
    """Damped Newton. With the end point comes each problem's residual, which the caller checks.

    That is its largest violation, in the `units` of that coordinate; or NaN, if the start was outside the domain.
    """
    state = start if isinstance(start, Expansion) else objective(start, np.arange(len(bounds)))
    residual = _violation(state, bounds, units)
    best, radii = residual.copy(), np.full(len(bounds), radius)
    for _ in range(max_steps):
        live = ((residual > tolerance) & (radii > 0)).nonzero()[0]
        if not len(live):
            break
        here, box = state.select(live), bounds.select(live)
        # Damping by residual / radius bounds the step by the radius and keeps convergence quadratic.
        trace = (here.curvature.diagonal() / units).sum(-1)
        damping = ((residual / radii)[live] + MIN_DAMPING * np.abs(trace) + 1e-300)[:, None] * units
        proposal = Quadratic(here.point, here.gradient, here.curvature, damping).optimum(box)
        trial = objective(proposal, live)
        trial_residual = _violation(trial, box, units)

        accepted = trial_residual < GOOD_PROGRESS * best[live]
        if not accepted.all():
            accepted |= _still_downhill(here.point, trial, box) & np.isfinite(trial_residual)
            shorter = np.fmin(radii[live], np.abs(proposal - here.point).max(-1)) / 2
            # A radius of 0 gives up on a problem whose steps are lost in rounding.
            shorter[shorter < 1e-16 * (1 + np.abs(here.point).max(-1))] = 0
            radii[live[~accepted]] = shorter[~accepted]
            live, trial_residual = live[accepted], trial_residual[accepted]
            trial = trial.select(accepted.nonzero()[0]) if len(live) else trial
        if len(live):
            state, residual[live] = state.replaced(live, trial), trial_residual
            radii[live] = np.minimum(growth * radii[live], MAX_RADIUS)
            np.minimum(best, residual, out=best)
    return state, residual


def wanted_gradient(point: Floats, gradient: Floats, bounds: Box) -> Floats:
    """The nearest gradient that would be optimal at this point."""
    nearest = bounds.nearest(gradient)
    return nearest if bounds.is_point else np.where(point > 0, bounds.lower, np.where(point < 0, bounds.upper, nearest))


def _violation(state: Expansion, bounds: Box, units: Floats | float) -> Floats:
    return (np.abs(state.gradient - wanted_gradient(state.point, state.gradient, bounds)) / units).max(-1)


def _still_downhill(start: Floats, end: Expansion, bounds: Box) -> Floats:
    """By convexity, a slope that is still downhill at the end of a step proves descent."""
    step = end.point - start
    # The target is the upper bound for the part of the step that lies below zero.
    below_zero = np.minimum(end.point, 0) - np.minimum(start, 0)
    surcharge = np.where(below_zero == 0, 0, (bounds.upper - bounds.lower) * below_zero)
    return np.vecdot(end.gradient - bounds.lower, step) <= surcharge.sum(-1)
