"""Folds from a user's own table of predictions."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from reshift.core.checks import check_probs
from reshift.core.errors import InputError
from reshift.sources.splitting import agreement, fold_columns, refuse_learning_curve, rows_by_fold
from reshift.storage.folds import Dataset, Fold
from reshift.storage.predictions import labelled_columns
from reshift.storage.user_files import read_table

if TYPE_CHECKING:
    from reshift.settings import Files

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
    features = [table.require(name, "the key files.features") for name in settings.features]

    found, labels = labelled_columns(table, label, [*splitting, *features])
    if len(found.classes) > MAX_CLASSES:
        raise InputError(f"{table.source} has {len(found.classes):,} classes; the pipeline takes {MAX_CLASSES:,}")
    with found.located():
        probs = check_probs(found.values)
    prediction = table.find("prediction") if from_openml else None
    if prediction is not None and agreement(probs, labels) == 1 > agreement(probs, found.labels(prediction)):
        log.warning("%s: the prediction and the truth are swapped, as some OpenML clients wrote them", table.source)
        labels = found.labels(prediction)

    values = np.array([table.numbers(column, missing_allowed=True) for column in features])
    folds = [Fold(relative.name, name, rows, probs[rows]) for name, rows in rows_by_fold(table, splitting).items()]
    name = relative.parent.as_posix() if len(relative.parts) > 1 else relative.stem
    return Dataset(name, found.classes, labels, values.reshape(len(features), len(table)).T, folds)
