"""Choosing a table's probability columns, from the options and the classes that are known."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from reshift.cli.options import Reading
from reshift.core.errors import InputError, warn
from reshift.core.names import NameIndex, listed
from reshift.inputs.matching import (
    NEGATIVE,
    POSITIVE,
    find_classes,
    hints_at_negative,
    is_missing,
    may_be_top_score,
    sides_of,
    words,
)
from reshift.tables.predictions import ClassColumns, class_columns
from reshift.tables.table import Table

# What is judged of the other columns is judged by this many rows.
SAMPLE_ROWS = 1000
PREDICTION_WORDS = {"pred", "predict", "predicted", "prediction", "yhat", "decision"}


def choose_columns(head: Table, reading: Reading, classes: Sequence[str] | None) -> ClassColumns:
    if reading.column or (len(head.names) == 1 and not reading.columns):
        column = head.require(reading.column, "--column") if reading.column else 0
        positive = reading.positive or _own_name(head, column)
        found = ClassColumns.of(
            head, [column], [reading.negative or f"not {positive}", positive], logits=reading.logits
        )
        if not (reading.same_class or reading.logits):
            _refuse_top_score(found, reading)
        return found
    if reading.positive or reading.negative:
        raise InputError(f"--{'positive' if reading.positive else 'negative'} needs --column")
    if reading.columns:
        columns = [head.require(column, "--columns") for _, column in reading.columns]
        if len(set(columns)) < max(len(columns), 2):
            raise InputError("--columns needs two different columns or more; for one, use --column")
        names = _classes_of_columns(reading.columns, classes)
        return ClassColumns.of(head, columns, names, logits=reading.logits)
    if classes is None:
        raise InputError(
            "one share needs --column, to say which column it is for; or name every class, as in cat=0.3,dog=0.7"
        )
    return class_columns(head, classes, _spoken_for(head, reading), logits=reading.logits)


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
    if len(classes) != len(names) or any(place not in (None, own) for own, place in enumerate(places)):
        raise InputError(f"--columns: cannot tell which of {listed(classes)} each is; write it like {example}")
    warn(f"--columns are taken in the order of the classes; to be sure, write it like {example}")
    return list(classes)


def _sample(found: ClassColumns) -> ClassColumns:
    return found.in_piece(found.table.filter(np.arange(len(found.table)) < SAMPLE_ROWS))


def _other_columns(found: ClassColumns, reading: Reading) -> Iterator[tuple[int, str]]:
    taken = {*found.columns, *_spoken_for(found.table, reading)}
    return ((column, name) for column, name in enumerate(found.table.names) if column not in taken)


def _refuse_top_score(found: ClassColumns, reading: Reading) -> None:
    """The score of the predicted label is never below one over the number of classes."""
    table, least = found.table, np.nanmin(found.values[:, 1], initial=1)
    for column, name in _other_columns(found, reading):
        own = set(words(name))
        if own & PREDICTION_WORDS or own & {"label", "class"}:
            with suppress(InputError):
                count = sum(not is_missing(value) for value in table.categories(column, blank_allowed=True)[0])
                if 2 <= count <= 20 and least >= 1 / count and not _holds_fractions(table, column):
                    break
    else:
        # Hugging Face calls the predicted class `label`, which is easily taken for the truth.
        name = table.names[found.columns[0]]
        if may_be_top_score(name, found.values[:, 1]) or (least >= 0.5 and (name, reading.label) == ("score", "label")):
            warn(
                f"{table.source}: {name!r} is never below 0.5, so it may be the score of each row's predicted label; "
                "pass --same-class if it is one class's probability"
            )
        return
    raise InputError(
        f"{table.source}: {table.names[found.columns[0]]!r} is never below {1 / count:.2g}, so it looks like the "
        f"score of the label predicted in {name!r}, which is another class from row to row. Export every class's "
        "probability (PyCaret: raw_score=True; Hugging Face: top_k=None), or pass --same-class if it is one class's"
    )


def _holds_fractions(table: Table, column: int) -> bool:
    with suppress(InputError):
        return bool((table.numbers(column, missing_allowed=True) % 1 > 0).any())
    return False


def complement_of(found: ClassColumns, reading: Reading) -> str | None:
    """Another column that holds the other class's probability."""
    sample = _sample(found)
    for column, name in _other_columns(found, reading):
        with suppress(InputError):
            numbers = sample.table.numbers(column, missing_allowed=True)
            if np.allclose(numbers, sample.values[:, 0], atol=0.011, equal_nan=True):
                return name
    return None


@dataclass(frozen=True)
class LoneColumn:
    """What is known of the class of the one probability column."""

    name: str
    stated: bool
    negative: str | None
    # The class that the column's neighbours show it to be, if its name only hints at it.
    alias: str | None = None

    @staticmethod
    def of(found: ClassColumns, reading: Reading) -> "LoneColumn":
        name = found.classes[1]
        stated = name != _own_name(found.table, found.columns[0])
        # Beside churn_1_PREDICTION, churn_0_PREDICTION is surely class 0's.
        if not stated and hints_at_negative(name) and POSITIVE & set(words(complement_of(found, reading) or "")):
            return LoneColumn(name, stated, reading.negative, next(word for word in words(name) if word in NEGATIVE))
        return LoneColumn(name, stated, reading.negative)

    def sides(self, names: Sequence[str]) -> list[bool] | None:
        """For each of one or two class names, whether it is this column's. None if that is unclear."""
        index = NameIndex(names)
        other = None if self.negative is None else index.find_class(self.negative)
        if other is not None and len(names) <= 2:
            return [place != other for place in range(len(names))]
        return sides_of(names, self.name if index.matches(self.name) else self.alias or self.name, stated=self.stated)

    def require_sides(self, names: Sequence[str]) -> list[bool]:
        sides = self.sides(names)
        if sides is None:
            raise InputError(
                f"cannot tell whether {self.name!r} or the other class is meant by {listed(names)}; name the class "
                "of --column with --positive, and use that name (or, over a table's shares, the heading 'rate')"
            )
        return sides


def predicted_class_columns(found: ClassColumns, reading: Reading) -> list[str]:
    """The columns that hold the class which the old probabilities gave: by their names, or by their values."""
    sample, stale = _sample(found), []
    known = ~np.isnan(sample.values[:, 0])
    for column, name in _other_columns(found, reading):
        with suppress(InputError):
            values, codes = sample.table.categories(column, blank_allowed=True)
            named = [value for value in values if not is_missing(value)]
            if not 0 < len(named) <= len(found.classes):
                continue
            if PREDICTION_WORDS.intersection(words(name)) and not _holds_fractions(sample.table, column):
                stale.append(name)
            # Whatever the classes are called, each value goes with one likeliest class.
            elif len(named) > 1 and known.sum() > 10 * len(named):
                pairs = set(zip(codes[known].tolist(), sample.values[known].argmax(1).tolist(), strict=True))
                stale += [name] * (len(pairs) == len(named) == len({likeliest for _, likeliest in pairs}))
            elif len(named) > 1 and len(found.columns) > 1:
                labels = sample.labels(column, missing_allowed=True)
                stale += [name] * bool((labels == sample.values.argmax(1))[known].all())
    return stale
