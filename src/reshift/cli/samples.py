"""A labelled validation table and a target table, read side by side."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from reshift.cli.options import Reading
from reshift.cli.reading import PredictionsFile, TableRows, with_classes_of_labels
from reshift.core.errors import InputError, warn
from reshift.inputs.matching import NO_LABEL, positions_of
from reshift.tables.table import Table
from reshift.tables.user_files import open_table


@contextmanager
def open_samples(
    validation: Path, target: Path, reading: Reading, features: Sequence[str] = ()
) -> Iterator[tuple[TableRows, PredictionsFile, TableRows]]:
    """The labelled validation rows, the open target and its rows. Both have the target's order of classes.

    The target alone has the groups, and need not have labels. The validation rows need no weights.
    """
    with open_table(validation, reading.layout) as known, open_table(target, reading.layout) as unknown:
        if reading.weight:
            unknown.head.require(reading.weight, "--weight")
        weight = reading.weight if reading.weight and known.head.find(reading.weight) is not None else None
        labelled = with_classes_of_labels(known, replace(reading, by=(), weight=weight))
        if weight != reading.weight:
            _refuse_other_weights(labelled, unknown.head, reading.weight)
            warn(f"{known.source} has no column {reading.weight!r}, so its rows count alike")
        names = _feature_names(labelled, features)
        valid = labelled.load(names)
        classes = labelled.classes.labels or labelled.classes
        label = reading.label if unknown.head.find(str(reading.label)) is not None else None
        source = PredictionsFile(unknown, replace(reading, label=label), classes)
        try:
            rows = source.load(names)
        except InputError as error:
            # A target's label column may hold a stand-in for "unknown". Any other fault comes up again.
            source.drop_labels()
            rows = source.load(names)
            warn(f"no loss is reported: {error}")
        yield _labelled_rows(valid, positions_of(source.classes, labelled.classes, unknown.source)), source, rows


def _refuse_other_weights(labelled: PredictionsFile, target: Table, weight: str | None) -> None:
    """Numbers that only the validation table has may be its weights, under another name."""
    head = labelled.file.head
    for column, name in enumerate(head.names):
        if name and column not in labelled.columns_in_use and target.find(name) is None:
            numbers = head.numbers_if_any(column)
            if numbers.min() >= 0 and np.ptp(numbers) > 0:
                raise InputError(
                    f"{head.source} has no column {weight!r}, but {name!r} may hold its weights; rename that "
                    f"{weight!r}, or if its rows count alike, add a column {weight!r} of ones"
                )


def _feature_names(source: PredictionsFile, patterns: Sequence[str]) -> list[str]:
    """A name with * in it stands for all the free columns that fit it."""
    head = source.file.head
    free = [name for column, name in enumerate(head.names) if name and column not in source.columns_in_use]
    names = []
    for pattern in patterns:
        fitting = [name for name in free if fnmatchcase(name, pattern)] if head.find(pattern) is None else []
        names += fitting or [head.names[head.require(pattern, "--features")]]
    return list(dict.fromkeys(names))


def _labelled_rows(valid: TableRows, order: list[int]) -> TableRows:
    assert valid.labels is not None
    known = np.flatnonzero(valid.labels != NO_LABEL)
    if left_out := valid.missing + len(valid) - len(known):
        warn(f"{valid.found.table.source}: rows left out for a missing label or prediction: {left_out:,}")
    labels, valid = np.argsort(order)[valid.labels[known]], valid.take(known)
    classes = [valid.found.classes[place] for place in order]
    return replace(valid, found=replace(valid.found, classes=classes, values=valid.values[:, order]), labels=labels)
