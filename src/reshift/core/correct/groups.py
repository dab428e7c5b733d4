"""The groups that a step knows, and what becomes of a row in another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reshift.core.arrays import Booleans, Integers
from reshift.core.caching import cached_property
from reshift.core.names import NameIndex

# A row in a group unseen at fitting is refused, passes the step as it is, or gets what the step has for all rows.
Unknown = Literal["error", "keep", "overall"]
# The code of such a row. As an index it picks the last row of a table.
UNSEEN = -1
# Crossed columns make one grouping, such as "state,month", with groups such as "TX × 3".
CROSSED_COLUMNS, CROSSED_VALUES = ",", " × "


@dataclass(frozen=True)
class Grouping:
    # The name of the column of groups. None puts all rows in the one group None.
    by: str | None
    groups: list[Any]

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.groups)


def unseen_rows(codes: Sequence[Integers | None]) -> Booleans | None:
    """The rows that some grouping does not know, or None if there are none."""
    masks = [each == UNSEEN for each in codes if each is not None and each.min(initial=0) == UNSEEN]
    return np.logical_or.reduce(masks) if masks else None
