"""CSV and its relatives, read piece by piece so that every cell can be written back as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reshift.core.arrays import Integers
from reshift.core.errors import InputError, one_line
from reshift.tables.header import find_start
from reshift.tables.table import MAX_LINE, PIECE_BYTES, QUOTED, Dialect, Layout, Table
from reshift.tables.text import decoded, line_feeds

# A quote that is still open after this many characters is taken for text.
MAX_CELL = 1 << 22
LINE_END = re.compile(r"\r\n|\r|\n")
# Stands before a quote that encloses nothing, until the parser has passed it.
STRAY = QUOTED * 2


@dataclass(frozen=True)
class _Records:
    """Whole records of text, with the quotes in them that the parser cannot be left to."""

    text: str
    strays: list[int]
    # From the opening quote to past the closing one, for each cell that holds a line break.
    long_cells: list[tuple[int, int]]
    # What the parser is given, where that is known already.
    marked: pa.Buffer | None = None

    def lines(self) -> list[str]:
        """One for each record."""
        edges = [0, *(edge for span in self.long_cells for edge in span), len(self.text)]
        parts = [self.text[start:end] for start, end in pairwise(edges)]
        parts[1::2] = [LINE_END.sub(" ", part) for part in parts[1::2]]
        return LINE_END.split("".join(parts))[:-1]


def delimited_pieces(stream: BinaryIO, source: str, layout: Layout) -> Iterator[Table]:
    """Rows whose cells are all empty are kept. Blank lines are too, in a file of one column."""
    texts = decoded(stream, source, layout.encoding, PIECE_BYTES)
    text = next(texts, "")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text[len(mark) :]
    separator, first, has_header = find_start(text, source, layout)
    line_end = LINE_END.search(text, first.start)
    dialect = Dialect(separator, line_end.group() if line_end else "\n", layout.encoding, mark + text[: first.start])
    number, width = first.number, len(first.cells)
    names = None if has_header else [str(place) for place in range(width)]
    for records in _whole_records(text[first.start :], texts, source, separator, width, layout):
        cells, numbers, number = _parse(records, number, source, separator, width, layout)
        if names is None:
            names, cells, numbers = [column[0].as_py() for column in cells.columns], cells.slice(1), numbers[1:]
        yield Table(source, cells.rename_columns(names), dialect, numbers.__getitem__, has_header)


def _whole_records(
    text: str, texts: Iterator[str], source: str, separator: str, width: int, layout: Layout
) -> Iterator[_Records]:
    # Each column of a piece has a fixed cost, so a wide table needs longer pieces.
    least = min(width * 6000, MAX_LINE // 4)
    for more in texts:
        if len(text) >= least:
            # A final \r may be half of a line end.
            end = max(text.rfind("\n"), text.rfind("\r", 0, len(text) - 1)) + 1
            records = _scan_quotes(text[:end], separator, layout, final=False)
            text = text[len(records.text) :]
            if records.text:
                yield records
            elif len(text) > MAX_LINE:
                raise InputError(f"{source} has a row that is over the limit of {MAX_LINE:,} characters")
        text += more
    if text:
        yield _scan_quotes(text if text[-1] in "\r\n" else text + "\n", separator, layout, final=True)


def _scan_quotes(text: str, separator: str, layout: Layout, *, final: bool) -> _Records:
    """A cell is quoted only if its closing quote ends it. A record whose quote may yet close is left out."""
    strays: list[int] = []
    long_cells: list[tuple[int, int]] = []
    if layout.quotes == "text" or '"' not in text:
        return _Records(text, strays, long_cells, pa.py_buffer(text.encode()))
    if (marked := _marking_simple_quotes(text, separator)) is not None:
        return _Records(text, strays, long_cells, marked)
    ends = rf"{re.escape(separator)}\r\n"
    ordinary = re.compile(rf'(?:[^"]++|(?<=[^{ends}])"|"(?:[^"\r\n]++|"")*+"(?=[{ends}]))*+')
    opened = re.compile(rf'"(?:[^"]++|"")*+(?P<closed>"(?=[{ends}]))?')
    position = record_start = 0
    while (plain := ordinary.match(text, position)) and (cell := opened.match(text, plain.end())):
        quote = cell.start()
        record_start = max(record_start, *(text.rfind(end, position, quote) + 1 for end in "\r\n"))
        if cell["closed"]:
            long_cells.append(cell.span())
            position = cell.end()
        elif cell.end() == len(text) and not final and len(text) - quote < MAX_CELL:
            return _scan_quotes(text[:record_start], separator, layout, final=True)
        else:
            strays.append(quote)
            position = quote + 1
    return _Records(text, strays, long_cells)


def _parse(
    records: _Records, first: int, source: str, separator: str, width: int, layout: Layout
) -> tuple[pa.Table, range | Integers, int]:
    """The cells, the number of each row, and the number of the row that comes next."""

    def is_empty(line: str) -> bool:
        return not line.strip(f' \t"{separator}{QUOTED}')

    def judge_odd_row(row: Any) -> str:
        if is_empty(row.text):
            return "skip"
        # A published table may end in notes. Its rows are looked up by name, so none can be lost unseen.
        if layout.heading is not None and row.actual_columns < width:
            notes.add(_as_line(row.text))
            return "skip"
        odd.append(row)
        return "error"

    odd: list[Any] = []
    notes: set[str] = set()
    if layout.quotes is None:
        _refuse_merged_rows(records, first, source, separator, width)
    content = _marking_quotes(records, separator) if records.marked is None else records.marked
    places = [str(place) for place in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=places, block_size=len(content) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=layout.quotes != "text" and '"',
                ignore_empty_lines=width > 1,
                invalid_row_handler=judge_odd_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if odd:
            text = _as_line(odd[0].text)
            number = next((each for each, line in enumerate(records.lines(), first) if line == text), first)
            flags = "--separator, --header-row" + " or --quotes" * ('"' in text)
            raise InputError(
                f"{source}: row {number} has {odd[0].actual_columns} cells, but the table has {width} columns: "
                f"{text!r:.60}; see {flags}"
            ) from None
        if records.text.strip():
            raise InputError(f"{source}: {one_line(error)}") from None
        cells = pa.table([pa.array([], pa.string())] * width, places)
    if records.strays:
        cells = pa.table([pc.replace_substring(column, STRAY, "") for column in cells.columns], places)
    count = line_feeds(content)
    if count == len(cells) and not records.long_cells:
        return cells, range(first, first + count), first + count
    lines = records.lines()
    kept = [line not in notes and (not is_empty(line) or line.count(separator) == width - 1) for line in lines]
    return cells, first + np.flatnonzero(kept), first + len(lines)


def _as_line(text: str) -> str:
    return LINE_END.sub(" ", text).replace(QUOTED, "")


def _refuse_merged_rows(records: _Records, first: int, source: str, separator: str, width: int) -> None:
    """Two quotes that are only text would make one cell of all the rows between them."""
    text, earlier = records.text, 0
    for place, (start, end) in enumerate(records.long_cells):
        # The cell before holds a line end, so the search need go no further back.
        line_start = max(text.rfind(each, earlier, start) for each in "\r\n") + 1
        earlier = start
        if width == 1 or text.count(separator, start, end) < width - 1:
            continue
        line_end = LINE_END.search(text, end)
        lines = LINE_END.split(text[line_start : line_end.start() if line_end else None])
        if all(line.count(separator) == width - 1 for line in lines if line):
            number = first + len(_Records(text[:start], [], records.long_cells[:place]).lines())
            raise InputError(
                f"{source}: a quote in row {number} closes {len(lines) - 1} lines later, yet each of those lines is "
                "a whole row; pass --quotes text if quotes are ordinary characters here, or else --quotes standard"
            )


def _marking_simple_quotes(text: str, separator: str) -> pa.Buffer | None:
    """The usual case, five times as fast: each quote encloses a cell of one line, or is doubled within one."""
    content = np.frombuffer(text.encode(), np.uint8)
    quotes = np.flatnonzero(content == ord('"'))
    line_ends = np.flatnonzero((content == ord("\n")) | (content == ord("\r")))
    if (np.searchsorted(quotes, line_ends) % 2).any():
        return None
    # Before the first byte stands the last, which is a line end.
    before, after = content[quotes[::2] - 1], content[quotes[1::2] + 1]
    allowed = np.zeros(256, bool)
    allowed[list(f'{separator}\r\n"'.encode())] = True
    if not (allowed[before].all() and allowed[after].all()):
        return None
    return pa.py_buffer(np.insert(content, quotes[::2][before != ord('"')] + 1, ord(QUOTED)))


def _marking_quotes(records: _Records, separator: str) -> pa.Buffer:
    edges = [0, *records.strays, len(records.text)]
    text = STRAY.join(records.text[start:end] for start, end in pairwise(edges))
    quoted_cell = f'(^|[\\x{{{ord(separator):x}}}\r\n])"([^"]*(?:""[^"]*)*)"'
    marked = pc.replace_substring_regex(pa.array([text], pa.large_string()), quoted_cell, f'\\1"{QUOTED}\\2"')
    return marked[0].as_buffer()
