"""The bytes of a text file as text, piece by piece."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from reshift.core.errors import InputError
from reshift.tables.table import PIECE_BYTES

ADVICE = (
    "save the file as Parquet or as CSV in UTF-8, or name its encoding (--encoding, or the config's files.encoding or "
    "datasets.encoding), such as cp1252 or utf-16"
)


def decoded(stream: BinaryIO, source: str, encoding: str) -> Iterator[str]:
    line = 1

    def blocks() -> Iterator[bytes]:
        nonlocal line
        while block := stream.read(PIECE_BYTES):
            yield block
            line += line_feeds(block)

    try:
        for text in codecs.iterdecode(blocks(), encoding):
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise InputError(f"{source}: row {line} holds a NUL, so it is not {encoding} text; {ADVICE}")
            yield text
    except UnicodeError as error:
        line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise InputError(f"{source}: row {line} is not {encoding} text; {ADVICE}") from None


def line_feeds(content: bytes) -> int:
    # Ten times as fast as bytes.count.
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
