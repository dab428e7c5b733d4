"""The one reader of users' tables, whole or piece by piece. The content decides the format, and - is a pipe."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from reshift.core.errors import InputError
from reshift.tables.formats import DAMAGE, copied, pieces_of, rejoined
from reshift.tables.table import Layout, Pieces, Table, joined

PIPE = Path("-")
# Of a table that is held whole. One that is read in pieces has no limit.
MAX_BYTES = 4_000_000_000


class TableFile:
    """An open table. `head` is its first piece that has rows, by which its columns are judged."""

    def __init__(
        self, source: str, prepare: Callable[[], Pieces], stack: ExitStack, files: Callable[[], list[Path]] = list
    ) -> None:
        """It is refused if its `files` change while it is open."""
        self.source, self.close, self._files = source, stack.close, files
        self._at_first = self._state()
        with self._watching():
            self._read = prepare()
            unread, first = self._read(), []
            for piece in unread:
                first.append(piece)
                if len(piece):
                    break
            else:
                raise InputError(f"{source} has no data rows")
        self.head = first[-1]
        # The first reading goes on from here, since a pipe has no other.
        self._begun: Iterator[Table] | None = chain(first, unread)
        # `find` refuses a name that two columns have.
        for name, count in Counter(filter(None, self.head.names)).items():
            if count > 1:
                self.head.find(name)

    def pieces(self) -> Iterator[Table]:
        """All of the rows, in pieces of a few megabytes. A piece may be empty."""
        pieces, self._begun = self._begun or self._read(), None
        self._refuse_change()
        with self._watching():
            for piece in pieces:
                # A folder's files are too many to look at each time.
                if piece.part is None or piece.part.path is None:
                    self._refuse_change()
                yield piece

    def whole(self) -> Table:
        pieces, size = [], 0
        for piece in self.pieces():
            pieces.append(piece.without_empty_rows())
            size += piece.cells.nbytes
            if size > MAX_BYTES:
                raise InputError(f"{self.source} holds more than the limit of {MAX_BYTES / 1e9:g} GB; split it")
        if not any(pieces):
            raise InputError(f"{self.source} has no data rows")
        return joined(pieces)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # A file that is being written looks damaged, but that is not the cause.
            self._refuse_change()
            if isinstance(error, DAMAGE) and not getattr(error, "errno", None):
                raise InputError(f"{self.source} is a damaged archive or workbook: {error}") from None
            raise
        self._refuse_change()

    def _refuse_change(self) -> None:
        if self._state() != self._at_first:
            raise InputError(f"{self.source} changed while it was being read; run again once it is complete")

    def _state(self) -> list[tuple[object, ...]] | None:
        try:
            found = [(file, file.stat()) for file in self._files()]
        except FileNotFoundError:
            return None
        # The time of the last change shows a rewrite that kept the size and restored the time of modification.
        return [(file, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for file, each in found]


@contextmanager
def open_table(path: Path, layout: Layout, *, once: bool = False) -> Iterator[TableFile]:
    """A pipe is copied to a temporary file, unless its pieces are needed only `once`."""
    if path == PIPE and sys.stdin is None:
        raise InputError("standard input is closed")
    source = "standard input" if path == PIPE else str(path)
    with ExitStack() as stack:
        if path != PIPE and path.is_dir():
            from reshift.tables.folders import files_in, folder_pieces

            yield TableFile(source, partial(folder_pieces, path), stack, partial(files_in, path))
            return
        file = sys.stdin.buffer if path == PIPE else stack.enter_context(path.open("rb"))
        watched = [path] if path != PIPE and path.is_file() else []
        if not watched:
            file = rejoined(b"", file) if once else copied(rejoined(b"", file), stack)
        yield TableFile(source, partial(pieces_of, file, source, layout, stack), stack, lambda: watched)


def read_table(path: Path, encoding: str = "utf-8", header_row: int | None = None, heading: str | None = None) -> Table:
    with open_table(path, Layout(encoding, header_row=header_row, heading=heading), once=True) as file:
        return file.whole()


def parse_table(content: bytes, source: str) -> Table:
    with ExitStack() as stack:
        return TableFile(source, partial(pieces_of, io.BytesIO(content), source, Layout(), stack), stack).whole()
