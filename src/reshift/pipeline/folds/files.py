"""Folds from a user's own table of predictions."""

import logging
from pathlib import Path

import numpy as np

from reshift.core.checks import check_probs
from reshift.core.errors import InputError
from reshift.inputs.finding import labelled_columns, swapped_truth
from reshift.inputs.matching import NO_LABEL
from reshift.pipeline.folds.settings import Files
from reshift.pipeline.folds.splitting import fold_columns, refuse_learning_curve, rows_by_fold
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.tables.user_files import read_table

# The studies keep 28 shifted copies of a fold's labels, and solve k×k systems for each.
MAX_CLASSES = 1_000
log = logging.getLogger(__name__)


def read_predictions(path: Path, settings: Files) -> Dataset:
    """A file in a subfolder is one model of the dataset that the subfolder names."""
    table = read_table(path, settings.encoding)
    has_confidences = any(name.lower().startswith("confidence.") for name in table.names)
    from_openml = has_confidences and table.find("row_id", "rowid") is not None
    label, splitting = None, fold_columns(table)
    # OpenML's files need no keys, so that they can share a folder with others.
    if from_openml:
        refuse_learning_curve(table)
        label = table.find(settings.label, "correct", "truth")
    if label is None:
        label = table.require(settings.label, "the key files.label")
    if settings.fold is not None and not (from_openml and table.find(settings.fold) in (None, *splitting)):
        splitting = [table.require(settings.fold, "the key files.fold")]
    features = []
    for name in settings.features:
        if (column := table.find(name)) is None:
            log.warning("%s has no column %r (the key files.features); %s", path, name, table.index.advice(name))
        else:
            features.append(column)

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

    relative = path.relative_to(Path(str(settings.folder)).expanduser())
    values = np.array([table.numbers(column, missing_allowed=True) for column in features])
    folds = [Fold(relative.name, name, rows, probs[rows]) for name, rows in rows_by_fold(table, splitting).items()]
    name = relative.parent.as_posix() if len(relative.parts) > 1 else relative.stem
    return Dataset(name, found.classes, labels, values.reshape(len(features), len(table)).T, folds)
