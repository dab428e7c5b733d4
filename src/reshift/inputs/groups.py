"""The one reader of groups: each row's group, and with a prior the shares that are known for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats, Integers
from reshift.core.errors import GroupError, InputError, warn
from reshift.core.names import NameIndex, listed
from reshift.inputs.classes import Classes
from reshift.inputs.frames import as_frame, is_named, is_pandas, name_of, native
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_categories
from reshift.inputs.share_tables import ShareTable, widened
from reshift.inputs.shares import ByName, Shares, in_class_order, read_shares, refuse_bare_range, shares_of_rows
from reshift.inputs.sheets import Sheet

# What a column of groups is called if it has no name.
UNNAMED = "group"
FITTED = "the adjuster"
LETTING_THROUGH = ' (to let new groups through, use --unknown, or unknown="keep" or "overall")'
# Crossed columns make one grouping, such as "state,month", with groups such as "TX × 3".
CROSSED_COLUMNS, CROSSED_VALUES = ",", " × "
TWO_LISTS = "overlapping groups take two lists, as in adjust(probs, [by_state, by_age], by=[state, age])"


@dataclass(frozen=True)
class GroupColumns:
    """The column of one grouping, or the columns that are crossed in it."""

    name: str
    columns: list[Any]

    @property
    def names(self) -> list[str]:
        """One for each column. A name with a comma of its own cannot be told apart, and gives way to a stand-in."""
        names = self.name.split(CROSSED_COLUMNS) if len(self.columns) > 1 else [self.name]
        return names if len(names) == len(self.columns) else [UNNAMED] * len(self.columns)


@dataclass(frozen=True)
class Known:
    """A prior that has been read. It passes every door as it is."""

    totals: list[Totals]
    # For each grouping, how its shares were read.
    readings: list[str]


def read_prior(predictions: Predictions, prior: Any, by: Any = None, weights: Floats | None = None) -> Known:
    """The bounds on the shares in each grouping, for only the groups that have rows."""
    if isinstance(prior, Known):
        return prior
    several = by is not None and isinstance(prior, list | tuple) and not all(isinstance(each, Real) for each in prior)
    priors = prior if several else [prior]
    groupings = [None] if by is None else _groupings(by, [None] * len(priors))
    read = [
        _overall(predictions.classes, each) if grouping is None else _by_group(predictions, each, grouping, weights)
        for each, grouping in zip(priors, groupings, strict=True)
    ]
    return Known([totals for totals, _ in read], [reading for _, reading in read])


def read_groups(
    predictions: Predictions, by: Any, known: Mapping[str, NameIndex], *, unseen_allowed: bool = False
) -> list[Integers]:
    """For each fitted grouping, the place of each row's group. If allowed, one that is new or missing has NO_LABEL."""
    given = [column for column in by if column is not None] if _is_list_of_columns(by) else by
    groupings = {each.name: each for each in filter(None, _groupings(given, list(known)))}
    in_order = [groupings[name] for name in known] if set(groupings) == set(known) else groupings.values()
    return [
        _places(predictions, grouping, index, None if unseen_allowed else FITTED)
        for grouping, index in zip(in_order, known.values(), strict=True)
    ]


def read_crossed(predictions: Predictions, given: Any, what: str, most: int) -> tuple[list[Any], Integers]:
    """The distinct values of a column, or of the combinations of several, and each checked row's place among them."""
    columns = [column for _, column in named_columns(given)]
    if not columns:
        raise InputError(f"{what} has no column")
    values, codes = crossed([read_categories(predictions, column, what) for column in columns])
    if len(values) > most:
        raise InputError(f"{what} has {len(values):,} values, and the limit is {most:,}; join them into fewer")
    return values, codes


def crossed(columns: Sequence[tuple[list[Any], Integers]]) -> tuple[list[Any], Integers]:
    """From each column's distinct values and codes, those of their combinations."""
    names, codes = columns[0]
    for values, own in columns[1:]:
        known = (codes != NO_LABEL) & (own != NO_LABEL)
        pairs, places = np.unique(codes[known].astype(np.int64) * len(values) + own[known], return_inverse=True)
        names = [_crossed_name([names[pair // len(values)], values[pair % len(values)]]) for pair in pairs.tolist()]
        codes = np.full(len(own), NO_LABEL)
        codes[known] = places
    return names, codes


def _crossed_name(values: Sequence[Any]) -> str:
    return CROSSED_VALUES.join(str(value).strip() for value in values)


def _is_list_of_columns(by: Any) -> bool:
    return isinstance(by, list | tuple) and any(
        hasattr(each, "__len__") and not isinstance(each, str) for each in by[:2]
    )


def named_columns(by: Any) -> list[tuple[Any, Any]]:
    if isinstance(by, Mapping):
        return list(by.items())
    if (frame := as_frame(by)) is not None:
        return [(name, frame[name].to_native()) for name in frame.columns]
    return [(name_of(column), column) for column in (by if _is_list_of_columns(by) else [by])]


def name_of_crossing(names: Sequence[Any]) -> str:
    stand_ins = [UNNAMED] if len(names) == 1 else [f"{UNNAMED} {place + 1}" for place in range(len(names))]
    return CROSSED_COLUMNS.join(other if own is None else str(own) for own, other in zip(names, stand_ins, strict=True))


def order_like(wanted: Sequence[Any], names: Sequence[Any]) -> list[int]:
    """For each crossed column, its place among as many others: by name, and those with no namesake in their order."""
    index = NameIndex(names)
    found = [index.matches(name) for name in wanted]
    places = [own[0] if len(own) == 1 and found.count(own) == 1 else None for own in found]
    rest = (place for place in range(len(names)) if place not in places)
    return [next(rest) if place is None else place for place in places]


def _groupings(by: Any, fitted: Sequence[str | None]) -> list[GroupColumns | None]:
    """As many as `fitted` has names, which are None before a fit. None stands for all the rows."""
    named = named_columns(by)
    if len(fitted) == 1 and len(named) > 1:
        named = [(None, by)]
    if len(named) != len(fitted):
        raise InputError(f"by has {len(named)} columns, but there are shares for {len(fitted)}; {TWO_LISTS}")
    groupings: list[GroupColumns | None] = []
    for place, (name, column) in enumerate(named):
        parts = named_columns(column)
        if len(parts) > 1:
            parts = _in_fitted_order(parts, fitted)
            name = name_of_crossing([own for own, _ in parts])
        if name is None or any(each and each.name == str(name) for each in groupings):
            name = UNNAMED if len(named) == 1 else f"{UNNAMED if name is None else name} {place + 1}"
        groupings.append(None if column is None else GroupColumns(str(name), [each for _, each in parts]))
    return groupings


def _in_fitted_order(parts: list[tuple[Any, Any]], fitted: Sequence[str | None]) -> list[tuple[Any, Any]]:
    own = [str(name) for name, _ in parts]
    for names in (name.split(CROSSED_COLUMNS) for name in fitted if name):
        if len(names) == len(own) and (len(fitted) == 1 or sorted(names) == sorted(own)):
            return [parts[place] for place in order_like(names, own)]
    return parts


def _places(predictions: Predictions, grouping: GroupColumns, known: NameIndex, owner: str | None) -> Integers:
    """`owner` is who knows the groups, and refuses others."""
    what = "by" if grouping.name == UNNAMED else f"by {grouping.name!r}"
    values, codes = crossed([read_categories(predictions, column, what) for column in grouping.columns])
    places = np.array([*known.places(values), NO_LABEL])[codes]
    if owner is None or places.min() != NO_LABEL:
        return places
    row = int(places.argmin())
    with predictions.located():
        advice = LETTING_THROUGH if owner == FITTED else ""
        value = "" if codes[row] == NO_LABEL else values[codes[row]]
        if not str(value).strip():
            problem = f"the group is missing{advice}"
        elif known.group_matches(value):
            problem = f"in {owner}, the group {value!r:.60} appears twice; name each column of its key in `by`"
        else:
            problem = f"{owner} has no group {value!r:.60}; {known.advice(value)}{advice}"
        error = GroupError(what, problem, row)
        error.by = grouping.name
        raise error


def _overall(classes: Classes, prior: Any) -> tuple[Totals, str]:
    if isinstance(prior, Mapping) and any(map(is_named, prior.values())):
        raise InputError("prior has shares for each group; pass each row's group as `by`")
    refuse_bare_range(prior, classes, "prior")
    if isinstance(prior, ShareTable) or as_frame(prior) is not None:
        prior = _shares_in(prior, classes)
    shares = read_shares(prior, classes, "prior")
    return Totals(shares.lower, shares.upper, never=shares.never), shares.reading


def _shares_in(frame: Any, classes: Classes) -> dict[Any, Any]:
    """A table with a row for each class."""
    sheet = frame.sheet if isinstance(frame, ShareTable) else Sheet.of(frame, "prior")
    if sheet is not None and len(sheet.columns) == 1:
        sheet = _sheet_with_class_level(frame, 0) or sheet
    assert sheet is not None
    table = widened(ShareTable(sheet), classes)
    if not table.columns:
        raise InputError(
            f"{sheet.source} needs a column that names the classes {listed(classes)}, and one of shares; "
            "a table of shares for each group needs --by, or in Python `by`"
        )
    return {name: column[0] for name, column in table.sheet.columns.items()}


def _sheet_with_class_level(prior: Any, key_count: int) -> Sheet | None:
    """pandas's groupby leaves the class in the index, after the groups. Those levels become columns."""
    if not is_pandas(prior, "Series", "DataFrame") or prior.index.nlevels != key_count + 1:
        return None
    frame = prior.to_frame("share") if prior.ndim == 1 else prior
    sheet = Sheet.of(frame.reset_index(allow_duplicates=True), "prior")
    return sheet and replace(sheet, index=None)


def _by_group(
    predictions: Predictions, prior: Any, grouping: GroupColumns, weights: Floats | None
) -> tuple[Totals, str]:
    classes = predictions.classes
    table = _table_of(prior, grouping, classes)
    table = widened(table, classes) if table is not None and table.key else table
    keys = _keys(prior, table, grouping)
    places = _places(predictions, grouping, NameIndex(keys), "prior" if table is None else table.sheet.source)
    has_rows = np.bincount(places, minlength=len(keys)) > 0
    has_weight = has_rows if weights is None else np.bincount(places, weights, len(keys)) > 0
    if weightless := [keys[row] for row in np.flatnonzero(has_rows & ~has_weight)]:
        warn(f"{grouping.name} {listed(weightless)}: no row has any weight, so these shares are not used")
    rows = np.flatnonzero(has_weight).tolist()
    groups = [keys[row] for row in rows]
    shares = _of_mapping(prior, rows, groups, classes) if table is None else table.read(rows, groups, classes)
    # A group whose rows have no weight has open shares.
    used, shape = has_weight[has_rows], (has_rows.sum(), len(classes))
    lower, upper, never = np.zeros(shape), np.ones(shape), None if shares.never is None else np.zeros(shape, bool)
    lower[used], upper[used] = shares.lower, shares.upper
    if never is not None:
        never[used] = shares.never
    groups, codes = [keys[row] for row in np.flatnonzero(has_rows)], (has_rows.cumsum() - 1)[places]
    return Totals(lower, upper, codes, groups, grouping.name, never), shares.reading


def _table_of(prior: Any, grouping: GroupColumns, classes: Classes) -> ShareTable | None:
    """None for a mapping, whose values speak for themselves."""
    if isinstance(prior, ShareTable):
        return prior
    is_series = is_pandas(prior, "Series") and classes.one_column and prior.dtype.kind in "iuf"
    sheet = _sheet_with_class_level(prior, len(grouping.columns))
    if sheet is not None:
        is_series = False
    elif is_named(prior) and not is_series:
        return None
    else:
        name = prior.name if is_series and prior.name and isinstance(prior.name, str) else "rate"
        sheet = Sheet.of(prior.to_frame(name) if is_series else prior, "prior")
    if sheet is None:
        raise InputError("with `by`, prior must be a frame indexed by group, or a dict of shares by group")
    key = list(map(sheet.find, grouping.names))
    if None in key and sheet.index is None:
        first = list(sheet.columns)[: len(key)]
        key = [first[place] for place in order_like(grouping.names[: len(first)], first)]
    elif None in key or is_series:
        key = []
    return ShareTable(sheet, key, is_series=is_series)


def _keys(prior: Any, table: ShareTable | None, grouping: GroupColumns) -> list[Any]:
    """The group of each row of the table, or each entry of the mapping."""
    if table is not None and table.key:
        columns = [table.sheet.keys(heading) for heading in table.key]
        return columns[0] if len(columns) == 1 else list(map(_crossed_name, zip(*columns, strict=True)))
    keys = list(map(native, prior.keys())) if table is None else table.sheet.index or []
    count = len(grouping.columns)
    if count == 1 or all(isinstance(key, str) and CROSSED_VALUES in key for key in keys):
        return keys
    if not all(isinstance(key, tuple) and len(key) == count for key in keys):
        raise InputError(f"by has {count} columns, but the shares are not indexed by as many; {TWO_LISTS}")
    levels = getattr(getattr(prior, "index", None), "names", ())
    order = order_like(grouping.names, levels) if len(levels) == count else range(count)
    return [_crossed_name([key[level] for level in order]) for key in keys]


def _of_mapping(prior: Any, rows: list[int], groups: list[Any], classes: Classes) -> Shares:
    def where(place: int) -> str:
        return f"prior, group {groups[place]!r:.60}"

    def ordered(place: int, stated: Any) -> Any:
        if isinstance(stated, list | np.ndarray) and classes.has_order:
            return stated
        if isinstance(stated, tuple):
            refuse_bare_range(stated, classes, where(place))
        if stated is None:
            return ByName([None] * len(classes))
        return in_class_order(stated, classes, where(place), orders)

    values = [stated for _, stated in prior.items()]
    orders: dict[Any, Any] = {}
    return shares_of_rows([ordered(place, values[row]) for place, row in enumerate(rows)], classes, where)
