"""CSV and its relatives, read piece by piece so that every cell can be written back as it was."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from reshift.core.arrays import Integers
from reshift.core.errors import InputError
from reshift.tables.header import Record, find_start
from reshift.tables.table import MAX_LINE, QUOTED, Dialect, Layout, Table
from reshift.tables.text import line_feeds

# A quote that is still open after this many characters is taken for text.
MAX_CELL = 1 << 22
LINE_END = re.compile(r"\r\n|\r|\n")


def delimited_pieces(texts: Iterator[str], source: str, layout: Layout) -> Iterator[Table]:
    """Rows whose cells are all empty are kept. Blank lines are too, in a file of one column."""
    start = next(texts, "")
    text = start.lstrip("\ufeff")
    mark = start[: len(start) - len(text)]
    separator, first, has_header = find_start(text, source, layout)
    line_end = LINE_END.search(text, first.start)
    dialect = Dialect(separator, line_end.group() if line_end else "\n", layout.encoding, mark + text[: first.start])
    names: list[str] = []
    for cells, numbers in _Parser(source, layout, separator, first).parse(text[first.start :], texts):
        if has_header and not names:
            names, cells, numbers = [column[0].as_py() for column in cells.columns], cells[1:], numbers[1:]
        yield Table(source, cells.rename_columns(names or cells.column_names), dialect, numbers.__getitem__, has_header)


class _Parser:
    """Arrow splits the cells. It drops their quotes and skips odd rows unseen, so both are noted here."""

    def __init__(self, source: str, layout: Layout, separator: str, first: Record) -> None:
        self._source, self._layout, self._separator = source, layout, separator
        self._width, self._next_row = len(first.cells), first.number
        ends = rf"{re.escape(separator)}\r\n"
        opening = "(?!)" if layout.quotes == "text" else rf'"(?<![^{ends}]")'
        inside = '(?:[^"]++|"")*+'
        # A cell is quoted only if its closing quote ends it.
        closed = rf'{inside}"(?=[{ends}])'
        may_yet_close = rf"(?!.{{{MAX_CELL}}}){inside}\Z"
        self._led_by_quote = re.compile(rf"{opening}(?:({closed})|[^{ends}]*)")
        self._record = _record_pattern(opening + closed)
        self._record_so_far = _record_pattern(f"{opening}(?:{closed}|{may_yet_close})")

    def parse(self, text: str, texts: Iterator[str]) -> Iterator[tuple[pa.Table, range | Integers]]:
        """The cells of each piece, and the numbers of its rows."""
        # Each column of a piece has a fixed cost, so a wide table needs longer pieces.
        least = min(self._width * 6000, MAX_LINE // 4)
        for more in texts:
            if len(text) >= least:
                # A final \r may be half of a line end.
                end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
                lines, content, records = self._whole_records(text[:end], self._record_so_far)
                text = text[len(lines) :]
                if lines:
                    yield self._split(lines, content, records)
                elif len(text) > MAX_LINE:
                    raise InputError(f"{self._source} has a row that is over the limit of {MAX_LINE:,} characters")
            text += more
        if text:
            yield self._split(*self._whole_records(text if text[-1] in "\r\n" else text + "\n", self._record))

    def _whole_records(self, lines: str, record: re.Pattern[str]) -> tuple[str, bytes, list[str]]:
        """Their text, that text as Arrow gets it, and each record if some quotes are not simple."""
        if self._layout.quotes == "text" or '"' not in lines:
            return lines, lines.encode(), []
        if content := _marking_simple_quotes(lines, self._separator):
            return lines, content, []
        records = list(filter(None, record.findall(lines)))
        lines = "".join(records)
        return lines, self._led_by_quote.sub(_marked, lines).encode(), records

    def _split(self, lines: str, content: bytes, records: list[str]) -> tuple[pa.Table, range | Integers]:
        def skip(row: Any) -> str:
            odd_widths[row.number - 1] = row.actual_columns
            return "skip"

        odd_widths: dict[int, int] = {}
        places = [str(place) for place in range(self._width)]
        cells = pyarrow.csv.read_csv(
            # Arrow drops one byte-order mark, which must not be a cell's own.
            pa.BufferReader(BOM_UTF8 + content),
            pyarrow.csv.ReadOptions(column_names=places, block_size=len(content) + 4, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                quote_char=self._layout.quotes != "text" and '"',
                ignore_empty_lines=self._width > 1,
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string()), check_utf8=False),
        )
        first = self._next_row
        if not records and not odd_widths and line_feeds(content) == len(cells):
            self._next_row += len(cells)
            return cells, range(first, self._next_row)
        records = [record.rstrip("\r\n") for record in records or self._record.findall(lines)]
        self._next_row += len(records)
        rows = [place for place, record in enumerate(records) if record or self._width == 1]
        if self._layout.quotes is None and self._width > 1:
            self._refuse_merged_rows(records, first)
        for row, width in odd_widths.items():
            self._refuse_odd_row(records[rows[row]], first + rows[row], width)
        return cells, first + np.delete(rows, list(odd_widths))

    def _refuse_odd_row(self, record: str, number: int, width: int) -> None:
        # A published table may end in notes. Its rows are looked up by name, so none can be lost unseen.
        is_note = self._layout.heading is not None and width < self._width
        if record.strip(f' \t"{self._separator}') and not is_note:
            flags = "--separator, --header-row" + " or --quotes" * ('"' in record)
            raise InputError(
                f"{self._source}: row {number} has {width} cells, but the table has {self._width} columns: "
                f"{LINE_END.sub(' ', record)!r:.60}; see {flags}"
            )

    def _refuse_merged_rows(self, records: list[str], first: int) -> None:
        """Two quotes that are only text would make one cell of all the rows between them."""
        for number, record in enumerate(records, first):
            if record.count(self._separator) < 2 * (self._width - 1):
                continue
            lines = LINE_END.split(record)
            if all(line.count(self._separator) == self._width - 1 for line in lines if line):
                raise InputError(
                    f"{self._source}: a quote in row {number} closes {len(lines) - 1} lines later, yet each of those "
                    "lines is a whole row; pass --quotes text if quotes are ordinary characters here, or else "
                    "--quotes standard"
                )


def _record_pattern(quoted_cell: str) -> re.Pattern[str]:
    """It finds each record with its line end, and an empty one for any rest that has none."""
    return re.compile(rf'((?:[^"\r\n]++|{quoted_cell}|")*+(?:{LINE_END.pattern}))|.+', re.DOTALL)


def _marking_simple_quotes(lines: str, separator: str) -> bytes | None:
    """The usual case, five times as fast: each quote encloses a cell of one line, or is doubled within one."""
    content = np.frombuffer(lines.encode(), np.uint8)
    quotes = np.flatnonzero(content == ord('"'))
    line_ends = np.flatnonzero((content == ord("\n")) | (content == ord("\r")))
    if (np.searchsorted(quotes, line_ends) % 2).any():
        return None
    # Before the first byte stands the last, which is a line end.
    before, after = content[quotes[::2] - 1], content[quotes[1::2] + 1]
    if not np.isin([before, after], list(f'{separator}\r\n"'.encode())).all():
        return None
    return np.insert(content, quotes[::2][before != ord('"')] + 1, ord(QUOTED)).tobytes()


def _marked(cell: re.Match[str]) -> str:
    """A quoted cell gets its mark. Any other is put in quotes, so that Arrow leaves its own alone."""
    return f'"{QUOTED}{cell[1]}' if cell[1] else '"' + cell[0].replace('"', '""') + '"'
