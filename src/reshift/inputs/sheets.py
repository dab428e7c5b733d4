"""A small table that states what is known, from a frame or from a file's cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import nan
from numbers import Number
from typing import Any

from reshift.core.errors import InputError
from reshift.core.names import NameIndex, is_missing
from reshift.inputs.frames import as_frame, distinct, is_pandas, native

# Looser than a number, so that "$5" or "5 EUR" is refused by its row, and its column is not passed over as remarks.
_MEANT_AS_NUMBER = re.compile(r"\?|\W*inf|\W*\d[\d\WeE]*\w{0,3}", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class Sheet:
    source: str
    # By heading: an array of numbers, or a list of any values. A file's are all text.
    columns: dict[Any, Any]
    # A pandas frame's index, with the names of its levels.
    index: list[Any] | None = None
    index_names: Sequence[Any] = ()
    # What stands above the headings: a file's title, or the name that a frame gives its columns.
    title: str = ""
    # The row that a spreadsheet would show, if it is a file.
    row_number: Callable[[int], int | str] | None = field(default=None, repr=False)

    @staticmethod
    def of(given: Any, what: str) -> "Sheet | None":
        """None if it is no frame."""
        if isinstance(given, Sheet):
            return given
        if is_pandas(given, "DataFrame"):
            headings = distinct(given.columns, f"{what} columns")
            columns = {
                heading: column.to_numpy(float, na_value=nan) if column.dtype.kind in "iuf" else column.tolist()
                for heading, (_, column) in zip(headings, given.items(), strict=True)
            }
            return Sheet(what, columns, given.index.tolist(), list(given.index.names), str(given.columns.name or ""))
        frame = as_frame(given)
        if frame is None:
            return None
        kinds = frame.schema.items()
        return Sheet(
            what, {name: frame[name].to_numpy() if k.is_numeric() else frame[name].to_list() for name, k in kinds}
        )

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
        cells = map(native, self.columns[heading])
        return [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]

    def holds_numbers(self, heading: Any, rows: Iterable[int] | None = None) -> bool:
        """A column with no number in it holds names or remarks."""
        cells = self.columns[heading]
        if not isinstance(cells, list):
            return True
        chosen = cells if rows is None else (cells[row] for row in rows)
        return any(map(_is_meant_as_number, chosen))

    def rows_with(self, key: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Each row's values in these columns."""
        count = len(next(iter(self.columns.values())))
        return list(zip(*map(self.keys, key), strict=True)) if key else [()] * count

    def place(self, row: int) -> str:
        return self.source if self.row_number is None else f"{self.source}: row {self.row_number(row)}"


def _is_meant_as_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_MEANT_AS_NUMBER(cell))
    return isinstance(cell, Number | tuple | list) and not is_missing(cell)
