"""Users' predictions as a checked array, and back; and what else they give for each row or each class."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax
from reshift.core.checks import (
    as_numbers,
    check_logits,
    check_matrix,
    check_per_class,
    check_probs,
    check_scores,
    check_shares,
    check_weights,
    scale_of,
)
from reshift.core.errors import InputError, RowError, naming_classes, warn
from reshift.core.names import NameIndex, listed
from reshift.inputs.frames import categories, distinct, is_named, is_pandas, like, name_of, numbers_and_names, rows_of
from reshift.inputs.matching import (
    NO_LABEL,
    class_of_column,
    find_classes,
    is_missing,
    label_columns,
    may_be_top_score,
    meaning,
    positions_of,
    sides_of,
)


@dataclass(frozen=True)
class Predictions:
    # n×k, with columns in the order of `classes`, and without the rows that were missing.
    values: Floats
    classes: list[Any] | None
    original: Any
    # One number a row: the probability of the second of two classes.
    positive_only: bool
    # Where each column of `values` stood in the original, if they were reordered.
    order: list[int] | None = None
    # The original's rows that `values` holds, if some were missing.
    present: Integers | None = None
    # The shape of the original, and its name if it is one column.
    shape: tuple[int, ...] = ()
    column: Any = None
    # 100 if the original holds percentages.
    scale: float = 1.0
    logits: bool = False

    @staticmethod
    def of(data: Any, what: str, classes: Sequence[Any] | None = None, *, logits: bool = False) -> "Predictions":
        values, names = numbers_and_names(data, what)
        shape, column = values.shape, None
        positive_only = values.size > 0 and shape[1:] in ((), (1,)) and values.ndim > 0
        if positive_only:
            column, names = names[0] if names else name_of(data), None
            values = check_scores(values.ravel(), what, logits=logits)
            if column is not None and not logits and may_be_top_score(column, values[:, 1]):
                warn(
                    f"{what}: {column!r} is never below 0.5, so it may be the score of each row's predicted label, as "
                    "PyCaret and Hugging Face give it. If it is one class's probability, name it after that class"
                )
        scale = 1.0 if logits else scale_of(check_matrix(values, what))
        found = Predictions(values, names, data, positive_only, None, None, shape, column, scale, logits)._checked(what)
        return found if classes is None else found.aligned(distinct(classes, "classes"), values.shape[1], what)

    def _checked(self, what: str) -> "Predictions":
        check = check_logits if self.logits else check_probs
        try:
            with self.located():
                checked = check(self.values if self.scale == 1 else self.values / self.scale, what)
        except RowError:
            missing = np.isnan(self.values).all(1)
            if not missing.any():
                raise
            if missing.all():
                raise InputError(f"{what}: every row is missing") from None
            found = replace(self, values=self.values[~missing], present=np.flatnonzero(~missing))._checked(what)
            warn(f"{what}: {missing.sum():,} of {missing.size:,} rows are missing; they stay so, and count for nothing")
            return found
        if self.logits and not self.positive_only and checked[:99].min() >= 0 and np.allclose(checked[:99].sum(1), 1):
            warn(f"{what} are read as logits, but look like probabilities")
        return self if checked is self.values else replace(self, values=checked)

    @contextmanager
    def located(self) -> Iterator[None]:
        """Restate a fault in `values` by the original's rows and the classes' names."""
        try:
            with naming_classes(self.names):
                yield
        except RowError as error:
            if self.present is not None:
                error.row = int(self.present[error.row])
            raise

    def aligned(self, classes: list[Any] | None, count: int, what: str) -> "Predictions":
        """These predictions with their columns in the order of another set's classes."""
        numbered = list(range(count if classes is None else len(classes)))
        if self.values.shape[1] != len(numbered):
            advice = "; pass one row as a 1×k table, [[…]]" * (self.shape == (len(numbered),))
            raise InputError(f"{what} has {self.values.shape[1]} classes, not {len(numbered)}{advice}")
        if is_pandas(self.original, "Series") and set(self.original.index) == set(classes or ()) != set(numbered):
            raise InputError(f"{what} looks like one row; pass it as a frame, such as frame.iloc[[0]]")
        if self.column is not None and classes is not None and class_of_column(self.column, classes) == 0:
            return replace(self, values=self.values[:, ::-1], classes=classes, order=[1, 0])
        if classes is None and set(self.classes or ()) == set(numbered):
            classes = numbered
        if classes is None or classes == self.classes:
            return self
        if self.classes is None or (self.classes == numbered and sorted(classes, key=str) != numbered):
            return replace(self, classes=classes)
        if self._goes_by_position(classes, what):
            return replace(self, classes=classes)
        order = positions_of(classes, self.classes, f"{what} columns")
        return replace(self, values=self.values[:, order], classes=classes, order=order)

    def _goes_by_position(self, classes: Sequence[Any], what: str) -> bool:
        """Frames other than pandas's were once read as arrays, which stays right where no name matches."""
        if is_pandas(self.original, "DataFrame") or isinstance(self.original, np.ndarray | list | tuple):
            return False
        if self.positive_only or {*find_classes(classes, self.names), *find_classes(self.names, classes)} != {None}:
            return False
        warn(f"{what}: the columns {listed(self.names)} match none of {listed(classes)}, so they go by position")
        return True

    def only(self, rows: Any) -> "Predictions":
        """Some of the rows of `values`. The others count as missing."""
        if isinstance(rows, slice):
            return self
        present = np.arange(len(self.values)) if self.present is None else self.present
        return replace(self, values=self.values[rows], present=present[rows])

    @property
    def names(self) -> list[Any]:
        return list(range(self.values.shape[1])) if self.classes is None else self.classes

    @property
    def probs(self) -> Floats:
        return softmax(self.values) if self.logits else self.values

    def like_original(self, values: Floats, *, as_frame: bool = False) -> Any:
        """New values for these rows, laid out as the original was."""
        if self.order is not None:
            values = values[:, np.argsort(self.order)]
        if self.positive_only:
            values = values[:, 1].copy().reshape(-1, *self.shape[1:])
        if self.scale != 1:
            values = values * self.scale
        if self.present is not None:
            values, given = np.full(self.shape, np.nan), values
            values[self.present] = given
        return like(self.original, values, own_kind=as_frame)

    def by_class(self, values: Floats) -> Any:
        """One number a class, labelled if the predictions came as a pandas frame."""
        if is_pandas(self.original, "DataFrame"):
            return sys.modules["pandas"].Series(values, index=self.names)
        return values

    def shares(self, given: Any, what: str, *, number_allowed: bool = False) -> Floats:
        return check_shares(self.in_class_order(given, what, number_allowed=number_allowed), self.names, what)

    def per_class(self, given: Any, what: str) -> Floats:
        if not is_named(given) and as_numbers(given, what).ndim == 0:
            given = [given] * len(self.names)
        return check_per_class(self.in_class_order(given, what), self.names, what)

    def in_class_order(self, given: Any, what: str, *, number_allowed: bool = False) -> Any:
        """One number stands for the second of two classes, where it is clear that this is the positive one."""
        if is_named(given):
            values = [value for _, value in given.items()]
            return [None if place is None else values[place] for place in self.class_order(list(given.keys()), what)]
        if (self.positive_only or (number_allowed and len(self.names) == 2)) and as_numbers(given, what).ndim == 0:
            if not 0 <= float(given) <= 1:
                raise InputError(f"{what} must lie between 0 and 1; got {given}")
            return [1 - float(given), float(given)]
        return given

    def class_order(self, keys: list[Any], what: str) -> list[int | None]:
        """For each class, the place of its key. One column's own class may be named alone; the other then has None."""
        if self.positive_only and self.classes is None and (sides := sides_of(keys, self.column)):
            return [sides.index(side) if side in sides else None for side in (False, True)]
        if self.classes is None and any(isinstance(key, str) for key in keys):
            raise InputError(
                f"{what} names its classes, but the predictions' columns have no names; pass a DataFrame or `classes`"
            )
        if self.classes is None:
            keys = [int(key) if isinstance(key, bool | np.bool_) else key for key in keys]
        elif set(keys) == set(range(len(self.names))) and self._goes_by_position(keys, what):
            return np.argsort(keys).tolist()
        return np.argsort(positions_of(keys, self.names, what)).tolist()

    def in_row_order(self, given: Any, what: str) -> Any:
        """A pandas column over the same index as the predictions follows that index, as it would in pandas."""
        if not (is_pandas(given, "Series", "DataFrame") and is_pandas(self.original, "Series", "DataFrame")):
            return given
        index = self.original.index
        if index.equals(given.index) or not (len(index) == len(given) and index.is_unique):
            return given
        if not index.isin(given.index).all():
            return given
        # An index of 0, 1, 2, … may say nothing of the rows, as in a frame made from predict_proba.
        if any(np.array_equal(each, np.arange(len(index))) for each in (index, given.index)):
            warn(
                f"{what} were reordered to follow the predictions' index, since the two hold the same index in "
                f"different orders. If they are in the same order already, pass {what}.to_numpy()"
            )
        return given.loc[index]

    def categories(self, given: Any, what: str) -> tuple[list[Any], Integers]:
        """The distinct values of a column, and the place among them of each row of `values`."""
        found, codes = categories(self.in_row_order(given, what), self.shape[0], what)
        return found, codes if self.present is None else codes[self.present]

    def weights(self, given: Any, what: str = "sample_weight") -> Floats | None:
        if given is None:
            return None
        weights = numbers_and_names(self.in_row_order(given, what), what)[0]
        if self.present is not None and weights.shape == self.shape[:1]:
            weights = weights[self.present]
        with self.located():
            return check_weights(weights, len(self.values), what)

    def features(self, given: Any, what: str) -> Any:
        """A frame, dict of columns or array, cut down to the rows of `values`."""
        given = self.in_row_order(given, what)
        return given if given is None or self.present is None else rows_of(given, self.present, self.shape[0], what)

    def labels(self, given: Any, what: str, *, missing_allowed: bool = False) -> Integers:
        """Each label's column. A missing label (None, NaN, blank or NA) gets NO_LABEL."""
        found, codes = self.categories(given, what)
        columns = [*self._columns_of(found, what), NO_LABEL]
        labels = np.array([-2 if column is None else column for column in columns])[codes]
        faulty = labels < (NO_LABEL if missing_allowed else 0)
        if faulty.any():
            row = int(faulty.argmax())
            label = [*found, None][codes[row]]
            with self.located():
                raise RowError(what, f"{label!r} is not a class; {NameIndex(self.names).advice(label)}", row)
        return labels

    def _columns_of(self, labels: list[Any], what: str) -> list[int | None]:
        known = [label for label in labels if not is_missing(label)]
        if self.classes is None and self.positive_only:
            if isinstance(self.column, str) and meaning(self.column) is False:
                raise InputError(
                    f"the column {self.column!r} is named after the negative class; pass the other class's "
                    "probabilities, or name both classes with `classes`"
                )
            if sides := sides_of(known, self.column if isinstance(self.column, str) else None):
                return [int(sides[known.index(label)]) if label in known else NO_LABEL for label in labels]
        if self.classes is None and any(isinstance(label, str) for label in known):
            raise InputError(f"{what} are text, but the columns have no names; pass a DataFrame or `classes`")
        columns = label_columns(labels, self.names, what)
        numbered = list(range(len(self.names)))
        if None in columns and set(known) <= set(numbered) and self._goes_by_position(numbered, what):
            return label_columns(labels, numbered, what)
        return columns

    def labelled_rows(self, labels: Integers, least: int, what: str) -> Any:
        """An index of the rows that have a label. Each class must have `least` of them."""
        known = labels != NO_LABEL
        self.require_each_class(labels[known], least, what)
        if known.all():
            return slice(None)
        warn(f"{what}: {(~known).sum():,} of {len(known):,} are missing, and their rows are left out")
        return known

    def require_each_class(self, labels: Integers, least: int, what: str) -> None:
        counts = np.bincount(labels, minlength=len(self.names))
        if counts.min() < least:
            name = self.names[int(counts.argmin())]
            raise InputError(f"{what}: the class {name!r} is missing or too rare: {counts.min()} rows, {least} needed")
