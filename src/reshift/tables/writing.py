"""Writing a user's table back, piece by piece, with new values in some columns and all else as it was read."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from reshift.core.errors import InputError, restating
from reshift.storage.atomic import new_folder, replacing
from reshift.tables.delimited_writing import DelimitedWriter
from reshift.tables.json_writing import write_json
from reshift.tables.npy import write_npy
from reshift.tables.table import Edits, Table
from reshift.tables.user_files import PIPE

TEXT, BINARY = (".csv", ".tsv", ".txt", ".jsonl"), (".parquet", ".npy")
COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}


def _suffixes(path: Path) -> tuple[str, str]:
    """The format's suffix, and the compression's."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSORS else (last, "")


def is_written_as_folder(path: Path, table: Path) -> bool:
    """A folder is written as a folder, unless the output's name asks for another format than Parquet."""
    is_stream = path == PIPE or (path.exists() and not path.is_file() and not path.is_dir())
    return table != PIPE and table.is_dir() and not is_stream and _suffixes(path)[0] not in (*TEXT, ".npy")


def check_writable(path: Path) -> None:
    """Call this before long work, so that a mistyped output is refused at once."""
    if path == PIPE and sys.stdout is None:
        raise InputError("standard output is closed")
    suffix, compression = _suffixes(path)
    known = suffix in TEXT or (suffix in BINARY and not compression)
    if path != PIPE and not known and (path.is_file() or not path.exists()):
        raise InputError(f"{path}: the output must end in {', '.join(TEXT + BINARY)}, or be - for standard output")


def write_table(path: Path, head: Table, edits: Edits, stack: ExitStack) -> None:
    """A file appears only when the `stack` closes."""
    faults = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError)
    problem = f"{head.source} has a column that {path} cannot hold; write the format that was read"
    with restating(*faults, before=f"{problem} (", after=")"):
        _write(path, head, _refusing_lost_types(edits), stack)
    if path == PIPE:
        sys.stdout.buffer.flush()


def _write(path: Path, head: Table, edits: Edits, stack: ExitStack) -> None:
    if head.part is not None and is_written_as_folder(path, Path(head.source)):
        # Parquet's modules are imported where they are needed, since that takes as long as a small job.
        from reshift.tables.folders import write_folder

        return write_folder(stack.enter_context(new_folder(path)), Path(head.source), edits)
    suffix, compression = _suffixes(path)
    stream = sys.stdout.buffer if path == PIPE else stack.enter_context(replacing(path))
    if compression:
        stream = stack.enter_context(COMPRESSORS[compression](stream))
    if suffix == ".parquet":
        from reshift.tables.parquet import write_parquet

        return write_parquet(stream, edits)
    if suffix == ".npy":
        return write_npy(stream, edits)
    if suffix == ".jsonl" or (head.json_lines and suffix not in TEXT):
        return write_json(stream, edits)
    return DelimitedWriter(head, suffix).write(stream, edits)


def _refusing_lost_types(edits: Edits) -> Edits:
    for piece, changes in edits:
        if piece.part is not None and piece.part.lost_types:
            fields = ", ".join(sorted(piece.part.lost_types))
            raise InputError(
                f"{piece.source}: the type of {fields} cannot be written; cast each to text, or leave it out"
            )
        yield piece, changes
