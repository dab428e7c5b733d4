"""A user's table in memory. Cells stay as they were written until a column is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reshift.core.arrays import Floats, Integers
from reshift.core.errors import InputError
from reshift.core.names import NameIndex

# Leads a cell that stood in quotes, so that it can be written back the same way. Text files hold no NUL.
QUOTED = "\0"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
MISSING = ["", "?", "na", "n/a", "#n/a", "nan", "null", "none"]


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    newline: str = "\n"
    encoding: str = "utf-8"
    # A byte-order mark, titles and whatever else stood above the header.
    preamble: str = ""


def unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.ascii_ltrim(cells, QUOTED)


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


@dataclass(frozen=True)
class Table:
    source: str
    cells: pa.Table
    # None unless the file was delimited text.
    dialect: Dialect | None = None
    # The row that a spreadsheet would show for a data row, counted from 0.
    row_number: Callable[[int], int] = field(default=lambda row: row + 1)

    def __len__(self) -> int:
        return int(self.cells.num_rows)

    @cached_property
    def names(self) -> list[str]:
        return [name.lstrip(QUOTED).strip() for name in self.cells.column_names]

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.names)

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for name in names:
            found = self.index.matches(name)
            if len(found) > 1:
                raise InputError(f"{self.source}: columns {found[0] + 1} and {found[1] + 1} are both named {name!r}")
            if found:
                return found[0]
        return None

    def require(self, name: str, setting: str) -> int:
        column = self.find(name)
        if column is None:
            raise InputError(f"{self.source}: there is no column {name!r} ({setting}); {self.index.advice(name)}")
        return column

    def fault(self, row: int, columns: list[int], problem: str) -> InputError:
        named = ", ".join(f"{self.names[column]!r:.60}" for column in columns[:8]) + (", …" * (len(columns) > 8))
        place = f"row {self.row_number(row)}, column{'s' * (len(columns) > 1)} {named}"
        return InputError(f"{self.source}: {place}: {problem}")

    def _text(self, column: int) -> pa.ChunkedArray:
        try:
            cells = self.cells.column(column).cast(pa.string())
        except pa.ArrowException:
            kind = self.cells.column(column).type
            raise InputError(
                f"{self.source}: column {self.names[column]!r} holds {kind}, not text or numbers"
            ) from None
        return pc.utf8_trim_whitespace(unquoted(cells.fill_null("")))

    def holds_a_number(self, column: int) -> bool:
        return bool(pc.any(pc.match_substring_regex(self._text(column), r"^[\d.,eE+ %-]*\d[ %]*$")).as_py())

    def categories(self, column: int) -> tuple[list[str], Integers]:
        """The distinct values in order of appearance, and each row's place among them. None may be blank."""
        encoded = self._text(column).combine_chunks().dictionary_encode()
        values, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        if "" in values:
            raise self.fault(int((codes == values.index("")).argmax()), [column], "the cell is blank")
        return values, codes

    def numbers(self, column: int, *, missing_allowed: bool = False) -> Floats:
        cells = self.cells.column(column)
        try:
            numbers = cells.cast(pa.float64(), safe=False).to_numpy()
            if np.isfinite(numbers).all():
                return numbers
        except pa.ArrowException:
            pass
        text = self._with_decimal_points(column)
        readable = pc.match_substring_regex(text, NUMBER)
        numbers = pc.if_else(readable, text, None).cast(pa.float64()).to_numpy()
        faulty = ~np.isfinite(numbers)
        if missing_allowed:
            faulty &= ~pc.is_in(pc.utf8_lower(text), pa.array(MISSING)).to_numpy()
        if faulty.any():
            row = int(faulty.argmax())
            cell = self._text(column)[row].as_py()
            raise self.fault(row, [column], f"{cell!r:.60} is not a number" if cell else "the cell is blank")
        return numbers

    def has_decimal_comma(self, column: int) -> bool:
        cells = self.cells.column(column)
        return is_text(cells) and pc.index(pc.match_substring(cells[:10_000], ","), True).as_py() >= 0

    def _with_decimal_points(self, column: int) -> pa.ChunkedArray:
        text = self._text(column)
        commas = pc.sum(pc.match_substring(text, ",")).as_py()
        if not commas:
            return text
        doubtful = pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2},\d{3}$")
        if pc.sum(doubtful).as_py() == commas:
            row = pc.index(doubtful, True).as_py()
            problem = f"the comma in {text[row].as_py()!r} may mark decimals or thousands; write it without one"
            raise self.fault(row, [column], problem)
        return pc.replace_substring(text, ",", ".")
