"""Constraint sets: which means of the adjusted rows are held in a box.

A set holds b independent problems. Each has d means, k to a group of rows, and as many multipliers; so arrays
are b×d. The solver, the guarantee and safe adjustment know a set only by the methods of `Constraints`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reshift.core.adjust.balancing import balancing_step, raked_shares, scaling_step
from reshift.core.arrays import Booleans, Floats, Integers, diagonal
from reshift.core.blocks import BLOCK_CELLS, Result, Rows, each
from reshift.core.bregman.divergences import Response, Separable
from reshift.core.errors import ClassError
from reshift.core.optimise.box import SUM_ROUNDING, Box
from reshift.core.optimise.curvature import MANY_CLASSES, Curvature, Matrices, Products

# Shares that fall short by less than this are left to the solver.
SHORTFALL = 2e-10
# With many classes a sweep of raking costs a fifth of a Newton step, and far from the solution it does more.
RAKING_SWEEPS = 3


class UnreachableError(ClassError):
    """No rows that the divergence allows have these shares."""


class Constraints(ABC):
    # Steps before a slow solve is examined for shares that cannot be reached.
    patience = 40
    # The bound on the first step of the multipliers.
    first_radius = 300.0

    @property
    @abstractmethod
    def classes(self) -> int: ...

    @property
    def masses(self) -> Floats | float:
        """For each mean, its group's part of the problem's weight."""
        return 1.0

    @abstractmethod
    def unadjusted(self) -> Floats:
        """The means of the predictions."""

    @abstractmethod
    def derivatives(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Curvature]:
        """The dual's gradient, which is the adjusted means times their masses, and its Hessian."""

    @abstractmethod
    def outcome(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Floats]:
        """The adjusted means, and for each problem the mean of d(p, a)."""

    @abstractmethod
    def check_reachable(self, divergence: Separable, multipliers: Floats, box: Box) -> None:
        """Raise UnreachableError if the one problem of this set, stuck at these multipliers, has no solution."""

    # What follows may be left as it is. It makes a solve faster, or a guarantee tighter.

    def select(self, problems: Integers) -> "Constraints":
        return self

    def sample(self) -> "Constraints | None":
        """A much smaller set with nearly the same solution."""
        return None

    def with_matrices(self) -> "Constraints":
        """The same set with its Hessians written out, which is slower but copes with the hardest problems."""
        return self

    def narrowed(self, box: Box) -> Box:
        """A smaller box with the same projection: an end of the ranges that sums to 1 is the only choice."""
        if box.is_point:
            return box
        lower, upper = box.lower.reshape(-1, self.classes), box.upper.reshape(-1, self.classes)
        upper = np.where(lower.sum(1, keepdims=True) >= 1 - SUM_ROUNDING, lower, upper)
        lower = np.where(upper.sum(1, keepdims=True) <= 1 + SUM_ROUNDING, upper, lower)
        return Box(lower.reshape(len(box), -1), upper.reshape(len(box), -1))

    def first_guess(self, divergence: Separable, box: Box) -> Floats:
        means = self.unadjusted()
        return divergence.first_guess(means, box.nearest(means))

    def balance(
        self, divergence: Separable, multipliers: Floats, off: Booleans, means: Floats, targets: Floats
    ) -> Floats:
        """Changes of the multipliers marked `off`, which bring their means near the targets and lower the dual."""
        return np.zeros(off.sum())

    def opening(self, divergence: Separable, multipliers: Floats) -> Floats:
        """For a class with a mean of 0, how far its multiplier is known to rise before that changes."""
        return np.full(multipliers.shape, -np.inf)


@dataclass(frozen=True)
class ClassShares(Constraints):
    """The class shares of one set of rows, or of each set in a stack."""

    rows: Rows
    prefers_matrices: bool = False
    # With many classes: each block's row constants in the last pass, which the next one starts from.
    _constants: dict[int, Floats | None] = field(default_factory=dict, init=False)

    @property
    def classes(self) -> int:
        return self.rows.classes

    @property
    def _one_wide_problem(self) -> bool:
        return self.classes >= MANY_CLASSES and not self.rows.stacked

    def unadjusted(self) -> Floats:
        # Rounding can take a mean past 1, and so out of a range that holds it.
        return np.minimum(self.rows.mean, 1).reshape(-1, self.classes)

    def derivatives(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Curvature]:
        if self._one_wide_problem and not self.prefers_matrices:
            responses = self._each_block(
                lambda columns, weights, guess: divergence.response(columns, weights, multipliers, guess)
            )
            self._constants.update(enumerate(response.row_constants for response in responses))
            return np.sum([response.shares for response in responses], axis=0)[None], _by_products(responses)
        shares, hessians = self.moments(divergence, multipliers)
        return shares, Matrices(hessians)

    def _each_block(self, action: Callable[[Floats, Floats, Floats | None], Result]) -> list[Result]:
        blocks = self.rows.short_blocks if self._one_wide_problem else self.rows.blocks
        return each(lambda place: action(*blocks[place], self._constants.get(place)), range(len(blocks)))

    def moments(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Floats]:
        shares, coupling = self.rows.sums(lambda block, weights: divergence.moments(block, weights, multipliers))
        hessians = np.negative(coupling, out=coupling)
        # Rebuilt from the rest of its row, the diagonal suffers no cancellation at confident predictions.
        on_diagonal = diagonal(hessians)
        on_diagonal[...] = 0
        on_diagonal -= hessians.sum(-1)
        return shares, hessians

    def outcome(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Floats]:
        shares, moved = self.rows.sums(lambda block, weights: divergence.outcome(block, weights, multipliers))
        return shares, moved

    def check_reachable(self, divergence: Separable, multipliers: Floats, box: Box) -> None:
        """Hall's condition. The multipliers of starved classes run away upward, so those lead the order."""
        if not divergence.multiplicative:
            return
        lower, upper, order = box.lower[0], box.upper[0], np.argsort(-multipliers[0])
        if not all(block[..., upper > 0, :].any(-2).all() for block, _ in self.rows.blocks):
            problem = "the prior cannot be reached: some rows have all their probability on class {}, whose share is 0"
            raise UnreachableError(problem, np.flatnonzero(upper == 0).tolist())

        def first_supported(block: Floats, weights: Floats) -> Floats:
            return np.bincount((block[..., order, :] > 0).argmax(-2).ravel(), weights.ravel(), len(order))

        possible = self.rows.average(first_supported).cumsum()
        wanted = np.maximum(lower[order].cumsum(), 1 - (upper.sum() - upper[order].cumsum()))
        worst = int(np.argmax(wanted - possible))
        if wanted[worst] - possible[worst] > SHORTFALL:
            raise UnreachableError(
                f"the prior cannot be reached: it gives class {{}} a share of {wanted[worst]:.10g}, but only "
                f"{possible[worst]:.10g} of the rows have any probability there, and these zeros stay under log "
                "loss. Raise them to a small floor, such as 1e-5; or use the loss 'brier'",
                sorted(order[: worst + 1].tolist()),
            )

    def select(self, problems: Integers) -> "ClassShares":
        rows = self.rows.select(problems)
        return self if rows is self.rows else replace(self, rows=rows)

    def sample(self) -> "ClassShares | None":
        return None if self.rows.sample is None else ClassShares(self.rows.sample)

    def with_matrices(self) -> "ClassShares":
        return replace(self, prefers_matrices=True)

    def narrowed(self, box: Box) -> Box:
        if self.classes > 2 or box.is_point:
            return super().narrowed(box)
        # With two classes the box is a segment, and its nearest point is known beforehand.
        segment = Box(np.maximum(box.lower, 1 - box.upper[:, ::-1]), np.minimum(box.upper, 1 - box.lower[:, ::-1]))
        nearest, inside = box.nearest(segment.nearest(self.unadjusted())), box.holds(self.unadjusted())[:, None]
        return Box(np.where(inside, box.lower, nearest), np.where(inside, box.upper, nearest))

    def first_guess(self, divergence: Separable, box: Box) -> Floats:
        guess = super().first_guess(divergence, box)
        if not (divergence.multiplicative and box.is_point and self._one_wide_problem):
            return guess
        with np.errstate(all="ignore"):
            for _ in range(RAKING_SWEEPS):
                shares = self.rows.average(partial(raked_shares, guess))
                step = scaling_step(shares, box.lower)
                guess = guess + np.where(np.isfinite(step) & (shares > 0), step, 0)
        return guess

    def balance(
        self, divergence: Separable, multipliers: Floats, off: Booleans, means: Floats, targets: Floats
    ) -> Floats:
        if divergence.multiplicative:
            return scaling_step(means[off], targets[off])
        constants = np.hstack(
            self._each_block(lambda block, _, guess: divergence.row_constants(block, multipliers, guess))
        )
        weights = np.broadcast_to(np.hstack([weights for _, weights in self.rows.blocks]), constants.shape)

        def balance_some(pairs: Integers) -> Floats:
            problems, classes = pairs.T
            own = np.hstack(
                [block[classes] if block.ndim == 2 else block[problems, classes] for block, _ in self.rows.blocks]
            )
            slopes = divergence.gradient(own) + constants[problems] + multipliers[problems, classes, None]
            return balancing_step(
                divergence, slopes, weights[problems], means[problems, classes], targets[problems, classes]
            )

        pairs, step = np.argwhere(off), max(BLOCK_CELLS // 2 // constants.shape[1], 8)
        return np.concatenate(each(balance_some, [pairs[start : start + step] for start in range(0, len(pairs), step)]))

    def opening(self, divergence: Separable, multipliers: Floats) -> Floats:
        slope_at_zero = divergence.gradient(np.zeros((self.classes, 1)))
        if not np.isfinite(slope_at_zero).all():
            return super().opening(divergence, multipliers)

        def least_in(block: tuple[Floats, Floats]) -> Floats:
            columns, weights = block
            slopes = divergence.gradient(columns) + divergence.row_constants(columns, multipliers)[:, None]
            return (slope_at_zero - slopes).min(-1, initial=np.inf, where=weights[..., None, :] > 0)

        return np.min(each(least_in, self.rows.blocks), axis=0)


def _by_products(responses: list[Response]) -> Products:
    sensitivity = np.sum([response.mean_sensitivity for response in responses], axis=0)
    own_coupling = np.sum([response.own_coupling for response in responses], axis=0)

    def product(vector: Floats) -> Floats:
        return sensitivity * vector - np.sum(each(lambda response: response.coupled(vector), responses), axis=0)

    # At confident predictions the difference is mostly rounding.
    return Products(product, np.maximum(sensitivity - own_coupling, 1e-6 * sensitivity))
