"""Choosing a table's probability columns, from the options and the classes that are known."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reshift.cli.options import Reading, class_and_column
from reshift.core.errors import InputError
from reshift.core.names import is_missing, listed
from reshift.inputs.classes import Classes
from reshift.inputs.columns import ClassColumns, RecordColumns
from reshift.inputs.finding import Candidates, class_columns
from reshift.inputs.matching import find_classes, positions_of
from reshift.inputs.scores import SAMPLE_ROWS, TOP_SCORE_ADVICE
from reshift.inputs.words import DECISION, words
from reshift.tables.table import Table


def choose_columns(head: Table, reading: Reading, classes: Sequence[str] | None) -> ClassColumns:
    kind = {"logits": reading.logits, "log_probs": reading.log_probs}
    if reading.column or (len(head.names) == 1 and not reading.columns):
        column = head.require(reading.column, "--column") if reading.column else 0
        if records := RecordColumns.found_in(head, [column], **kind):
            return _with_saved_classes(records, reading, classes)
        positive = reading.positive or _own_name(head, column)
        found = ClassColumns.of(head, [column], [reading.negative or f"not {positive}", positive], **kind)
        if not (reading.same_class or reading.logits):
            _refuse_top_score(found, reading)
        return found
    if reading.positive or reading.negative:
        raise InputError(f"--{'positive' if reading.positive else 'negative'} needs --column")
    if reading.columns:
        return _stated_columns(head, reading, classes, kind)
    if classes is None:
        raise InputError(
            "one share needs --column, to say which column it is for; or name every class, as in cat=0.3,dog=0.7"
        )
    if isinstance(classes, Candidates):
        return classes.found_in(head, _spoken_for(head, reading), **kind)
    return _with_saved_classes(class_columns(head, classes, _spoken_for(head, reading), **kind), reading, classes)


def _with_saved_classes(found: ClassColumns, reading: Reading, classes: Sequence[str] | None) -> ClassColumns:
    """Later records may lack a label altogether."""
    are_labelled = isinstance(found, RecordColumns) and not found.form.is_vector
    if not (are_labelled and reading.classes_are_saved and set(found.classes) < set(classes or ())):
        return found
    assert isinstance(found, RecordColumns) and classes is not None
    keys = dict(zip(found.classes, found.keys, strict=True))
    return replace(found, classes=list(classes), keys=[keys.get(name, name) for name in classes]).read()


def _stated_columns(
    head: Table, reading: Reading, classes: Sequence[str] | None, kind: dict[str, bool]
) -> ClassColumns:
    """--columns names columns of the table, or else the places of a vector or the labels of records."""
    stated = [class_and_column(each, lambda _, column: head.find(column) is not None) for each in reading.columns]
    if head.find(stated[0][1]) is None and (records := RecordColumns.found_in(head, range(len(head.names)), **kind)):
        order = positions_of([column for _, column in stated], records.classes, "--columns")
        names = _classes_of_columns(stated, classes)
        return replace(records, classes=[names[place] for place in np.argsort(order)])
    columns = [head.require(column, "--columns") for _, column in stated]
    if len(set(columns)) < max(len(columns), 2):
        raise InputError("--columns needs two different columns or more; for one, use --column")
    return ClassColumns.of(head, columns, _classes_of_columns(stated, classes), **kind)


def _own_name(table: Table, column: int) -> str:
    """The number of a matrix's only column does not make it class 0's."""
    return table.names[column] if table.has_header or len(table.names) > 1 else "score"


def _spoken_for(head: Table, reading: Reading) -> list[int | None]:
    return [head.find(name) for name in (reading.label, reading.weight, *reading.by) if name]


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


def _other_columns(found: ClassColumns, reading: Reading) -> Iterator[tuple[int, str]]:
    taken = {*found.columns, *_spoken_for(found.table, reading)}
    return ((column, name) for column, name in enumerate(found.table.names) if column not in taken)


def _refuse_top_score(found: ClassColumns, reading: Reading) -> None:
    """The score of the predicted label is never below one over the number of classes."""
    table, least = found.table, np.nanmin(found.values[:, 1], initial=1)
    own = table.names[found.columns[0]]
    others = list(_other_columns(found, reading))
    # Hugging Face calls the predicted class `label`, which is easily taken for the truth.
    if (own, reading.label) == ("score", "label") and least >= 0.5:
        others.append((table.require("label", "--label"), "label"))
    for column, name in others:
        may_be_predicted = {*DECISION, "label", "class"} & set(words(name)) if table.has_header else len(table) >= 10
        count = _count_of_classes(table, column) if may_be_predicted else 0
        if 2 <= count <= 20 and least >= 1 / count and (table.has_header or count <= len(table) / 2):
            raise InputError(
                f"{table.source}: {own!r} is never below {1 / count:.2g}, so it looks like the score of the label "
                f"predicted in {name!r}, which is another class from row to row; {TOP_SCORE_ADVICE}"
            )


def _count_of_classes(table: Table, column: int) -> int:
    with suppress(InputError):
        if not _holds_fractions(table, column):
            return sum(not is_missing(value) for value in table.categories(column, blank_allowed=True)[0])
    return 0


def _holds_fractions(table: Table, column: int) -> bool:
    with suppress(InputError):
        return bool((table.numbers(column, missing_allowed=True) % 1 > 0).any())
    return False


def classes_of(found: ClassColumns, reading: Reading) -> Classes:
    if not found.one_column:
        return Classes.of(found.classes, stated=bool(reading.columns))
    heading = _own_name(found.table, found.columns[0])
    stated = reading.negative is not None, found.classes[1] != heading
    return Classes(tuple(found.classes), stated, one_column=True, heading=heading)


def predicted_class_columns(found: ClassColumns, reading: Reading) -> list[str]:
    """The columns that hold the class which the old probabilities gave: by their names, or by their values."""
    sample, stale = found.in_piece(found.table.filter(np.arange(len(found.table)) < SAMPLE_ROWS)), []
    known = ~np.isnan(sample.values[:, 0])
    for column, name in _other_columns(found, reading):
        with suppress(InputError):
            values, codes = sample.table.categories(column, blank_allowed=True)
            named = [value for value in values if not is_missing(value)]
            if not 0 < len(named) <= len(found.classes):
                continue
            if DECISION.intersection(words(name)) and not _holds_fractions(sample.table, column):
                stale.append(name)
            # Whatever the classes are called, each value goes with one likeliest class.
            elif len(named) > 1 and known.sum() > 10 * len(named):
                pairs = set(zip(codes[known].tolist(), sample.values[known].argmax(1).tolist(), strict=True))
                if len(pairs) == len(named) == len({likeliest for _, likeliest in pairs}):
                    stale.append(name)
            elif len(named) > 1 and not found.one_column:
                labels = sample.labels(column, missing_allowed=True)
                if (labels == sample.values.argmax(1))[known].all():
                    stale.append(name)
    return stale
