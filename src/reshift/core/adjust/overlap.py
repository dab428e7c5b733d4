"""The constraint set of overlapping groupings, such as totals by state and also by age band.

A row's multipliers are the sum of its groups'. Rows that share all their groups form a cell, so a pass
treats the cells as a stack of separate problems, and their results are then added up by group.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reshift.core.adjust.balancing import scaling_step
from reshift.core.adjust.cells import Cells, distinct
from reshift.core.adjust.constraints import ClassShares, Constraints, UnreachableError
from reshift.core.adjust.stacks import Groups, plan_stacks
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Booleans, Floats, Integers, diagonal, weighted_sum
from reshift.core.blocks import each
from reshift.core.bregman.divergences import Separable
from reshift.core.caching import cached_property
from reshift.core.errors import InputError
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import Curvature, Matrices, Products

# Each cell has a k×k Hessian.
MAX_CELL_ENTRIES = 400_000_000
# Up to this many multipliers the whole Hessian is written out; and up to the second number, if all else fails.
FEW_MULTIPLIERS = 600
MAX_WRITTEN_MULTIPLIERS = 3000


@dataclass(frozen=True)
class OverlappingShares(Constraints):
    """One problem. Its means are the class shares of every group, grouping after grouping."""

    cells: Cells
    # The cells of each stack, and their rows.
    stacks: list[tuple[Integers, ClassShares]]
    probs: Floats
    weights: Floats | None
    cell_of_row: Integers
    prefers_matrices: bool = False
    # Real totals often contradict each other, and steps are dear.
    patience = 15
    # Among many groups, some small one would overshoot.
    first_radius = 3.0

    @staticmethod
    def of(probs: Floats, weights: Floats | None, groupings: Sequence[Totals]) -> "OverlappingShares":
        codes = [np.zeros(len(probs), int) if totals.codes is None else totals.codes for totals in groupings]
        if weights is not None and not weights.all():
            kept = weights > 0
            probs, weights, codes = probs[kept], weights[kept], [column[kept] for column in codes]
        cells, cell_of_row = Cells.of(codes, [len(totals) for totals in groupings], weights)
        count, classes = len(cells.masses), probs.shape[1]
        if count * classes**2 > MAX_CELL_ENTRIES:
            raise InputError(
                f"the groupings cross in {count:,} combinations; with {classes} classes the limit is "
                f"{MAX_CELL_ENTRIES // classes**2:,}"
            )
        by_cell = Groups.of(probs, weights, cell_of_row, count)
        stacks = each(
            lambda members: (members, ClassShares(by_cell.rows(members))), plan_stacks(by_cell.sizes, classes)
        )
        return OverlappingShares(cells, stacks, probs, weights, cell_of_row)

    @property
    def classes(self) -> int:
        return int(self.probs.shape[1])

    @cached_property
    def masses(self) -> Floats:
        return self.cells.group_masses.repeat(self.classes)

    def _by_cell(self, measure: Callable[[ClassShares, Floats], Sequence[Floats]], multipliers: Floats) -> list[Floats]:
        """The results of `measure(stack, its multipliers)`, each gathered into one array over the cells."""
        shifts = self.cells.spread(multipliers.reshape(-1, self.classes))
        parts = each(lambda stack: measure(stack[1], shifts[stack[0]]), self.stacks)
        gathered = [np.empty((len(shifts), *first.shape[1:])) for first in parts[0]]
        for (members, _), results in zip(self.stacks, parts, strict=True):
            for whole, result in zip(gathered, results, strict=True):
                whole[members] = result
        return gathered

    def unadjusted(self) -> Floats:
        (shares,) = self._by_cell(lambda stack, _: [stack.unadjusted()], np.zeros(len(self.masses)))
        return self.cells.collect(shares).reshape(1, -1) / self.masses

    def derivatives(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Curvature]:
        shares, hessians = self._by_cell(lambda stack, shifts: stack.moments(divergence, shifts), multipliers)
        gradient, size = self.cells.collect(shares).reshape(1, -1), multipliers.size
        if size <= (MAX_WRITTEN_MULTIPLIERS if self.prefers_matrices else FEW_MULTIPLIERS):
            by_pair = self.cells.collect_pairs(hessians)
            return gradient, Matrices(by_pair.swapaxes(1, 2).reshape(1, size, size))

        def product(vector: Floats) -> Floats:
            shifts = self.cells.spread(vector.reshape(-1, self.classes))
            return self.cells.collect(weighted_sum(hessians, shifts)).ravel()

        # A cell's Hessian is at most twice its diagonal, and each grouping counts it once.
        scales = self.cells.collect(diagonal(hessians)).ravel()
        return gradient, Products(product, scales, accuracy=0.01, max_products=100, dominance=2 * self.cells.groupings)

    def outcome(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Floats]:
        shares, moved = self._by_cell(lambda stack, shifts: stack.outcome(divergence, shifts), multipliers)
        return self.cells.collect(shares).reshape(1, -1) / self.masses, moved[None] @ self.cells.masses

    def with_matrices(self) -> "OverlappingShares":
        return replace(self, prefers_matrices=True)

    def first_guess(self, divergence: Separable, box: Box) -> Floats:
        # Every grouping would make the shift that is common to all rows.
        return super().first_guess(divergence, box) / self.cells.groupings

    def balance(
        self, divergence: Separable, multipliers: Floats, off: Booleans, means: Floats, targets: Floats
    ) -> Floats:
        if not divergence.multiplicative:
            return super().balance(divergence, multipliers, off, means, targets)
        # The mean of the groupings' steps lowers the dual, since each of them would.
        return scaling_step(means[off], targets[off]) / self.cells.groupings

    def check_reachable(self, divergence: Separable, multipliers: Floats, box: Box) -> None:
        """The multipliers of totals that cannot be met run away, and so point to the proof of that."""
        cells, support = self._finest(divergence)
        bounds, prices = self._by_group(box), multipliers.reshape(-1, self.classes)
        if cells.refutes(bounds, prices, support) or (
            cells.is_small(self.classes) and cells.widening(bounds, support) > 1e-9
        ):
            raise UnreachableError("the totals cannot all be met", [])

    def widening(self, divergence: Separable, box: Box) -> float:
        """How far every side of the box must move out before some adjusted rows have their means in it."""
        cells, support = self._finest(divergence)
        return cells.widening(self._by_group(box), support)

    def _by_group(self, box: Box) -> Box:
        return Box(box.lower.reshape(-1, self.classes), box.upper.reshape(-1, self.classes))

    def _finest(self, divergence: Separable) -> tuple[Cells, Booleans | None]:
        """The cells, and the classes that each may hold. Where zeros stay, they split the cells further."""
        if not divergence.multiplicative or self.probs.all():
            return self.cells, None
        support = self.probs > 0
        kind_of_row, examples = distinct([self.cell_of_row, *support.T], [len(self.cells.masses)] + [2] * self.classes)
        masses, groups = np.bincount(kind_of_row, self.weights), self.cells.groups[:, self.cell_of_row[examples]]
        return Cells(groups, masses / masses.sum(), self.cells.group_count), support[examples]
