"""Choose runs on OpenML, and make folds of them."""

from pathlib import Path
from typing import Any

from reshift.pipeline.folds.openml.check import check_service
from reshift.pipeline.folds.openml.folds import stored_dataset
from reshift.pipeline.folds.openml.manifest import DatasetEntry
from reshift.pipeline.folds.openml.steps import list_tasks, select_runs  # noqa: F401 (the rules of these names)
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.folds.stored import write_dataset
from reshift.pipeline.scripting import run_script


def check_openml(config: dict[str, Any]) -> None:
    check_service(OpenML(**config["openml"]))


def fold_openml(folds: Path, entry: DatasetEntry, store: Path) -> None:
    write_dataset(folds, stored_dataset(store, entry))


run_script(globals())
