"""Choose runs on OpenML, and make folds of them."""

from pathlib import Path
from typing import Any

from reshift.pipeline.folds.openml import steps
from reshift.pipeline.folds.openml.check import check_service
from reshift.pipeline.folds.openml.folds import stored_dataset
from reshift.pipeline.folds.openml.manifest import DatasetEntry
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.folds.stored import write_dataset
from reshift.pipeline.scripting import run_script


def check_openml(config: dict[str, Any]) -> None:
    """Try each of OpenML's routes once, and say which work."""
    check_service(OpenML(**config["openml"]))


def list_tasks(tasks: Path, config: dict[str, Any]) -> None:
    """List OpenML's tasks."""
    steps.list_tasks(OpenML(**config["openml"]), tasks)


def select_runs(
    tasks: list[Path], manifest: Path, skipped: Path, store: Path, seed: int, config: dict[str, Any]
) -> None:
    """Choose OpenML runs, download them, and write the manifest."""
    steps.select_runs(OpenML(**config["openml"]), seed, store, tasks, manifest, skipped)


def fold_openml(folds: Path, entry: DatasetEntry, store: Path) -> None:
    """Make folds of one dataset's downloaded runs."""
    write_dataset(folds, stored_dataset(store, entry))


run_script(globals())
