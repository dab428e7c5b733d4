"""Users' predictions as a checked array with its classes, and the way back to the container that they came in."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax
from reshift.core.checks import LOG_OF_ZERO, check_matrix, scale_of
from reshift.core.errors import InputError, RowError, naming_classes, warn
from reshift.inputs.classes import Classes
from reshift.inputs.frames import distinct, is_pandas, like, name_of, numbers_and_names
from reshift.inputs.matching import positions_of
from reshift.inputs.records import are_records, labels_in, numbers_of, rewritten
from reshift.inputs.scores import as_values, checked, holds_log_probs, warn_of_misreadings
from reshift.inputs.words import class_of_column, meaning


@dataclass(frozen=True)
class Container:
    """What the predictions came in, and how it differs from their n×k array."""

    original: Any
    shape: tuple[int, ...]
    # 100 if it holds percentages.
    scale: float = 1.0
    # Where each column of the array stood in it, if they were reordered.
    order: list[int] | None = None
    # Those of its rows that the array holds, if some were missing.
    present: Integers | None = None
    # If it holds records, the label of each column.
    labels: list[Any] | None = None

    def filled_with(self, values: Floats, *, as_frame: bool = False) -> Any:
        """New n×k values, laid out as the original was."""
        if self.order is not None:
            values = values[:, np.argsort(self.order)]
        if self.shape[1:] in ((), (1,)):
            values = values[:, 1].copy().reshape(-1, *self.shape[1:])
        if self.scale != 1:
            values = values * self.scale
        if self.present is not None:
            values, given = np.full(self.shape, np.nan), values
            values[self.present] = given
        if self.labels is not None:
            return rewritten(self.original, self.labels, values)
        return like(self.original, values, own_kind=as_frame)


@dataclass(frozen=True)
class Predictions:
    # n×k probabilities or logits, in the order of the classes, and without the rows that were missing.
    values: Floats
    classes: Classes
    container: Container
    logits: bool = False

    @staticmethod
    def of(data: Any, what: str, classes: Sequence[Any] | None = None, *, logits: bool = False) -> "Predictions":
        """Predictions that are checked already, as the command's are, pass every door as they are."""
        if isinstance(data, Predictions):
            return data
        labels = labels_in(data, what) if are_records(data) else None
        if labels is None:
            numbers, found = _numbers_and_classes(data, what)
        else:
            numbers = check_matrix(numbers_of(data, labels, what, logs=logits), what)
            found = Classes.of(labels, has_order=False)
        log_probs = found.heading is not None and holds_log_probs(found.heading, numbers, logits=logits)
        values = as_values(numbers.reshape(len(numbers), -1), what, logits=logits, log_probs=log_probs)
        scale = 1.0 if logits else scale_of(check_matrix(values, what))
        container = Container(data, numbers.shape, scale, labels=labels)
        read = Predictions(values if scale == 1 else values / scale, found, container, logits)._checked(what)
        warn_of_misreadings(read.values, found, logits=logits)
        return read if classes is None else read.aligned(distinct(classes, "classes"), len(found), what)

    def _checked(self, what: str) -> "Predictions":
        try:
            with self.located():
                values = checked(self.values, what, logits=self.logits)
        except RowError:
            missing = np.isnan(self.values).all(1)
            if not missing.any():
                raise
            if missing.all():
                raise InputError(f"{what}: every row is missing") from None
            found = self.only(~missing)._checked(what)
            warn(f"{what}: {missing.sum():,} of {missing.size:,} rows are missing; they stay so, and count for nothing")
            return found
        return self if values is self.values else replace(self, values=values)

    @property
    def probs(self) -> Floats:
        return softmax(self.values) if self.logits else self.values

    @contextmanager
    def located(self) -> Iterator[None]:
        """Restate a fault in `values` by the original's rows and the classes' names."""
        try:
            with naming_classes(self.classes):
                yield
        except RowError as error:
            if self.container.present is not None:
                error.row = int(self.container.present[error.row])
            raise

    def only(self, rows: Any) -> "Predictions":
        """Some of the rows of `values`. The others count as missing."""
        if isinstance(rows, slice):
            return self
        present = np.arange(len(self.values)) if self.container.present is None else self.container.present
        return replace(self, values=self.values[rows], container=replace(self.container, present=present[rows]))

    def aligned(self, names: list[Any] | None, count: int, what: str) -> "Predictions":
        """These predictions with their columns in the order of other classes, which may have no names."""
        own, original = self.classes, self.container.original
        numbers = list(range(count if names is None else len(names)))
        if names is not None and self.container.labels is not None and set(own) < set(names):
            return self._with_labels(names)
        if len(own) != len(numbers):
            advice = "; pass one row as a 1×k table, [[…]]" if self.container.shape == (len(numbers),) else ""
            raise InputError(f"{what} has {len(own)} classes, not {len(numbers)}{advice}")
        if is_pandas(original, "Series") and set(original.index) == set(names or ()) != set(numbers):
            raise InputError(f"{what} looks like one row; pass it as a frame, such as frame.iloc[[0]]")
        if names is None and set(own.saved or ()) == set(numbers):
            names = numbers
        if names is None or (names == own.saved and own.has_order):
            return self
        named = replace(self, classes=Classes.of(names, stated=True, one_column=own.one_column, heading=own.heading))
        # pandas numbers the columns of a frame that was made from an array.
        is_unnamed = own.numbered or (own.saved == numbers and sorted(names, key=str) != numbers)
        if own.numbered and own.heading is not None and class_of_column(own.heading, names) == 0:
            order = [1, 0]
        elif is_unnamed or own.goes_by_position(names, what):
            return named
        else:
            order = positions_of(names, own, f"{what} columns")
        earlier = self.container.order or numbers
        container = replace(self.container, order=[earlier[place] for place in order])
        return replace(named, values=self.values[:, order], container=container)

    def _with_labels(self, labels: list[Any]) -> "Predictions":
        """Records need not list every label, so a few of them may lack one altogether."""
        container = replace(self.container, shape=(self.container.shape[0], len(labels)), order=None, labels=labels)
        absent = self.values.max(1) + LOG_OF_ZERO if self.logits else np.zeros(len(self.values))
        columns = dict(zip(self.classes, self.values.T, strict=True))
        values = np.column_stack([columns.get(label, absent) for label in labels])
        return Predictions(values, Classes.of(labels, stated=True), container, self.logits)

    def by_class(self, values: Floats) -> Any:
        """One number a class, labelled if the predictions came as a pandas frame."""
        if self.classes.numbered and meaning(self.classes.heading) is False:
            raise InputError(
                f"the column {self.classes.heading!r} is named after the negative class, so a result for each class "
                "would come in reverse; pass the other class's probabilities, or name both classes with `classes`"
            )
        if is_pandas(self.container.original, "DataFrame"):
            return sys.modules["pandas"].Series(values, index=list(self.classes))
        return values


def _numbers_and_classes(data: Any, what: str) -> tuple[Floats, Classes]:
    numbers, headings = numbers_and_names(data, what)
    if numbers.size > 0 and numbers.ndim > 0 and numbers.shape[1:] in ((), (1,)):
        # pandas heads a frame that was made from a vector with 0, which names no class.
        heading = name_of(data) if headings is None else headings[0] or None
        return numbers, Classes.of((0, 1), numbered=True, one_column=True, heading=heading)
    count = check_matrix(numbers, what).shape[1]
    if headings is None:
        return numbers, Classes.of(range(count), numbered=True)
    return numbers, Classes.of(headings, may_go_by_position=not is_pandas(data, "DataFrame"))
