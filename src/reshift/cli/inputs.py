"""The options and table columns that the correcting commands share."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed, plain
from reshift.storage.predictions import ClassColumns, positive_column
from reshift.storage.table import Table

POSITIVE, NEGATIVE = {"1", "true", "yes"}, {"0", "-1", "false", "no"}


def add_command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    return commands.add_parser(
        name, help=summary, description=summary, epilog=f"example: {example}", allow_abbrev=False
    )


def add_shared_options(parser: argparse.ArgumentParser, label_help: str, *, label_required: bool = False) -> None:
    parser.add_argument("table", type=Path, help="predictions as CSV, TSV, Parquet or ARFF; - is standard input")
    parser.add_argument("-o", "--output", type=Path, help="a .csv, .tsv or .parquet file; - is standard output")
    parser.add_argument("--label", metavar="COLUMN", required=label_required, help=label_help)
    parser.add_argument("--column", help="the one probability column, for two classes")
    parser.add_argument("--positive", metavar="CLASS", help="the class that --column is the probability of")
    parser.add_argument("--encoding", default="utf-8", help="of text files (default: utf-8)")
    parser.add_argument("--json", action="store_true", help="print the summary to standard output, as JSON")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the summary to a .png, .pdf or .svg file")


def one_column(table: Table, name: str, positive: str | None) -> ClassColumns:
    column = table.require(name, "--column")
    positive = positive or table.names[column]
    return positive_column(table, column, [f"not {positive}", positive])


def positive_among(names: Sequence[str], positive: str) -> int | None:
    """Which of two names is the positive class, if it is sure. -1 says that neither is."""
    found = NameIndex(names).find_class(positive)
    if found is None and all(plain(name) in POSITIVE | NEGATIVE for name in names):
        return next((place for place, name in enumerate(names) if plain(name) in POSITIVE), -1)
    return found


def labels_of(found: ClassColumns, column: int) -> Integers:
    if len(found.columns) > 1:
        return found.labels(column)
    values, codes = found.table.categories(column)
    distinct = list(dict.fromkeys(map(plain, values)))
    merged = np.array([distinct.index(plain(value)) for value in values[:1000]])
    if len(distinct) > 2:
        third = int((merged == 2).argmax())
        problem = f"{values[third]!r:.60} is a third class, but --column stands for two"
        raise found.table.fault(int((codes == third).argmax()), [column], problem)
    positive = positive_among(distinct, found.classes[1])
    if positive is None:
        raise InputError(f"{found.table.source}: say which of the labels {listed(values)} is positive, with --positive")
    return (merged[codes] == positive).astype(int)


def rows_by_group(
    table: Table, by: str | None, known: Sequence[Any], where: object
) -> Iterator[tuple[Any, Integers | slice]]:
    """Each known group that has rows, with those rows. Without a column to group by, all rows are the group None."""
    if by is None:
        yield None, slice(None)
        return
    column = table.require(by, "the groups")
    values, codes = table.categories(column)
    index = NameIndex(known)
    matches = [index.matches(value) for value in values]
    for place, found in enumerate(matches):
        if len(found) != 1:
            problem = f"{where} has no group {values[place]!r:.60}; {index.advice(values[place])}"
            raise table.fault(int((codes == place).argmax()), [column], problem)
    groups = np.array(matches)[codes, 0]
    parts = np.split(groups.argsort(kind="stable"), np.bincount(groups, minlength=len(known)).cumsum()[:-1])
    yield from ((group, rows) for group, rows in zip(known, parts, strict=True) if len(rows))
