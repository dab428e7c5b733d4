"""Make folds from the corpus, or from a user's tables."""

from pathlib import Path
from typing import Any

from reshift.pipeline.folds.corpus import load_task
from reshift.pipeline.folds.corpus_tasks import CorpusTask
from reshift.pipeline.folds.cross_validation import cross_validate
from reshift.pipeline.folds.datasets import read_raw
from reshift.pipeline.folds.files import read_predictions
from reshift.pipeline.folds.settings import CrossValidation, Datasets, Files
from reshift.pipeline.folds.stored import write_dataset
from reshift.pipeline.scripting import run_script


def fold_corpus(
    folds: Path, task: CorpusTask, downloads: Path, cross_validation: CrossValidation, seed: int, config: dict[str, Any]
) -> None:
    # A table is pinned by its checksum, so no result depends on its folder.
    raw = load_task(task, config["corpus"]["tables_folder"], downloads)
    write_dataset(folds, cross_validate(raw, cross_validation, seed))


def fold_dataset(
    path: Path, folds: Path, datasets: Datasets, cross_validation: CrossValidation, seed: int, name: str | None = None
) -> None:
    raw = read_raw(path, datasets)
    write_dataset(folds, cross_validate(raw._replace(name=name or raw.name), cross_validation, seed))


def fold_predictions(path: Path, folds: Path, files: Files) -> None:
    write_dataset(folds, read_predictions(path, files))


run_script(globals())
