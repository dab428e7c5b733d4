"""Excel workbooks, whose first sheet is read as the CSV file that a spreadsheet would save."""

import csv
import io
import pickle
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, BinaryIO

from reshift.core.errors import InputError, one_line, require_extra, warn
from reshift.core.names import plain
from reshift.tables.delimited import delimited_pieces
from reshift.tables.table import PIECE_BYTES, Dialect, Layout, Pieces, Table

# The rows are Excel's own limit. The cells are those of the rectangle from A1 that holds every value.
MAX_ROWS, MAX_CELLS, MAX_UNPACKED_BYTES = 1 << 20, 30_000_000, 2_000_000_000
# A sheet's headings stand within so many rows.
HEADER_ROWS = 20


def workbook_pieces(workbook: BinaryIO, source: str, layout: Layout, stack: ExitStack) -> Pieces:
    require_extra(f"{source} is a workbook, which", "excel")
    if sum(member.file_size for member in zipfile.ZipFile(workbook).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{source} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB; save it as CSV")
    # The rows are put aside until the width is known, to which each must be filled.
    aside = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    count = width = cells_read = 0
    for count, row in enumerate(_rows(workbook, source), 1):
        cells_read += len(row)
        while row and row[-1] is None:
            row.pop()
        width = max(width, len(row))
        if count > MAX_ROWS or max(count * width, cells_read) > MAX_CELLS:
            raise InputError(
                f"{source}: at row {count:,}, with {width:,} columns, the sheet is over the limit of {MAX_ROWS:,} "
                f"rows or {MAX_CELLS:,} cells; delete any stray cell far from the table, or save it as CSV"
            )
        pickle.dump(row, aside)

    def texts() -> Iterator[str]:
        aside.seek(0)
        text = io.StringIO()
        for row in (pickle.load(aside) for _ in range(count)):
            csv.writer(text).writerow([*row, *[None] * (width - len(row))])
            if text.tell() > PIECE_BYTES:
                yield text.getvalue()
                text = io.StringIO()
        yield text.getvalue()

    def pieces() -> Iterator[Table]:
        for piece in delimited_pieces(texts(), source, replace(layout, separator=",", quotes="standard")):
            assert piece.dialect is not None
            yield replace(piece, dialect=Dialect(preamble=piece.dialect.preamble, from_workbook=True))

    return pieces


def _rows(workbook: BinaryIO, source: str) -> Iterator[list[Any]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(workbook, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            # Some programs store a range of cells that is too small.
            sheet.reset_dimensions()
        _refuse_rivals(sheets, source)
        yield from map(list, sheets[0].iter_rows(values_only=True))
    except InputError:
        raise
    except (KeyError, ValueError, SyntaxError, IndexError, TypeError) as error:
        raise InputError(f"{source} is a damaged workbook: {one_line(error)}") from None


def _refuse_rivals(sheets: list[Any], source: str) -> None:
    """A sheet with the first one's headings may go on with its table, or be the one that was meant."""

    def texts(sheet: Any) -> list[set[str]]:
        rows = sheet.iter_rows(max_row=HEADER_ROWS, values_only=True)
        return [{plain(cell) for cell in row if isinstance(cell, str)} for row in rows]

    headings = max(texts(sheets[0]), key=len, default=set())
    for sheet in sheets[1:]:
        if any(2 * len(row & headings) > len(headings) for row in texts(sheet)):
            raise InputError(
                f"{source}: the sheets {sheets[0].title!r} and {sheet.title!r} have the same headings, and only one "
                "is read; hide the others, or join them in one"
            )
    if any(next(sheet.iter_rows(), None) is not None for sheet in sheets[1:]):
        warn(f"{source} has several sheets; only the first, {sheets[0].title!r}, is read")
