"""Downloaded files, named by their SHA-256. A file that does not match its name counts as missing."""

import hashlib
from pathlib import Path

from reshift.storage.atomic import write_bytes


def keep_file(folder: Path, content: bytes) -> str:
    checksum = hashlib.sha256(content).hexdigest()
    write_bytes(folder / f"{checksum}.arff", content)
    return checksum


def kept_file(folder: Path, checksum: str) -> bytes | None:
    path = folder / f"{checksum}.arff"
    if not path.exists():
        return None
    content = path.read_bytes()
    return content if hashlib.sha256(content).hexdigest() == checksum else None
