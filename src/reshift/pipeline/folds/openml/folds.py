"""OpenML's prediction files as folds. An InputError gives the reason why one cannot be used."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.checks import MAX_CELLS, check_probs
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.inputs.columns import ClassColumns
from reshift.inputs.finding import agreement
from reshift.pipeline.folds.openml.datasets import NO_LABEL, parse_dataset
from reshift.pipeline.folds.openml.manifest import DatasetEntry
from reshift.pipeline.folds.openml.store import kept_file
from reshift.pipeline.folds.splitting import fold_columns, refuse_learning_curve, rows_by_fold
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.tables.arff import ArffFile
from reshift.tables.table import Table

PREFIX = "confidence."
# Two repeats over a million rows of eight classes.
MAX_RUN_CELLS = 30_000_000


class IncompleteRun(InputError):
    """Rows are missing, as they would be from a download that was cut short."""


def parse_run(
    file: bytes | Path, dataset: Dataset, model: str, min_agreement: float, max_cells: int = MAX_RUN_CELLS
) -> list[Fold]:
    table = ArffFile(file, "the predictions file").table(max_cells)
    refuse_learning_curve(table)
    found = _confidences(table, dataset.classes)
    rows = _dataset_rows(table, len(dataset.labels))
    labels = dataset.labels[rows]
    if (labels == NO_LABEL).any():
        raise InputError("it predicts rows that have no label in the dataset")
    predicted = _predicted_classes(found, labels)
    with found.located():
        probs = check_probs(found.values)
    if ((probs == 0) | (probs == 1)).all():
        raise InputError("its predictions are only 0 and 1")
    if (agreed := agreement(probs, predicted)) < min_agreement:
        raise InputError(
            f"its confidences are mislabelled: the predicted class is the most confident in only {agreed:.0%} of rows"
        )

    splitting = fold_columns(table)
    folds = [Fold(model, name, rows[part], probs[part]) for name, part in rows_by_fold(table, splitting).items()]
    for part in rows_by_fold(table, splitting[:-1]).values():
        distinct = len(np.unique(rows[part]))
        if distinct < len(part):
            raise InputError("it predicts a row twice within one repeat")
        cross_validated = bool(splitting) and np.ptp(table.numbers(splitting[-1])) > 0
        if cross_validated and distinct < (dataset.labels != NO_LABEL).sum():
            raise IncompleteRun(f"it is incomplete: its folds cover {distinct:,} of {len(dataset.labels):,} rows")
    return folds


def _confidences(table: Table, classes: list[str]) -> ClassColumns:
    """In the dataset's order of classes."""
    columns = {
        name.removeprefix(PREFIX).strip(): column for column, name in enumerate(table.names) if name.startswith(PREFIX)
    }
    if sorted(columns) != sorted(name.strip() for name in classes):
        raise InputError(f"its classes ({listed(list(columns))}) are not the dataset's ({listed(classes)})")
    ordered = [columns[name.strip()] for name in classes]
    return ClassColumns(table, ordered, classes, np.array([table.numbers(column) for column in ordered]).T)


def _dataset_rows(table: Table, count: int) -> Integers:
    column = table.find("row_id", "rowid")
    if column is None:
        raise InputError("the predictions file has no column row_id")
    rows = table.numbers(column)
    outside = (rows < 0) | (rows >= count) | (rows % 1 != 0)
    if outside.any():
        raise table.fault(int(outside.argmax()), [column], f"the dataset has no row {rows[outside][0]:g}")
    return rows.astype(int)


def _predicted_classes(found: ClassColumns, labels: Integers) -> Integers:
    """The truth column is only an alarm: labels come from the dataset. Some clients swapped the two columns."""
    predicted = found.labels(found.table.require("prediction", "in every OpenML run"))
    column = found.table.find("correct", "truth")
    if column is None or ((truth := found.labels(column)) == labels).all():
        return predicted
    if (predicted == labels).all():
        return truth
    raise InputError(
        f"its class names are shifted: its labels differ from the dataset's in {np.mean(truth != labels):.0%} of rows"
    )


def stored_dataset(store: Path, entry: DatasetEntry) -> Dataset:
    """The manifest's folds of one dataset, from files that are downloaded already."""

    def sound_file(checksum: str, what: str) -> Path:
        kept = kept_file(store, checksum)
        if kept is None:
            raise InputError(f"{store} lacks a sound copy of {what}; run again with --forcerun select_runs")
        return kept

    name = f"{entry.name} (data {entry.dataset_id}, {entry.target})"
    dataset = parse_dataset(sound_file(entry.sha256, name), name, entry.target, entry.ignore)
    folds = []
    for run in entry.runs:
        # What a manifest lists was accepted once, and is not judged again.
        file, model = sound_file(run.sha256, f"run {run.run_id}"), f"{run.flow} (run {run.run_id})"
        parsed = parse_run(file, dataset, model, min_agreement=0, max_cells=MAX_CELLS)
        if missing := set(run.folds) - {fold.name for fold in parsed}:
            raise InputError(f"the manifest lists fold {min(missing)} of run {run.run_id}, which has no such fold")
        folds += [fold for fold in parsed if fold.name in run.folds]
    return replace(dataset, folds=folds)
