"""Choosing a table's probability columns, from the options and the classes that are known."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reshift.cli.options import Reading, classes_and_columns
from reshift.core.errors import InputError
from reshift.core.names import is_missing, listed
from reshift.inputs.classes import Classes
from reshift.inputs.columns import ClassColumns
from reshift.inputs.finding import Candidates, class_columns
from reshift.inputs.matching import find_classes, positions_of
from reshift.inputs.scores import TOP_SCORE_ADVICE, Unit
from reshift.inputs.words import DECISION, words
from reshift.tables.table import Table

# The columns of the labels, weights and groups, where there are any.
Taken = Sequence[int | None]


def choose_columns(head: Table, reading: Reading, classes: Sequence[str] | None, taken: Taken) -> ClassColumns:
    unit, saved = Unit(reading.logits, reading.log_probs), classes if classes and reading.classes_are_saved else ()
    if reading.column or (len(head.names) == 1 and not reading.columns):
        column = head.require(reading.column, "--column") if reading.column else 0
        if records := ClassColumns.of_records(head, [column], unit, saved):
            return records
        positive = reading.positive or _own_name(head, column)
        found = ClassColumns(head, [column], [reading.negative or f"not {positive}", positive], unit=unit).read()
        if not (reading.same_class or reading.logits):
            _refuse_top_score(found, reading.label, taken)
        return found
    if reading.positive or reading.negative:
        raise InputError(f"--{'positive' if reading.positive else 'negative'} needs --column")
    if reading.columns:
        return _stated_columns(head, reading, classes, unit)
    if classes is None:
        raise InputError(
            "one share needs --column, to say which column it is for; or name every class, as in cat=0.3,dog=0.7"
        )
    if isinstance(classes, Candidates):
        return classes.found_in(head, taken, unit)
    return class_columns(head, classes, taken, unit, saved)


def _stated_columns(head: Table, reading: Reading, classes: Sequence[str] | None, unit: Unit) -> ClassColumns:
    """--columns names columns of the table, or else the places of a vector or the labels of records."""
    stated = classes_and_columns(str(reading.columns), head.find)
    if head.find(stated[0][1]) is None and (records := ClassColumns.of_records(head, range(len(head.names)), unit)):
        order = positions_of([column for _, column in stated], records.classes, "--columns")
        names = _classes_of_columns(stated, classes)
        return replace(records, classes=[names[place] for place in np.argsort(order)])
    columns = [head.require(column, "--columns") for _, column in stated]
    if len(set(columns)) < max(len(columns), 2):
        raise InputError("--columns needs two different columns or more; for one, use --column")
    return ClassColumns(head, columns, _classes_of_columns(stated, classes), unit=unit).read()


def _own_name(table: Table, column: int) -> str:
    """The number of a matrix's only column does not make it class 0's."""
    return table.names[column] if table.has_header or len(table.names) > 1 else "score"


def _classes_of_columns(stated: Sequence[tuple[str | None, str]], classes: Sequence[str] | None) -> list[str]:
    names = [name or column for name, column in stated]
    if classes is None or any(name for name, _ in stated):
        return names
    places = find_classes(classes, names)
    if None not in places:
        named = dict(zip(places, classes, strict=True))
        return [named.get(place, name) for place, name in enumerate(names)]
    example = ",".join(f"{name}={column}" for name, column in zip(classes[:3], names, strict=False))
    raise InputError(f"--columns: cannot tell which of {listed(classes)} each is; write it like {example}")


def _refuse_top_score(found: ClassColumns, label: str | None, taken: Taken) -> None:
    """The score of the predicted label is never below one over the number of classes."""
    table, least = found.table, np.nanmin(found.values[:, 1], initial=1)
    own = table.names[found.columns[0]]
    others = {column: name for column, name in enumerate(table.names) if column not in (*taken, *found.columns)}
    # Hugging Face calls the predicted class `label`, which is easily taken for the truth.
    if (own, label) == ("score", "label") and least >= 0.5:
        others[table.require("label", "--label")] = "label"
    for column, name in others.items():
        may_be_predicted = {*DECISION, "label", "class"} & set(words(name)) if table.has_header else len(table) >= 10
        count = len(classes_in(table, column)) if may_be_predicted else 0
        if 2 <= count <= 20 and least >= 1 / count and (table.has_header or count <= len(table) / 2):
            raise InputError(
                f"{table.source}: {own!r} is never below {1 / count:.2g}, so it looks like the score of the label "
                f"predicted in {name!r}, which is another class from row to row; {TOP_SCORE_ADVICE}"
            )


def classes_in(table: Table, column: int) -> list[str]:
    """Its distinct values, unless it holds fractions or lists."""
    if (table.numbers_if_any(column) % 1 > 0).any():
        return []
    with suppress(InputError):
        return [value for value in table.categories(column, blank_allowed=True)[0] if not is_missing(value)]
    return []


def classes_of(found: ClassColumns, reading: Reading) -> Classes:
    if not found.one_column:
        return Classes.of(found.classes, stated=bool(reading.columns))
    heading = _own_name(found.table, found.columns[0])
    stated = reading.negative is not None, found.classes[1] != heading
    return Classes(tuple(found.classes), stated, one_column=True, heading=heading)


def predicted_class_columns(sample: ClassColumns, among: Iterable[int]) -> Iterator[int]:
    """The columns that hold the class which the old probabilities gave: by their names, or by their values."""
    table, known, likeliest = sample.table, ~np.isnan(sample.values[:, 0]), sample.values.argmax(1)

    def is_predicted(column: int) -> bool:
        count = len(classes_in(table, column))
        if 0 < count <= len(sample.classes) and DECISION.intersection(words(table.names[column])):
            return True
        if not 1 < count <= len(sample.classes):
            return False
        if known.sum() > 10 * count:
            # Whatever the classes are called, each value goes with one likeliest class.
            codes = table.categories(column, blank_allowed=True)[1]
            return len(set(zip(codes[known], likeliest[known], strict=True))) == count == len(set(likeliest[known]))
        with suppress(InputError):
            return not sample.one_column and (sample.labels(column, missing_allowed=True) == likeliest)[known].all()
        return False

    return filter(is_predicted, among)
