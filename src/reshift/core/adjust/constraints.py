"""Constraint sets: which means of the adjusted rows are held in a box.

A set holds b independent problems. Each has d means, k to a group of rows, and as many multipliers; so arrays
are b×d. The solver, the guarantee and safe adjustment know a set only by the methods of `Constraints`.
"""

from abc import ABC, abstractmethod

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, diagonal
from reshift.core.blocks import BLOCK_CELLS, Rows, each
from reshift.core.bregman.divergences import Response, Separable
from reshift.core.errors import ClassError
from reshift.core.optimise.box import SUM_ROUNDING, Box
from reshift.core.optimise.curvature import MANY_CLASSES, Curvature, Matrices, Products
from reshift.core.optimise.roots import rising_roots

# Shares that fall short by less than this are left to the solver.
SHORTFALL = 2e-10
# Balancing only prepares Newton's step, so it need not be exact.
BALANCING_ACCURACY = 0.03


class UnreachableError(ClassError):
    """No rows that the divergence allows have these shares."""


class Constraints(ABC):
    classes: int
    # For each mean, its group's part of the problem's weight.
    masses: Floats | float = 1.0
    # How many of the groups each row is in.
    groupings = 1
    # Steps before a slow solve is examined for shares that cannot be reached.
    patience = 40
    # The bound on the first step of the multipliers.
    first_radius = 300.0

    @abstractmethod
    def unadjusted(self) -> Floats:
        """The means of the predictions."""

    @abstractmethod
    def derivatives(self, divergence: Separable, multipliers: Floats, careful: bool) -> tuple[Floats, Curvature]:
        """The dual's gradient, which is the adjusted means times their masses, and its Hessian.

        A `careful` solve has even a large Hessian written out, which is slower but copes with the hardest problems.
        """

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

    def narrowed(self, box: Box) -> Box:
        """A smaller box with the same projection: an end of the ranges that sums to 1 is the only choice."""
        if box.is_point:
            return box
        lower, upper = box.lower.reshape(-1, self.classes), box.upper.reshape(-1, self.classes)
        upper = np.where(lower.sum(1, keepdims=True) >= 1 - SUM_ROUNDING, lower, upper)
        lower = np.where(upper.sum(1, keepdims=True) <= 1 + SUM_ROUNDING, upper, lower)
        return Box(lower.reshape(len(box), -1), upper.reshape(len(box), -1))

    def balance(
        self, divergence: Separable, multipliers: Floats, off: Booleans, means: Floats, targets: Floats
    ) -> Floats:
        """For each multiplier marked `off`, the value that by itself brings its mean near its target.

        For a target of 0 that is the highest such value.
        """
        return multipliers[off]


class ClassShares(Constraints):
    """The class shares of one set of rows, or of each set in a stack."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.classes = rows, rows.classes
        # With many classes: each block's row constants in the last pass, which the next one starts from.
        self._guesses: list[Floats | None] = [None] * len(rows.blocks)

    def unadjusted(self) -> Floats:
        # Rounding can take a mean past 1, and so out of a range that holds it.
        return np.minimum(self.rows.mean, 1).reshape(-1, self.classes)

    def derivatives(self, divergence: Separable, multipliers: Floats, careful: bool) -> tuple[Floats, Curvature]:
        if careful or self.classes < MANY_CLASSES or self.rows.stacked:
            shares, hessians = self.moments(divergence, multipliers)
            return shares, Matrices(hessians)
        responses = each(
            lambda place: divergence.response(*self.rows.blocks[place], multipliers, self._guesses[place]),
            range(len(self._guesses)),
        )
        self._guesses = [response.row_constants for response in responses]
        return np.sum([response.shares for response in responses], axis=0)[None], _by_products(responses)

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
        return self if rows is self.rows else ClassShares(rows)

    def sample(self) -> "ClassShares | None":
        view = self.rows.sample
        if view is None:
            return None
        return ClassShares(Rows([(block.copy(order="K"), weights) for block, weights in view.blocks], view.sample))

    def narrowed(self, box: Box) -> Box:
        if self.classes > 2 or box.is_point:
            return super().narrowed(box)
        # With two classes the box is a segment, and its nearest point is known beforehand.
        segment = Box(np.maximum(box.lower, 1 - box.upper[:, ::-1]), np.minimum(box.upper, 1 - box.lower[:, ::-1]))
        nearest, inside = box.nearest(segment.nearest(self.unadjusted())), box.holds(self.unadjusted())[:, None]
        return Box(np.where(inside, box.lower, nearest), np.where(inside, box.upper, nearest))

    def balance(
        self, divergence: Separable, multipliers: Floats, off: Booleans, means: Floats, targets: Floats
    ) -> Floats:
        blocks = [block for block, _ in self.rows.blocks]
        constants = np.hstack(
            each(
                lambda place: divergence.row_constants(blocks[place], multipliers, self._guesses[place]),
                range(len(blocks)),
            )
        )
        weights = np.broadcast_to(np.hstack([weights for _, weights in self.rows.blocks]), constants.shape)

        def balance_some(pairs: Integers) -> Floats:
            problems, classes = pairs.T
            own = np.hstack([block[classes] if block.ndim == 2 else block[problems, classes] for block in blocks])
            slopes, chosen = divergence.gradient(own) + constants[problems], (problems, classes)
            # A class with no positive entry gives Newton's method nothing to go by, so it starts from above.
            start = np.where(means[chosen] > 0, multipliers[chosen], np.inf)
            return _balanced(divergence, slopes, weights[problems], start, targets[chosen])

        pairs, step = np.argwhere(off), max(BLOCK_CELLS // 2 // constants.shape[1], 8)
        return np.concatenate(each(balance_some, [pairs[start : start + step] for start in range(0, len(pairs), step)]))


@np.errstate(all="ignore")
def _balanced(divergence: Separable, slopes: Floats, weights: Floats, start: Floats, targets: Floats) -> Floats:
    """What to add to each of c×n slopes, so that the mean of their `divergence.entries` is its target."""
    if not weights.all():
        slopes = np.where(weights > 0, slopes, -np.inf)
    # At the low end no entry passes the target, and at the high end one row supplies it all.
    low = divergence.gradient(targets) - slopes.max(1)
    high = np.fmin.reduce(divergence.gradient(targets[:, None] / weights) - slopes, 1)

    def excess(multipliers: Floats) -> tuple[Floats, Floats]:
        entries = divergence.entries(slopes + multipliers[:, None])
        return np.vecdot(entries, weights) - targets, entries

    def rise(entries: Floats) -> Floats:
        return np.vecdot(divergence.sensitivity(entries), weights)

    return rising_roots(excess, rise, start.clip(low, high), (low, high), BALANCING_ACCURACY * targets)[0]


def _by_products(responses: list[Response]) -> Products:
    sensitivity = np.sum([response.mean_sensitivity for response in responses], axis=0)
    own_coupling = np.sum([response.own_coupling for response in responses], axis=0)

    def product(vector: Floats) -> Floats:
        return sensitivity * vector - np.sum(each(lambda response: response.coupled(vector), responses), axis=0)

    # At confident predictions the difference is mostly rounding.
    return Products(product, np.maximum(sensitivity - own_coupling, 1e-6 * sensitivity))
