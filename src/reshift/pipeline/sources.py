"""The sources of folds, as a plan sees them: units of work, and the stage that turns each into folds."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reshift.core.errors import InputError
from reshift.sources.corpus_tasks import corpus_tasks
from reshift.storage.manifest import read_manifest

if TYPE_CHECKING:
    from reshift.settings import Settings

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".arff")


@dataclass(frozen=True)
class Source:
    stage: str
    config_keys: tuple[str, ...]
    # Given the settings and OpenML's manifest: what each job is about, by a name that is safe in a path.
    items: Callable[[Settings, Path | None], dict[str, Any]]


def file_name(name: str) -> str:
    """Users' names never reach a path or a command. The hash keeps apart those that differ in odd characters."""
    digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')[:60]}-{digest}"


def stamps(paths: Iterable[Path]) -> list[list[int] | None]:
    """Size and time of change. Unlike Snakemake's own test, they also tell when an older file is put back."""
    return [[path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else None for path in paths]


def _corpus_items(settings: Settings, manifest: Path | None) -> dict[str, Any]:
    tasks = corpus_tasks()
    return {re.sub(r"\W", "-", name): asdict(tasks[name]) for name in sorted(settings.corpus.datasets or tasks)}


def _file_items(settings: Settings, manifest: Path | None) -> dict[str, Any]:
    if settings.files.folder is None:
        raise InputError("config key files.folder: the source 'files' needs a folder of prediction tables")
    folder = Path(settings.files.folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"config key files.folder: {folder} is not a folder")
    if output_folder(settings).resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"config key files.folder: {folder} would hold the results too; give the tables their own folder"
        )
    tables = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.suffix.lower() in TABLE_SUFFIXES]
    # Hidden files, and the lock files of spreadsheets.
    tables = [path for path in tables if not any(part.startswith((".", "~$")) for part in path.parts)]
    if not tables:
        raise InputError(f"config key files.folder: {folder} holds no {', '.join(TABLE_SUFFIXES)} file")
    return {file_name(path.as_posix()): {"path": path.as_posix(), "stamp": stamps([folder / path])} for path in tables}


def _openml_items(settings: Settings, manifest: Path | None) -> dict[str, Any]:
    assert manifest is not None
    store = str(download_folder(settings))
    return {
        file_name(f"{entry.dataset_id} {entry.target}"): {"store": store, "entry": asdict(entry)}
        for entry in read_manifest(manifest)
    }


def output_folder(settings: Settings) -> Path:
    default = Path("results") if settings.source == "corpus" else Path("results", settings.source)
    return default if settings.output is None else Path(settings.output).expanduser()


def download_folder(settings: Settings) -> Path:
    return output_folder(settings) / "downloads"


SOURCES = {
    "corpus": Source(
        "corpus_folds",
        ("seed", "corpus.learners", "corpus.folds", "corpus.min_class_rows", "corpus.max_rows"),
        _corpus_items,
    ),
    "openml": Source("openml_folds", (), _openml_items),
    "files": Source("file_folds", ("files",), _file_items),
}
