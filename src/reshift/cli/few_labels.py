"""What the commands that learn from a table's own labels share."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from reshift.api.recalibrating import Recalibrator
from reshift.cli.options import Reading, add_reading_options
from reshift.cli.reading import PredictionsFile, TableRows, with_classes_of_labels
from reshift.inputs.classes import Classes
from reshift.inputs.predictions import Predictions
from reshift.tables.user_files import open_table


def add_few_labels_options(parser: ArgumentParser) -> None:
    add_reading_options(parser, "the true classes of some random rows; blank for the others", label_required=True)
    parser.add_argument(
        "--trust-labels",
        action="store_true",
        help="vouch that the labels are right, and of rows chosen at random or by their predictions alone",
    )


@contextmanager
def open_labelled(path: Path, reading: Reading) -> Iterator[PredictionsFile]:
    with open_table(path, reading.layout) as file:
        yield with_classes_of_labels(file, reading)


def predictions_and_labels(source: PredictionsFile, rows: TableRows) -> tuple[Predictions, Any]:
    """As Python's functions take them. Beside one column, the classes go by their labels and not by its heading."""
    names = source.class_names
    return replace(rows.predictions, classes=Classes.of(names, stated=True)), rows.named_labels(names)


def as_saved(fitted: Recalibrator, source: PredictionsFile) -> Recalibrator:
    """Under the names that the table's columns give the classes, which hold whatever later labels are called."""
    return Recalibrator._of(replace(fitted._current(), classes=list(source.classes)))
