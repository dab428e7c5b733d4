"""General adjustment (Definitions 16 and 20): the rows a that minimise mean d(p, a), with their means in a box.

It is solved through its dual, which has one multiplier for each mean. Given the multipliers, every row follows by
itself (`Separable.shifted`), so Newton's method moves them until the means are met.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reshift.core.adjust.constraints import Constraints, UnreachableError
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.bregman.divergences import Separable
from reshift.core.errors import ConvergenceError
from reshift.core.optimise.box import Box
from reshift.core.optimise.newton import RADIUS_GROWTH, Expansion, minimise, wanted_gradient

# Class shares are met to PROMISED_ACCURACY or the solve fails. Aiming lower leaves room for rounding.
PROMISED_ACCURACY = 1e-9
TOLERANCE = 2e-10
SAMPLE_TOLERANCE = 1e-4
# A slow solve goes on in rounds of these many steps. Before each, it is examined for shares that cannot be reached.
ROUNDS = range(40, 401, 15)
# A slow solve's dual is full of kinks, and bolder steps would mostly be rejected.
CAREFUL_GROWTH = 1.5
# A class whose mean is off its target by this factor is balanced between steps. Among a few classes that is
# slower than Newton's steps alone, so there it waits until the problem proves hard.
FAR_OFF = 1.2
BALANCED_FROM_CLASSES = 32
# With many classes a sweep of raking costs a fifth of a Newton step, and far from the solution it does more.
RAKING_SWEEPS = 3


@dataclass(frozen=True)
class Dual:
    """The function that Newton's method minimises."""

    constraints: Constraints
    divergence: Separable
    box: Box
    # The classes whose share must be 0. They keep the multiplier −inf, whatever the point says.
    closed: Booleans
    balances: bool
    careful: bool = False

    def multipliers(self, points: Floats, problems: Integers) -> Floats:
        return np.where(self.closed[problems], -np.inf, points)

    def __call__(self, points: Floats, problems: Integers) -> Expansion:
        expansion = self._expand(points, problems)
        if self.divergence.bounded and (self.balances or not expansion.gradient.all()):
            return self._balanced(expansion, problems)
        return expansion

    def _expand(self, points: Floats, problems: Integers) -> Expansion:
        chosen, multipliers = self.constraints.select(problems), self.multipliers(points, problems)
        return Expansion(points, *chosen.derivatives(self.divergence, multipliers, self.careful))

    def _balanced(self, expansion: Expansion, problems: Integers) -> Expansion:
        """Newton's model is poor for a class that is far off its target, and blind to one with no positive entry.

        So each such class first moves alone to its target. That is coordinate descent, and under log loss raking.
        """
        means = expansion.gradient / self.constraints.masses
        targets = wanted_gradient(expansion.point, means, self.box.select(problems))
        off = np.maximum(means, targets) > FAR_OFF * np.minimum(means, targets) + TOLERANCE / 2
        off &= self.balances | (means == 0)
        changed = np.flatnonzero(off.any(1))
        if not len(changed):
            return expansion
        points, problems, off = expansion.point[changed], problems[changed], off[changed]
        means, targets = means[changed], np.maximum(targets[changed], 1e-300)
        balanced, box = points.copy(), self.box.select(problems)
        if self.divergence.multiplicative:
            # The mean of the groupings' steps lowers the dual, since each of them would.
            balanced[off] += np.log(targets[off] / np.maximum(means[off], 1e-300)) / self.constraints.groupings
        else:
            chosen = self.constraints.select(problems)
            balanced[off] = chosen.balance(self.divergence, self.multipliers(points, problems), off, means, targets)
        # The other end of a range takes over at 0.
        balanced[(balanced * points < 0) & (box.lower != box.upper)] = 0
        balanced = np.where(np.isfinite(balanced), balanced, points)
        if (balanced == points).all():
            return expansion
        return expansion.replaced(changed, self._expand(balanced, problems))

    def minimise(
        self, start: Floats | Expansion, tolerance: float, steps: int, radius: Floats | float
    ) -> tuple[Expansion, Floats]:
        masses = self.constraints.masses
        bounds = self.box if np.isscalar(masses) else Box(self.box.lower * masses, self.box.upper * masses)
        growth = CAREFUL_GROWTH if self.careful else RADIUS_GROWTH
        return minimise(
            self, start, bounds, tolerance=tolerance, units=masses, radius=radius, growth=growth, max_steps=steps
        )

    @np.errstate(all="ignore")
    def first_guess(self) -> Floats:
        """The multipliers that would be exact if every row were the mean."""
        means, groupings = self.constraints.unadjusted(), self.constraints.groupings
        before, after = (self.divergence.gradient(np.maximum(x, 1e-12)) for x in (means, self.box.nearest(means)))
        # Every grouping would make the shift that is common to all rows.
        guess = (after - before) / groupings
        for _ in range(RAKING_SWEEPS if self.balances and self.divergence.multiplicative and self.box.is_point else 0):
            step = np.log(self.box.lower / self.constraints.outcome(self.divergence, guess)[0]) / groupings
            guess += np.where(np.isfinite(step), step, 0)
        return np.where(self.closed, 0, guess)

    def rough_start(self) -> Floats:
        sample = self.constraints.sample()
        if sample is None:
            return self.first_guess()
        on_sample = replace(self, constraints=sample)
        guess = on_sample.rough_start()
        rough, residual = on_sample.minimise(guess, SAMPLE_TOLERANCE, 12, sample.first_radius)
        return np.where(residual[:, None] <= SAMPLE_TOLERANCE, rough.point, guess)


class Solves(NamedTuple):
    """The end of b solves. A problem is either solved, or listed with why it cannot be."""

    # A class whose share must be 0 has −inf.
    multipliers: Floats
    solved: Booleans
    unreachable: dict[int, UnreachableError]
    # It lets a nearby problem start without a pass.
    state: Expansion


def project(constraints: Constraints, divergence: Separable, box: Box, near: Solves | None = None) -> Solves:
    """`near` is the projection on a similar box, to start from."""
    box = constraints.narrowed(box)
    closed = (box.upper == 0) & divergence.bounded
    dual = Dual(constraints, divergence, box, closed, balances=constraints.classes >= BALANCED_FROM_CLASSES)
    start: Floats | Expansion
    if near is None:
        start = dual.rough_start()
    else:
        alike = near.solved & (np.isinf(near.multipliers) == closed).all(1)
        start = near.state if alike.all() else np.where(alike[:, None], near.state.point, dual.rough_start())
    state, residual = dual.minimise(start, TOLERANCE, constraints.patience, constraints.first_radius)
    unreachable: dict[int, UnreachableError] = {}
    hopeful = np.ones(len(box), bool)
    for round_number, steps in enumerate(ROUNDS):
        unsolved = (hopeful & ~(residual <= TOLERANCE)).nonzero()[0]
        if not len(unsolved):
            break
        for problem in unsolved[:, None]:
            try:
                multipliers = dual.multipliers(state.point[problem], problem)
                constraints.select(problem).check_reachable(divergence, multipliers, box.select(problem))
            except UnreachableError as error:
                unreachable[int(problem[0])], hopeful[problem] = error, False
        # A problem that cannot be solved gets no room for a step.
        radius = np.where(hopeful, 1 + np.abs(state.point).max(-1), 0)
        # Balancing frees most stuck problems, but in a few it undoes each step. So every other round goes without.
        careful = replace(dual, balances=round_number % 2 == 0, careful=True)
        state, residual = careful.minimise(state, TOLERANCE, steps, radius)

    missed = residual[hopeful].max(initial=0)
    if not missed <= PROMISED_ACCURACY:
        advice = "Probabilities this close to 0 may need a floor, such as 1e-6"
        if divergence.allows_zero and not divergence.multiplicative:
            advice = "A small tolerance, or less extreme weights and shares, would make it easier"
        raise ConvergenceError(f"the {divergence.name} adjustment missed the class shares by {missed:.2g}. {advice}")
    return Solves(np.where(closed, -np.inf, state.point), hopeful, unreachable, state)
