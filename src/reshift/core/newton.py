"""The one Newton driver. Adjustment, calibration and maximum likelihood all run on it.

It finds an x at which the gradient g of a smooth convex function satisfies, in every coordinate,

    g = lower where x > 0,    g = upper where x < 0,    lower <= g <= upper where x = 0.

With lower = upper that is the equation g = lower. With a box it is the dual of a problem whose class
shares lie in that box. With upper = inf it keeps x >= 0.

Steps are judged by gradients alone: a function value would cost another pass over the data, and
rounding makes it useless near the optimum.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, diagonal

# Maps b×d points to b×d gradients and b×d×d Hessians: b independent problems advance together.
# It may move a point, in place, to one that it knows to be better.
Derivatives = Callable[[Floats], tuple[Floats, Floats]]

MAX_STEPS = 1000
MAX_RADIUS = 1e30
# A step that overshoots the minimum on its line still counts if it cuts the best residual this much.
GOOD_PROGRESS = 0.7
# Hessians here are often singular. Relative to their trace, this much damping is always added.
MIN_DAMPING = 1e-14


class Solution(NamedTuple):
    point: Floats
    gradient: Floats
    hessian: Floats
    # The largest violation of the conditions above, for each problem.
    residual: Floats


def minimise(
    derivatives: Derivatives,
    start: Floats | Solution,
    lower: Floats,
    upper: Floats,
    *,
    tolerance: float,
    radius: float = 300.0,
    max_steps: int = MAX_STEPS,
) -> Solution:
    """Damped Newton. Pass the same array as both bounds for an equation. The caller checks the residual."""
    equation = lower is upper

    def violation(point: Floats, gradient: Floats) -> Floats:
        target = lower if equation else _target(point, gradient, lower, upper)
        return np.abs(gradient - target).max(-1)

    # Trial points may overflow or leave the domain. Their NaN fails every test below, so they are rejected.
    with np.errstate(all="ignore"):
        point, gradient, hessian = start[:3] if isinstance(start, Solution) else (start, *derivatives(start))
        residual = best = violation(point, gradient)
        radii = np.full(len(point), radius)
        identity = np.eye(point.shape[1])
        for _ in range(max_steps):
            unsolved = residual > tolerance
            if not unsolved.any():
                break
            # Damping by residual / radius bounds the step by the radius and keeps convergence quadratic.
            damping = residual / radii + MIN_DAMPING * np.abs(diagonal(hessian)).sum(-1) + 1e-300
            damped = hessian + damping[:, None, None] * identity
            if equation:
                target = lower
                step = np.linalg.solve(damped, (target - gradient)[..., None])[..., 0]
                trial = point + step
            else:
                trial = np.array(list(map(_solve_model, damped, point, gradient, lower, upper)))
                step = trial - point
                target = _target_along(point, trial, lower, upper)
            trial_gradient, trial_hessian = derivatives(trial)
            trial_residual = violation(trial, trial_gradient)
            accepted = trial_residual < GOOD_PROGRESS * best
            if accepted.all():
                point, gradient, hessian = trial, trial_gradient, trial_hessian
                residual = best = trial_residual
                radii = np.minimum(4 * radii, MAX_RADIUS)
                continue
            # By convexity, a slope that is still downhill at the end of the step proves descent.
            downhill = np.vecdot(trial_gradient - target, step) <= 0
            accepted = unsolved & (accepted | downhill) & np.isfinite(trial_residual)
            point = np.where(accepted[:, None], trial, point)
            gradient = np.where(accepted[:, None], trial_gradient, gradient)
            hessian = np.where(accepted[:, None, None], trial_hessian, hessian)
            residual = np.where(accepted, trial_residual, residual)
            best = np.minimum(best, residual)
            shorter = np.fmin(radii, np.abs(step).max(-1)) / 2
            radii = np.where(accepted | ~unsolved, np.minimum(4 * radii, MAX_RADIUS), shorter)
            if (radii < 1e-16 * (1 + np.abs(point).max(-1)))[unsolved].all():
                break
    return Solution(point, gradient, hessian, residual)


def _target(point: Floats, gradient: Floats, lower: Floats, upper: Floats) -> Floats:
    """The nearest gradient that would be optimal at this point."""
    return np.where(point > 0, lower, np.where(point < 0, upper, np.minimum(np.maximum(gradient, lower), upper)))


def _target_along(start: Floats, end: Floats, lower: Floats, upper: Floats) -> Floats:
    """The target averaged along a step, which may cross zero."""
    below_zero = np.minimum(end, 0) - np.minimum(start, 0)
    return np.where(below_zero == 0, lower, lower + (upper - lower) * (below_zero / (end - start)))


def _solve_model(hessian: Floats, start: Floats, gradient: Floats, lower: Floats, upper: Floats) -> Floats:
    """Solve the quadratic model by an active set: guess the signs, solve, and stop where a sign changes."""
    point, slope = start.copy(), gradient
    kinked = lower < upper
    signs = np.where(kinked, np.sign(point), 1.0)
    just_freed = False
    for _ in range(10 + 4 * len(point)):
        free = signs.nonzero()[0]
        step = np.zeros(len(point))
        wanted = np.where(signs > 0, lower, upper) - slope
        step[free] = np.linalg.solve(hessian[free[:, None], free], wanted[free])
        crossing = (kinked & (signs * (point + step) < 0)).nonzero()[0]
        if len(crossing):
            fractions = -point[crossing] / step[crossing]
            first = fractions.min()
            stopped = crossing[fractions <= first]
            point += first * step
            point[stopped] = signs[stopped] = 0
            just_freed &= first == 0
        else:
            point += step
        slope = gradient + hessian @ (point - start)
        if len(crossing):
            continue
        freed = np.where(signs == 0, (slope < lower) * 1.0 - (slope > upper), 0.0)
        # Coordinates freed by rounding alone go straight back to zero, and would be freed for ever.
        if not freed.any() or (just_freed and not step.any()):
            break
        signs += freed
        just_freed = True
    return point
