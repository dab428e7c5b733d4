"""Writes that either finish or leave what was there before."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():
        # A pipe or a device such as /dev/null is written to, never replaced.
        with path.open("wb") as stream:
            yield stream
        return
    # The file that is replaced may be private, so until the end its draft is too.
    opener = partial(os.open, mode=0o600 if path.exists() else 0o666)
    with _draft_of(path) as draft, open(draft, "xb", opener=opener) as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which gets its name at the end. Only an empty folder may stand in its way."""
    with _draft_of(path) as draft:
        draft.mkdir(0o700 if path.exists() else 0o777)
        yield draft


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    final = path.resolve()
    draft = final.with_name(f".{os.urandom(16).hex()}.part")
    try:
        yield draft
        if final.exists():
            _copy_access(final, draft)
        if final.is_dir():
            final.rmdir()
        draft.replace(final)
    except OSError as error:
        if error.filename is None or str(error.filename).startswith(str(draft)):
            error.filename = str(path)
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def _copy_access(final: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, final.stat().st_gid)
    shutil.copymode(final, draft)
