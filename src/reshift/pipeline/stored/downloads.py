"""Downloaded files, named by their SHA-256. A file that does not match its name counts as missing."""

import hashlib
from pathlib import Path


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def file_of(folder: Path, checksum: str) -> Path:
    return folder / f"{checksum}.arff"


def keep_file(folder: Path, draft: Path) -> str:
    """Move a file of that folder to its lasting name, and return its checksum."""
    checksum = digest(draft)
    draft.replace(file_of(folder, checksum))
    return checksum


def kept_file(folder: Path, checksum: str) -> Path | None:
    path = file_of(folder, checksum)
    return path if path.exists() and digest(path) == checksum else None
