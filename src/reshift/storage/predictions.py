"""Finding the predictions and the labels in a user's table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_size, sum_slack
from reshift.core.errors import InputError, RowError, naming_classes
from reshift.core.names import NameIndex, listed, plain, without_prefix
from reshift.storage.table import Table


@dataclass(frozen=True)
class ClassColumns:
    """The probability columns of a table, in the table's order. One column stands for the second of two classes."""

    table: Table
    columns: list[int]
    classes: list[str]
    # n×k, and not yet checked to be probabilities.
    values: Floats

    def labels(self, column: int) -> Integers:
        values, codes = self.table.categories(column)
        index = NameIndex(self.classes)
        places = [index.find_class(value) for value in values]
        if None in places:
            stray = places.index(None)
            problem = f"{values[stray]!r:.60} is not a class; {index.advice(values[stray])}"
            raise self.table.fault(int((codes == stray).argmax()), [column], problem)
        return np.array(places)[codes]

    def replaced_by(self, probs: Floats) -> dict[int, Floats]:
        return dict(zip(self.columns, probs.T[-len(self.columns) :], strict=True))

    @contextmanager
    def located(self, rows: Integers | None = None) -> Iterator[None]:
        """Restate a fault in these values, or in these rows of them, by file, row and column."""
        try:
            with naming_classes(self.classes):
                yield
        except RowError as error:
            one = error.column is not None and len(self.columns) > 1
            columns = [self.columns[error.column or 0]] if one else self.columns
            raise self.table.fault(
                error.row if rows is None else int(rows[error.row]), columns, error.problem
            ) from None


def positive_column(table: Table, column: int, classes: list[str]) -> ClassColumns:
    scores = table.numbers(column)
    outside = (scores < 0) | (scores > 1)
    if outside.any():
        raise table.fault(int(outside.argmax()), [column], f"{scores[outside][0]:.6g} is not a probability")
    return ClassColumns(table, [column], classes, np.column_stack([1 - scores, scores]))


def class_columns(table: Table, classes: Sequence[str], others: Sequence[int | None] = ()) -> ClassColumns:
    """The columns of these classes, all under one prefix or none. `others` are known to be something else."""
    families: dict[str, list[int]] = {"": [column for column in range(len(table.names)) if column not in others]}
    for column in families[""]:
        name = table.names[column]
        if prefix := name.removesuffix(without_prefix(name)):
            families.setdefault(prefix.lower(), []).append(column)

    def matched(prefix: str) -> list[list[int]]:
        index = NameIndex(table.names[column][len(prefix) :] for column in families[prefix])
        return [[families[prefix][place] for place in index.matches(name)] for name in classes]

    matches = {prefix: matched(prefix) for prefix in families}
    complete = [prefix for prefix in families if all(matches[prefix])]
    if not complete:
        prefix = max(families, key=lambda each: sum(map(bool, matches[each])))
        missing = classes[matches[prefix].index([])]
        advice = NameIndex(table.names[column][len(prefix) :] for column in families[prefix]).advice(missing)
        raise NoColumnError(f"{table.source}: no probability column for the class {missing!r:.60}; {advice}", missing)
    prefix = complete[0]
    rivals = [matches[each][0][0] for each in complete] if len(complete) > 1 else max(matches[prefix], key=len)
    if len(rivals) > 1:
        named = listed([table.names[column] for column in rivals])
        raise InputError(f"{table.source}: the columns {named} could each hold the same class; keep only one")

    columns = sorted({found[0] for found in matches[prefix]})
    check_size(len(table), len(columns), table.source)
    numbers = {column: table.numbers(column) for column in columns}
    numbers |= _unnamed_classes(table, numbers, families[prefix])
    columns = sorted(numbers)
    if len(columns) < 2:
        raise InputError(f"{table.source}: found probabilities for only one class, {classes[0]!r}")
    names = [table.names[column][len(prefix) :] for column in columns]
    return ClassColumns(table, columns, names, np.array([numbers[column] for column in columns]).T)


class NoColumnError(InputError):
    def __init__(self, message: str, missing: str) -> None:
        super().__init__(message)
        self.missing = missing


def labelled_columns(table: Table, label: int, others: Sequence[int | None] = ()) -> tuple[ClassColumns, Integers]:
    """The probability columns of the classes that the label column names, and each row's class."""
    values, codes = table.categories(label)
    try:
        found = class_columns(table, values, [label, *others])
    except NoColumnError as error:
        row = int((codes == values.index(error.missing)).argmax())
        raise table.fault(row, [label], str(error).removeprefix(f"{table.source}: ")) from None
    return found, found.labels(label)


def _unnamed_classes(table: Table, known: dict[int, Floats], family: list[int]) -> dict[int, Floats]:
    """Columns that complete the sums to 1: classes which no label or share happened to name."""
    shortfall = 1 - sum(known.values(), np.zeros(len(table)))
    if np.abs(shortfall).max() < 1e-6:
        return {}
    extra = {}
    for column in family:
        if column not in known and plain(table.names[column]):
            with suppress(InputError):
                numbers = table.numbers(column)
                if numbers.any() and numbers.min() >= 0 and (numbers <= shortfall + 0.05).all():
                    extra[column] = numbers
    # A column of standard errors may look like a class, but does not close the gap as a class would.
    allowed = min(np.abs(shortfall).max() / 20, sum_slack(len(known) + len(extra)))
    choices = [extra, *({column: numbers} for column, numbers in extra.items())]
    return next((each for each in choices if np.abs(shortfall - sum(each.values())).max() <= allowed), {})
