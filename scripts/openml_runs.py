"""Choose runs on OpenML, and make folds of them."""

from pathlib import Path
from typing import Any

from reshift.pipeline.folds.openml.folds import stored_dataset
from reshift.pipeline.folds.openml.manifest import DatasetEntry
from reshift.pipeline.folds.openml.steps import check_routes, list_tasks, select_runs
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.folds.stored import write_dataset
from reshift.pipeline.scripting import run_script


def check_openml(config: dict[str, Any]) -> None:
    """Try each of OpenML's routes once, and say which work."""
    check_routes(OpenML(**config["openml"]))


def fetch_tasks(tasks: Path, limits: dict[str, Any], config: dict[str, Any]) -> None:
    """List OpenML's tasks."""
    list_tasks(OpenML(**config["openml"] | limits), tasks)


def fetch_runs(
    tasks: list[Path],
    manifest: Path,
    skipped: Path,
    limits: dict[str, Any],
    choice: dict[str, Any],
    store: Path,
    seed: int,
    config: dict[str, Any],
) -> None:
    """Choose OpenML runs, download them, and write the manifest."""
    settings = OpenML(**config["openml"] | limits | choice)
    given = Path(settings.manifest).expanduser() if settings.manifest else None
    select_runs(settings, seed, store, tasks[0] if tasks else None, given, manifest, skipped)


def fold_openml(folds: Path, entry: DatasetEntry, store: Path) -> None:
    """Make folds of one dataset's downloaded runs."""
    write_dataset(folds, stored_dataset(store, entry))


run_script(globals())
