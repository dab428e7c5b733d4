"""Users' lists, arrays and frames as checked arrays, and back. Classes are matched by name, never guessed."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import as_numbers, check_logits, check_per_class, check_probs, check_shares
from reshift.core.errors import InputError, RowError, naming_classes
from reshift.core.names import NameIndex, listed


def _is_pandas(value: Any, kind: str) -> bool:
    # Whoever passes a frame has imported pandas already; nobody else should pay for it.
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _is_named(value: Any) -> bool:
    return isinstance(value, Mapping) or _is_pandas(value, "Series")


@dataclass(frozen=True)
class Predictions:
    # n×k, with columns in the order of `classes`.
    values: Floats
    classes: list[Any] | None
    original: Any
    # One number a row: the probability of the second of two classes.
    positive_only: bool
    # Where each column of `values` stood in the original, if they were reordered.
    order: list[int] | None = None

    @staticmethod
    def of(data: Any, what: str, classes: Sequence[Any] | None = None, *, logits: bool = False) -> "Predictions":
        is_frame = _is_pandas(data, "DataFrame")
        values = as_numbers(_pandas_numbers(data, what) if is_frame or _is_pandas(data, "Series") else data, what)
        positive_only = values.ndim == 1 and len(values) > 0
        if positive_only:
            outside = ~np.isfinite(values) if logits else ~((values >= 0) & (values <= 1))
            if outside.any():
                row = int(outside.argmax())
                raise RowError(what, f"{values[row]:.6g} is not a {'finite logit' if logits else 'probability'}", row)
            values = values.astype(float)
            values = np.column_stack([np.zeros(len(values)) if logits else 1 - values, values])
        own = _distinct(data.columns, f"{what} columns") if is_frame else None
        with naming_classes(own):
            values = check_logits(values, what) if logits else check_probs(values, what)
        found = Predictions(values, own, data, positive_only)
        return found if classes is None else found.aligned(_distinct(classes, "classes"), values.shape[1], what)

    def aligned(self, classes: list[Any] | None, count: int, what: str) -> "Predictions":
        """These predictions with their columns in the order of another set's classes."""
        expected = count if classes is None else len(classes)
        if self.values.shape[1] != expected:
            raise InputError(f"{what} has {self.values.shape[1]} classes, not {expected}")
        if _is_pandas(self.original, "Series") and classes is not None:
            if set(self.original.index) == set(classes) != set(range(expected)):
                raise InputError(f"{what} looks like one row; pass it as a frame, such as frame.iloc[[0]]")
            if NameIndex(classes).find_class(self.original.name) == 0:
                return replace(self, values=self.values[:, ::-1], classes=classes, order=[1, 0])
        if classes is None and set(self.classes or ()) == set(range(expected)):
            classes = list(range(expected))
        if classes is None or classes == self.classes:
            return self
        if self.classes is None or self.classes == list(range(expected)) != sorted(classes, key=str):
            return replace(self, classes=classes)
        order = positions_of(classes, self.classes, f"{what} columns")
        return replace(self, values=self.values[:, order], classes=classes, order=order)

    @property
    def names(self) -> list[Any]:
        return list(range(self.values.shape[1])) if self.classes is None else self.classes

    def like_original(self, values: Floats) -> Any:
        if self.order is not None:
            values = values[:, np.argsort(self.order)]
        result = values[:, 1].copy() if self.positive_only else values
        if _is_pandas(self.original, "DataFrame"):
            return type(self.original)(result, index=self.original.index, columns=self.original.columns, copy=False)
        if _is_pandas(self.original, "Series"):
            return type(self.original)(result, index=self.original.index, name=self.original.name)
        return result.tolist() if isinstance(self.original, list | tuple) else result

    def by_class(self, values: Floats) -> Any:
        """One number a class, labelled if the predictions came as a frame."""
        if _is_pandas(self.original, "DataFrame"):
            return sys.modules["pandas"].Series(values, index=self.names)
        return values

    def shares(self, given: Any, what: str, *, number_allowed: bool = False) -> Floats:
        """One number stands for the second of two classes, where it is clear that this is the positive one."""
        binary = self.positive_only or (number_allowed and len(self.names) == 2)
        if binary and not _is_named(given) and as_numbers(given, what).ndim == 0:
            if not 0 <= float(given) <= 1:
                raise InputError(f"{what} must lie between 0 and 1; got {given}")
            given = [1 - float(given), float(given)]
        return check_shares(self._in_order(given, what), self.names, what)

    def per_class(self, given: Any, what: str) -> Floats:
        if not _is_named(given) and as_numbers(given, what).ndim == 0:
            given = [given] * len(self.names)
        return check_per_class(self._in_order(given, what), self.names, what)

    def _in_order(self, given: Any, what: str) -> Any:
        if not _is_named(given):
            return given
        keys, values = list(given.keys()), [value for _, value in given.items()]
        if self.classes is None and _is_pandas(self.original, "Series") and len(keys) == 2:
            own = NameIndex(keys).find_class(self.original.name)
            if own is not None:
                return [values[1 - own], values[own]]
        if self.classes is None and any(isinstance(key, str) for key in keys):
            raise InputError(f"{what} names its classes, but the predictions' columns have no names; pass a DataFrame")
        if self.classes is None:
            keys = [int(key) if isinstance(key, bool | np.bool_) else key for key in keys]
        return [values[index] for index in np.argsort(positions_of(keys, self.names, what))]

    def in_row_order(self, given: Any) -> Any:
        """A Series over the same index as the predictions follows that index, as it would in pandas."""
        if not (
            _is_pandas(given, "Series")
            and (_is_pandas(self.original, "Series") or _is_pandas(self.original, "DataFrame"))
        ):
            return given
        index = self.original.index
        same_rows = len(index) == len(given) and index.is_unique and index.isin(given.index).all()
        return given.loc[index] if same_rows else given

    def labels(self, given: Any, what: str) -> Integers:
        """Each label's column."""
        labels = np.asarray(self.in_row_order(given))
        if labels.shape != (len(self.values),):
            raise InputError(f"{what} needs one label for each of {len(self.values)} rows; its shape is {labels.shape}")
        if labels.dtype.kind == "O":
            labels = np.array(labels.tolist())
        if labels.dtype.kind == "O":
            labels = labels.astype(str)
        numeric = labels.dtype.kind in "biuf"
        if self.classes is None and not numeric:
            raise InputError(f"{what} are text, but the columns have no names; pass a DataFrame or `classes`")
        distinct = np.unique(labels)
        index = NameIndex(self.names)
        columns = [index.find_class(label) for label in distinct.tolist()]
        # Numbers count the columns, unless a column is itself named by a number.
        if numeric and all(column is None for column in columns) and not any(map(_ends_in_digit, self.classes or ())):
            columns = [int(label) if label in range(len(self.names)) else None for label in distinct.tolist()]
        which = np.searchsorted(distinct, labels)
        if None in columns:
            stray = columns.index(None)
            label = distinct[stray].item()
            raise RowError(what, f"{label!r} is not a class; {index.advice(label)}", int((which == stray).argmax()))
        return np.array(columns)[which]

    def require_each_class(self, labels: Integers, least: int, what: str) -> None:
        counts = np.bincount(labels, minlength=len(self.names))
        if counts.min() < least:
            name = self.names[int(counts.argmin())]
            raise InputError(f"{what}: the class {name!r} is missing or too rare: {counts.min()} rows, {least} needed")


def _ends_in_digit(name: Any) -> bool:
    return str(name)[-1:].isdigit()


def _pandas_numbers(data: Any, what: str) -> Floats:
    types = list(data.dtypes) if data.ndim == 2 else [data.dtype]
    if all(isinstance(each, np.dtype) and each.kind == "f" for each in types):
        return data.to_numpy()
    for name, column in data.items() if data.ndim == 2 else [(data.name, data)]:
        if column.dtype.kind not in "biuf" and not all(isinstance(cell, int | float) for cell in column):
            raise InputError(f"{what}: column {name!r} does not hold numbers")
    return data.to_numpy(float, na_value=np.nan)


def _distinct(names: Sequence[Any], what: str) -> list[Any]:
    natives = [name.item() if isinstance(name, np.generic) else name for name in names]
    if len(set(natives)) < len(natives):
        raise InputError(f"{what}: {next(name for name in natives if natives.count(name) > 1)!r} appears twice")
    return natives


def positions_of(names: Sequence[Any], among: Sequence[Any], what: str) -> list[int]:
    """Where each name stands among the same names in another order."""
    index = NameIndex(among)
    positions: list[int] = []
    for name in names:
        position = index.find_class(name)
        if position is None:
            raise InputError(f"{what}: the class {name!r} matches no column; {index.advice(name)}")
        positions.append(position)
    if len(set(positions)) < len(positions):
        twice = next(position for position in positions if positions.count(position) > 1)
        raise InputError(f"{what}: the class {among[twice]!r} is named twice")
    if len(positions) < len(among):
        raise InputError(f"{what} leaves out {listed([among[i] for i in range(len(among)) if i not in positions])}")
    return positions
