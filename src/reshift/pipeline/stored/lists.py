"""The lists that the package ships: of datasets, tasks and checksums."""

import csv
from pathlib import Path


def read_list(path: Path) -> list[dict[str, str]]:
    """Find the file by `with_name`, so that the code's fingerprint takes it in."""
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
