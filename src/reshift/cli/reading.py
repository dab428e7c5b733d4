"""A table's columns as the arguments of Python's functions, and their faults restated by file, row and column."""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reshift.cli.columns import choose_columns, classes_in, classes_of
from reshift.cli.options import Reading, listed_columns
from reshift.core.arrays import Floats, Integers, rows_by_code
from reshift.core.caching import cached_property
from reshift.core.checks import check_each_weight, check_size
from reshift.core.errors import ConvergenceError, GroupError, InputError, RowError, warn
from reshift.inputs.finding import classes_in_labels, swapped_truth
from reshift.inputs.groups import read_grouping
from reshift.inputs.labels import LabelReader
from reshift.inputs.predictions import Container, Predictions
from reshift.inputs.rows import read_categories
from reshift.inputs.scores import misreading
from reshift.inputs.words import meaning
from reshift.tables.table import Table, any_match, joined, unquoted
from reshift.tables.user_files import TableFile, open_table

GROUPED_ROWS, GROUPED_BYTES = 100_000, 8_000_000


@dataclass(frozen=True)
class Rows:
    """A table or a piece of it. Beside the predictions, each column has a cell for every row, as in Python."""

    source: "PredictionsFile"
    table: Table
    predictions: Predictions
    weights: Floats | None
    # The cells of the labels and the groups, by the number of their column.
    texts: dict[int, pa.DictionaryArray]
    features: dict[str, Any] | None = None

    @property
    def labels(self) -> pa.DictionaryArray | None:
        return None if self.source.label is None else self.texts[self.source.label]

    @property
    def by(self) -> dict[Any, dict[str, pa.DictionaryArray]]:
        """For each grouping, its one column or those that are crossed."""
        groupings = self.source.groupings.items()
        return {by: {name: self.texts[column] for name, column in columns.items()} for by, columns in groupings}

    @property
    def predicted(self) -> Integers | slice:
        """The rows that have a prediction."""
        present = self.predictions.container.present
        return slice(None) if present is None else present

    @property
    def named_predictions(self) -> Predictions:
        """For results that name a lone column's classes by their labels, and not by its heading."""
        return replace(self.predictions, classes=replace(self.source.classes, names=tuple(self.source.class_names)))

    def members(self, by: str, most: int) -> dict[Any, Integers]:
        """Each group's places among the predictions, in the order in which the groups first appear."""
        with self.located():
            grouping, codes = read_grouping(self.predictions, self.by[by], most)
        members = zip(grouping.groups, rows_by_code(codes, len(grouping.groups)), strict=True)
        return dict(sorted(members, key=lambda each: each[1][0]))

    @contextmanager
    def located(self, *, by_file: bool = True, **arguments: list[int]) -> Iterator[None]:
        """Restate a row's fault by file, row and column, and any other `by_file`. `arguments` name further columns."""
        groupings = {by: list(columns.values()) for by, columns in self.source.groupings.items()}
        arguments |= dict.fromkeys(("by", "period"), next(iter(groupings.values()), []))
        with replace(self.source.found, table=self.table).located():
            try:
                yield
            except RowError as error:
                columns = arguments.get(error.what)
                if isinstance(error, GroupError):
                    columns = groupings.get(error.by, arguments["by"])
                if columns:
                    raise self.table.fault(error.row, columns, error.problem) from None
                raise
            except (InputError, ConvergenceError) as error:
                if by_file:
                    raise InputError(f"{self.table.source}: {error}") from None
                raise


class PredictionsFile:
    """An open table, with its columns chosen. `classes` are those that they are looked for by."""

    def __init__(self, file: TableFile, reading: Reading, classes: Sequence[str] | None) -> None:
        self.file, self.reading, self._known_classes = file, reading, classes or ()
        head = file.head
        self.label = None if reading.label is None else head.require(reading.label, "--label")
        self.weight = None if reading.weight is None else head.require(reading.weight, "--weight")
        self.groupings = {by: _group_columns(head, names) for by, names in reading.by.items()}
        grouped = [column for columns in self.groupings.values() for column in columns.values()]
        self.found = choose_columns(head, reading, classes, [self.label, self.weight, *grouped])
        self.classes = classes_of(self.found, reading)
        first = self._predictions(head, self.found.values)
        # Later rows are written as they come. Rows to fit on are judged once they are all read.
        if reading.classes_are_saved:
            self._refuse_misreading(first)
        self._labels = LabelReader(replace(self.classes, labels=tuple(self._known_classes)), head.source)
        self.was_loaded = False
        if self.label is not None and (truth := swapped_truth(self.found, self.label)) is not None:
            warn(
                f"{head.source}: {head.names[self.label]!r} holds the predictions and {head.names[truth]!r} the "
                "truth, swapped as some OpenML clients wrote them; the labels are read from the latter"
            )
            self.label = truth
        in_use = {*self.found.columns, self.label, self.weight, *grouped}
        self.free_columns = {column: name for column, name in enumerate(head.names) if column not in in_use}
        self._text_columns = grouped if self.label is None else [*grouped, self.label]

    @cached_property
    def class_names(self) -> list[str]:
        """The classes, for a column of decisions. A lone column's go by the shares or labels, or are 0 and 1."""
        classes = self.classes
        if not classes.one_column or classes.stated[0]:
            return list(classes)
        labels = [] if self.label is None else classes_in(self.file.head, self.label)
        for names in (self._known_classes, labels):
            if len(names) == 2 and names[0] != classes[0] and (sides := classes.sides(names)):
                return [names[sides.index(side)] for side in (False, True)]
        if classes.stated[1]:
            return list(classes)
        return ["1", "0"] if meaning(classes.heading) is False else ["0", "1"]

    def batches(self, features: Collection[int] = ()) -> Iterator[Rows]:
        # An empty row stands for a missing prediction only if the table holds nothing else to line its rows up by.
        keep_empty = len(self.found.columns) == len(self.file.head.names)
        numeric = list(features) if self.weight is None else [*features, self.weight]
        predicted = 0
        for piece in _with_progress(_lengthened(self.file.pieces()) if self.groupings else self.file.pieces()):
            found = self.found.in_piece(piece)
            if not keep_empty and np.isnan(found.values[:, 0]).any():
                found = self.found.in_piece(piece.without_empty_rows())
            table, predictions = found.table, self._predictions(found.table, found.values)
            if numeric and table.dialect and any_match(table.text(found.columns[0]), ","):
                for column in numeric:
                    table.refuse_thousands_points(column)
            texts = {column: table.text(column).combine_chunks().dictionary_encode() for column in self._text_columns}
            predicted += len(predictions.values)
            yield Rows(self, table, predictions, self._weights(table, found.values), texts)
        if not predicted:
            raise InputError(f"{self.file.source} has no row with a prediction")
        self._labels.finish()

    def load(self, features: Sequence[str] = ()) -> Rows:
        """All the rows, and of the columns only those that are needed."""
        self.was_loaded = True
        columns = {name: self.file.head.require(name, "--features") for name in features}
        parts, count = [], 0
        for rows in self.batches(columns.values()):
            if self.label is not None:
                self.read_labels(rows)
            parts.append(replace(rows, table=_with_only(rows.table, columns.values())))
            count += len(rows.predictions.values)
            check_size(count, len(self.classes), self.file.source)
        self.classes = replace(self.classes, labels=tuple(self._labels.seen))
        table = joined([part.table for part in parts])
        values = np.concatenate([part.predictions.container.filled_with(part.predictions.values) for part in parts])
        predictions = self._predictions(table, values)
        self._refuse_misreading(predictions)
        return Rows(
            self,
            _with_only(table, ()),
            predictions,
            None if self.weight is None else np.concatenate([np.asarray(part.weights) for part in parts]),
            {column: pa.concat_arrays([part.texts[column] for part in parts]) for column in self._text_columns},
            {name: _feature(table, column, values) for name, column in columns.items()} or None,
        )

    def read_labels(self, rows: Rows) -> Integers:
        """The class of each prediction, or NO_LABEL. One reader serves all the pieces."""
        assert self.label is not None
        with rows.table.located(self.label), rows.predictions.located():
            return self._labels.read(*read_categories(rows.predictions, rows.labels, "labels"))

    def drop_labels(self) -> None:
        self.label, self._labels = None, LabelReader(self.classes, self.file.source)

    def _predictions(self, table: Table, values: Floats) -> Predictions:
        found = replace(self.found, table=table)
        names = [None] * found.one_column + [table.names[column] for column in found.columns]
        headings = names if table.has_header and found.form is None else None
        # Results come back as arrays.
        container = Container(np.empty(0), values.shape, headings=headings)
        predictions = Predictions(values, self.classes, container, found.unit.logits)
        with found.located():
            return predictions.checked("") if len(values) else predictions

    def _refuse_misreading(self, predictions: Predictions) -> None:
        reading = self.reading
        doubt = misreading(predictions.values, self.classes, logits=reading.logits, later=reading.classes_are_saved)
        if doubt and (reading.logits or not reading.same_class):
            raise InputError(f"{self.file.source}: {doubt}")

    def _weights(self, table: Table, values: Floats) -> Floats | None:
        if self.weight is None:
            return None
        weights = _numbers(table, self.weight, values)
        with table.located(self.weight):
            check_each_weight(weights, "")
        return weights


def _group_columns(head: Table, text: str) -> dict[str, int]:
    names = listed_columns(text, head.find)
    if len(set(names)) < len(names):
        raise InputError(f"--by {text!r} names a column twice")
    return {name: head.require(name, "the groups") for name in names}


def _with_only(table: Table, kept: Collection[int]) -> Table:
    """The other columns are blank. Their names and the rows' numbers still locate faults."""
    blank = pa.nulls(len(table))
    cells = [own if column in kept else blank for column, own in enumerate(table.cells.columns)]
    return replace(table, cells=pa.table(cells, table.cells.column_names), json_lines=None)


def _numbers(table: Table, column: int, values: Floats, *, missing_allowed: bool = False) -> Floats:
    """A row with no prediction among the `values` may hold anything, and gets 0."""
    numbers, is_predicted = np.zeros(len(table)), ~np.isnan(values[:, 0])
    predicted = table if is_predicted.all() else table.filter(is_predicted)
    numbers[is_predicted] = predicted.numbers(column, missing_allowed=missing_allowed)
    return numbers


def _feature(table: Table, column: int, values: Floats) -> Any:
    """Of a text file: numbers if each cell is one or missing, and else the cells."""
    if table.dialect is None:
        return table.cells.column(column)
    try:
        return _numbers(replace(table, cells=table.cells.select([column])), 0, values, missing_allowed=True)
    except InputError:
        return unquoted(table.cells.column(column))


def _with_progress(pieces: Iterator[Table]) -> Iterator[Table]:
    if not sys.stderr.isatty():
        yield from pieces
        return
    from tqdm import tqdm

    with tqdm(desc="reading", unit=" rows", unit_scale=True, leave=False, delay=2) as bar:
        for piece in pieces:
            yield piece
            bar.update(len(piece))


def _lengthened(pieces: Iterator[Table]) -> Iterator[Table]:
    """Each piece looks up all of its groups by name, so with thousands of groups a piece must be long."""
    held: list[Table] = []
    for piece in pieces:
        if held and piece.part != held[0].part:
            yield joined(held)
            held = []
        held.append(piece)
        if sum(map(len, held)) >= GROUPED_ROWS or sum(each.cells.nbytes for each in held) >= GROUPED_BYTES:
            yield joined(held)
            held = []
    if held:
        yield joined(held)


def with_classes_of_labels(file: TableFile, reading: Reading) -> PredictionsFile:
    """The classes are learnt from the labels, and from the columns that complete their sums to 1."""
    label = file.head.require(str(reading.label), "--label")
    values = {value: None for piece in file.pieces() for value in piece.categories(label, blank_allowed=True)[0]}
    return PredictionsFile(file, reading, classes_in_labels(list(values), file.head, label))


@contextmanager
def open_labelled(path: Path, reading: Reading) -> Iterator[PredictionsFile]:
    with open_table(path, reading.layout) as file:
        yield with_classes_of_labels(file, reading)
