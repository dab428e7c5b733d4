"""A small table that states what is known, from a frame or from a file's cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, is_missing
from reshift.inputs.frames import as_frame, is_pandas, native
from reshift.inputs.shares import parse_number

# Looser than a number, so that "$5" or "5 EUR" is refused by its row, and its column is not passed over as remarks.
_MEANT_AS_NUMBER = re.compile(r"\?|\W*inf|\W*\d[\d\WeE]*\w{0,3}", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class Sheet:
    source: str
    # By heading: an array of numbers, or a list of any values. A file's are all text.
    columns: dict[Any, Any]
    # The headings of the first columns, if those were the levels of a pandas index.
    index: Sequence[Any] = ()
    # What stands above the headings: a file's title, or the name that a frame gives its columns.
    title: str = ""
    # The row that a spreadsheet would show, if it is a file.
    row_number: Callable[[int], int | str] | None = field(default=None, repr=False)
    # For messages: each row's group.
    groups: Sequence[Any] | None = None

    @staticmethod
    def of(frame: Any, what: str) -> "Sheet | None":
        """None if it is no frame."""
        if (own := as_frame(frame)) is None:
            return None
        columns = {
            each.name: each.to_numpy() if each.dtype.is_numeric() else each.to_list() for each in own.iter_columns()
        }
        if not is_pandas(frame, "DataFrame"):
            return Sheet(what, columns)
        levels = {}
        for level, name in enumerate(frame.index.names):
            # An index with no name has no heading, as in the file that the frame would be saved as.
            stand_in = f"level {level}" if level else ""
            levels[stand_in if name in (None, *columns) else name] = frame.index.get_level_values(level).tolist()
        return Sheet(what, levels | columns, list(levels), str(frame.columns.name or ""))

    @property
    def row_count(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, name: Any) -> Any:
        """The heading that is spelt like this, or None."""
        headings = list(self.columns)
        found = NameIndex(headings).matches(name)
        return headings[found[0]] if len(found) == 1 else None

    def require(self, name: Any, option: str) -> Any:
        heading = self.find(name)
        if heading is None:
            advice = NameIndex(self.columns).advice(name)
            raise InputError(f"{self.source}: there is no column {name!r} ({option}); {advice}")
        return heading

    def keys(self, heading: Any) -> list[Any]:
        """A column as names. A whole number is one, whatever type the frame gave it."""
        column = self.columns[heading]
        cells = map(native, column) if isinstance(column, list) else column.tolist()
        return [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]

    def rows_with(self, key: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Each row's values in these columns."""
        return list(zip(*map(self.keys, key), strict=True)) if key else [()] * self.row_count

    def holds_numbers(self, heading: Any) -> bool:
        """A column with no number in it holds names or remarks."""
        cells = self.columns[heading]
        return not isinstance(cells, list) or any(map(_is_meant_as_number, cells))

    def numbers(self, heading: Any) -> Floats:
        cells = self.columns[heading]
        if isinstance(cells, list):
            cells = [parse_number(cell, f"{self.place(row)}, column {heading!r}") for row, cell in enumerate(cells)]
        return np.array(cells, float)

    def only(self, rows: Sequence[int], groups: Sequence[Any]) -> "Sheet":
        """These rows. `groups` has the group of each row of the whole sheet."""
        columns = {
            heading: [cells[row] for row in rows] if isinstance(cells, list) else cells[rows]
            for heading, cells in self.columns.items()
        }
        number, own = self.row_number, [groups[row] for row in rows]
        return replace(self, columns=columns, row_number=number and (lambda row: number(rows[row])), groups=own)

    def place(self, row: int) -> str:
        place = self.source if self.row_number is None else f"{self.source}: row {self.row_number(row)}"
        return place if self.groups is None else f"{place}, group {self.groups[row]!r:.60}"


def _is_meant_as_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_MEANT_AS_NUMBER(cell))
    return isinstance(cell, Number | tuple | list) and not is_missing(cell)
