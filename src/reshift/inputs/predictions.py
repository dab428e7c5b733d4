"""Users' predictions as a checked array with its classes, and the way back to the container that they came in."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax
from reshift.core.checks import check_logits, check_matrix, check_probs, sum_slack
from reshift.core.errors import ClassError, InputError, RowError, warn
from reshift.inputs.classes import Classes
from reshift.inputs.frames import distinct, is_pandas, like, name_of, numbers_and_names
from reshift.inputs.matching import positions_of
from reshift.inputs.nested import nested_like, nested_rows
from reshift.inputs.records import EVERY_CLASS, Form, form_of
from reshift.inputs.scores import Unit, misreading, what_else
from reshift.inputs.words import class_of_column, hints_at_negative, meaning, positive_of_pair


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
    # If it holds records, their form and each row.
    records: tuple[Form, Sequence[Any]] | None = None
    # The name of each class's column, before any reordering. Beside one column, the first class has none.
    headings: Sequence[Any] | None = None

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
        if self.records is not None:
            form, rows = self.records
            return nested_like(self.original, form.rewritten(rows, values))
        return like(self.original, values, own_kind=as_frame)


@dataclass(frozen=True)
class Predictions:
    # n×k probabilities or logits, in the order of the classes, and without the rows that were missing.
    values: Floats
    classes: Classes
    container: Container
    logits: bool = False

    @staticmethod
    def of(
        data: Any, what: str, classes: Sequence[Any] | None = None, *, logits: bool = False, trusted: bool = False
    ) -> "Predictions":
        """Predictions that are checked already, as the command's are, pass every door as they are.

        `trusted` rows come straight from a model, so they cannot be something else.
        """
        if isinstance(data, Predictions):
            return data
        names = None if classes is None else distinct(classes, "classes")
        read = _read(data, what, logits, names or ())
        if not trusted and (doubt := misreading(read.values, read.classes, logits=logits)):
            raise InputError(f"{what}: {doubt}")
        return read if names is None else read.matched_to(Classes.of(names, heading=read.classes.heading), what)

    @staticmethod
    def later(data: Any, what: str, fitted: Classes, *, logits: bool) -> "Predictions":
        """Rows for a correction that was fitted on these classes."""
        if isinstance(data, Predictions):
            return data.matched_to(fitted, what)
        read = _read(data, what, logits, fitted.saved or ())
        is_known = not logits and fitted.heading is not None and read.classes.heading == fitted.heading
        if not is_known and (doubt := misreading(read.values, read.classes, logits=logits, later=True)):
            raise InputError(f"{what}: {doubt}")
        is_pair = read.container.shape == (2,) and len(read.values) == len(fitted) == 2 and not fitted.one_column
        if is_pair and not logits and abs(read.values[:, 1].sum() - 1) <= sum_slack(2):
            raise InputError(f"{what}: a flat pair may be one row or two; pass one as [[p, q]], and two as [[p], [q]]")
        return read.matched_to(fitted, what)

    def checked(self, what: str) -> "Predictions":
        """With its values checked, and without the rows that are missing."""
        try:
            values = (check_logits if self.logits else check_probs)(self.values, what)
        except RowError as error:
            missing = np.isnan(self.values).all(1)
            if not missing.any():
                error.problem += "" if self.logits else what_else(self.values)
                with self.located():
                    raise
            present = self.only(~missing)
            return present.checked(what) if len(present.values) else present
        return self if values is self.values else replace(self, values=values)

    @property
    def headings(self) -> tuple[Any, ...] | None:
        """The name of each class's column, if the columns have names."""
        own, order = self.container.headings, self.container.order
        return None if own is None else tuple(own if order is None else (own[place] for place in order))

    @property
    def probs(self) -> Floats:
        return softmax(self.values) if self.logits else self.values

    @contextmanager
    def located(self) -> Iterator[None]:
        """Restate a fault in `values` by the original's rows and the classes' names."""
        try:
            yield
        except ClassError as error:
            # A plain list, so that a pickled error names no class of ours.
            error.names = list(self.classes)
            if isinstance(error, RowError):
                error.row = self.original_row(error.row)
            raise

    def original_row(self, row: Any) -> int:
        """Where a row of `values` stood, among those that are missing."""
        return int(row if self.container.present is None else self.container.present[row])

    def only(self, rows: Any) -> "Predictions":
        """Some of the rows of `values`. The others count as missing."""
        present = np.arange(len(self.values)) if self.container.present is None else self.container.present
        return replace(self, values=self.values[rows], container=replace(self.container, present=present[rows]))

    def matched_to(self, other: Classes, what: str) -> "Predictions":
        """These predictions with their columns in the order of other predictions' classes."""
        own, container = self.classes, self.container
        if len(own) != len(other):
            advice = "; pass one row as a 1×k table, [[…]]" if container.shape == (len(other),) else ""
            raise InputError(f"{what} has {len(own)} classes, not {len(other)}{advice}")
        if is_pandas(container.original, "Series") and set(container.original.index) == set(other) != set(own):
            raise InputError(f"{what} looks like one row; pass it as a frame, such as frame.iloc[[0]]")
        if not other.numbered and own.has_order and own.saved == other.saved:
            return self
        order = _order_in(own, other, what)
        if not other.numbered:
            own = Classes.of(other, stated=True, one_column=own.one_column, heading=own.heading)
        if order is None:
            return self if other.numbered else replace(self, classes=own)
        if other.numbered and not own.numbered:
            own = Classes.of([own[place] for place in order])
        earlier = container.order or range(len(order))
        container = replace(container, order=[earlier[place] for place in order])
        return Predictions(self.values[:, order], own, container, self.logits)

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


def _read(data: Any, what: str, logits: bool, known: Sequence[Any]) -> Predictions:
    rows = nested_rows(data)
    numbers, classes, container = _plain(data, what) if rows is None else _nested(data, rows, what, logits, known)
    unit = Unit.of(numbers, classes.heading, logits=logits)
    container = container if unit.scale == 1 else replace(container, scale=unit.scale)
    read = Predictions(unit.values_of(numbers, what), classes, container, logits).checked(what)
    if not len(read.values):
        raise InputError(f"{what}: every row is missing")
    if missing := len(numbers) - len(read.values):
        warn(f"{what}: {missing:,} of {len(numbers):,} rows are missing; they stay so, and count for nothing")
    return read


def _plain(data: Any, what: str) -> tuple[Floats, Classes, Container]:
    numbers, headings = numbers_and_names(data, what)
    if numbers.size > 0 and numbers.ndim > 0 and numbers.shape[1:] in ((), (1,)):
        # pandas heads a frame that was made from a vector with 0, which names no class.
        heading = name_of(data) if headings is None else headings[0] or None
        container = Container(data, numbers.shape, headings=None if heading is None else (None, heading))
        return numbers.reshape(-1, 1), Classes.fitted(None, 2, True, heading), container
    count = check_matrix(numbers, what).shape[1]
    classes = Classes.fitted(None, count) if headings is None else Classes.of(headings)
    return numbers, classes, Container(data, numbers.shape, headings=headings)


def _nested(data: Any, rows: Any, what: str, logits: bool, known: Sequence[Any]) -> tuple[Floats, Classes, Container]:
    form = form_of(rows, what, logs=logits)
    if form is None:
        raise InputError(f"{what}: {EVERY_CLASS}")
    scores = form.scores(rows, what)
    form = form.settled_by(scores, what, known)
    numbers = form.numbers(scores, what, logs=logits)
    classes = Classes.of(form.labels, numbered=form.is_vector, has_order=form.labels == tuple(range(len(form.labels))))
    return numbers, classes, Container(data, numbers.shape, records=(form, rows))


def _order_in(own: Classes, other: Classes, what: str) -> list[int] | None:
    """For each of the other classes, its place among these. None if they go by position."""
    if own.numbered:
        return [1, 0] if _is_reversed(own.heading, other, what) else None
    if other.numbered and (own.one_column or other.one_column):
        return [1, 0] if other.require_sides(own.names, what)[0] else None
    # pandas numbers the columns of a frame that was made from an array.
    if set(own) != set(other) and (other.numbered or own.saved == list(range(len(own)))):
        return None
    return positions_of(other.names, own.names, f"{what} columns")


def _is_reversed(heading: Any, other: Classes, what: str) -> bool:
    """Whether two classes with no names come in the other order. A lone column's `heading` may say so."""
    if heading is not None and not other.numbered:
        # p0 is the column of "no", too.
        means_first = meaning(heading) is False and heading != other.heading and positive_of_pair(other) == 1
        return means_first or class_of_column(heading, other) == 0
    if not other.numbered or heading == other.heading or (other.one_column and other.heading is None):
        return False
    names = [name for name in (heading, other.heading) if name is not None]
    if any(meaning(name) is None and hints_at_negative(name) for name in names):
        raise InputError(f"{what}: cannot tell the class of {' and '.join(map(repr, names))}; fit with `classes`")
    return (meaning(heading) is False) != (meaning(other.heading) is False)
