"""Result tables: versioned Parquet for programs, and CSV for people."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reshift.core.errors import InputError
from reshift.storage.atomic import replacing, write_bytes
from reshift.storage.formulas import guarded
from reshift.storage.versions import check_stamp, stamp


def write_results(path: Path, frame: pd.DataFrame) -> None:
    """As CSV if the path ends so, and else as Parquet."""
    if path.suffix == ".csv":
        cells = frame.astype(object).map(lambda cell: guarded(cell) if isinstance(cell, str) else cell)
        write_bytes(path, cells.to_csv(index=False, lineterminator="\n").encode())
        return
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with replacing(path) as stream:
        pq.write_table(
            table.replace_schema_metadata({"reshift": json.dumps(stamp("table"))}), stream, compression="zstd"
        )


def read_results(path: Path, without: Iterable[str] = (), only: tuple[str, str] | None = None) -> pd.DataFrame:
    """`only` keeps the rows in which a column has a value."""
    try:
        with pq.ParquetFile(path) as stored:
            check_stamp(json.loads((stored.schema_arrow.metadata or {}).get(b"reshift", "null")), "table", path)
            columns = [name for name in stored.schema_arrow.names if name not in without]
            table = stored.read(columns, use_threads=False)
    except pa.ArrowInvalid:
        raise InputError(f"{path} is damaged; delete it and run again") from None
    if only is not None and len(table):
        table = table.filter(pc.equal(table[only[0]], only[1]))
    return table.to_pandas(use_threads=False)


def gather_results(
    paths: Iterable[Path], without: Iterable[str] = (), only: tuple[str, str] | None = None
) -> pd.DataFrame:
    return stacked([read_results(path, without, only) for path in paths])


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    # An empty table has no types to offer, and would turn the others' columns into objects.
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def write_tables(outputs: Mapping[str, Path], **tables: pd.DataFrame) -> None:
    """Each to the output of its name."""
    for name, table in tables.items():
        write_results(outputs[name], table)
