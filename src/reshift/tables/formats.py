"""The tables that are not delimited text, each read piece by piece through its library."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from reshift.core.errors import InputError, warn
from reshift.tables.delimited import PIECE_BYTES, delimited_pieces
from reshift.tables.table import Layout, RowNumber, Table

PIECE_CELLS = 1 << 18


def _counted_from(first: int) -> RowNumber:
    return lambda row: first + row


def _rows_per_piece(width: int) -> int:
    return max(PIECE_CELLS // max(width, 1), 256)


def _one_line(error: Exception) -> str:
    return f"{' '.join(str(error).split()):.200}"


def parquet_pieces(stream: BinaryIO, source: str, layout: Layout) -> Iterator[Table]:
    try:
        stored = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        first = 1
        for batch in stored.iter_batches(min(_rows_per_piece(stored.metadata.num_columns), 1 << 14), use_threads=False):
            yield Table(source, pa.Table.from_batches([batch]), row_number=_counted_from(first))
            first += len(batch)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source} is a damaged Parquet file: {_one_line(error)}") from None


def npy_pieces(stream: BinaryIO, source: str, layout: Layout) -> Iterator[Table]:
    def mapped() -> np.ndarray:
        try:
            return np.load(stream.name, mmap_mode="r")
        except (ValueError, EOFError, SyntaxError) as error:
            raise InputError(f"{source} is not a NumPy array of numbers: {_one_line(error)}") from None

    shape, kind = mapped().shape, mapped().dtype
    if len(shape) not in (1, 2) or kind.kind not in "biuf":
        raise InputError(
            f"{source} holds {kind} in the shape {shape}; it needs numbers, with a row for each prediction"
        )
    step = _rows_per_piece(shape[-1] if len(shape) == 2 else 1)
    for start in range(0, shape[0], step):
        # Mapped anew for each piece, so that the pages of earlier ones are given back.
        block = np.array(mapped()[start : start + step].T, kind.newbyteorder("="), order="C", ndmin=2)
        cells = pa.table({str(place): column for place, column in enumerate(block)})
        yield Table(source, cells, row_number=_counted_from(start + 1), has_header=False)


def json_pieces(stream: BinaryIO, source: str, layout: Layout) -> Iterator[Table]:
    names: list[str] = []
    first = 1
    while block := stream.read(PIECE_BYTES) + stream.readline():
        if not block.strip():
            continue
        cells = _parse_json(block.decode(layout.encoding).encode(), source, first)
        names = names or cells.column_names
        if late := set(cells.column_names) - set(names):
            raise InputError(f"{source}: the key {min(late)!r} first appears after row {first - 1:,}; add it to row 1")
        columns = [cells[name] if name in cells.column_names else pa.nulls(len(cells)) for name in names]
        yield Table(source, pa.table(columns, names), row_number=_counted_from(first), json_lines=True)
        first += len(cells)


def _parse_json(block: bytes, source: str, first: int) -> pa.Table:
    whole = pyarrow.json.ReadOptions(block_size=len(block) + 1, use_threads=False)
    try:
        cells = pyarrow.json.read_json(pa.BufferReader(block), whole)
        # Text that looks like a date stays text.
        dates = [(each.name, pa.string()) for each in cells.schema if pa.types.is_timestamp(each.type)]
        if dates:
            as_text = pyarrow.json.ParseOptions(pa.schema(dates))
            return pyarrow.json.read_json(pa.BufferReader(block), whole, as_text).select(cells.column_names)
    except pa.ArrowException as error:
        raise InputError(
            f"{source} must hold one JSON object a line, not a list, with a key for each class's probability "
            f"(from row {first:,} on: {_one_line(error)})"
        ) from None
    return cells


def workbook_pieces(stream: BinaryIO, source: str, layout: Layout) -> Iterator[Table]:
    """The first sheet, read as the CSV file that a spreadsheet would make of it."""
    if find_spec("openpyxl") is None:
        raise InputError(f"{source} is a workbook, which needs the extra 'excel': pip install openpyxl")
    import openpyxl

    text = io.StringIO()
    try:
        sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        rows = list(sheets[0].iter_rows(values_only=True))
    except (KeyError, ValueError, SyntaxError, IndexError, TypeError) as error:
        raise InputError(f"{source} is a damaged workbook: {_one_line(error)}") from None
    if any(next(sheet.iter_rows(), None) for sheet in sheets[1:]):
        warn(f"{source} has several sheets; only the first, {sheets[0].title!r}, is read")
    width = max(map(len, rows), default=0)
    csv.writer(text, lineterminator="\n").writerows([*row, *[None] * (width - len(row))] for row in rows)
    as_csv = replace(layout, encoding="utf-8", separator=",", quotes="standard")
    yield from delimited_pieces(io.BytesIO(text.getvalue().encode()), source, as_csv)
