"""Telling a file's format by its content, and unpacking it for that format's reader."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa

from reshift.core.errors import InputError, require_extra, restating
from reshift.tables.delimited import delimited_pieces
from reshift.tables.json_lines import json_pieces
from reshift.tables.npy import npy_pieces
from reshift.tables.table import PIECE_BYTES, Layout, Pieces
from reshift.tables.text import decoded

ZIP, PARQUET, NPY = b"PK\x03\x04", b"PAR1", b"\x93NUMPY"
ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
JSON_START = re.compile(rb'(\xef\xbb\xbf)?((//|#).*\n)*+\s*((\[\s*)*\{\s*"|\[+[\d\s.,eE+-]+\][\s,\]]*\[\s*-?\d)')
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
# What they and zipfile raise on a damaged file.
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError)


def pieces_of(file: BinaryIO, source: str, layout: Layout, stack: ExitStack) -> Pieces:
    """Work that need not be repeated for each reading is done here. Its temporary files last as long as `stack`."""
    with restating(LookupError, before=f"{source}: "):
        "".encode(layout.encoding)
    start, stream, is_packed = _unpacked(file)
    in_zip, is_json = isinstance(file, zipfile.ZipExtFile), JSON_START.match(start)
    # These formats' readers jump about in a file, and JSON's reads it twice.
    jumps = start.startswith((ZIP, PARQUET, NPY))
    if (jumps and (is_packed or in_zip)) or ((jumps or is_json) and not file.seekable()):
        file = copied(stream, stack)

    def texts() -> Iterator[str]:
        return decoded(_unpacked(file)[1] if file.seekable() else stream, source, layout.encoding)

    # The readers of workbooks, Parquet and ARFF are imported only here, since that takes as long as a small job.
    if start.startswith(ZIP):
        archive = zipfile.ZipFile(file)
        if "xl/workbook.xml" not in archive.namelist():
            return pieces_of(_only_member(archive, source, in_zip=in_zip), source, layout, stack)
        from reshift.tables.workbooks import workbook_pieces

        return workbook_pieces(file, source, layout, stack)
    if start.startswith(PARQUET):
        from reshift.tables.parquet import parquet_pieces

        return partial(parquet_pieces, file, source)
    if start.startswith(NPY):
        return partial(npy_pieces, file, source)
    if ARFF_START.match(start):
        require_extra(f"{source} is an ARFF file, which", "arff")
        from reshift.tables.arff import ArffFile

        return partial(iter, [ArffFile(stream.read(), source, layout.encoding).table()])
    return json_pieces(texts, source) if is_json else lambda: delimited_pieces(texts(), source, layout)


def _only_member(archive: zipfile.ZipFile, source: str, *, in_zip: bool) -> Any:
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(names) != 1 or in_zip:
        raise InputError(f"{source} is an archive of {len(names)} files; unpack the table from it")
    with restating(RuntimeError, before=f"{source} cannot be unpacked: "):
        return archive.open(names[0])


def copied(stream: BinaryIO, stack: ExitStack) -> BinaryIO:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _unpacked(file: BinaryIO) -> tuple[bytes, BinaryIO, bool]:
    """The table's first bytes, a stream of them all, and whether they were packed."""
    if file.seekable():
        file.seek(0)
    start = file.read(PIECE_BYTES)
    for magic, decompress in DECOMPRESSORS.items():
        if start.startswith(magic):
            stream = decompress(rejoined(start, file))
            start = stream.read(PIECE_BYTES)
            return start, rejoined(start, stream), True
    return start, rejoined(start, file), False


def rejoined(start: bytes, rest: Any) -> BinaryIO:
    return io.BufferedReader(_Rejoined(start, rest))


class _Rejoined(io.RawIOBase):
    """A stream whose start was read already, to tell its format."""

    def __init__(self, start: bytes, rest: Any) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # One system call at a time, or a signal that comes between two would wait for an idle pipe.
        read_once = getattr(self._rest, "readinto1", None) or self._rest.readinto
        return int(self._start.readinto(buffer) or read_once(buffer))
