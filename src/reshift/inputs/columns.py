"""The columns of a file that hold predictions, as numbers and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_size, scale_of
from reshift.core.errors import InputError, RowError, naming_classes
from reshift.core.names import listed
from reshift.inputs.classes import Classes
from reshift.inputs.labels import LabelReader
from reshift.inputs.records import LABEL, LABELS, SCORE_KEYS, SCORES, labels_in, numbers_of, rewritten
from reshift.inputs.scores import as_values, holds_log_probs
from reshift.tables.table import Table


@dataclass(frozen=True)
class ClassColumns:
    """The probability columns of a table. One column stands for the second of two classes."""

    table: Table
    columns: list[int]
    classes: list[str]
    # n×k, with NaN for a missing number, and not yet checked to be probabilities.
    values: Floats
    # 100 if the table holds percentages. `values` are fractions either way.
    scale: float = 1.0
    logits: bool = False
    # The table holds log-probabilities. `values` are what `logits` says either way.
    log_probs: bool = False

    @classmethod
    def of(
        cls, table: Table, columns: list[int], classes: list[str], *, logits: bool = False, log_probs: bool = False
    ) -> Self:
        check_size(len(table), len(classes), table.source)
        found = cls(table, columns, classes, np.empty(0), logits=logits, log_probs=log_probs)
        if found.one_column and not log_probs:
            numbers = table.numbers(columns[0], missing_allowed=True, logs=True)
            found = replace(found, log_probs=holds_log_probs(table.names[columns[0]], numbers, logits=logits))
        found = found.in_piece(table)
        scale = 1.0 if logits else scale_of(found.values)
        return found if scale == 1 else replace(found, values=found.values / scale, scale=scale)

    @property
    def one_column(self) -> bool:
        return len(self.columns) == 1

    @property
    def unit(self) -> str:
        if self.log_probs:
            return "log-probabilities"
        return "logits" if self.logits else "percentages" if self.scale == 100 else "probabilities"

    def in_piece(self, table: Table) -> Self:
        """The same columns, in another piece of the same file."""
        found = replace(self, table=table)
        with found.located():
            numbers = found._numbers()
            numbers = numbers if self.scale == 1 else numbers / self.scale
            return replace(found, values=as_values(numbers, "", logits=self.logits, log_probs=self.log_probs))

    def _numbers(self) -> Floats:
        table, logs = self.table, self.logits or self.log_probs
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
        try:
            return reader.read(values, codes, missing_allowed=missing_allowed)
        except RowError as error:
            raise self.table.fault(error.row, [column], error.problem) from None

    def _columns_of(self, place: int) -> list[int]:
        return self.columns if self.one_column else [self.columns[place]]

    def replaced_by(self, piece: Table, probs: Floats) -> dict[int, Any]:
        return dict(zip(self.columns, self.scale * probs.T[-len(self.columns) :], strict=True))

    @contextmanager
    def located(self, rows: Integers | None = None) -> Iterator[None]:
        """Restate a fault in these values, or in these rows of them, by file, row and column."""
        try:
            with naming_classes(self.classes):
                yield
        except RowError as error:
            columns = self.columns if error.column is None else self._columns_of(error.column)
            row = error.row if rows is None else int(rows[error.row])
            raise self.table.fault(row, columns, error.problem) from None


@dataclass(frozen=True)
class RecordColumns(ClassColumns):
    """Predictions as records: a column of labels beside one of scores, or one column that lists both."""

    @staticmethod
    def found_in(table: Table, *, logits: bool, log_probs: bool) -> "RecordColumns | None":
        kinds = [each.value_type if _is_list(each) else None for each in table.cells.schema.types]
        lists = [column for column, kind in enumerate(kinds) if kind is not None]
        choices = [[column] for column in lists if _is_entry(kinds[column])]
        pair = [column for name in (LABELS, SCORES) for column in lists if table.names[column] == name]
        choices += [pair] if len(pair) == 2 else []
        if len(choices) > 1:
            named = listed([table.names[each[-1]] for each in choices])
            raise InputError(f"{table.source}: the columns {named} each hold labels with scores; keep one")
        if not choices:
            return None
        unread = RecordColumns(table, choices[0], [], np.empty(0))
        with unread.located():
            labels = labels_in(unread._records(table), table.source)
        return RecordColumns.of(table, choices[0], labels, logits=logits, log_probs=log_probs)

    @property
    def one_column(self) -> bool:
        return False

    def _columns_of(self, place: int) -> list[int]:
        return self.columns

    def _records(self, piece: Table) -> list[Any]:
        if len(self.columns) == 1:
            return list(piece.cells.column(self.columns[0]).to_pylist())
        return list(piece.cells.select(self.columns).rename_columns([LABELS, SCORES]).to_pylist())

    def _numbers(self) -> Floats:
        return numbers_of(self._records(self.table), self.classes, "", logs=self.logits or self.log_probs)

    def replaced_by(self, piece: Table, probs: Floats) -> dict[int, Any]:
        records = rewritten(self._records(piece), self.classes, self.scale * probs)
        if len(self.columns) == 1:
            return {self.columns[0]: records}
        return {
            column: [each[key] for each in records] for column, key in zip(self.columns, (LABELS, SCORES), strict=True)
        }


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _is_entry(kind: pa.DataType) -> bool:
    keys = {field.name for field in kind} if pa.types.is_struct(kind) else set()
    return LABEL in keys and not keys.isdisjoint(SCORE_KEYS)
