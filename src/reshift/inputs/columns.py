"""The columns of a file that hold predictions, as numbers and back."""

import json
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_size
from reshift.inputs.classes import Classes
from reshift.inputs.labels import LabelReader
from reshift.inputs.records import Form, form_of
from reshift.inputs.scores import Unit, is_named_for_log_probs
from reshift.tables.json_writing import revised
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
    # If the predictions are nested in one column, or are a column of labels beside one of scores.
    form: Form | None = None

    @staticmethod
    def of_records(table: Table, among: Iterable[int], unit: Unit, saved: Sequence[str] = ()) -> "ClassColumns | None":
        nested = [column for column in among if is_nested(table, column)]
        rows = _rows(table, nested)
        form = form_of(rows, table.source, logs=unit.logs)
        if form is None:
            return None
        columns = [column for column in nested if table.names[column] in (form.path[:1] or form.keys)]
        with table.located(*columns):
            form = form.settled_by(form.scores(rows, ""), table.source, saved)
        return ClassColumns(table, columns, list(map(str, form.labels)), unit=unit, form=form).read()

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
        return len(self.columns) == 1 and self.form is None

    def in_piece(self, table: Table) -> Self:
        """The same columns, in another piece of the same file."""
        found = replace(self, table=table)
        with found.located():
            return replace(found, values=self.unit.values_of(found._numbers(self.unit.logs), ""))

    def _numbers(self, logs: bool) -> Floats:
        table = self.table
        if self.form is not None:
            return self.form.numbers(self.form.scores(_rows(table, self.columns), ""), "", logs=logs)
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

    def labels(self, column: int, *, missing_allowed: bool = False) -> Integers:
        """Each row's class, or NO_LABEL."""
        values, codes = self.table.categories(column, blank_allowed=missing_allowed)
        reader = LabelReader(Classes.of(self.classes), self.table.source)
        with self.table.located(column):
            return reader.read(values, codes, missing_allowed=missing_allowed)

    def replaced_by(self, piece: Table, probs: Floats) -> dict[int, Any]:
        """The new cells of each column. NaN and None leave a cell as it is."""
        if self.form is None:
            return dict(zip(self.columns, self.unit.scale * probs.T[-len(self.columns) :], strict=True))
        old_rows = _rows(piece, self.columns)
        new_rows = self.form.rewritten(old_rows, self.unit.scale * probs)
        return {column: _new_cells(piece, column, old_rows, new_rows) for column in self.columns}

    def located(self) -> AbstractContextManager[None]:
        """Restate a fault in these values by file, row and column."""
        return self.table.located(*self.columns, by_class=self.form is None and not self.one_column)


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


def _new_cells(table: Table, column: int, old_rows: list[Any], new_rows: list[Any]) -> list[Any]:
    """JSON in a cell of text is revised in place. The writer of JSON Lines does the same to a whole line."""
    name = table.names[column]
    values = [None if new is old else new[name] for old, new in zip(old_rows, new_rows, strict=True)]
    if table.json_lines or not is_text(table.cells.column(column)):
        return values
    cells = zip(table.text(column).to_pylist(), old_rows, values, strict=True)
    return [new and revised(text, old[name], new) for text, old, new in cells]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
