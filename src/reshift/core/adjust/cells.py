"""How overlapping groupings cross, and which totals can hold at once. A cell is a combination of groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, class_shares
from reshift.core.bregman.generators import BRIER
from reshift.core.caching import cached_property
from reshift.core.errors import ConvergenceError
from reshift.core.optimise.box import Box

RECONCILING_ROUNDS = 50
# A linear program over more shares than this would take many seconds.
MAX_PROGRAMMED_SHARES = 20_000
SEARCH_ROUNDS, STEPS_PER_ROUND = 20, 25


def _distinct(codes: Sequence[Integers]) -> tuple[Integers, Integers]:
    """Number the combinations of codes that occur: each row's combination, and a row of each combination."""
    combined, possible = np.zeros(len(codes[0]), np.int64), 1
    for column in codes:
        count = int(column.max()) + 1
        combined, possible = combined * count + column, possible * count
        if possible > len(combined):
            found, combined = np.unique(combined, return_inverse=True)
            possible = len(found)
    example = np.full(possible, -1)
    example[combined] = np.arange(len(combined))
    occurs = example >= 0
    return (occurs.cumsum() - 1)[combined], example[occurs]


class Cells:
    """Of rows with these codes, one array for each grouping. Groups are numbered through, from each grouping's first.

    Given n×k booleans for the classes that each row may hold, rows that differ in them are in different cells.
    """

    def __init__(
        self, codes: Sequence[Integers], firsts: Integers, weights: Floats | None, support: Booleans | None = None
    ) -> None:
        self.of_row, examples = _distinct(codes if support is None else [*codes, *support.T])
        self.support = True if support is None else support[examples]
        numbers = np.array([column[examples] for column in codes]) + firsts[:, None]
        # The groups that have rows, and which of those each cell is in: groupings×cells.
        self.members, self.groups = np.unique(numbers, return_inverse=True)
        self.group_count = len(self.members)
        # Each cell's part of the weight.
        self.masses = class_shares(self.of_row, len(examples), weights)
        self._in_group = self._membership(self.groups, self.group_count)
        self.group_masses = self.collect(np.ones(len(examples)))

    def spread(self, by_group: Floats) -> Floats:
        """For each cell, the sum of its groups' values."""
        return by_group.take(self.groups, axis=0).sum(0)

    def collect(self, by_cell: Floats) -> Floats:
        """For each group, the sum of its cells' values, each by its mass."""
        return self._in_group @ by_cell

    def collect_pairs(self, by_cell: Floats) -> Floats:
        """The same for each pair of groups, over the cells that are in both."""
        sums = self._in_pair @ by_cell.reshape(len(by_cell), -1)
        return sums.reshape(self.group_count, self.group_count, *by_cell.shape[1:])

    @cached_property
    def _in_pair(self) -> Any:
        pairs = self.groups[:, None] * self.group_count + self.groups
        return self._membership(pairs.reshape(-1, len(self.masses)), self.group_count**2)

    def _membership(self, owners: Integers, count: int) -> Any:
        from scipy.sparse import csc_array

        starts = len(owners) * np.arange(len(self.masses) + 1)
        return csc_array((self.masses.repeat(len(owners)), owners.T.ravel(), starts), (count, len(self.masses)))

    def reconciled(self, shares: Floats) -> Floats | None:
        """G×k shares near these, by least squares, that agree wherever groups cover the same rows.

        A share of 0 stays 0, and no other falls below half of itself. None if no such shares were found.
        """
        floor, ceiling = shares / 2, np.where(shares > 0, 1.0, 0.0)
        for _ in range(RECONCILING_ROUNDS):
            agreeing = self._nearest_agreeing(shares)
            shares = agreeing.clip(floor, ceiling)
            shares /= shares.sum(1, keepdims=True)
            if np.abs(shares - agreeing).max() < 1e-11:
                return shares
        return None

    def _nearest_agreeing(self, shares: Floats) -> Floats:
        """The nearest group means that some values of the cells have, negative values allowed."""
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import lsmr

        # Scaled so, the matrix has singular values near 1, and a few products solve it.
        roots = np.sqrt(self.group_masses)
        matrix = diags_array(1 / roots) @ self._in_group @ diags_array(self.masses**-0.5)
        limits = {"atol": 1e-14, "btol": 1e-14, "conlim": 0, "maxiter": 10 * self.group_count + 100}
        return np.column_stack([matrix @ lsmr(matrix, roots * column, **limits)[0] / roots for column in shares.T])

    def refutes(self, box: Box, prices: Floats) -> bool:
        """Whether G×k prices prove the box out of reach: its cheapest means cost more than any cells can."""
        prices = np.where(box.upper > 0, prices, prices.min(initial=0, where=box.upper > 0) - 1)
        dearest = self.masses @ self.spread(prices).max(1, initial=-np.inf, where=self.support)
        cheapest = self.group_masses @ np.minimum(prices * box.lower, prices * box.upper).sum(1)
        return bool(cheapest - dearest > 1e-10 * (self.group_masses @ np.abs(prices).sum(1)))

    def is_small(self, classes: int) -> bool:
        return len(self.masses) * classes <= MAX_PROGRAMMED_SHARES

    def widening(self, box: Box) -> float:
        """How far a G×k box must widen to hold the group means of some cell shares. For few cells it is the least."""
        return self._least_widening(box) if self.is_small(box.lower.shape[1]) else self._widening_by_search(box)

    def _widening_by_search(self, box: Box) -> float:
        """Accelerated projected gradients on the squared distance of the means from the box."""
        barred, groupings = np.where(self.support, 0, -np.inf), len(self.groups)

        def excess(shares: Floats) -> Floats:
            means = self.collect(shares) / self.group_masses[:, None]
            return means - box.nearest(means)

        def on_simplex(values: Floats) -> Floats:
            return BRIER.rows(np.ascontiguousarray((values + barred).T), np.zeros((1, values.shape[1])))[0].T

        shares = on_simplex(self.spread(box.lower + box.upper) / (2 * groupings))
        earlier, least = shares, np.inf
        for finished in range(SEARCH_ROUNDS):
            for step in range(finished * STEPS_PER_ROUND, (finished + 1) * STEPS_PER_ROUND):
                ahead = shares + step / (step + 3) * (shares - earlier)
                earlier, shares = shares, on_simplex(ahead - self.spread(excess(ahead)) / groupings)
            found = float(np.abs(excess(shares)).max())
            if not 1e-9 < found < 0.99 * least:
                return min(found, least)
            least = found
        return least

    def _least_widening(self, box: Box) -> float:
        from scipy import sparse
        from scipy.optimize import linprog

        cells, classes = len(self.masses), box.lower.shape[1]
        means = sparse.kron(sparse.diags_array(1 / self.group_masses) @ self._in_group, sparse.eye_array(classes))
        widening = np.ones((means.shape[0], 1))
        cell_sums = sparse.kron(sparse.eye_array(cells), np.ones((1, classes)))
        most = np.append(np.broadcast_to(self.support, (cells, classes)), 1)
        result = linprog(
            np.append(np.zeros(cells * classes), 1),
            A_ub=sparse.block_array([[means, -widening], [-means, -widening]]),
            b_ub=np.append(box.upper, -box.lower),
            A_eq=sparse.hstack([cell_sums, np.zeros((cells, 1))]),
            b_eq=np.ones(cells),
            bounds=np.column_stack([np.zeros(len(most)), most]),
            method="highs-ipm",
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if not result.success:
            raise ConvergenceError(f"could not decide whether the totals agree ({result.message})")
        return float(result.fun)
