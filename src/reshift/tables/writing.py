"""Writing a user's table back, piece by piece, with new values in some columns and all else as it was read."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from reshift.core.errors import InputError, one_line
from reshift.storage.atomic import replacing
from reshift.tables.delimited_writing import DelimitedWriter
from reshift.tables.json_writing import write_json
from reshift.tables.npy import writing_npy
from reshift.tables.table import Changes, Table, Write
from reshift.tables.user_files import PIPE

TEXT, BINARY = (".csv", ".tsv", ".txt", ".jsonl"), (".parquet", ".npy")
COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.open(stream, "wb"),  # noqa: SIM115
    ".xz": lambda stream: lzma.open(stream, "wb"),  # noqa: SIM115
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


@contextmanager
def writing_table(path: Path, head: Table) -> Iterator[Write]:
    """A function that writes each piece of the table that starts with `head`. A file appears only at the end."""

    def checked(piece: Table, changes: Changes) -> None:
        if piece.part is not None and piece.part.lost_types:
            fields = ", ".join(f"{name!r} ({kind})" for name, kind in sorted(piece.part.lost_types))
            raise InputError(
                f"{piece.source}: the type of {fields} cannot be written; cast each to text, or leave it out"
            )
        try:
            write(piece, changes)
        except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError) as error:
            problem = f"has a column that {path} cannot hold; write the format that was read ({one_line(error)})"
            raise InputError(f"{piece.source} {problem}") from None

    with _writer(path, head) as write:
        yield checked


@contextmanager
def _writer(path: Path, head: Table) -> Iterator[Write]:
    if head.part is not None and is_written_as_folder(path, Path(head.source)):
        # Parquet's modules are imported where they are needed, since that takes as long as a small job.
        from reshift.tables.folders import writing_folder

        with writing_folder(path, Path(head.source)) as write:
            yield write
        return
    check_writable(path)
    suffix, compression = _suffixes(path)
    with ExitStack() as stack:
        stream = sys.stdout.buffer if path == PIPE else stack.enter_context(replacing(path))
        if compression:
            stream = stack.enter_context(COMPRESSORS[compression](stream))
        if suffix == ".parquet":
            from reshift.tables.parquet import ParquetWriter

            yield stack.enter_context(ParquetWriter(stream)).write
        elif suffix == ".npy":
            yield stack.enter_context(writing_npy(stream))
        elif suffix == ".jsonl" or (head.json_lines is not None and suffix not in TEXT):
            yield partial(write_json, stream)
        else:
            yield DelimitedWriter(stream, head, suffix).write
    if path == PIPE:
        sys.stdout.buffer.flush()


def with_text_column(piece: Table, name: str) -> tuple[Table, int]:
    """The piece with a column of this name, which is added if need be, and that column."""
    column = piece.find(name)
    if column is not None:
        return piece, column
    return replace(piece, cells=piece.cells.append_column(name, pa.nulls(len(piece), pa.string()))), len(piece.names)


@contextmanager
def open_output(path: Path, head: Table) -> Iterator[Callable[[Iterable[tuple[Table, Changes]]], None]]:
    """A function to call once, with all the pieces and their changes. A file appears only at the end of the block."""

    def write_all(edits: Iterable[tuple[Table, Changes]]) -> None:
        for piece, changes in edits:
            write(piece, changes)

    with writing_table(path, head) as write:
        yield write_all
