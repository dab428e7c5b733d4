"""A correction: a short list of steps, each of which takes the rows that the one before it gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from reshift.core.adjust.rules import Codes
from reshift.core.arrays import Floats
from reshift.core.correct.groups import Grouping, Unknown
from reshift.core.correct.projection import Projection
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError, look_up

Step = Rescaling | Projection


@dataclass(frozen=True)
class Correction:
    steps: tuple[Step, ...]
    classes: list[Any] | None
    # Whether the rows that it takes are logits.
    logits: bool = False
    # Whether it was fitted on one number a row, and the name of that column in a table.
    one_column: bool = False
    column: str | None = None
    unknown: Unknown = "error"
    # For each class, the column of the table that it was fitted on. Beside one column, the other class has None.
    columns: list[str | None] | None = None

    def __post_init__(self) -> None:
        look_up(dict.fromkeys(get_args(Unknown)), self.unknown, "policy for unseen groups")

    @property
    def rescaling(self) -> Rescaling:
        if not isinstance(first := self.steps[0], Rescaling):
            raise InputError("it holds an adjustment, not a recalibration")
        return first

    @property
    def projection(self) -> Projection:
        if not isinstance(last := self.steps[-1], Projection):
            raise InputError("it holds a recalibration, not an adjustment")
        return last

    @property
    def class_count(self) -> int:
        return self.steps[0].class_count

    @property
    def class_names(self) -> list[str]:
        """As text. Classes that have no names go by their numbers."""
        return list(map(str, self.classes or range(self.class_count)))

    @property
    def heading(self) -> str | None:
        """The name of its one column: as it was stated, or else as it was fitted."""
        return self.column or (self.columns[1] if self.one_column and self.columns else None)

    @property
    def groupings(self) -> list[Grouping]:
        """Those of all the steps, in their order. Two steps may group by the same column."""
        return [grouping for step in self.steps for grouping in step.groupings]

    @property
    def groups(self) -> dict[str, list[Any]]:
        """For each column of groups, those that every step knows."""
        known: dict[str, list[Any]] = {}
        for grouping in self.groupings:
            if grouping.by in known:
                known[grouping.by] = [group for group in known[grouping.by] if grouping.index.matches(group)]
            elif grouping.by is not None:
                known[grouping.by] = grouping.groups
        return known

    def apply(self, values: Floats, codes: Sequence[Codes]) -> Floats:
        """n×k probabilities. Each step has its own `codes`, with an entry for each of its groupings."""
        for place, step in enumerate(self.steps):
            values = step.apply(values, codes[place], logits=self.logits and place == 0, unknown=self.unknown)
        return values
