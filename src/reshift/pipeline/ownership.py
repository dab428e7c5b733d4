"""Whose a results folder is. Results must not mix sources, nor outlive the record of how they were made."""

import uuid
from pathlib import Path

from reshift.core.errors import InputError
from reshift.storage.atomic import write_bytes

MARKER = "source.txt"
RECORDS = Path(".snakemake", "reshift")


def check_folder(output: Path, source: str, *, vouched: bool) -> None:
    if not (output / MARKER).exists():
        return
    owner, _, token = (output / MARKER).read_text().strip().partition(" ")
    if owner != source:
        raise InputError(f"config key output: {output} holds results of the source {owner!r}; name another folder")
    # Without its records, Snakemake would take any old file for current, whatever has changed.
    if not vouched and not (RECORDS / token).is_file():
        raise InputError(
            f"the folder .snakemake here has no record of the results in {output}, so they may be stale. "
            "Run once with --forceall to make them anew; add --touch to keep them, if this config and code made them"
        )


def claim_folder(output: Path, source: str) -> None:
    token = uuid.uuid4().hex
    for folder in (RECORDS, output):
        folder.mkdir(parents=True, exist_ok=True)
    (RECORDS / token).touch()
    write_bytes(output / MARKER, f"{source} {token}\n".encode())
