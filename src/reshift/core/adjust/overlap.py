"""The constraint set of overlapping groupings, such as totals by state and also by age band.

A row's multipliers are the sum of its groups'. Rows that share all their groups form a cell, so a pass
treats the cells as a stack of separate problems, and their results are then added up by group.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from reshift.core.adjust.cells import Cells
from reshift.core.adjust.constraints import ClassShares, Constraints, UnreachableError
from reshift.core.adjust.stacks import stacks_of_groups
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, diagonal, weighted_sum
from reshift.core.blocks import each
from reshift.core.bregman.divergences import Separable
from reshift.core.errors import InputError
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import Curvature, Matrices, Products

# Each cell has a k×k Hessian.
MAX_CELL_ENTRIES = 400_000_000
# Up to this many multipliers the whole Hessian is written out; and up to the second number, if all else fails.
FEW_MULTIPLIERS = 600
MAX_WRITTEN_MULTIPLIERS = 3000


class OverlappingShares(Constraints):
    """One problem. Its means are the class shares of every group, grouping after grouping."""

    # Real totals often contradict each other, and steps are dear.
    patience = 15
    # Among many groups, some small one would overshoot.
    first_radius = 3.0

    def __init__(
        self, probs: Floats, weights: Floats | None, groupings: Sequence[Totals], floors: Floats | None
    ) -> None:
        codes = [np.zeros(len(probs), int) if totals.codes is None else totals.codes for totals in groupings]
        if weights is not None and not weights.all():
            kept = weights > 0
            probs, weights, codes = probs[kept], weights[kept], [column[kept] for column in codes]
        self.cells_of = partial(Cells, codes, np.cumsum([0, *map(len, groupings[:-1])]), weights)
        self.probs, self.cells = probs, self.cells_of()
        count, self.classes, self.groupings = len(self.cells.masses), probs.shape[1], len(groupings)
        if count * self.classes**2 > MAX_CELL_ENTRIES:
            raise InputError(
                f"the groupings cross in {count:,} combinations; with {self.classes} classes the limit is "
                f"{MAX_CELL_ENTRIES // self.classes**2:,}"
            )
        self.masses: Floats = self.cells.group_masses.repeat(self.classes)
        self.is_raised = floors is not None and floors[0] > 0
        cell_floors = None if floors is None else np.full(count, floors[0])
        stacks = stacks_of_groups(probs, weights, self.cells.of_row, np.arange(count), cell_floors)
        # The cells of each stack, and their rows.
        self.stacks = each(lambda stack: (stack[0], stack[1]()), stacks)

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

    def derivatives(self, divergence: Separable, multipliers: Floats, careful: bool) -> tuple[Floats, Curvature]:
        shares, hessians = self._by_cell(lambda stack, shifts: stack.moments(divergence, shifts), multipliers)
        gradient, size = self.cells.collect(shares).reshape(1, -1), multipliers.size
        if size <= (MAX_WRITTEN_MULTIPLIERS if careful else FEW_MULTIPLIERS):
            by_pair = self.cells.collect_pairs(hessians)
            return gradient, Matrices(by_pair.swapaxes(1, 2).reshape(1, size, size))

        def product(vector: Floats) -> Floats:
            shifts = self.cells.spread(vector.reshape(-1, self.classes))
            return self.cells.collect(weighted_sum(hessians, shifts)).ravel()

        scales = self.cells.collect(diagonal(hessians)).ravel()
        return gradient, Products(product, scales, accuracy=0.01, max_products=100)

    def outcome(self, divergence: Separable, multipliers: Floats) -> tuple[Floats, Floats]:
        shares, moved = self._by_cell(lambda stack, shifts: stack.outcome(divergence, shifts), multipliers)
        return self.cells.collect(shares).reshape(1, -1) / self.masses, moved[None] @ self.cells.masses

    def check_reachable(self, divergence: Separable, multipliers: Floats, box: Box) -> None:
        """The multipliers of totals that cannot be met run away, and so point to the proof of that."""
        cells, bounds = self.finest_cells(divergence), box.reshaped(self.classes)
        if cells.refutes(bounds, multipliers.reshape(-1, self.classes)) or (
            cells.is_small(self.classes) and cells.widening(bounds) > 1e-9
        ):
            raise UnreachableError("the totals cannot all be met", [])

    def keeps_zeros(self, divergence: Separable) -> bool:
        return divergence.multiplicative and not self.is_raised and not self.probs.all()

    def finest_cells(self, divergence: Separable) -> Cells:
        """Where zeros stay, they split the cells further."""
        return self.cells_of(self.probs > 0) if self.keeps_zeros(divergence) else self.cells
