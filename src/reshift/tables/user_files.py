"""The one reader of users' tables, whole or piece by piece. The content decides the format, and - is a pipe."""

import io
import lzma
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from reshift.core.errors import InputError
from reshift.tables.formats import copied, pieces_of, rejoined
from reshift.tables.table import Layout, Pieces, Table, joined

PIPE = Path("-")
# Of a table that is held whole. One that is read in pieces has no limit.
MAX_BYTES = 4_000_000_000
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError)
# Raises an error if the table is no longer what it was when it was opened.
Watch = Callable[[], None]


class TableFile:
    """An open table. `head` is its first piece that has rows, by which its columns are judged."""

    def __init__(self, read: Pieces, source: str, close: Callable[[], None], watch: Watch) -> None:
        self._read, self.source, self.close, self._watch = read, source, close, watch
        self._first: list[Table] = []
        self._unread: Iterator[Table] | None = read()
        for piece in self._unread:
            self._first.append(piece)
            if len(piece):
                break
        else:
            raise InputError(f"{source} has no data rows")
        self.head = piece
        for name, count in Counter(filter(None, piece.names)).items():
            if count > 1:
                piece.find(name)

    def pieces(self) -> Iterator[Table]:
        """All of the rows, in pieces of a few megabytes. A piece may be empty."""
        unread, self._unread = self._unread, None
        self._watch()
        yield from self._read() if unread is None else chain(self._first, unread)
        self._watch()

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


@contextmanager
def open_table(path: Path, layout: Layout, *, once: bool = False) -> Iterator[TableFile]:
    """A pipe is copied to a temporary file, unless its pieces are needed only `once`."""
    with ExitStack() as stack:
        if path != PIPE and path.is_dir():
            from reshift.tables.folders import Folder, files_in

            watch = _watching(str(path), lambda: files_in(path))
            file = TableFile(Folder(path).pieces, str(path), stack.close, watch)
        elif path != PIPE and path.is_file():
            watch = _watching(str(path), lambda: [path])
            file = _opened(stack.enter_context(path.open("rb")), str(path), layout, stack, watch)
        else:
            if path == PIPE and sys.stdin is None:
                raise InputError("standard input is closed")
            pipe = rejoined(b"", sys.stdin.buffer if path == PIPE else stack.enter_context(path.open("rb")))
            source = "standard input" if path == PIPE else str(path)
            file = _opened(pipe if once else copied(pipe, stack), source, layout, stack)
        yield file


def read_table(path: Path, encoding: str = "utf-8") -> Table:
    with open_table(path, Layout(encoding), once=True) as file:
        return file.whole()


def parse_table(content: bytes, source: str, encoding: str = "utf-8") -> Table:
    with ExitStack() as stack:
        return _opened(io.BytesIO(content), source, Layout(encoding), stack).whole()


def _opened(file: BinaryIO, source: str, layout: Layout, stack: ExitStack, watch: Watch = lambda: None) -> TableFile:
    try:
        "".encode(layout.encoding)
    except LookupError as error:
        raise InputError(f"{source}: {error}") from None
    with _explaining_faults(source, watch):
        read = pieces_of(file, source, layout, stack)

    def watched() -> Iterator[Table]:
        with _explaining_faults(source, watch):
            for piece in read():
                watch()
                yield piece

    return TableFile(watched, source, stack.close, watch)


@contextmanager
def _explaining_faults(source: str, watch: Watch) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A file that is being written looks damaged, but that is not the cause.
        watch()
        if isinstance(error, DAMAGE) and not getattr(error, "errno", None):
            raise InputError(f"{source} is a damaged archive or workbook: {error}") from None
        raise


def _watching(source: str, files: Callable[[], list[Path]]) -> Watch:
    def state() -> list[tuple[Path, int, int, int, int]] | None:
        try:
            found = [(file, file.stat()) for file in files()]
        except FileNotFoundError:
            return None
        # The time of the last change shows a rewrite that kept the size and restored the time of modification.
        return [(file, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for file, each in found]

    def watch() -> None:
        if state() != at_first:
            raise InputError(f"{source} changed while it was being read; run again once it is complete")

    at_first = state()
    return watch
