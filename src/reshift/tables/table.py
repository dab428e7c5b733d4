"""A user's table, or a piece of one, with its cells as they were read."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.errors import InputError, RowError
from reshift.core.names import MISSING, NUMBER, NameIndex, listed

# Leads a cell that stood in quotes, so that it can be written back the same way. Text files hold no NUL.
QUOTED = "\0"
THOUSANDS_POINT = r"^[1-9]\d{0,2}\.\d{3}$"
# Tables are read in pieces of about this size, and no line may be longer than the last.
PIECE_BYTES, PIECE_CELLS, MAX_LINE = 1 << 21, 1 << 18, 1 << 25
RowNumber = Callable[[int], int | str]
# Reads a table from its start, each time that it is called.
Pieces = Callable[[], Iterator["Table"]]
# New cells by column: numbers, text, or lists and records of the column's own shape. NaN or null leaves a cell.
Changes = Mapping[int, Floats | pa.Array | list[Any]]
# What is written: each piece of a table, with its changes.
Edits = Iterator[tuple["Table", Changes]]


@dataclass(frozen=True)
class Layout:
    """What the user stated about a text file. What is None is read off the file."""

    encoding: str = "utf-8"
    separator: str | None = None
    # Counted from 1. A file with no header has 0.
    header_row: int | None = None
    # "standard" if quotes enclose cells, "text" if they are characters like any other.
    quotes: str | None = None
    # The heading of the column by which rows will be looked up, if they will.
    heading: str | None = None


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    newline: str = "\n"
    encoding: str = "utf-8"
    # A byte-order mark, titles and whatever else stood above the header.
    preamble: str = ""
    # A workbook is read as the CSV file that it would be saved as, but its text never stood in one.
    from_workbook: bool = False


@dataclass(frozen=True)
class ParquetPart:
    """The Parquet file that a piece came from."""

    names: list[str]
    # Arguments that make the writer store values as this file did.
    storage: Mapping[str, object]
    # The name and type of each field whose type Arrow cannot write.
    lost_types: Sequence[str]
    # The file's place in a folder. The piece then also has the columns of its partition and of the other files.
    path: Path | None = None


def counted_from(first: int) -> RowNumber:
    return lambda row: first + row


def rows_per_piece(width: int) -> int:
    return max(PIECE_CELLS // max(width, 1), 256)


def unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.ascii_ltrim(cells, QUOTED)


def any_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def no_rows(schema: pa.Schema) -> pa.Table:
    """`schema.empty_table` fails on types such as a list of UUIDs."""
    return pa.Table.from_arrays([pa.nulls(0, each.type) for each in schema], schema=schema)


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


@dataclass(frozen=True)
class Table:
    source: str
    cells: pa.Table
    # None unless the file was delimited text.
    dialect: Dialect | None = None
    # The row that a spreadsheet would show for a data row, counted from 0.
    row_number: RowNumber = field(default=lambda row: row + 1)
    # False for a plain matrix, whose columns are numbered from 0.
    has_header: bool = True
    # From JSON Lines, each row's own text.
    json_lines: list[str] | None = None
    part: ParquetPart | None = None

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
        named = listed([self.names[column] for column in columns], 8)
        place = f"row {self.row_number(row)}, {'columns' if len(columns) > 1 else 'column'} {named}"
        return InputError(f"{self.source}: {place}: {problem}")

    @contextmanager
    def located(self, *columns: int, by_class: bool = False) -> Iterator[None]:
        """Restate a row's fault by file, row and column. If they are `by_class`, one class's fault names its own."""
        try:
            yield
        except RowError as error:
            named = [columns[error.column]] if by_class and error.column is not None else list(columns)
            raise self.fault(error.row, named, error.problem) from None

    def filter(self, kept: Booleans) -> "Table":
        rows, earlier = np.flatnonzero(kept), self.row_number
        lines = self.json_lines and list(compress(self.json_lines, kept))
        try:
            cells = self.cells.filter(kept)
        except pa.ArrowNotImplementedError:
            # Arrow can slice any type, but cannot filter some, such as string views.
            runs = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2).tolist()
            cells = pa.concat_tables([no_rows(self.cells.schema), *(self.cells[start:end] for start, end in runs)])
        return replace(self, cells=cells, json_lines=lines, row_number=lambda row: earlier(int(rows[row])))

    def without_empty_rows(self) -> "Table":
        if self.dialect is None:
            return self
        empty = np.ones(len(self), bool)
        for column in range(len(self.names)):
            empty &= pc.equal(self.text(column), "").to_numpy()
            if not empty.any():
                return self
        return self.filter(~empty)

    def text(self, column: int) -> pa.ChunkedArray:
        try:
            cells = self.cells.column(column).cast(pa.string())
        except pa.ArrowException:
            kind = self.cells.column(column).type
            problem = f"holds {kind!s:.60}, not text or numbers; give each class a column of its own"
            raise InputError(f"{self.source}: column {self.names[column]!r} {problem}") from None
        if pa.types.is_decimal(self.cells.field(column).type):
            # Arrow spells a decimal 0 as 0E-9.
            cells = pc.replace_substring_regex(cells, r"^0E-\d+$", "0")
        return pc.utf8_trim_whitespace(unquoted(cells.fill_null("")))

    def categories(self, column: int, *, blank_allowed: bool = False) -> tuple[list[str], Integers]:
        """The distinct values in order of appearance, and each row's place among them."""
        encoded = self.text(column).combine_chunks().dictionary_encode()
        values, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        if not blank_allowed and "" in values:
            raise self.fault(int((codes == values.index("")).argmax()), [column], "the cell is blank")
        return values, codes

    def numbers(self, column: int, *, missing_allowed: bool = False, logs: bool = False) -> Floats:
        """True and false are 1 and 0. `logs` may be −∞, the logarithm of 0."""
        cells = self.cells.column(column)
        try:
            numbers = cells.cast(pa.float64(), safe=False).to_numpy()
            if (numbers < np.inf if logs else np.isfinite(numbers)).all():
                return numbers
        except pa.ArrowException:
            pass
        text = self._with_decimal_points(column)
        words = {"false": 0.0, "true": 1.0}
        if logs:
            words |= dict.fromkeys(["-inf", "-infinity", "-∞"], -np.inf)
        if missing_allowed:
            words |= dict.fromkeys(MISSING, np.nan)
        by_word = pa.array(words.values()).take(pc.index_in(pc.ascii_lower(text), pa.array(list(words))))
        in_digits = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None).cast(pa.float64())
        numbers = pc.coalesce(in_digits, by_word).to_numpy()
        faulty = ~np.isfinite(numbers) & by_word.is_null().to_numpy()
        if faulty.any():
            row = int(faulty.argmax())
            raise self.fault(row, [column], _why_no_number(self.text(column)[row].as_py()))
        return numbers

    def numbers_if_any(self, column: int) -> Floats:
        """All NaN, unless each cell is a number or missing."""
        try:
            return self.numbers(column, missing_allowed=True)
        except InputError:
            return np.full(len(self), np.nan)

    def _with_decimal_points(self, column: int) -> pa.ChunkedArray:
        text = self.text(column)
        commas = pc.sum(pc.match_substring(text, ",")).as_py()
        if not commas:
            return text
        doubtful = pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2},\d{3}$")
        if pc.sum(doubtful).as_py() == commas:
            row = pc.index(doubtful, True).as_py()
            problem = f"the comma in {text[row].as_py()!r} may mark decimals or thousands; write it without one"
            raise self.fault(row, [column], problem)
        self.refuse_thousands_points(column)
        return pc.replace_substring(text, ",", ".")

    def refuse_thousands_points(self, column: int) -> None:
        """Where commas mark decimals, 1.200 may be twelve hundred."""
        text = self.text(column)
        row = pc.index(pc.match_substring_regex(text, THOUSANDS_POINT), True).as_py()
        if row >= 0:
            raise self.fault(row, [column], f"the point in {text[row].as_py()!r} may mark decimals or thousands")


def _why_no_number(cell: str) -> str:
    if not cell:
        return "the cell is blank"
    if cell[0] in "[({":
        return f"{cell!r:.60} is a list, not a number; give each class a column of its own, or write it as JSON"
    if cell.lower() in ("-inf", "-infinity"):
        return f"{cell!r} is no probability; for log-probabilities pass --log-probs"
    return f"{cell!r:.60} is not a number"


def joined(pieces: Sequence[Table]) -> Table:
    if len(pieces) == 1:
        return pieces[0]
    # The files of a folder may differ, as in the width of their integers.
    in_folder = pieces[0].part is not None and pieces[0].part.path is not None
    cells = pa.concat_tables([piece.cells for piece in pieces], promote_options="permissive" if in_folder else "none")
    lines = [line for piece in pieces for line in piece.json_lines or ()]
    starts, numberings = [0, *accumulate(map(len, pieces))], [piece.row_number for piece in pieces]

    def row_number(row: int) -> int | str:
        place = bisect_right(starts, row) - 1
        return numberings[place](row - starts[place])

    return replace(pieces[0], cells=cells, json_lines=lines or None, row_number=row_number)
