"""A fitted adjustment: multipliers, which then correct any row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.blocks import LONG_ROWS, columns_of, each, raised, short_spans, spans
from reshift.core.bregman.divergences import Divergence, Separable
from reshift.core.caching import cached_property
from reshift.core.errors import RowError

# For each grouping, the group of each row; or None if the grouping has all rows in one group.
Codes = Sequence[Integers | None]
# One less a smaller probability may be 1.
ROUNDED_AWAY = 1e-15


@dataclass(frozen=True)
class Rule:
    divergence: Separable
    # G×k multipliers for each grouping. A row's are the sum of its groups'.
    tables: Sequence[Floats]
    # How far overlapping totals had to move to agree.
    disagreement: float = 0.0
    # Under log loss, what an input's 0 is raised to: a number for each group of the first grouping.
    floors: Floats | None = None

    @cached_property
    def multipliers(self) -> Floats:
        """A row for each group, grouping after grouping."""
        return np.concatenate(self.tables)

    @cached_property
    def _takes_any_row(self) -> bool:
        return self.divergence.allows_zero and not (self.divergence.multiplicative and np.isinf(self.multipliers).any())

    @cached_property
    def _moves(self) -> bool:
        return bool(self.multipliers.any())

    def shifts(self, codes: Codes, rows: slice) -> Floats:
        """The multipliers of these rows: k×m, or k×1 without groups."""
        first, *others = (
            table if groups is None else table.take(groups[rows], axis=0)
            for table, groups in zip(self.tables, codes or [None], strict=True)
        )
        shifts = sum(others, first).T
        return shifts if len(shifts) >= LONG_ROWS else np.ascontiguousarray(shifts)

    def _raised(self, probs: Floats, codes: Codes, rows: slice) -> Floats:
        if self.floors is None or not codes or codes[0] is None:
            return raised(probs[rows], self.floors)
        return raised(probs[rows], self.floors[codes[0][rows], None])

    def check(self, probs: Floats, codes: Codes = ()) -> None:
        if self._takes_any_row:
            return
        check_positive(probs, self.divergence)
        if self.divergence.multiplicative:
            for span in spans(*probs.shape):
                stranded = ~((self._raised(probs, codes, span).T > 0) & (self.shifts(codes, span) > -np.inf)).any(0)
                if stranded.any():
                    problem = "all its probability is on classes whose prior is 0, so the prior cannot be reached"
                    raise RowError("probs", problem, span.start + int(stranded.argmax()))

    def apply(self, probs: Floats, codes: Codes = ()) -> Floats:
        self.check(probs, codes)
        adjusted = np.empty(probs.shape)

        def fill(span: slice) -> None:
            block = given = columns_of(self._raised(probs, codes, span))
            if self._moves:
                shifts = self.shifts(codes, span)
                block = self.divergence.shifted(block, shifts[None])[0]
                if self.floors is not None and block.min() < ROUNDED_AWAY:
                    block = _short_of_certain(block, (given > 0) & (shifts > -np.inf))
            adjusted[span] = block.T

        each(fill, short_spans(*probs.shape))
        return adjusted

    def apply_row(self, row: list[float]) -> list[float]:
        """The shortest way for one row, without groups."""
        if not self._takes_any_row:
            self.check(np.array([row]))
        if self.floors is not None and 0 in row:
            return self.apply(np.array([row]))[0].tolist()
        total = sum(row)
        adjusted = [entry / total for entry in row]
        if self._moves:
            adjusted = self.divergence.one_row(adjusted, self.multipliers.tolist()[0])
        is_extreme = self.floors is not None and min(adjusted) < ROUNDED_AWAY
        return self.apply(np.array([row]))[0].tolist() if is_extreme else adjusted


def _short_of_certain(columns: Floats, possible: Booleans) -> Floats:
    """Naive Bayes gives 1e-300 and the like, and a shift may round those to exactly 0, or the rest of the row to 1."""
    most = np.where(possible.sum(0) > 1, np.nextafter(1, 0), 1)
    return np.clip(columns, possible * np.finfo(float).tiny, most)


def check_positive(probs: Floats, divergence: Divergence) -> None:
    if not divergence.allows_zero and probs.min() < 1e-300:
        row, column = np.unravel_index(probs.argmin(), probs.shape)
        problem = f"the {divergence.name} divergence is infinite at 0; raise the zeros to a small floor"
        raise RowError("probs", problem, int(row), int(column))
