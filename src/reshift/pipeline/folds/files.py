"""Folds from a user's own table of predictions."""

import logging
from pathlib import Path

import numpy as np

from reshift.core.checks import check_probs
from reshift.core.errors import InputError
from reshift.inputs.finding import labelled_columns
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.swapped import swapped_truth
from reshift.pipeline.folds.settings import Files
from reshift.pipeline.folds.splitting import fold_columns, refuse_learning_curve, rows_by_fold
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.tables.table import Table
from reshift.tables.user_files import read_table

# The studies keep 28 shifted copies of a fold's labels, and solve k×k systems for each.
MAX_CLASSES = 1_000
log = logging.getLogger(__name__)


def read_predictions(relative: Path, settings: Files) -> Dataset:
    """A file in a subfolder is one model of the dataset that the subfolder names."""
    table = read_table(Path(str(settings.folder)).expanduser() / relative, settings.encoding)
    from_openml = table.find("row_id", "rowid") is not None and any(
        name.lower().startswith("confidence.") for name in table.names
    )
    label = table.find(settings.label, "correct", "truth") if from_openml else None
    if label is None:
        label = table.require(settings.label, "the key files.label")
    if from_openml:
        refuse_learning_curve(table)
    named_fold = settings.fold is not None and not (
        from_openml and table.find(settings.fold) in (None, *fold_columns(table))
    )
    splitting = [table.require(str(settings.fold), "the key files.fold")] if named_fold else fold_columns(table)
    features = _feature_columns(table, settings.features)

    found, labels = labelled_columns(table, label, [*splitting, *features], missing_allowed=True)
    complete = (labels != NO_LABEL) & ~np.isnan(found.values[:, 0])
    if not complete.any():
        raise InputError(f"{table.source} has no row with both a label and a prediction")
    if not complete.all():
        log.warning("%s: rows left out for want of a label or a prediction: %d", table.source, (~complete).sum())
        table, labels = table.filter(complete), labels[complete]
        found = found.in_piece(table)
    if len(found.classes) > MAX_CLASSES:
        raise InputError(f"{table.source} has {len(found.classes):,} classes; the pipeline takes {MAX_CLASSES:,}")
    with found.located():
        probs = check_probs(found.values)
    if from_openml and (truth := swapped_truth(found, label)) is not None:
        log.warning("%s: the prediction and the truth are swapped, as some OpenML clients wrote them", table.source)
        labels = found.labels(truth)

    values = np.array([table.numbers(column, missing_allowed=True) for column in features])
    folds = [Fold(relative.name, name, rows, probs[rows]) for name, rows in rows_by_fold(table, splitting).items()]
    name = relative.parent.as_posix() if len(relative.parts) > 1 else relative.stem
    return Dataset(name, found.classes, labels, values.reshape(len(features), len(table)).T, folds)


def _feature_columns(table: Table, names: list[str]) -> list[int]:
    """Those of the named features that this file has."""
    columns = []
    for name in names:
        column = table.find(name)
        if column is None:
            log.warning(
                "%s has no column %r (the key files.features); %s", table.source, name, table.index.advice(name)
            )
        else:
            columns.append(column)
    return columns
