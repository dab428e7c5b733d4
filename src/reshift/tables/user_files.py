"""The one reader of users' tables, whole or piece by piece. The content decides the format, and - is a pipe."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from reshift.core.errors import InputError
from reshift.tables.arff import parse_arff
from reshift.tables.delimited import delimited_pieces
from reshift.tables.formats import json_pieces, npy_pieces, parquet_pieces, workbook_pieces
from reshift.tables.table import Layout, Table, joined

PIPE = Path("-")
# Of a table that is held whole. One that is read in pieces has no limit.
MAX_BYTES = 4_000_000_000
START_BYTES = 1 << 20
ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*((\[\s*)*\{\s*"|\[+[\d\s.,eE+-]+\][\s,\]]*\[\s*-?\d)')
ZIP_START = b"PK\x03\x04"
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
# These formats are not read from front to back, so they need a file.
FILE_READERS = {b"PAR1": parquet_pieces, b"\x93NUMPY": npy_pieces}


class TableFile:
    """An open table. `head` is its first piece, by which its columns are judged."""

    def __init__(self, stream: BinaryIO, source: str, layout: Layout) -> None:
        self._stream, self.source, self._layout = stream, source, layout
        pieces = (piece for piece in self._read() if len(piece))
        head = next(pieces, None)
        if head is None:
            raise InputError(f"{source} has no data rows")
        named = [name for name in head.names if name]
        if len(set(named)) < len(named):
            head.find(*(name for name in named if named.count(name) > 1))
        self.head = head
        self._unread: Iterator[Table] | None = pieces
        self._is_one_piece = False

    def pieces(self) -> Iterator[Table]:
        """All of the rows, in pieces of a few megabytes."""
        unread, self._unread = self._unread, None
        if unread is None and not self._is_one_piece:
            self._stream.seek(0)
            yield from filter(len, self._read())
            return
        for piece in chain([self.head], unread or ()):
            yield piece
        self._is_one_piece = piece is self.head

    def whole(self) -> Table:
        pieces, size = [], 0
        for piece in self.pieces():
            pieces.append(piece.without_empty_rows())
            size += piece.cells.nbytes
            if size > MAX_BYTES:
                raise InputError(f"{self.source} holds more than the limit of {MAX_BYTES / 1e9:g} GB; split it")
        table = joined(pieces)
        if not len(table):
            raise InputError(f"{self.source} has no data rows")
        return table

    def _read(self) -> Iterator[Table]:
        try:
            yield from _pieces(self._stream, self.source, self._layout)
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(f"{self.source} is a damaged archive or workbook: {error}") from None
        except UnicodeDecodeError:
            raise InputError(f"{self.source} is not {self._layout.encoding} text; name its --encoding") from None


@contextmanager
def open_table(path: Path, layout: Layout, *, once: bool = False) -> Iterator[TableFile]:
    """A pipe is copied to a temporary file, unless its pieces are needed only `once`."""
    with ExitStack() as stack:
        stream = sys.stdin.buffer if path == PIPE else stack.enter_context(path.open("rb"))
        if not once and (path == PIPE or not stream.seekable()):
            stream = stack.enter_context(_copied_to_file(stream))
        yield TableFile(stream, "standard input" if path == PIPE else str(path), layout)


def read_table(path: Path, encoding: str = "utf-8") -> Table:
    with open_table(path, Layout(encoding), once=True) as file:
        return file.whole()


def parse_table(content: bytes, source: str, encoding: str = "utf-8") -> Table:
    return TableFile(io.BytesIO(content), source, Layout(encoding)).whole()


def _pieces(stream: BinaryIO, source: str, layout: Layout, *, unpacked: bool = False) -> Iterator[Table]:
    try:
        codecs.lookup(layout.encoding)
    except LookupError as error:
        raise InputError(f"{source}: {error}") from None
    start = stream.read(START_BYTES)
    whole: Any = io.BufferedReader(_Rejoined(start, stream))
    decompress = next((each for magic, each in DECOMPRESSORS.items() if start.startswith(magic)), None)
    if decompress and not unpacked:
        yield from _pieces(decompress(whole), source, layout, unpacked=True)
    elif start.startswith((*FILE_READERS, ZIP_START)):
        on_disk = not unpacked and stream is not sys.stdin.buffer and hasattr(stream, "name") and stream.seekable()
        with Path(stream.name).open("rb") if on_disk else _copied_to_file(whole) as file:
            read = next((each for magic, each in FILE_READERS.items() if start.startswith(magic)), _zip_pieces)
            yield from read(file, source, layout)
    elif start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source} is a workbook in the old format; save it as .xlsx or CSV")
    elif ARFF_START.match(start):
        yield parse_arff(whole.read(), source, layout.encoding)
    elif JSON_START.match(start):
        yield from json_pieces(whole, source, layout)
    else:
        yield from delimited_pieces(whole, source, layout)


def _zip_pieces(stream: BinaryIO, source: str, layout: Layout) -> Iterator[Table]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if "xl/workbook.xml" in names:
        yield from workbook_pieces(stream, source, layout)
    elif len(names) == 1 and not names[0].lower().endswith(".zip"):
        member: Any = archive.open(names[0])
        yield from _pieces(member, source, layout, unpacked=True)
    else:
        raise InputError(f"{source} is an archive of {len(names)} files; unpack the table from it")


@contextmanager
def _copied_to_file(stream: BinaryIO) -> Iterator[Any]:
    with tempfile.NamedTemporaryFile() as file:
        shutil.copyfileobj(stream, file)
        file.seek(0)
        yield file


class _Rejoined(io.RawIOBase):
    """A stream whose start was read already, to tell its format. A pipe cannot be wound back."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)
