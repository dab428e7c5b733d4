"""Telling a file's format by its content, and unpacking it for that format's reader."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from typing import Any, BinaryIO

import pyarrow as pa

from reshift.core.errors import InputError
from reshift.tables.delimited import delimited_pieces
from reshift.tables.json_lines import json_pieces, survey
from reshift.tables.npy import npy_pieces
from reshift.tables.table import PIECE_BYTES, Layout, Pieces

ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
JSON_START = re.compile(rb'(\xef\xbb\xbf)?((//|#).*\n)*+\s*((\[\s*)*\{\s*"|\[+[\d\s.,eE+-]+\][\s,\]]*\[\s*-?\d)')
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}


def pieces_of(file: BinaryIO, source: str, layout: Layout, stack: ExitStack) -> Pieces:
    """Work that need not be repeated for each reading is done here. Its temporary files last as long as `stack`."""
    start, stream, is_packed = _unpacked(file)
    in_zip = isinstance(file, zipfile.ZipExtFile)

    def whole() -> BinaryIO:
        """For a reader that jumps about in it."""
        return copied(stream, stack) if is_packed or in_zip or not file.seekable() else file

    def again() -> BinaryIO:
        """A pipe can be read only once."""
        return _unpacked(file)[1] if file.seekable() else stream

    if start.startswith(b"PK\x03\x04"):
        return _zip_pieces(whole(), source, layout, stack, in_zip=in_zip)
    # The readers of Parquet and ARFF are imported only here, since that takes as long as a small job.
    if start.startswith(b"PAR1"):
        from reshift.tables.parquet import parquet_pieces

        return partial(parquet_pieces, whole(), source)
    if start.startswith(b"\x93NUMPY"):
        return partial(npy_pieces, whole(), source)
    if ARFF_START.match(start):
        if find_spec("arff") is None:
            raise InputError(f"{source} is an ARFF file, which needs the extra 'arff': pip install liac-arff")
        from reshift.tables.arff import parse_arff

        table = parse_arff(stream.read(), source, layout.encoding)
        return lambda: iter([table])
    if JSON_START.match(start):
        file = file if file.seekable() else whole()
        keys = survey(again(), source, layout.encoding)
        return lambda: json_pieces(again(), source, layout.encoding, keys)
    return lambda: delimited_pieces(again(), source, layout)


def _zip_pieces(file: BinaryIO, source: str, layout: Layout, stack: ExitStack, *, in_zip: bool) -> Pieces:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if "xl/workbook.xml" in names:
        from reshift.tables.workbooks import workbook_pieces

        return workbook_pieces(file, source, layout, stack)
    if len(names) != 1 or in_zip:
        raise InputError(f"{source} is an archive of {len(names)} files; unpack the table from it")
    try:
        member: Any = archive.open(names[0])
    except RuntimeError as error:
        raise InputError(f"{source} cannot be unpacked: {error}") from None
    return pieces_of(member, source, layout, stack)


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
