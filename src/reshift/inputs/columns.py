"""The columns of a file that hold predictions, as numbers and back."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_size
from reshift.core.errors import RowError, naming_classes
from reshift.inputs.classes import Classes
from reshift.inputs.labels import LabelReader
from reshift.inputs.records import Form, Records, form_of
from reshift.inputs.scores import Unit, is_named_for_log_probs
from reshift.tables.table import Table, any_match, is_text


@dataclass(frozen=True)
class ClassColumns:
    """The probability columns of a table. One column stands for the second of two classes."""

    table: Table
    columns: list[int]
    classes: list[str]
    # n×k, with NaN for a missing number, and not yet checked to be probabilities.
    values: Floats = field(default_factory=lambda: np.empty(0))
    unit: Unit = field(default_factory=Unit)

    def read(self) -> Self:
        """With the values of its table, which settle their unit."""
        check_size(len(self.table), len(self.classes), self.table.source)
        heading = self.table.names[self.columns[0]] if self.one_column else None
        with self.located():
            numbers = self._numbers(self.unit.logs or is_named_for_log_probs(heading))
            unit = Unit.of(numbers, heading, logits=self.unit.logits, log_probs=self.unit.log_probs)
            return replace(self, unit=unit, values=unit.values_of(numbers, ""))

    @property
    def one_column(self) -> bool:
        return len(self.columns) == 1

    @property
    def logits(self) -> bool:
        return self.unit.logits

    def in_piece(self, table: Table) -> Self:
        """The same columns, in another piece of the same file."""
        found = replace(self, table=table)
        with found.located():
            return replace(found, values=self.unit.values_of(found._numbers(self.unit.logs), ""))

    def _numbers(self, logs: bool) -> Floats:
        table = self.table
        numbers = np.array([table.numbers(column, missing_allowed=True, logs=logs) for column in self.columns]).T
        gaps = np.isnan(numbers)
        partly = gaps.any(1) & ~gaps.all(1)
        if partly.any():
            row = int(partly.argmax())
            column = self.columns[int(gaps[row].argmax())]
            cell = table.text(column)[row].as_py()
            problem = f"{cell!r} is not a number" if cell else "the cell is blank"
            raise table.fault(row, [column], f"{problem}; a label that was not returned is -inf" if logs else problem)
        return numbers

    def labels(self, column: int, *, missing_allowed: bool = False, reader: LabelReader | None = None) -> Integers:
        """Each row's class, or NO_LABEL. One `reader` serves all the pieces of a file."""
        reader = reader or LabelReader(Classes.of(self.classes), self.table.source)
        values, codes = self.table.categories(column, blank_allowed=missing_allowed)
        with self.table.located(column):
            return reader.read(values, codes, missing_allowed=missing_allowed)

    def replaced_by(self, piece: Table, probs: Floats) -> dict[int, Any]:
        return dict(zip(self.columns, self.unit.scale * probs.T[-len(self.columns) :], strict=True))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Restate a fault in these values by file, row and column."""
        try:
            with naming_classes(self.classes):
                yield
        except RowError as error:
            is_shared = self.one_column or isinstance(self, RecordColumns)
            columns = self.columns if is_shared or error.column is None else [self.columns[error.column]]
            raise self.table.fault(error.row, columns, error.problem) from None


@dataclass(frozen=True)
class RecordColumns(ClassColumns):
    """Predictions that are nested in one column, or a column of labels beside one of scores."""

    form: Form = field(kw_only=True)
    # What the records call each class.
    keys: list[Any] = field(kw_only=True)
    ranked: bool = False

    @staticmethod
    def found_in(table: Table, among: Iterable[int], unit: Unit, saved: Sequence[str] = ()) -> "RecordColumns | None":
        nested = [column for column in among if is_nested(table, column)]
        rows = _rows(table, nested)
        form = form_of(rows, table.source, logs=unit.logs)
        if form is None:
            return None
        columns = [column for column in nested if table.names[column] in (form.path[:1] or form.keys)]
        unread = RecordColumns(table, columns, [], unit=unit, form=form, keys=[])
        with unread.located():
            records = Records.of(rows, form, "")
        keys = records.labels(table.source, saved)
        return replace(unread, classes=list(map(str, keys)), keys=keys, ranked=records.are_ranked()).read()

    @property
    def one_column(self) -> bool:
        return False

    def _numbers(self, logs: bool) -> Floats:
        return Records.of(_rows(self.table, self.columns), self.form, "").numbers(self.keys, "", logs=logs)

    def replaced_by(self, piece: Table, probs: Floats) -> dict[int, Any]:
        records = Records.of(_rows(piece, self.columns), self.form, "")
        rows = records.rewritten(self.keys, self.unit.scale * probs, ranked=self.ranked)
        return {column: [row[piece.names[column]] for row in rows] for column in self.columns}


def is_nested(table: Table, column: int) -> bool:
    """Whether it holds lists or records, which a text file spells as JSON."""
    cells = table.cells.column(column)
    if not is_text(cells):
        return bool(cells.type.num_fields)
    return any_match(cells[:100], r"^\x00?\s*[\[{]")


def _rows(table: Table, columns: list[int]) -> list[dict[str, Any]]:
    """As Python's functions get the nested columns of a frame."""
    names, cells = [table.names[column] for column in columns], [_cells(table, column) for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]


def _cells(table: Table, column: int) -> list[Any]:
    cells = table.cells.column(column)
    return list(map(_parsed, table.text(column).to_pylist()) if is_text(cells) else cells.to_pylist())


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
