"""Bregman projection onto a constraint set, through its dual: one multiplier for each constrained mean."""

from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Dual:
    """The function that Newton's method minimises."""

    constraints: Constraints
    divergence: Separable
    box: Box
    # The classes whose share must be 0. They keep the multiplier −inf, whatever the point says.
    closed: Booleans
    balances: bool
    growth: float = RADIUS_GROWTH

    def multipliers(self, points: Floats, problems: Integers) -> Floats:
        return np.where(self.closed[problems], -np.inf, points)

    def __call__(self, points: Floats, problems: Integers) -> Expansion:
        expansion = self._expand(points, problems)
        if self.divergence.bounded and (self.balances or not expansion.gradient.all()):
            return self._balanced(expansion, problems)
        return expansion

    def _expand(self, points: Floats, problems: Integers) -> Expansion:
        chosen = self.constraints.select(problems)
        return Expansion(points, *chosen.derivatives(self.divergence, self.multipliers(points, problems)))

    def _balanced(self, expansion: Expansion, problems: Integers) -> Expansion:
        """Newton's model is poor for a class that is far off its target, and blind to one with no positive entry."""
        means = expansion.gradient / self.constraints.masses
        targets = wanted_gradient(expansion.point, means, self.box.select(problems))
        off = np.maximum(means, targets) > FAR_OFF * np.minimum(means, targets) + TOLERANCE / 2
        off &= self.balances | (means == 0)
        changed = np.flatnonzero(off.any(1))
        if not len(changed):
            return expansion
        points, problems, off = expansion.point[changed], problems[changed], off[changed]
        balanced, box = points.copy(), self.box.select(problems)
        balanced[off] += self.constraints.select(problems).balance(
            self.divergence,
            self.multipliers(points, problems),
            off,
            means[changed],
            np.maximum(targets[changed], 1e-300),
        )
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
        return minimise(
            self, start, bounds, tolerance=tolerance, units=masses, radius=radius, growth=self.growth, max_steps=steps
        )

    def rough_start(self) -> Floats:
        sample = self.constraints.sample()
        if sample is None:
            return np.where(self.closed, 0, self.constraints.first_guess(self.divergence, self.box))
        on_sample = replace(self, constraints=sample)
        guess = on_sample.rough_start()
        rough, residual = on_sample.minimise(guess, SAMPLE_TOLERANCE, 12, sample.first_radius)
        return np.where(residual[:, None] <= SAMPLE_TOLERANCE, rough.point, guess)


@dataclass(frozen=True)
class Solves:
    """The end of b solves. A problem is either solved, or listed with why it cannot be."""

    # It lets a nearby problem start without a pass.
    state: Expansion
    closed: Booleans
    unreachable: dict[int, UnreachableError]

    @property
    def solved(self) -> Booleans:
        solved = np.ones(len(self.closed), bool)
        solved[list(self.unreachable)] = False
        return solved

    @property
    def multipliers(self) -> Floats:
        """A class whose share must be 0 has −inf."""
        return np.where(self.closed, -np.inf, self.state.point)

    def select(self, problems: Integers) -> "Solves":
        kept = {int(problems.searchsorted(old)): error for old, error in self.unreachable.items() if old in problems}
        return Solves(self.state.select(problems), self.closed[problems], kept)


def project(constraints: Constraints, divergence: Separable, box: Box, near: Solves | None = None) -> Solves:
    """Minimise mean d(p, a), with the constrained means of a in the box. `near` is that of a similar box."""
    box = constraints.narrowed(box)
    closed = (box.upper == 0) & divergence.bounded
    dual = Dual(constraints, divergence, box, closed, balances=constraints.classes >= BALANCED_FROM_CLASSES)
    state, residual = dual.minimise(_start(dual, near), TOLERANCE, constraints.patience, constraints.first_radius)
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
        balances = round_number % 2 == 0
        careful = replace(dual, constraints=constraints.with_matrices(), balances=balances, growth=CAREFUL_GROWTH)
        state, residual = careful.minimise(state, TOLERANCE, steps, radius)

    missed = residual[hopeful].max(initial=0)
    if not missed <= PROMISED_ACCURACY:
        advice = "Probabilities this close to 0 may need a floor, such as 1e-6"
        if divergence.allows_zero and not divergence.multiplicative:
            advice = "A small tolerance, or less extreme weights and shares, would make it easier"
        raise ConvergenceError(f"the {divergence.name} adjustment missed the class shares by {missed:.2g}. {advice}")
    return Solves(state, dual.closed, unreachable)


def _start(dual: Dual, near: Solves | None) -> Floats | Expansion:
    if near is None:
        return dual.rough_start()
    alike = near.solved & (near.closed == dual.closed).all(1)
    return near.state if alike.all() else np.where(alike[:, None], near.state.point, dual.rough_start())
