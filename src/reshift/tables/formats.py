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
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Content:
    """The bytes of a table, whose start has been read."""

    start: bytes
    rest: Any
    # Opens them at their start again. None for a pipe.
    again: Callable[[], Any] | None
    # The same bytes as a file, unless they are packed or in a pipe.
    file: BinaryIO | None = None

    @staticmethod
    def of_file(file: BinaryIO) -> "Content":
        def again() -> BinaryIO:
            file.seek(0)
            return file

        return Content(again().read(PIECE_BYTES), file, again, file)

    @staticmethod
    def of_pipe(pipe: BinaryIO) -> "Content":
        stream = io.BufferedReader(_Rejoined(b"", pipe))
        return Content(stream.read(PIECE_BYTES), stream, None)

    def open(self) -> Any:
        if self.again is None:
            return io.BufferedReader(_Rejoined(self.start, self.rest))
        # A decompressor may close what it reads, and must not close the file.
        return io.BufferedReader(_Rejoined(b"", self.again()))

    def unpacked(self, unpack: Callable[[Any], Any]) -> "Content":
        stream = unpack(self.open())
        return Content(stream.read(PIECE_BYTES), stream, self.again and (lambda: unpack(self.open())))

    def as_file(self, stack: ExitStack) -> BinaryIO:
        if self.file is not None:
            return self.file
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(self.open(), copy)
        return copy


def pieces_of(content: Content, source: str, layout: Layout, stack: ExitStack) -> Pieces:
    """Work that need not be repeated for each reading is done here. Its temporary files last as long as `stack`."""
    try:
        "".encode(layout.encoding)
    except LookupError as error:
        raise InputError(f"{source}: {error}") from None
    for magic, decompress in DECOMPRESSORS.items():
        if content.start.startswith(magic):
            content = content.unpacked(decompress)
            break
    if content.start.startswith(b"PK\x03\x04"):
        return _zip_pieces(content.as_file(stack), source, layout, stack)
    return _unpacked_pieces(content, source, layout, stack)


def _zip_pieces(file: BinaryIO, source: str, layout: Layout, stack: ExitStack) -> Pieces:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if "xl/workbook.xml" in names:
        from reshift.tables.workbooks import save_as_csv, sheet_pieces

        saved = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        save_as_csv(file, source, saved)
        return partial(sheet_pieces, saved, source, layout)
    if len(names) != 1 or names[0].lower().endswith(".zip"):
        raise InputError(f"{source} is an archive of {len(names)} files; unpack the table from it")
    try:
        member = archive.open(names[0])
    except RuntimeError as error:
        raise InputError(f"{source} cannot be unpacked: {error}") from None
    content = Content(member.read(PIECE_BYTES), member, partial(archive.open, names[0]))
    if names[0].lower().endswith(".xlsx"):
        return _zip_pieces(content.as_file(stack), source, layout, stack)
    return _unpacked_pieces(content, source, layout, stack)


def _unpacked_pieces(content: Content, source: str, layout: Layout, stack: ExitStack) -> Pieces:
    # The readers of Parquet and ARFF are imported only here, since that takes as long as a small job.
    if content.start.startswith(b"PAR1"):
        from reshift.tables.parquet import parquet_pieces

        return partial(parquet_pieces, content.as_file(stack), source)
    if content.start.startswith(b"\x93NUMPY"):
        return partial(npy_pieces, content.as_file(stack), source)
    if ARFF_START.match(content.start):
        if find_spec("arff") is None:
            raise InputError(f"{source} is an ARFF file, which needs the extra 'arff': pip install liac-arff")
        from reshift.tables.arff import parse_arff

        table = parse_arff(content.open().read(), source, layout.encoding)
        return lambda: iter([table])
    if JSON_START.match(content.start):
        content = content if content.again else Content.of_file(content.as_file(stack))
        keys = survey(content.open(), source, layout.encoding)
        return lambda: json_pieces(content.open(), source, layout.encoding, keys)
    return lambda: delimited_pieces(content.open(), source, layout)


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
