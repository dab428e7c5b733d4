"""Each source's units of work, by a name that is safe in a path. A unit gives one file of folds."""

import hashlib
import re
import time
from collections.abc import Collection, Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from reshift.core.errors import InputError
from reshift.pipeline.folds.corpus_tasks import corpus_tasks
from reshift.pipeline.folds.openml.manifest import read_manifest
from reshift.pipeline.folds.settings import Corpus
from reshift.pipeline.ownership import output_folder
from reshift.pipeline.schema import EXPANDED
from reshift.pipeline.settings import Settings

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".arff", ".jsonl", ".xlsx")
COMPRESSED = (".gz", ".bz2", ".zst")
# Few enough that starting the jobs costs little beside a quick adjuster, and enough to share out a slow one.
BATCHES = 8


class OwnTable(NamedTuple):
    path: Path
    # In the results, if it joins the corpus. The prefix keeps it apart from the corpus's datasets.
    name: str | None


def in_batches(units: Iterable[str]) -> list[list[str]]:
    ordered = sorted(units)
    return [ordered[first::BATCHES] for first in range(min(BATCHES, len(ordered)))]


def corpus_units(corpus: Corpus) -> dict[str, dict[str, Any]]:
    tasks = corpus_tasks()
    names = corpus.datasets or [name for name, task in tasks.items() if task.corpus in corpus.corpora]
    return {re.sub(r"\W", "-", name): asdict(tasks[name]) for name in sorted(names)}


def own_tables(settings: Settings) -> dict[str, OwnTable]:
    """The user's tables that the source takes, from a folder and its subfolders."""
    if settings.section_of_tables is None:
        return {}
    key = f"{settings.section_of_tables}.folder"
    given = getattr(settings, settings.section_of_tables).folder
    if given is None:
        raise InputError(f"config key {key}: this source needs a folder of tables")
    folder = Path(given).expanduser()
    if not folder.is_dir():
        raise InputError(f"config key {key}: {folder} is not a folder")
    if output_folder(settings).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"config key {key}: {folder} would hold the results too; give the tables their own folder")
    paths = {path.relative_to(folder).as_posix(): path for path in tables_in(folder)}
    if not paths:
        raise InputError(f"config key {key}: {folder} holds no {', '.join(TABLE_SUFFIXES)} file")
    if settings.source == "corpus":
        return {f"own-{_safe_name(name)}": OwnTable(path, f"own/{name}") for name, path in paths.items()}
    return {_safe_name(name): OwnTable(path, None) for name, path in paths.items()}


def tables_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if _is_table(path.relative_to(folder)) and path.is_file()]


def _is_table(path: Path) -> bool:
    # Hidden files, and the lock files of spreadsheets.
    if any(part.startswith((".", "~$")) for part in path.parts):
        return False
    unpacked = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
    return unpacked.suffix.lower() in TABLE_SUFFIXES


def openml_units(manifest: str) -> dict[str, dict[str, Any]]:
    return _manifest_units(Path(manifest), repr(stamps([Path(manifest)])))


@cache
def _manifest_units(manifest: Path, stamp: str) -> dict[str, dict[str, Any]]:
    return {_safe_name(f"{entry.dataset_id} {entry.target}"): asdict(entry) for entry in read_manifest(manifest)}


def _safe_name(name: str) -> str:
    """Users' names never reach a path or a command. The hash keeps apart those that differ in odd characters."""
    digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')[:60]}-{digest}"


def as_inputs(paths: Collection[Path]) -> list[str]:
    """A file is followed by its stamp alone if Snakemake would expand its name, or refuse its date in the future."""
    dated_ahead = {path for path in paths if path.exists() and path.stat().st_mtime > time.time()}
    return [str(path) for path in paths if path not in dated_ahead and not EXPANDED.search(str(path))]


def stamps(paths: Iterable[Path]) -> list[list[int] | None]:
    """Size and time of change. Unlike Snakemake's own test, they also tell when an older file is put back."""
    return [[path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else None for path in paths]
