"""A table of predictions as the arrays that the public classes take: piece by piece, or all at once."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reshift.cli.columns import choose_columns, classes_in, classes_of
from reshift.cli.options import Reading
from reshift.core.arrays import Booleans, Floats, Integers, rows_by_code, softmax
from reshift.core.caching import cached_property
from reshift.core.checks import check_each_weight, check_size
from reshift.core.errors import ConvergenceError, GroupError, InputError, RowError, warn
from reshift.inputs.classes import Classes
from reshift.inputs.columns import ClassColumns, RecordColumns
from reshift.inputs.finding import classes_in_labels
from reshift.inputs.groups import CROSSED_COLUMNS, crossed
from reshift.inputs.labels import LabelReader
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Container, Predictions
from reshift.inputs.scores import misreading
from reshift.inputs.swapped import swapped_truth
from reshift.inputs.words import meaning
from reshift.tables.table import Table, any_match, joined, unquoted
from reshift.tables.user_files import TableFile, open_table

GROUPED_ROWS, GROUPED_BYTES = 100_000, 8_000_000


@dataclass(frozen=True)
class TableRows:
    """Checked rows of a table, without those whose predictions are missing."""

    found: ClassColumns
    # Column numbers, with NO_LABEL for a missing one.
    labels: Integers | None
    weights: Floats | None
    # Each row's group, by the name of the column.
    groups: dict[str, Any]
    features: dict[str, Any]
    # How many rows were left out.
    missing: int

    def __len__(self) -> int:
        return len(self.values)

    @property
    def values(self) -> Floats:
        """n×k probabilities or logits."""
        return self.found.values

    @property
    def probs(self) -> Floats:
        return softmax(self.values) if self.found.logits else self.values

    @property
    def predictions(self) -> Predictions:
        """For any public function, with the classes as the columns name them."""
        return _unchecked(self.found, Classes.of(self.found.classes, stated=True))

    def named_labels(self, names: Sequence[str] | None = None) -> pa.DictionaryArray:
        """For any public function."""
        assert self.labels is not None
        codes = pa.array(self.labels, mask=self.labels == NO_LABEL)
        return pa.DictionaryArray.from_arrays(codes, names or self.found.classes)

    def take(self, rows: Integers) -> "TableRows":
        earlier = self.found.table.row_number
        table = replace(self.found.table, row_number=lambda row: earlier(int(rows[row])))
        return TableRows(
            replace(self.found, table=table, values=self.values[rows]),
            None if self.labels is None else self.labels[rows],
            None if self.weights is None else self.weights[rows],
            {name: column.take(rows) for name, column in self.groups.items()},
            {name: column.take(rows) for name, column in self.features.items()},
            0,
        )

    def by_group(self, by: str) -> dict[Any, "TableRows"]:
        """The rows of each group, in the order in which the groups first appear."""
        names, codes = self.groups[by].dictionary.to_pylist(), self.groups[by].indices.to_numpy()
        return {name: self.take(rows) for name, rows in zip(names, rows_by_code(codes, len(names)), strict=True)}

    @contextmanager
    def located(self, *, by_file: bool = True) -> Iterator[None]:
        """Restate a fault in these rows by file, row and column, and any other `by_file`."""
        table = self.found.table
        with self.found.located():
            try:
                yield
            except GroupError as error:
                raise table.fault(error.row, _group_columns(table, error.by), error.problem) from None
            except (InputError, ConvergenceError) as error:
                if isinstance(error, RowError) or not by_file:
                    raise
                raise InputError(f"{table.source}: {error}") from None


class PredictionsFile:
    """An open table, with its columns chosen."""

    def __init__(self, file: TableFile, reading: Reading, classes: Sequence[str] | None) -> None:
        self.file, self.reading, self._known_classes = file, reading, classes or ()
        head = file.head
        self.found = choose_columns(head, reading, classes)
        self._classes = classes_of(self.found, reading)
        first = _checked(self.found, self._classes).values
        # Later rows are written as they come. Rows to fit on are judged once they are all read.
        if reading.classes_are_saved:
            self._refuse_misreading(first)
        self._label = None if reading.label is None else head.require(reading.label, "--label")
        self._weight = None if reading.weight is None else head.require(reading.weight, "--weight")
        self._by = {name: _group_columns(head, name) for name in reading.by}
        self._labels = LabelReader(replace(self._classes, labels=tuple(self._known_classes)), head.source)
        self.was_loaded = False
        if self._label is not None and (truth := swapped_truth(self.found, self._label)) is not None:
            warn(
                f"{head.source}: {head.names[self._label]!r} holds the predictions and {head.names[truth]!r} the "
                "truth, swapped as some OpenML clients wrote them; the labels are read from the latter"
            )
            self._label = truth

    def _refuse_misreading(self, values: Floats) -> None:
        reading = self.reading
        doubt = misreading(values, self._classes, logits=reading.logits, later=reading.classes_are_saved)
        if doubt and (reading.logits or not reading.same_class):
            raise InputError(f"{self.file.source}: {doubt}")

    @property
    def classes(self) -> Classes:
        """With all that the labels have shown of them so far."""
        return replace(self._classes, labels=tuple(self._labels.seen))

    @property
    def lone_column(self) -> str | None:
        """The name of the one probability column, if there is only one."""
        return self.file.head.names[self.found.columns[0]] if self._classes.one_column else None

    @property
    def columns_in_use(self) -> set[int | None]:
        return {*self.found.columns, self._label, self._weight, *chain(*self._by.values())}

    @cached_property
    def class_names(self) -> list[str]:
        """The classes, for a column of decisions. A lone column's go by the shares or labels, or are 0 and 1."""
        classes = self._classes
        if not classes.one_column or classes.stated[0]:
            return list(classes)
        labels = [] if self._label is None else classes_in(self.file.head, self._label)
        for names in (self._known_classes, labels):
            if len(names) == 2 and names[0] != classes[0] and (sides := classes.sides(names)):
                return [names[sides.index(side)] for side in (False, True)]
        if classes.stated[1]:
            return list(classes)
        return ["1", "0"] if meaning(classes.heading) is False else ["0", "1"]

    def predictions(self, batch: TableRows) -> Predictions:
        """These rows with all that is known of their classes, for any public function."""
        return _unchecked(batch.found, self.classes)

    def drop_labels(self) -> None:
        self._label, self._labels = None, LabelReader(self._classes, self.file.source)

    def batches(self, features: Sequence[str] = ()) -> Iterator[tuple[Table, Booleans, TableRows]]:
        """Each piece of the table, which of its rows have predictions, and those rows."""
        # An empty row stands for a missing prediction only if the table holds nothing else to line its rows up by.
        keep_empty = len(self.found.columns) == len(self.file.head.names)
        predicted = 0
        for piece in _with_progress(_lengthened(self.file.pieces()) if self._by else self.file.pieces()):
            found = self.found.in_piece(piece)
            if not keep_empty and np.isnan(found.values[:, 0]).any():
                piece = piece.without_empty_rows()
                found = self.found.in_piece(piece)
            present = ~np.isnan(found.values[:, 0])
            values = _checked(found, self._classes).values
            found = replace(found, table=piece if present.all() else piece.filter(present), values=values)
            predicted += len(values)
            yield piece, present, self._batch(found, len(piece) - len(found.values), features)
        if not predicted:
            raise InputError(f"{self.file.source} has no row with a prediction")
        self._labels.finish()

    def load(self, features: Sequence[str] = ()) -> TableRows:
        """All the rows, and of the columns only those that are needed."""
        self.was_loaded = True
        parts, rows = [], 0
        for _, _, batch in self.batches(features):
            parts.append(replace(batch, found=replace(batch.found, table=batch.found.table.without_cells())))
            rows += len(batch)
            check_size(rows, len(self.classes), self.file.source)

        def end_to_end(arrays: list[Any]) -> Any:
            return None if arrays[0] is None else np.concatenate(arrays)

        values = end_to_end([part.values for part in parts])
        self._refuse_misreading(values)
        table = joined([part.found.table for part in parts])
        return TableRows(
            replace(self.found, table=table, values=values),
            end_to_end([part.labels for part in parts]),
            end_to_end([part.weights for part in parts]),
            {name: pa.chunked_array([part.groups[name] for part in parts]).combine_chunks() for name in self._by},
            {name: self._feature([part.features[name] for part in parts]) for name in features},
            sum(part.missing for part in parts),
        )

    def _batch(self, found: ClassColumns, missing: int, features: Sequence[str]) -> TableRows:
        table = found.table
        groups = {name: _groups(table, columns, self.reading.blank_groups) for name, columns in self._by.items()}
        columns = {name: table.require(name, "--features") for name in features}
        other_numbers = [column for column in (*columns.values(), self._weight) if column is not None]
        if other_numbers and table.dialect and any_match(table.text(found.columns[0]), ","):
            for column in other_numbers:
                table.refuse_thousands_points(column)
        cut = {name: replace(table, cells=table.cells.select([column])) for name, column in columns.items()}
        labels = None if self._label is None else found.labels(self._label, missing_allowed=True, reader=self._labels)
        return TableRows(found, labels, self._weights(table), groups, cut, missing)

    @staticmethod
    def _feature(pieces: list[Table]) -> Any:
        """Numbers if each cell is one or missing, and else the cells."""
        table = joined(pieces)
        if table.dialect is None:
            return table.cells.column(0)
        try:
            return table.numbers(0, missing_allowed=True)
        except InputError:
            return unquoted(table.cells.column(0))

    def _weights(self, table: Table) -> Floats | None:
        if self._weight is None:
            return None
        weights = table.numbers(self._weight)
        with table.located(self._weight):
            check_each_weight(weights, "")
        return weights


def _unchecked(found: ClassColumns, classes: Classes) -> Predictions:
    names = [None] * found.one_column + [found.table.names[column] for column in found.columns]
    headings = names if found.table.has_header and not isinstance(found, RecordColumns) else None
    container = Container(found.values, found.values.shape, headings=headings)
    return Predictions(found.values, classes, container, found.logits)


def _checked(found: ClassColumns, classes: Classes) -> Predictions:
    """Without the rows that are missing."""
    with found.located():
        return _unchecked(found, classes).checked("") if len(found.values) else _unchecked(found, classes)


def _group_columns(table: Table, by: str) -> list[int]:
    """The column of this name, or the crossed columns that it lists."""
    names = [by] if table.find(by) is not None else by.split(CROSSED_COLUMNS)
    return [table.require(name, "the groups") for name in names]


def _groups(table: Table, columns: list[int], blank_allowed: bool) -> pa.DictionaryArray:
    if len(columns) == 1:
        return table.encoded(columns[0], blank_allowed=blank_allowed)
    parts = [table.categories(column, blank_allowed=blank_allowed) for column in columns]
    # One blank part leaves the whole group blank.
    names, codes = crossed([(own, np.where(np.array(own, object)[at] == "", NO_LABEL, at)) for own, at in parts])
    return pa.array([*names, ""]).take(np.where(codes == NO_LABEL, len(names), codes)).dictionary_encode()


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


@contextmanager
def open_predictions(
    path: Path, reading: Reading, classes: Sequence[str] | None, *, once: bool = False
) -> Iterator[PredictionsFile]:
    """`classes` are those that the columns are looked for by. A pipe that is read only `once` is not copied."""
    with open_table(path, reading.layout, once=once) as file:
        yield PredictionsFile(file, reading, classes)


def with_classes_of_labels(file: TableFile, reading: Reading) -> PredictionsFile:
    """The classes are learnt from the labels, and from the columns that complete their sums to 1."""
    label = file.head.require(str(reading.label), "--label")
    values = {value: None for piece in file.pieces() for value in piece.categories(label, blank_allowed=True)[0]}
    return PredictionsFile(file, reading, classes_in_labels(list(values), file.head, label))
