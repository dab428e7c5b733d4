"""The one reader of a prior: the class shares that are known for all the rows, or for each group."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats
from reshift.core.correct.groups import CROSSED_VALUES
from reshift.core.errors import InputError, warn
from reshift.core.names import NameIndex, listed
from reshift.inputs.classes import Classes
from reshift.inputs.frames import is_named, is_pandas, native
from reshift.inputs.groups import TWO_LISTS, GroupColumns, crossed_name, groupings_in, order_like
from reshift.inputs.predictions import Predictions
from reshift.inputs.share_tables import ShareTable, widened
from reshift.inputs.shares import ByName, Shares, in_class_order, read_shares, shares_of_rows
from reshift.inputs.sheets import Sheet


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
    classes, read = predictions.classes, []
    for each, grouping in zip(priors, groupings_in(by, len(priors)), strict=True):
        is_overall = all(column is None for column in grouping.columns)
        read.append(_overall(each, classes) if is_overall else _by_group(each, grouping, predictions, weights))
    return Known([totals for totals, _ in read], [reading for _, reading in read])


def _overall(prior: Any, classes: Classes) -> Shares:
    if isinstance(prior, Mapping) and any(map(is_named, prior.values())):
        raise InputError("prior has shares for each group; pass each row's group as `by`")
    _refuse_bare_range(prior, classes, "prior")
    sheet = prior.sheet if isinstance(prior, ShareTable) else Sheet.of(prior, "prior")
    if sheet is not None:
        table = widened(ShareTable(sheet), classes)
        if not table.columns:
            raise InputError(
                f"{sheet.source} needs a column that names the classes {listed(classes)}, and one of shares; "
                "a table of shares for each group needs --by, or in Python `by`"
            )
        prior = {name: column[0] for name, column in table.sheet.columns.items()}
    return read_shares(prior, classes, "prior")


def _by_group(prior: Any, grouping: GroupColumns, predictions: Predictions, weights: Floats | None) -> Shares:
    classes = predictions.classes
    table = _table_of(prior, grouping.names, classes)
    keys = _keys(prior, table, grouping.names)
    places = grouping.places(predictions, NameIndex(keys), "prior" if table is None else table.sheet.source)
    has_rows, has_weight = (np.bincount(places, each, len(keys)) > 0 for each in (None, weights))
    if weightless := list(compress(keys, has_rows & ~has_weight)):
        warn(f"{grouping.name} {listed(weightless)}: no row has any weight, so these shares are not used")
    rows = np.flatnonzero(has_weight).tolist()
    shares, reading = _of_mapping(prior, rows, keys, classes) if table is None else table.read(rows, keys, classes)
    # A group whose rows have no weight has open shares.
    used, shape = has_weight[has_rows], (has_rows.sum(), len(classes))
    lower, upper, never = np.zeros(shape), np.ones(shape), np.zeros(shape, bool)
    lower[used], upper[used], never[used] = shares.lower, shares.upper, shares.never
    groups, codes = list(compress(keys, has_rows)), (has_rows.cumsum() - 1)[places]
    return Totals(lower, upper, codes, groups, grouping.name, never), reading


def _table_of(prior: Any, names: list[str], classes: Classes) -> ShareTable | None:
    """With a row for each group. None for a mapping, whose values speak for themselves."""
    if isinstance(prior, ShareTable):
        return widened(prior, classes)
    is_series = is_pandas(prior, "Series")
    # pandas's groupby leaves the class in the index, after the groups.
    if is_series and (prior.index.nlevels > len(names) or (classes.one_column and prior.dtype.kind in "iuf")):
        prior = prior.to_frame(prior.name if prior.name and isinstance(prior.name, str) else "rate")
    elif is_named(prior):
        return None
    sheet = Sheet.of(prior, "prior")
    if sheet is None:
        raise InputError("with `by`, prior must be a frame indexed by group, or a dict of shares by group")
    key = list(map(sheet.find, names))
    if None in key or (is_series and not set(key) <= set(sheet.index)):
        first = (sheet.index or list(sheet.columns))[: len(names)]
        key = [first[place] for place in order_like(names[: len(first)], first)]
    return widened(ShareTable(sheet, key, is_series=is_series), classes)


def _keys(prior: Any, table: ShareTable | None, names: list[str]) -> list[Any]:
    """The group of each row of the table, or of each entry of the mapping."""
    if table is not None:
        keys = table.sheet.keys(table.key[0]) if len(table.key) == 1 else table.sheet.rows_with(table.key)
    elif is_pandas(prior, "Series") and prior.index.nlevels == len(names) > 1:
        keys = prior.index.reorder_levels(order_like(names, prior.index.names)).tolist()
    else:
        keys = list(map(native, prior.keys()))
    if len(names) == 1 and (table is None or len(table.key) == 1):
        return keys
    keys = [crossed_name(key) if isinstance(key, tuple) else key for key in keys]
    if not all(CROSSED_VALUES in str(key) for key in keys):
        raise InputError(f"by has {len(names)} columns, but the shares are not indexed by as many; {TWO_LISTS}")
    return keys


def _of_mapping(prior: Any, rows: list[int], groups: list[Any], classes: Classes) -> Shares:
    def where(place: int) -> str:
        return f"prior, group {groups[rows[place]]!r:.60}"

    def ordered(place: int, stated: Any) -> Any:
        if isinstance(stated, list | np.ndarray) and classes.has_order:
            return stated
        if isinstance(stated, tuple):
            _refuse_bare_range(stated, classes, where(place))
        if stated is None:
            return ByName([None] * len(classes))
        return in_class_order(stated, classes, where(place), orders)

    values = [stated for _, stated in prior.items()]
    orders: dict[Any, Any] = {}
    return shares_of_rows([ordered(place, values[row]) for place, row in enumerate(rows)], classes, where)


def _refuse_bare_range(given: Any, classes: Classes, what: str) -> None:
    """Beside one column, a prior of (0.3, 0.7) may be two shares or a range."""
    is_pair = isinstance(given, tuple) and len(given) == 2 and all(isinstance(each, Real) for each in given)
    if classes.one_column and is_pair and 0 <= given[0] < given[1] <= 1:
        as_range = f"for a range, name its class, as in {{{classes[1]!r}: {given}, {classes[0]!r}: None}}"
        raise InputError(f"{what}: {given} may be a range or two shares; pass the shares as a list, or {as_range}")
