"""A selection of OpenML runs, with checksums, from which exactly the same folds can be made again."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.storage.versions import read_json, write_json


@dataclass(frozen=True)
class RunEntry:
    run_id: int
    flow: str
    sha256: str
    folds: list[str]


@dataclass(frozen=True)
class DatasetEntry:
    dataset_id: int
    name: str
    target: str
    # Identifiers and other columns that OpenML marks as not being features.
    ignore: list[str]
    sha256: str
    runs: list[RunEntry]

    @staticmethod
    def of(entry: dict[str, Any]) -> "DatasetEntry":
        runs = [
            RunEntry(int(run["run_id"]), str(run["flow"]), _checksum(run["sha256"]), list(map(str, run["folds"])))
            for run in entry["runs"]
        ]
        ignore = list(map(str, entry["ignore"]))
        return DatasetEntry(
            int(entry["dataset_id"]), str(entry["name"]), str(entry["target"]), ignore, _checksum(entry["sha256"]), runs
        )


def _checksum(text: str) -> str:
    """A checksum names a file, so it must be nothing else."""
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise ValueError(f"{text!r:.80} is not a SHA-256 checksum")
    return text


def write_manifest(path: Path, entries: list[DatasetEntry]) -> None:
    write_json(path, "manifest", {"datasets": [asdict(entry) for entry in entries]})


def read_manifest(path: Path) -> list[DatasetEntry]:
    content = read_json(path, "manifest")
    try:
        entries = [DatasetEntry.of(entry) for entry in content["datasets"]]
    except KeyError as error:
        raise InputError(f"{path} is damaged: the key {error} is missing") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not entries:
        raise InputError(f"{path} lists no dataset")
    return entries
