"""Every stored format names itself and its version, so that later releases can read it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError, restating
from reshift.storage.atomic import write_bytes

# The newest version of each format. Every earlier one is read too.
VERSIONS = {
    "adjuster": 2,
    "answer": 1,
    "correction": 2,
    "folds": 1,
    "logits": 1,
    "manifest": 1,
    "natural": 1,
    "provenance": 1,
    "recalibrator": 1,
    "table": 1,
}


def stamp(kind: str) -> dict[str, Any]:
    return {"format": f"reshift-{kind}", "version": VERSIONS[kind]}


def check_stamp(header: object, kind: str, path: Path) -> None:
    if not isinstance(header, Mapping) or header.get("format") != f"reshift-{kind}":
        raise InputError(f"{path} is not a reshift {kind} file")
    if header.get("version") not in range(1, VERSIONS[kind] + 1):
        raise InputError(
            f"{path} has format version {header.get('version')!r}, and this release reads up to version "
            f"{VERSIONS[kind]}; upgrade reshift"
        )


def write_json(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    text = json.dumps(stamp(kind) | dict(content), indent=1, ensure_ascii=False, allow_nan=False)
    write_bytes(path, f"{text}\n".encode())


def read_json(path: Path, kind: str, *former_kinds: str) -> dict[str, Any]:
    problem = f"{path} is not a reshift {kind} file: it is not valid JSON"
    with restating(ValueError, RecursionError, before=f"{problem} (", after=")"):
        content = json.loads(path.read_bytes())
    named = content.get("format") if isinstance(content, dict) else None
    check_stamp(content, next((each for each in former_kinds if named == f"reshift-{each}"), kind), path)
    return content
