"""A selection of OpenML runs, with checksums, from which exactly the same folds can be made again."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from reshift.core.errors import InputError
from reshift.storage.versions import read_json, write_json

# It names a file, so it must be nothing else.
Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True, order=True)
class RunEntry:
    run_id: int
    flow: str
    sha256: Checksum
    folds: list[str]


@dataclass(frozen=True, order=True)
class DatasetEntry:
    dataset_id: int
    name: str
    target: str
    # Identifiers and other columns that OpenML marks as not being features.
    ignore: list[str]
    sha256: Checksum
    runs: list[RunEntry]


def write_manifest(path: Path, entries: list[DatasetEntry]) -> None:
    write_json(path, "manifest", {"datasets": [asdict(entry) for entry in entries]})


def read_manifest(path: Path) -> list[DatasetEntry]:
    try:
        entries = TypeAdapter(list[DatasetEntry]).validate_python(read_json(path, "manifest").get("datasets"))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, ("datasets", *problem["loc"])))
        raise InputError(f"{path} is damaged at {place}: {problem['msg']}") from None
    if not entries:
        raise InputError(f"{path} lists no dataset")
    return entries
