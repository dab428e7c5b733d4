"""A user's own logits for the label-shift study: a table for each model, with a column for each class."""

import logging
from pathlib import Path

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed
from reshift.inputs.finding import labelled_columns
from reshift.studies.label_shift.data.stored import Pools
from reshift.studies.label_shift.settings import OwnLogits
from reshift.tables.user_files import read_table

log = logging.getLogger(__name__)


def read_own_logits(own: OwnLogits, models: int) -> Pools:
    """Classes are in the order of the first file's columns."""
    if len(own.validation) > models:
        log.warning("only the first %d of %d models are used (label_shift.models)", models, len(own.validation))
    classes: list[str] = []
    valid = _pool(own.validation[:models], own.label, classes)
    test = _pool(own.test[:models], own.label, classes) if own.test else ()
    return Pools(*valid, *test)


def _pool(paths: list[str], label: str, classes: list[str]) -> tuple[Floats, Integers]:
    logits, labels = zip(*(_one_model(Path(path).expanduser(), label, classes) for path in paths), strict=True)
    for path, own in zip(paths, labels, strict=True):
        if not np.array_equal(own, labels[0]):
            raise InputError(f"{path}: its labels differ from those of {paths[0]}; the models must share their rows")
    return np.array(logits), labels[0]


def _one_model(path: Path, label: str, classes: list[str]) -> tuple[Floats, Integers]:
    """The first file to be read fills in `classes`."""
    table = read_table(path)
    found, labels = labelled_columns(table, table.require(label, "label, under label_shift.logits"), logits=True)
    if not classes:
        classes += found.classes
    places = map(NameIndex(found.classes).find_class, classes)
    order = [place for place in places if place is not None]
    if not len(set(order)) == len(classes) == len(found.classes):
        raise InputError(f"{path}: its classes ({listed(found.classes)}) are not the first file's ({listed(classes)})")
    values = found.values[:, order]
    if not np.isfinite(values).all():
        raise table.fault(int(np.isfinite(values).all(1).argmin()), found.columns, "a logit is missing")
    if values.min() >= 0 and np.allclose(values.sum(1), 1, atol=0.02):
        raise InputError(f"{path} holds probabilities, as its rows sum to 1; give logits, such as their logarithms")
    return values, np.argsort(order)[labels]
