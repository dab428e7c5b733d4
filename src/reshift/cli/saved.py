"""A saved correction meets a table: how to read it, and which column is which class."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from reshift.cli.options import Reading
from reshift.cli.reading import PredictionsFile
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Unknown
from reshift.inputs.matching import positions_of


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="from --save of any command, or from Python's save")
    parser.add_argument(
        "--by",
        action="append",
        metavar="COLUMN",
        help="the column of groups, if its name is not the saved one; repeat it for overlapping groups",
    )


def add_unknown_option(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--unknown",
        type=str.lower,
        choices=get_args(Unknown),
        help="what a row gets if its group was not seen at fitting: an error, no adjustment, or the overall one "
        f"(default: {default})",
    )


def reading_for(correction: Correction, reading: Reading, headings: Sequence[str] = ()) -> Reading:
    """With the saved column, unless the user has named another. `headings` are the table's."""
    reading = replace(reading, logits=correction.logits, classes_are_saved=True)
    column = correction.heading if correction.heading in headings and not reading.column else correction.column
    if not column or reading.columns or reading.column not in (None, column):
        return reading
    positive = reading.positive or (correction.class_names[1] if correction.classes else None)
    return replace(reading, column=column, positive=positive, same_class=True)


def order_in(source: PredictionsFile, names: list[str]) -> list[int]:
    """Which of the saved classes each of the table's is."""
    if not source.classes.one_column:
        return positions_of(source.classes, names, f"{source.file.source}, against the saved correction's columns")
    return [0, 1] if source.classes.require_sides(names, source.file.source)[1] else [1, 0]
