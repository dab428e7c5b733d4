"""One step of Newton's method under bounds: the optimum of a quadratic model, found by an active set.

The conditions are those of `newton`: each coordinate is positive with its slope on the lower bound, negative with
its slope on the upper bound, or 0. Guess the signs, solve, and correct the guess.
"""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Booleans, Floats
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import Curvature

# With more coordinates than this, bringing them to 0 one solve at a time would take too long.
FEW_COORDINATES = 16
SHORTENINGS = (1, 1 / 2, 1 / 4, 1 / 16, 1 / 64)


@dataclass(frozen=True)
class Quadratic:
    """The damped quadratic models of b problems. Vectors are b×d."""

    centre: Floats
    gradient: Floats
    curvature: Curvature
    damping: Floats

    def bend(self, step: Floats) -> Floats:
        """How a step changes the slope."""
        return self.curvature.times(step) + self.damping * step

    def optimum(self, bounds: Box) -> Floats:
        if bounds.is_point:
            return self.centre + self.curvature.solve(bounds.lower - self.gradient, self.damping)
        point, slope = self.centre, self.gradient
        # A coordinate with equal bounds has no kink at 0, and counts as positive throughout.
        kinked = bounds.lower != bounds.upper
        signs = np.where(kinked, np.where(point == 0, _pull(slope, bounds), np.sign(point)), 1.0)
        searching, just_freed = np.ones(len(point), bool), np.zeros(len(point), bool)
        # Step with the signs held. If nothing blocks the step, free the coordinates that are pulled away from 0.
        for _ in range(self.curvature.affordable_solves()):
            if point.shape[1] > FEW_COORDINATES:
                point, slope, signs = self._rest_the_obvious(point, slope, signs, kinked & searching[:, None], bounds)
            free = (signs != 0) & searching[:, None]
            moved, stopped = self._step(point, _wanted(slope, signs, free, bounds), free, kinked * signs)
            blocked = np.asarray(stopped.any(-1))
            # Coordinates freed by rounding alone go straight back to zero, and would be freed for ever.
            in_vain = just_freed & (moved == point).all(-1)
            point, slope = moved, self.gradient + self.bend(moved - self.centre)
            freed = np.where((signs == 0) & ~blocked[:, None], _pull(slope, bounds), 0)
            searching &= blocked | (freed.any(-1) & ~in_vain)
            if not searching.any():
                break
            signs, just_freed = np.where(stopped, 0, signs + freed), in_vain | ~blocked
        return point

    def _rest_the_obvious(
        self, point: Floats, slope: Floats, signs: Floats, kinked: Booleans, bounds: Box
    ) -> tuple[Floats, Floats, Floats]:
        """Bring to 0 the coordinates that would pass it if each moved alone, provided that this lowers the model.

        Without this, estimating the shares of hundreds of classes, most of them absent, is many times slower.
        """
        wanted = _wanted(slope, signs, kinked & (point != 0), bounds)
        passing = point * (point + wanted / (self.curvature.diagonal() + self.damping)) < 0
        if not passing.any():
            return point, slope, signs
        move = np.where(passing, -point, 0)
        bend = self.bend(move)
        lowers = (np.vecdot(wanted - bend / 2, move) > 0)[:, None]
        return point + lowers * move, slope + lowers * bend, np.where(lowers & passing, 0, signs)

    def _step(self, point: Floats, wanted: Floats, free: Booleans, signs: Floats) -> tuple[Floats, Booleans]:
        """Go toward the wanted slopes, keeping these signs: the new point, and the coordinates that stopped at 0."""
        step = self.curvature.solve(wanted, self.damping, free)
        crossing = signs * (point + step) < 0
        if not crossing.any():
            return point + step, crossing
        reaches_zero = np.where(crossing, -point / step, np.inf)
        first = np.minimum(reaches_zero.min(-1), 1)

        def along(length: Floats) -> Floats:
            return np.where(reaches_zero <= length[:, None], -point, length[:, None] * step)

        length = first
        if point.shape[1] > FEW_COORDINATES:
            # Going on past the first stop rests many coordinates at once. It must lower the model further.
            fall_at_first = np.vecdot(wanted, step) * (first - first**2 / 2)
            for longer in SHORTENINGS:
                undecided = (length == first) & (first < longer)
                if not undecided.any():
                    break
                move = along(np.full(len(point), longer))
                fall = np.vecdot(wanted - self.bend(move) / 2, move)
                length = np.where(undecided & (fall > fall_at_first), longer, length)
        return point + along(length), reaches_zero <= length[:, None]


def _wanted(slope: Floats, signs: Floats, free: Booleans, bounds: Box) -> Floats:
    """The change of slope that the free coordinates need."""
    return np.where(free, np.where(signs > 0, bounds.lower, bounds.upper) - slope, 0)


def _pull(slope: Floats, bounds: Box) -> Floats:
    """The sign that a coordinate at 0 wants to take."""
    return (slope < bounds.lower) * 1.0 - (slope > bounds.upper)
