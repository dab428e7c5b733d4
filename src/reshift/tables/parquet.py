"""Parquet files, which come back with their types and their metadata."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, starmap
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reshift.core.errors import InputError, one_line
from reshift.tables.table import PIECE_BYTES, Edits, ParquetPart, Table, counted_from, no_rows, rows_per_piece
from reshift.tables.values import with_changes

ROW_GROUP_ROWS, ROW_GROUP_BYTES = 1 << 18, 1 << 24
PROBE_ROWS, SAMPLE_ROWS = 256, 4096
COLUMNS_AT_ONCE, LARGE_GROUP_BYTES, MAX_OPEN_FILES = 16, 1 << 25, 100
CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"} | {name: name for name in ("GZIP", "BROTLI", "LZ4", "ZSTD")}
# Spark and Hugging Face keep their own copy of the schema here, and trust it over the file's.
COPIES_OF_SCHEMA = (b"org.apache.spark.sql.parquet.row.metadata", b"huggingface")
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
        has_old_times = any(column.physical_type == "INT96" for column in stored.schema)
        if has_old_times and not _times_fit(in_microseconds := _opened(file, "us"), stored.schema_arrow):
            stored = in_microseconds
        rare = set(RARE_TYPE.findall(str(stored.schema)))
        storage = {"compression": _codec(stored.metadata), "use_deprecated_int96_timestamps": has_old_times}
        if any(detail.endswith("UTC=true") for _, _, detail in rare):
            storage["write_time_adjusted_to_utc"] = True
        lost = rare and rare - set(RARE_TYPE.findall(str(_as_written(stored.schema_arrow, **storage))))
        part = ParquetPart(stored.schema_arrow.names, storage, [f"{name!r} ({kind})" for name, kind, _ in lost])
        first = 1
        for batch in _batches(stored):
            yield Table(source, pa.Table.from_batches([batch]), row_number=counted_from(first), part=part)
            first += len(batch)
        if first == 1:
            yield Table(source, no_rows(stored.schema_arrow), part=part)


def _opened(file: BinaryIO, old_time_unit: str) -> pq.ParquetFile:
    return pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=old_time_unit)


def _times_fit(stored: pq.ParquetFile, in_nanoseconds: pa.Schema) -> bool:
    """Warehouses write 9999-12-31 for "never", which as nanoseconds would wrap round in silence."""
    times = pa.schema([field for field, own in zip(in_nanoseconds, stored.schema_arrow, strict=True) if field != own])
    try:
        for batch in stored.iter_batches(columns=times.names):
            batch.cast(times)
    except pa.ArrowInvalid:
        return False
    return True


def _batches(stored: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    metadata = stored.metadata
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    if metadata.num_rows > PROBE_ROWS:
        # Long texts that repeat take little room in the file.
        texts = [leaf.path for leaf in stored.schema if leaf.physical_type == "BYTE_ARRAY"]
        probe = next(stored.iter_batches(PROBE_ROWS, columns=texts[:COLUMNS_AT_ONCE], use_threads=False))
        row_bytes += probe.nbytes // PROBE_ROWS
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


def write_parquet(stream: BinaryIO, edits: Edits, *, as_part: bool = False) -> None:
    """A part of a folder has only the columns of the file that it came from, and those that were added."""
    head, changes = next(edits)
    first = with_changes(head, changes)
    changed = {first.field(column).name: column for column in sorted(changes)}
    own = first.column_names if head.part is None else head.part.names
    added = [name for name in changed if name not in own]
    retyped = [name for name, column in changed.items() if first.field(column).type != head.cells.field(column).type]
    rest: Iterator[pa.Table] = starmap(with_changes, edits)
    if as_part:
        first, rest = first.select([*own, *added]), (cells.select([*own, *added]) for cells in rest)
    schema = first.schema.with_metadata(_metadata_without(first.schema.metadata or {}, {*retyped, *added}))
    with pq.ParquetWriter(stream, schema, **_storage(first, set(changed), head.part)) as writer:
        # Pieces are gathered into row groups of a size that readers like.
        held = []
        for cells in chain([first], rest):
            if not cells.schema.equals(schema):
                raise InputError(f"{head.source}: a column changes its type after the first rows; write .jsonl or .csv")
            held.append(cells)
            size = sum(each.get_total_buffer_size() for each in held)
            if sum(map(len, held)) >= ROW_GROUP_ROWS or size >= ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(held))
                held.clear()
        if held:
            writer.write_table(pa.concat_tables(held))


def _as_written(schema: pa.Schema, **how: object) -> pq.ParquetSchema:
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
