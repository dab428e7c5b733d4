"""What a user knows of the new class shares, as bounds for each group and class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, Integers
from reshift.core.checks import are_shares, as_numbers, check_shares
from reshift.core.errors import GroupError, InputError, RowError
from reshift.core.names import NameIndex
from reshift.inputs.containers import Predictions
from reshift.inputs.frames import as_frame, distinct, is_named, is_pandas, name_of, numbers_and_names
from reshift.inputs.matching import NO_LABEL, names_a_share, names_no_class

# What a column of groups is called if it has no name.
UNNAMED = "group"


class _ByName(list[Any]):
    """Shares that were stated by class name. Only they may be ranges or unknown: a bare pair is two shares."""


@dataclass(frozen=True)
class GroupColumn:
    name: str
    values: Any


def is_list_of_columns(by: Any) -> bool:
    return isinstance(by, list | tuple) and any(
        hasattr(each, "__len__") and not isinstance(each, str) for each in by[:2]
    )


def group_columns(by: Any, count: int) -> list[GroupColumn | None]:
    """`by` as a list of columns. There must be `count` of them. None stands for all the rows."""
    frame = as_frame(by)
    if isinstance(by, Mapping):
        named = list(by.items())
    elif frame is not None:
        named = [(name, frame[name].to_native()) for name in frame.columns]
    elif is_list_of_columns(by):
        named = [(name_of(column), column) for column in by]
    else:
        named = [(name_of(by), by)]
    if len(named) != count:
        raise InputError(
            f"by has {len(named)} columns, but there are shares for {count}; overlapping groups take two "
            "lists, as in adjust(probs, [by_state, by_age], by=[state, age])"
        )
    default = [UNNAMED] if len(named) == 1 else [f"{UNNAMED} {place + 1}" for place in range(len(named))]
    return [
        None if values is None else GroupColumn(fallback if name is None else str(name), values)
        for (name, values), fallback in zip(named, default, strict=True)
    ]


def group_codes(predictions: Predictions, column: GroupColumn, known: NameIndex, grouping: int, owner: str) -> Integers:
    """The place of each row's group among the known ones."""
    what = "by" if column.name == UNNAMED else f"by {column.name!r}"
    values, codes = predictions.categories(column.values, what)
    places = np.array([*known.places(values), NO_LABEL])[codes]
    if places.min() == NO_LABEL:
        row = int(places.argmin())
        with predictions.located():
            if codes[row] == NO_LABEL:
                raise RowError(what, "the group is missing", row)
            value = values[codes[row]]
            error = GroupError(what, f"{owner} has no group {value!r:.60}; {known.advice(value)}", row)
            error.grouping = grouping
            raise error
    return places


def totals_of(predictions: Predictions, prior: Any, by: Any) -> list[Totals]:
    """One for each grouping, with only the groups that have rows."""
    if by is None:
        return [_overall(predictions, prior)]
    several = isinstance(prior, list | tuple) and not any(isinstance(each, Real) for each in prior)
    columns = group_columns(by, len(prior) if several else 1)
    return [
        _overall(predictions, shares) if column is None else _by_group(predictions, shares, column, place)
        for place, (shares, column) in enumerate(zip(prior if several else [prior], columns, strict=True))
    ]


def _overall(predictions: Predictions, prior: Any) -> Totals:
    if isinstance(prior, Mapping) and any(map(is_named, prior.values())):
        raise InputError("prior has shares for each group; pass each row's group as `by`")
    stated = predictions.in_class_order(prior, "prior")
    lower, upper = _bounds(predictions, _ByName(stated) if is_named(prior) else stated, "prior")
    return Totals(lower[None], upper[None])


def _by_group(predictions: Predictions, shares: Any, column: GroupColumn, grouping: int) -> Totals:
    if is_named(shares):
        groups, rows = _rows_of_mapping(predictions, shares)
    else:
        groups, rows = _rows_of_frame(predictions, shares, column.name)
    codes = group_codes(predictions, column, NameIndex(groups), grouping, "prior")
    seen = np.bincount(codes, minlength=len(groups)) > 0
    if not seen.all():
        groups, rows, codes = list(compress(groups, seen)), list(compress(rows, seen)), (seen.cumsum() - 1)[codes]
    lower = upper = _exact_shares(rows, len(predictions.names))
    if lower is None or upper is None:
        bounds = [
            _bounds(predictions, row, f"prior, group {group!r:.60}") for group, row in zip(groups, rows, strict=True)
        ]
        lower, upper = np.array(bounds).transpose(1, 0, 2)
    return Totals(lower, upper, codes, groups, column.name)


def _rows_of_mapping(predictions: Predictions, shares: Any) -> tuple[list[Any], list[Any]]:
    """The groups, and what is stated for each in the order of the classes."""
    orders: dict[tuple[Any, ...], list[int | None]] = {}
    rows = []
    for group, stated in shares.items():
        if isinstance(stated, list | np.ndarray):
            rows.append(stated)
        elif is_named(stated):
            keys, values = tuple(stated.keys()), [value for _, value in stated.items()]
            if keys not in orders:
                orders[keys] = predictions.class_order(list(keys), f"prior, group {group!r:.60}")
            rows.append(_ByName(None if place is None else values[place] for place in orders[keys]))
        else:
            rows.append(predictions.in_class_order(stated, f"prior, group {group!r:.60}"))
    return distinct(shares.keys(), "prior"), rows


def _rows_of_frame(predictions: Predictions, shares: Any, by: str) -> tuple[list[Any], Any]:
    frame = as_frame(shares)
    if frame is None:
        raise InputError("with `by`, prior must be a frame indexed by group, or a dict of shares by group")
    key = by if by in frame.columns else None
    if key is None and not is_pandas(shares, "DataFrame"):
        key = frame.columns[0]
    groups = distinct(shares.index.tolist() if key is None else frame[key].to_list(), "prior")
    frame = frame if key is None else frame.drop(key)
    headings = frame.columns
    if predictions.positive_only and len(headings) == 1 and names_a_share(headings[0]):
        order = [None, 0]
    else:
        order = predictions.class_order(headings, "prior")
    if predictions.positive_only and predictions.classes is None:
        for heading in filter(names_no_class, set(headings) - {predictions.column}):
            raise InputError(f"prior: the column {heading!r} is no class; pass one share for each group, as a Series")
    if None not in order and all(kind.is_numeric() for kind in frame.schema.dtypes()):
        return groups, numbers_and_names(frame.to_native(), "prior")[0][:, np.array(order)]
    return groups, [_ByName(None if place is None else row[place] for place in order) for row in frame.rows()]


def _exact_shares(rows: Any, classes: int) -> Floats | None:
    """All the groups' shares at once, if they are plain numbers with no fault."""
    try:
        table = np.array(rows, float)
    except (TypeError, ValueError):
        return None
    if table.shape != (len(rows), classes) or not are_shares(table).all():
        return None
    return np.maximum(table, 0) / table.sum(1, keepdims=True)


def _bounds(predictions: Predictions, stated: Any, what: str) -> tuple[Floats, Floats]:
    if not isinstance(stated, _ByName) or not any(each is None or np.ndim(each) for each in stated):
        shares = check_shares(stated, predictions.names, what)
        return shares, shares
    ends = np.array(
        [_ends(each, f"{what}: class {name!r}") for name, each in zip(predictions.names, stated, strict=True)]
    )
    lower, upper = ends.T
    if (lower == upper).all():
        return _bounds(predictions, lower, what)
    # If one share alone is unknown, it is what the others leave.
    if (lower != upper).sum() == 1 and lower.sum() <= 1 <= upper.sum():
        lower = upper = np.where(lower == upper, lower, 1 - lower[lower == upper].sum())
    return lower, upper


def _ends(stated: Any, what: str) -> Sequence[float]:
    if stated is None:
        return 0.0, 1.0
    if isinstance(stated, list | tuple) and len(stated) == 2:
        stated = [open_end if end is None else end for end, open_end in zip(stated, (0, 1), strict=True)]
    ends = as_numbers(stated, what)
    if ends.shape not in ((), (2,)) or not ((ends >= 0) & (ends <= 1)).all():
        raise InputError(f"{what} has {stated!r:.60}; beside a range or None, give fractions: 0.2, or (0.1, 0.3)")
    return np.broadcast_to(ends, 2).tolist()
