"""The one reader of labels: which class each stands for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.errors import InputError, RowError, warn
from reshift.core.names import NameIndex, is_missing, listed, plain
from reshift.inputs.classes import Classes
from reshift.inputs.matching import NO_LABEL, find_classes
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_categories
from reshift.inputs.words import meaning, positive_of_pair

_NO_CLASS = -2


class LabelReader:
    """It reads a column at once, or piece by piece. Beside one column, the labels may be all that names the classes."""

    def __init__(self, classes: Classes, what: str) -> None:
        self._classes, self._what = classes, what
        # The first spelling of each class beside one column, by its plain form.
        self._seen: dict[str, Any] = {}

    @property
    def seen(self) -> list[Any]:
        return list(self._seen.values())

    def read(self, labels: list[Any], codes: Integers, *, missing_allowed: bool = True) -> Integers:
        """Each row's class or NO_LABEL, from the distinct labels and each row's place among them."""
        by_sides = self._classes.one_column and not all(self._classes.stated)
        places = self._of_one_column(labels) if by_sides else self._of_columns(labels)
        classes = np.array([*places, NO_LABEL])[codes]
        faulty = classes < (NO_LABEL if missing_allowed else 0)
        if faulty.any():
            row = int(faulty.argmax())
            label = [*labels, None][codes[row]]
            advice = NameIndex(self.seen if by_sides else self._classes).advice(label)
            reason = f"one column stands for two classes; {advice}" if by_sides else advice
            raise RowError(self._what, f"{label!r:.60} is not a class; {reason}", row)
        return classes

    def finish(self) -> None:
        """A first class that was not recognised was taken for the other one. All the labels show whether that held."""
        if self._seen:
            self._classes.require_sides(self.seen, self._what)

    def _of_one_column(self, labels: list[Any]) -> list[int]:
        named = {plain(label) for label in labels if not is_missing(label) or self._classes.knows(label)}
        # "none" is a gap only beside two classes.
        if len({*named, *self._seen} - {"none"}) < 2:
            named.add("none")
        for label in labels:
            if plain(label) in named and len(self._seen) < 2:
                self._seen.setdefault(plain(label), label)
        if len(self._seen) == 2:
            sides = self._classes.require_sides(self.seen, self._what)
        else:
            sides = self._classes.sides(self.seen) or [False]
        side_of = dict.fromkeys(named, _NO_CLASS) | dict(zip(self._seen, map(int, sides), strict=False))
        return [side_of.get(plain(label), NO_LABEL) for label in labels]

    def _of_columns(self, labels: list[Any]) -> list[int]:
        """By name, or else by meaning (True is yes), or else as the columns' numbers."""
        classes, index = self._classes, NameIndex(self._classes)
        known = [label for label in labels if not is_missing(label) or index.find_class(label) is not None]
        if classes.numbered and any(isinstance(label, str) for label in known):
            raise InputError(f"{self._what} are text, but the columns have no names; pass a DataFrame or `classes`")
        places = find_classes(known, classes) if known else []
        if known and set(places) == {None}:
            places = self._unnamed(known, classes)
        place_of = {label: _NO_CLASS if place is None else place for label, place in zip(known, places, strict=True)}
        return [place_of.get(label, NO_LABEL) for label in labels]

    def _unnamed(self, labels: Sequence[Any], classes: Classes) -> list[int | None]:
        positive = positive_of_pair(classes)
        meanings = [meaning(label) for label in labels]
        if positive is not None and None not in meanings:
            if positive == 0 and not any(isinstance(label, bool | str) for label in labels):
                raise InputError(
                    f"{self._what}: 1 may mean the class {classes[0]!r}, or column number 1, {classes[1]!r}; "
                    "give the labels as True and False, or as the columns' names"
                )
            return [positive if each else 1 - positive for each in meanings]
        # Numbers count the columns, unless a column is itself named by a number.
        if any(isinstance(label, str) for label in labels) or any(str(name)[-1:].isdigit() for name in classes):
            return [None] * len(labels)
        classes.require_order(self._what)
        if isinstance(labels[0], bool):
            raise InputError(f"{self._what}: True may mean any of {listed(classes)}; label the rows by those names")
        return [int(label) if label in range(len(classes)) else None for label in labels]


def read_labels(predictions: Predictions, given: Any, what: str) -> Integers:
    """The class of each checked row, as a place in `predictions.classes`. A missing label gets NO_LABEL."""
    reader = LabelReader(predictions.classes, what)
    with predictions.located():
        labels = reader.read(*read_categories(predictions, given, what))
    reader.finish()
    return labels


def read_labelled(predictions: Predictions, given: Any, what: str, least: int = 1) -> tuple[Predictions, Integers]:
    """The rows that have a label, and their classes. Each class must have `least` of them."""
    labels = read_labels(predictions, given, what)
    known = labels != NO_LABEL
    require_each_class(labels[known], predictions.classes, least, what)
    if known.all():
        return predictions, labels
    warn(f"{what}: {(~known).sum():,} of {len(known):,} are missing, and their rows are left out")
    return predictions.only(known), labels[known]


def require_each_class(labels: Integers, classes: Classes, least: int, what: str) -> None:
    counts = np.bincount(labels, minlength=len(classes))
    if counts.min() < least:
        name = classes[int(counts.argmin())]
        raise InputError(f"{what}: the class {name!r} is missing or too rare: {counts.min()} rows, {least} needed")
