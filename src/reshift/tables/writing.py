"""Writing a user's table back, piece by piece, with new numbers in some columns and all else as it was read."""

import bz2
import codecs
import gzip
import json
import lzma
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.storage.atomic import replacing
from reshift.tables.delimited import format_rows, needs_quotes
from reshift.tables.table import QUOTED, Dialect, Table, is_text, unquoted
from reshift.tables.user_files import PIPE

TEXT, BINARY = (".csv", ".tsv", ".txt", ".jsonl"), (".parquet", ".npy")
COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.open(stream, "wb"),  # noqa: SIM115
    ".xz": lambda stream: lzma.open(stream, "wb"),  # noqa: SIM115
}
# New cells by column: numbers, where NaN leaves a cell as it was, or text.
Changes = Mapping[int, Floats | pa.Array]
Write = Callable[[Table, Changes], None]


def _suffixes(path: Path) -> tuple[str, str]:
    """The format's suffix, and the compression's."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSORS else (last, "")


def check_writable(path: Path) -> None:
    """Call this before long work, so that a mistyped output is refused at once."""
    suffix, compression = _suffixes(path)
    known = suffix in TEXT or (suffix in BINARY and not compression)
    if path != PIPE and not known and (path.is_file() or not path.exists()):
        raise InputError(f"{path}: the output must end in {', '.join(TEXT + BINARY)}, or be - for standard output")


@contextmanager
def writing_table(path: Path, head: Table) -> Iterator[Write]:
    """A function that writes each piece of the table that starts with `head`. A file appears only at the end."""
    suffix, compression = _suffixes(path)
    with ExitStack() as stack:
        stream = sys.stdout.buffer if path == PIPE else stack.enter_context(replacing(path))
        if compression:
            stream = stack.enter_context(COMPRESSORS[compression](stream))
        if suffix == ".parquet":
            yield stack.enter_context(_parquet(stream))
        elif suffix == ".npy":
            yield stack.enter_context(_npy(stream))
        elif suffix == ".jsonl" or (head.json_lines and suffix not in TEXT):
            yield lambda piece, changes: _write_json(stream, piece, changes)
        else:
            yield _DelimitedWriter(stream, head, suffix).write
        stream.flush()


def write_table(path: Path, table: Table, changes: Changes) -> None:
    with writing_table(path, table) as write:
        write(table, changes)


def with_text_column(piece: Table, name: str) -> tuple[Table, int]:
    """The piece with a column of this name, which is added if need be, and that column."""
    column = piece.find(name)
    if column is not None:
        return piece, column
    return replace(piece, cells=piece.cells.append_column(name, pa.nulls(len(piece), pa.string()))), len(piece.names)


def _typed(piece: Table, changes: Changes) -> pa.Table:
    cells = piece.cells
    if piece.dialect is not None:
        names = [name.lstrip(QUOTED) for name in cells.column_names]
        cells = pa.table([unquoted(column) for column in cells.columns], names)
    for column, values in changes.items():
        cells = cells.set_column(column, cells.column_names[column], pa.array(values, from_pandas=True))
    return cells


@contextmanager
def _parquet(stream: BinaryIO) -> Iterator[Write]:
    writer: Any = None

    def write(piece: Table, changes: Changes) -> None:
        nonlocal writer
        cells = _typed(piece, changes)
        writer = writer or stack.enter_context(pq.ParquetWriter(stream, cells.schema))
        try:
            writer.write_table(cells if cells.schema == writer.schema else cells.cast(writer.schema))
        except pa.ArrowException as error:
            raise InputError(f"{piece.source}: a column changes its type, so write text ({error})") from None

    with ExitStack() as stack:
        yield write


@contextmanager
def _npy(stream: BinaryIO) -> Iterator[Write]:
    shape = [0]

    def write_header() -> None:
        # NumPy pads it, so that the count of rows can grow in place.
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": tuple(shape)})

    def write(piece: Table, changes: Changes) -> None:
        if len(changes) < len(piece.names) or not all(isinstance(each, np.ndarray) for each in changes.values()):
            raise InputError(f"{piece.source} has other columns than probabilities, which .npy would lose; write .csv")
        if not shape[0]:
            shape.extend([len(changes)] if len(changes) > 1 else [])
            write_header()
        stream.write(np.column_stack([changes[column] for column in sorted(changes)]).astype("<f8").tobytes())
        shape[0] += len(piece)

    yield write
    stream.seek(0)
    write_header()


def _write_json(stream: BinaryIO, piece: Table, changes: Changes) -> None:
    rows = _typed(piece, changes).to_pylist()
    stream.write("".join(f"{json.dumps(row, ensure_ascii=False, default=str)}\n" for row in rows).encode())


class _DelimitedWriter:
    def __init__(self, stream: BinaryIO, head: Table, suffix: str) -> None:
        dialect = head.dialect or Dialect()
        # A .csv file may use any separator, but one that was read as .tsv is being converted.
        converted = suffix == ".csv" and dialect.separator in "\t " and ".csv" not in Path(head.source.lower()).suffixes
        separator = "\t" if suffix == ".tsv" else "," if converted else dialect.separator
        self._stream, self._head, self._dialect = stream, head, replace(dialect, separator=separator)
        self._as_read = head.dialect is not None and head.dialect.separator == separator
        self._encoder = codecs.getincrementalencoder(dialect.encoding)()
        self._started = False
        self._decimal_comma = False

    def write(self, piece: Table, changes: Changes) -> None:
        text = ""
        if not self._started:
            self._started = True
            self._decimal_comma = _uses_decimal_comma(self._head, changes)
            text = self._dialect.preamble
            if piece.has_header or piece.dialect is None:
                names = [pa.array([name]) for name in piece.cells.column_names]
                names[len(self._head.names) :] = map(self._quoted_if_needed, names[len(self._head.names) :])
                text += format_rows(names, self._dialect, as_read=self._as_read)
        columns = [column.combine_chunks() for column in piece.cells.columns]
        for column, values in changes.items():
            is_numbers = isinstance(values, np.ndarray)
            columns[column] = self._numbers(values, columns[column]) if is_numbers else self._quoted_if_needed(values)
        try:
            text += format_rows(columns, self._dialect, as_read=self._as_read)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise InputError(f"{piece.source} has a column that text cannot hold; write .parquet ({error})") from None
        self._stream.write(self._encoder.encode(text))

    def _numbers(self, numbers: Floats, old: pa.Array) -> pa.Array:
        written = pa.array(numbers, from_pandas=True)
        if self._head.dialect is None:
            return written
        quoted = pc.starts_with(old, QUOTED)
        written = written.cast(pa.string())
        if self._decimal_comma:
            written = self._quoted_if_needed(pc.replace_substring(written, ".", ","))
        if pc.any(quoted).as_py():
            written = pc.if_else(quoted, pc.binary_join_element_wise(QUOTED, written, ""), written)
        return pc.coalesce(written, old)

    def _quoted_if_needed(self, text: pa.Array) -> pa.Array:
        marked = pc.binary_join_element_wise(QUOTED, text, "")
        return pc.if_else(needs_quotes(text, self._dialect.separator), marked, text)


def _uses_decimal_comma(head: Table, changes: Changes) -> bool:
    """By the columns of numbers that are replaced or, if those hold only whole numbers, by the others."""

    def any_holds(columns: list[int], pattern: str) -> bool:
        cells = (head.cells.column(column)[:10_000] for column in columns)
        return any(is_text(each) and pc.any(pc.match_substring_regex(each, pattern)).as_py() for each in cells)

    own = [column for column, values in changes.items() if isinstance(values, np.ndarray)]
    if head.dialect is None or any_holds(own, "[.,]") or head.dialect.separator == ",":
        return any_holds(own, ",")
    return any_holds(list(range(len(head.names))), r"^-?\d+,(\d\d?|\d{4,})$")
