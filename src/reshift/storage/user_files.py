"""The one reader and writer of users' tables: CSV, TSV, Parquet and ARFF. The path - is a pipe."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reshift.core.arrays import Floats
from reshift.core.checks import MAX_CELLS
from reshift.core.errors import InputError
from reshift.storage.arff import parse_arff
from reshift.storage.atomic import replacing
from reshift.storage.delimited import format_delimited, parse_delimited
from reshift.storage.table import QUOTED, Dialect, Table, is_text, unquoted

PIPE = Path("-")
MAX_BYTES = 2_000_000_000
WRITABLE = (".csv", ".tsv", ".parquet")
ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)


def read_table(path: Path, encoding: str = "utf-8") -> Table:
    source = "standard input" if path == PIPE else str(path)
    too_large = InputError(f"{source} is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it")
    if path != PIPE and path.stat().st_size > MAX_BYTES:
        raise too_large
    with nullcontext(sys.stdin.buffer) if path == PIPE else path.open("rb") as stream:
        content = stream.read() if path.is_file() and path != PIPE else stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise too_large
    return parse_table(content, source, encoding)


def parse_table(content: bytes, source: str, encoding: str = "utf-8") -> Table:
    """The content decides the format, since a pipe has no extension."""
    try:
        if content.startswith(b"PAR1"):
            table = _parse_parquet(content, source)
        elif content.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
            raise InputError(f"{source} is a workbook or an archive; save it as CSV, TSV or Parquet")
        elif ARFF_START.match(content):
            table = parse_arff(content, source, encoding)
        else:
            table = parse_delimited(content.decode(encoding), source, encoding)
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}: row {row} is not {encoding} text; save the file as UTF-8, or name its encoding "
            "(--encoding, or files.encoding in the config), such as cp1252 or utf-16"
        ) from None
    except LookupError as error:
        raise InputError(f"{source}: {error}") from None
    if not len(table):
        raise InputError(f"{source} has no data rows")
    named = [name for name in table.names if name]
    if len(set(named)) < len(named):
        table.find(*(name for name in named if named.count(name) > 1))
    return table


def _parse_parquet(content: bytes, source: str) -> Table:
    try:
        stored = pq.ParquetFile(pa.BufferReader(content))
        if stored.metadata.num_rows * stored.metadata.num_columns > MAX_CELLS:
            raise InputError(f"{source} has more than the limit of {MAX_CELLS:,} cells; split it")
        return Table(source, stored.read())
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source} is a damaged Parquet file: {' '.join(str(error).split()):.200}") from None


def check_writable(path: Path) -> None:
    """Call this before long work, so that a mistyped output is refused at once."""
    if path != PIPE and path.suffix.lower() not in WRITABLE and (path.is_file() or not path.exists()):
        raise InputError(f"{path}: the output must end in {', '.join(WRITABLE)}, or be - for standard output")


def write_table(
    path: Path, table: Table, replaced: Mapping[int, Floats], advance: Callable[[int], object] = lambda rows: None
) -> None:
    """Write the table with new numbers in some columns, and all else as it was read."""
    suffix = path.suffix.lower()
    with nullcontext(sys.stdout.buffer) if path == PIPE else replacing(path) as stream:
        if suffix == ".parquet":
            pq.write_table(_typed(table, replaced), stream)
            return
        dialect = table.dialect or Dialect()
        # A .csv file may use any separator, but one that was read as .tsv is being converted.
        converted = suffix == ".csv" and dialect.separator == "\t" and not table.source.lower().endswith(".csv")
        separator = "\t" if suffix == ".tsv" else "," if converted else dialect.separator
        encoder = codecs.getincrementalencoder(dialect.encoding)()
        for rows, text in _delimited(table, replaced, replace(dialect, separator=separator)):
            stream.write(encoder.encode(text))
            advance(rows)
        stream.flush()


def _typed(table: Table, replaced: Mapping[int, Floats]) -> pa.Table:
    cells = table.cells
    if table.dialect is not None:
        names = [name.lstrip(QUOTED) for name in cells.column_names]
        cells = pa.table([unquoted(column) for column in cells.columns], names)
    for column, numbers in replaced.items():
        cells = cells.set_column(column, cells.column_names[column], pa.array(numbers))
    return cells


def _delimited(table: Table, replaced: Mapping[int, Floats], dialect: Dialect) -> Iterator[tuple[int, str]]:
    columns = table.cells.columns
    decimal_comma = any(map(table.has_decimal_comma, replaced))
    for column, numbers in replaced.items():
        written = pa.array(numbers)
        quoted = is_text(columns[column]) and (columns[column][0].as_py() or "").startswith(QUOTED)
        if decimal_comma:
            written = pc.replace_substring(written.cast(pa.string()), ".", ",")
        if quoted or (decimal_comma and dialect.separator == ","):
            written = pc.binary_join_element_wise(QUOTED, written.cast(pa.string()), "")
        columns[column] = written
    as_read = table.dialect is not None and table.dialect.separator == dialect.separator
    try:
        yield from format_delimited(pa.table(columns, table.cells.column_names), dialect, as_read=as_read)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
        raise InputError(f"{table.source} has a column that text cannot hold; write .parquet ({error})") from None
