"""Knowing a file by its bytes, or a published table by its numbers, so that a copy that was saved again passes."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from reshift.core.arrays import Floats
from reshift.core.errors import InputError


class Fingerprint(NamedTuple):
    rows: int
    # Of the table's numbers, not of its file.
    sha256: str


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def require_published(path: Path, rows: int, numbers: Floats, published: Fingerprint, key: str) -> None:
    """`key` is the config key that names a local copy."""
    # Single precision, since a spreadsheet drops the last digits.
    if hashlib.sha256(numbers.astype("<f4").tobytes()).hexdigest() == published.sha256:
        return
    if rows == published.rows:
        cause = "it was edited, rounded or rearranged"
    else:
        cause = f"it has {rows:,} rows, and the published file {published.rows:,}"
    raise InputError(f"{path} does not hold the published numbers: {cause}; name a sound copy's folder in {key}")
