"""A labelled validation table and a target table, read side by side."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from reshift.cli.options import Reading, add_file
from reshift.cli.reading import PredictionsFile, Rows, with_classes_of_labels
from reshift.core.errors import InputError, restating, warn
from reshift.inputs.labels import read_labelled
from reshift.tables.table import Table
from reshift.tables.user_files import open_table


def add_sample_options(parser: ArgumentParser) -> None:
    add_file(parser, "--validation", "labelled predictions from before the shift", required=True)
    parser.add_argument(
        "--features",
        action="extend",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        default=[],
        metavar="COLUMNS",
        help="the model's inputs, as age,income or emb_*, in both tables; only they can confirm prior shift",
    )


@contextmanager
def open_samples(options: Namespace) -> Iterator[tuple[Rows, Rows]]:
    """The labelled validation rows, with their classes in the target's order; and the target's, whose file is open."""
    reading = Reading.of(options, options.by)
    with open_table(options.validation, reading.layout) as known, open_table(options.table, reading.layout) as unknown:
        if reading.weight:
            unknown.head.require(reading.weight, "--weight")
        # The target alone has the groups, and need not have labels. The validation rows need no weights.
        weight = reading.weight if reading.weight and known.head.find(reading.weight) is not None else None
        label = reading.label if unknown.head.find(options.label) is not None else None
        labelled = with_classes_of_labels(known, replace(reading, by={}, weight=weight))
        if weight != reading.weight:
            _refuse_other_weights(labelled, unknown.head, reading.weight)
            warn(f"{known.source} has no column {reading.weight!r}, so its rows count alike")
        features = _feature_names(labelled, options.features)
        valid = labelled.load(features)
        source = PredictionsFile(unknown, replace(reading, label=label), labelled.classes.labels or labelled.classes)
        try:
            target = source.load(features)
        except InputError as error:
            # A target's label column may hold a stand-in for "unknown". Any other fault comes up again.
            source.drop_labels()
            target = source.load(features)
            warn(f"no loss is reported: {error}")
        if missing := len(valid.table) - len(valid.predictions.values):
            warn(f"{known.source}: rows left out for a missing prediction: {missing:,}")
        predictions = read_labelled(valid.predictions, valid.labels, f"{known.source}: labels")[0]
        if not predictions.classes.one_column:
            predictions = predictions.matched_to(source.classes, f"{known.source}, against the target's")
        yield replace(valid, predictions=predictions), target


def naming_both(valid: Rows, target: Rows) -> AbstractContextManager[None]:
    return restating(InputError, before=f"{valid.table.source} and {target.table.source}: ")


def _refuse_other_weights(labelled: PredictionsFile, target: Table, weight: str | None) -> None:
    """Numbers that only the validation table has may be its weights, under another name."""
    head = labelled.file.head
    for column, name in labelled.free_columns.items():
        numbers = head.numbers_if_any(column)
        if name and target.find(name) is None and numbers.min() >= 0 and np.ptp(numbers) > 0:
            raise InputError(
                f"{head.source} has no column {weight!r}, but {name!r} may hold its weights; rename that "
                f"{weight!r}, or if its rows count alike, add a column {weight!r} of ones"
            )


def _feature_names(source: PredictionsFile, patterns: Sequence[str]) -> list[str]:
    """A name with * in it stands for all the free columns that fit it."""
    head = source.file.head
    names = []
    for pattern in patterns:
        free = source.free_columns.values() if head.find(pattern) is None else ()
        fitting = [name for name in free if name and fnmatchcase(name, pattern)]
        names += fitting or [head.names[head.require(pattern, "--features")]]
    return names
