"""CSV and its relatives, read so that every cell can be written back as it was."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reshift.core.errors import InputError
from reshift.storage.header import find_header, records
from reshift.storage.table import QUOTED, Dialect, Table, unquoted

ROWS_PER_WRITE = 1 << 16


def parse_delimited(text: str, source: str, encoding: str) -> Table:
    if QUOTED in text:
        line = text.count("\n", 0, text.index(QUOTED)) + 1
        raise InputError(f"{source}: row {line} holds a NUL character; this is not {encoding} text, or it is damaged")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text[len(mark) :]
    separator, header = find_header(text, source)
    line_end = re.compile(r"\r\n|\r|\n").search(text, header.start)
    dialect = Dialect(separator, line_end.group() if line_end else "\n", encoding, mark + text[: header.start])
    body = text[header.start :]

    def row_number(row: int) -> int:
        found = next(islice(records(body, separator), row + 1, None), None)
        return header.number + (row + 1 if found is None else found.number - 1)

    def judge_odd_row(row: Any) -> str:
        return "error" if row.text.strip(f' \t"{separator}{QUOTED}') else "skip"

    has_quotes = '"' in body
    places = [str(place) for place in range(len(header.cells))]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(_marking_quotes(body, separator) if has_quotes else body.encode()),
            pyarrow.csv.ReadOptions(column_names=places, block_size=1 << 22),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, invalid_row_handler=judge_odd_row
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        odd = next((each for each in records(body, separator) if len(each.cells) != len(places)), None)
        if odd is None:
            raise InputError(f"{source}: a quote is never closed, or a row is longer than 4 MB") from None
        raise InputError(
            f"{source}: row {header.number + odd.number - 1} has {len(odd.cells)} cells, but the header "
            f"in row {header.number} has {len(places)}: {separator.join(odd.cells)!r:.60}"
        ) from None
    named = cells.slice(1).rename_columns([column[0].as_py() for column in cells.columns])
    table = Table(source, _without_empty_rows(named), dialect, row_number)
    if has_quotes:
        _refuse_open_quote(table)
    return table


def _marking_quotes(body: str, separator: str) -> pa.Buffer:
    quoted_cell = f'(^|[{separator}\r\n])"([^"]*(?:""[^"]*)*)"'
    marked = pc.replace_substring_regex(pa.array([body], pa.large_string()), quoted_cell, f'\\1"{QUOTED}\\2"')
    return marked[0].as_buffer()


def _without_empty_rows(cells: pa.Table) -> pa.Table:
    empty = np.ones(cells.num_rows, bool)
    for column in cells.columns:
        empty &= pc.equal(pc.utf8_trim_whitespace(unquoted(column)), "").to_numpy()
        if not empty.any():
            return cells
    return cells.filter(~empty)


def _refuse_open_quote(table: Table) -> None:
    """In the last column, a quote that is never closed swallows the rest of the file as one valid cell."""
    last = table.cells.columns[-1][-1].as_py() if len(table) else ""
    if re.search("[\r\n]", last) and not last.startswith(QUOTED):
        raise table.fault(len(table) - 1, [len(table.names) - 1], "a quote opens here and is never closed")


def format_delimited(cells: pa.Table, dialect: Dialect, *, as_read: bool) -> Iterator[tuple[int, str]]:
    """Pieces of text, each with its row count. `as_read` says that bare cells were bare under this same separator."""

    def lines(columns: list[pa.Array]) -> str:
        written = [_written(column, dialect.separator, as_read) for column in columns]
        joined = pc.binary_join_element_wise(*written, dialect.separator)
        return dialect.newline.join([*joined.to_pylist(), ""])

    yield 0, dialect.preamble + lines([pa.array([name]) for name in cells.column_names])
    for start in range(0, cells.num_rows, ROWS_PER_WRITE):
        piece = cells.slice(start, ROWS_PER_WRITE)
        yield piece.num_rows, lines([column.combine_chunks() for column in piece.columns])


def _written(cells: pa.Array, separator: str, as_read: bool) -> pa.Array:
    text = cells.cast(pa.string()).fill_null("")
    if pa.types.is_floating(cells.type):
        return text
    quote = pc.starts_with(text, QUOTED)
    if not as_read:
        quote = pc.or_(quote, pc.match_substring_regex(text, f'[{separator}"\r\n]'))
    if not pc.any(quote).as_py():
        return text
    escaped = pc.replace_substring(unquoted(text), '"', '""')
    return pc.if_else(quote, pc.binary_join_element_wise('"', escaped, '"', ""), text)
