"""Parquet files, which come back with their types and their metadata."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reshift.core.errors import InputError, one_line
from reshift.tables.table import PIECE_BYTES, Changes, ParquetPart, Table, counted_from, no_rows, rows_per_piece
from reshift.tables.values import with_changes

ROW_GROUP_ROWS, ROW_GROUP_BYTES = 1 << 18, 1 << 24
PROBE_ROWS, SAMPLE_ROWS = 256, 4096
COLUMNS_AT_ONCE, LARGE_GROUP_BYTES, MAX_OPEN_FILES = 16, 1 << 25, 100
CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"} | {name: name for name in ("GZIP", "BROTLI", "LZ4", "ZSTD")}
# Spark and Hugging Face keep their own copy of the schema here, and trust it over the file's.
COPIES_OF_SCHEMA = (b"org.apache.spark.sql.parquet.row.metadata", b"huggingface")
# In microseconds, the furthest from 1970 that a time in nanoseconds can be.
NANOSECOND_REACH = 2**63 // 1000
# A line of a printed schema, which alone shows the type of a group such as a variant.
RARE_TYPE = re.compile(
    r"field_id=\S+ (.*) \((Interval|Variant|Enum|BSON|Geometry|Geography|Time(?=\())(\(isAdj\w+=\w+)?"
)


@contextmanager
def explaining_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None) or isinstance(error, MemoryError):
            raise
        raise InputError(f"{source} is a damaged Parquet file: {one_line(error)}") from None


def parquet_pieces(file: BinaryIO, source: str) -> Iterator[Table]:
    """A file of no rows gives one empty piece."""
    with explaining_damage(source):
        stored = _opened(file, "ns")
        old_times = [column.path for column in stored.schema if column.physical_type == "INT96"]
        if old_times and _are_beyond_nanoseconds(_opened(file, "us"), old_times):
            stored = _opened(file, "us")
        storage = {"compression": _codec(stored.metadata), "use_deprecated_int96_timestamps": bool(old_times)}
        lost = _lost_types(stored)
        if any(detail.endswith("UTC=true") for _, _, detail in lost):
            storage["write_time_adjusted_to_utc"] = True
            lost = _lost_types(stored, write_time_adjusted_to_utc=True)
        part, first = ParquetPart(stored.schema_arrow.names, storage, [(name, kind) for name, kind, _ in lost]), 1
        for batch in _batches(stored):
            yield Table(source, pa.Table.from_batches([batch]), row_number=counted_from(first), part=part)
            first += len(batch)
        if first == 1:
            yield Table(source, no_rows(stored.schema_arrow), part=part)


def _opened(file: BinaryIO, old_time_unit: str) -> pq.ParquetFile:
    return pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=old_time_unit)


def _lost_types(stored: pq.ParquetFile, **how: bool) -> set[tuple[str, str, str]]:
    rare = set(RARE_TYPE.findall(str(stored.schema)))
    return rare and rare - set(RARE_TYPE.findall(str(_as_written(stored.schema_arrow, **how))))


def _are_beyond_nanoseconds(stored: pq.ParquetFile, columns: list[str]) -> bool:
    """Warehouses write 9999-12-31 for "never", which would wrap round in silence."""

    def beyond(cells: pa.Array) -> bool:
        if pa.types.is_struct(cells.type):
            return any(map(beyond, cells.flatten()))
        if pa.types.is_nested(cells.type):
            return beyond(cells.values)
        return pa.types.is_timestamp(cells.type) and bool(
            (pc.max(pc.abs(cells.cast(pa.int64()))).as_py() or 0) >= NANOSECOND_REACH
        )

    outermost = [name for name in stored.schema_arrow.names if any(path.startswith(name) for path in columns)]
    return any(beyond(cells) for batch in stored.iter_batches(columns=outermost) for cells in batch.columns)


def _batches(stored: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    metadata = stored.metadata
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    if metadata.num_rows > PROBE_ROWS:
        # Long texts that repeat take little room in the file.
        texts = [leaf.path for leaf in stored.schema if leaf.physical_type == "BYTE_ARRAY"]
        row_bytes += (
            next(stored.iter_batches(PROBE_ROWS, columns=texts[:COLUMNS_AT_ONCE], use_threads=False)).nbytes
            // PROBE_ROWS
        )
    rows = max(min(rows_per_piece(metadata.num_columns), 1 << 15, 4 * PIECE_BYTES // max(row_bytes, 1)), 1)
    if metadata.num_columns > 2 * COLUMNS_AT_ONCE and any(each.total_byte_size > LARGE_GROUP_BYTES for each in groups):
        for group in range(len(groups)):
            yield from _by_way_of_disk(stored, group, rows)
    else:
        yield from stored.iter_batches(rows, use_threads=False)


def _by_way_of_disk(stored: pq.ParquetFile, group: int, rows: int) -> Iterator[pa.RecordBatch]:
    """Each column that is being read holds megabytes of pages, so a few at a time are put aside in short batches."""
    schema = stored.schema_arrow
    step = max(COLUMNS_AT_ONCE, len(schema) // MAX_OPEN_FILES)
    with ExitStack() as stack:
        readers = []
        for first in range(0, len(schema), step):
            fields = [schema.field(place) for place in range(first, min(first + step, len(schema)))]
            aside = stack.enter_context(tempfile.TemporaryFile())
            with pa.ipc.new_stream(aside, pa.schema(fields)) as writer:
                for batch in stored.iter_batches(rows, [group], [field.name for field in fields], use_threads=False):
                    writer.write_batch(batch)
            aside.seek(0)
            readers.append(pa.ipc.open_stream(aside))
        for parts in zip(*readers, strict=True):
            yield pa.RecordBatch.from_arrays([column for part in parts for column in part.columns], schema=schema)


def _codec(metadata: pq.FileMetaData) -> str:
    has_chunks = metadata.num_row_groups and metadata.num_columns
    return CODECS.get(metadata.row_group(0).column(0).compression, "SNAPPY") if has_chunks else "SNAPPY"


class ParquetWriter:
    """It gathers pieces into row groups of a size that readers like."""

    def __init__(self, stream: BinaryIO, *, as_part: bool = False) -> None:
        """A part of a folder has only the columns of the file that it came from, and those that were added."""
        self._stream, self._as_part = stream, as_part
        self._writer: Any = None
        self._held: list[pa.Table] = []

    def __enter__(self) -> "ParquetWriter":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        if self._writer is not None:
            with self._writer:
                if failure is None:
                    self._write_held()

    def write(self, piece: Table, changes: Changes) -> None:
        cells = with_changes(piece, changes)
        corrected = {cells.field(column).name for column in changes}
        retyped = {
            cells.field(column).name
            for column in changes
            if cells.field(column).type != piece.cells.field(column).type
            or (piece.part is not None and cells.field(column).name not in piece.part.names)
        }
        if self._as_part and piece.part is not None:
            added = [name for name in cells.column_names if name in retyped and name not in piece.part.names]
            cells = cells.select([*piece.part.names, *added])
        if self._writer is None:
            schema = cells.schema.with_metadata(_metadata_without(cells.schema.metadata or {}, retyped))
            self._writer = pq.ParquetWriter(self._stream, schema, **_storage(cells, corrected, piece.part))
        if not cells.schema.equals(self._writer.schema):
            raise InputError(f"{piece.source}: a column changes its type after the first rows; write .jsonl or .csv")
        self._held.append(cells)
        rows, size = sum(map(len, self._held)), sum(each.get_total_buffer_size() for each in self._held)
        if rows >= ROW_GROUP_ROWS or size >= ROW_GROUP_BYTES:
            self._write_held()

    def _write_held(self) -> None:
        if self._held:
            self._writer.write_table(pa.concat_tables(self._held))
            self._held = []


def _as_written(schema: pa.Schema, **how: bool) -> pq.ParquetSchema:
    empty = pa.BufferOutputStream()
    pq.ParquetWriter(empty, schema, **how).close()
    return pq.read_metadata(pa.BufferReader(empty.getvalue())).schema


def _storage(cells: pa.Table, corrected: set[str], part: ParquetPart | None) -> dict[str, Any]:
    """Neither a dictionary nor a thorough codec shrinks numbers that never repeat, and both are slow on them."""

    def seldom_repeats(column: pa.ChunkedArray) -> bool:
        is_number = column.type in (pa.float64(), pa.float32(), pa.int64(), pa.int32())
        return is_number and pc.count_distinct(column[:SAMPLE_ROWS]).as_py() > 0.99 * SAMPLE_ROWS

    leaves = [leaf.path for leaf in _as_written(cells.schema)]
    varied = {name for name, column in zip(cells.column_names, cells.columns, strict=True) if seldom_repeats(column)}
    as_read = {} if part is None else dict(part.storage)
    codec = as_read.get("compression", "SNAPPY")
    quick = varied & corrected if codec != "NONE" else set()
    return as_read | {
        "compression": {leaf: "SNAPPY" if leaf in quick else codec for leaf in leaves},
        "use_dictionary": [leaf for leaf in leaves if leaf not in varied],
    }


def _metadata_without(metadata: dict[bytes, bytes], retyped: set[str]) -> dict[bytes, bytes]:
    """The file's metadata, less what is no longer true of these columns."""
    if not retyped:
        return metadata
    kept = {key: value for key, value in metadata.items() if key not in COPIES_OF_SCHEMA}
    try:
        frame = json.loads(kept[b"pandas"])
        for column in frame["columns"]:
            if column.get("field_name", column["name"]) in retyped:
                column.update(pandas_type="object", numpy_type="object", metadata=None)
    except (KeyError, TypeError, ValueError, AttributeError):
        return kept
    return kept | {b"pandas": json.dumps(frame).encode()}
