"""The one reader of each row's group, from one column or from several that are crossed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.correct.groups import CROSSED_COLUMNS, CROSSED_VALUES, Grouping
from reshift.core.errors import GroupError, InputError, RowError, warn
from reshift.core.names import NameIndex, plain, tidy
from reshift.inputs.frames import columns_of, name_of
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.period_names import in_time_order
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import Categories, read_categories

# What a column of groups is called if it has no name.
UNNAMED = "group"
FITTED = "the adjuster"
LETTING_THROUGH = ' (to let new groups through, use --unknown, or unknown="keep" or "overall")'
TWO_LISTS = "overlapping groups take two lists, as in adjust(probs, [by_state, by_age], by=[state, age])"


@dataclass(frozen=True)
class GroupColumns:
    """The column of one grouping, or the columns that are crossed in it."""

    names: list[str]
    columns: list[Any]

    @staticmethod
    def of(given: Any, what: str = "by") -> "GroupColumns":
        named = named_columns(given)
        if not named:
            raise InputError(f"{what} has no column")
        names = [_or_stand_in(name, place, len(named)) for place, (name, _) in enumerate(named)]
        return GroupColumns(names, [column for _, column in named])

    @property
    def name(self) -> str:
        return CROSSED_COLUMNS.join(self.names)

    def standing_for(self, name: str) -> "GroupColumns":
        """With the names and the order of another crossing, if that has as many columns."""
        names = name.split(CROSSED_COLUMNS)
        if not len(names) == len(self.names) > 1:
            return self
        return GroupColumns(names, [self.columns[place] for place in order_like(names, self.names)])

    def read(self, predictions: Predictions, what: str, most: float = np.inf, *, blanks: bool = False) -> Categories:
        """The distinct groups, and each checked row's place among them. A blank part makes a gap, unless `blanks`."""
        parts = [read_categories(predictions, column, what) for column in self.columns]
        if len(parts) > 1 and not blanks:
            parts = list(map(_without_blanks, parts))
        groups, codes = reduce(_crossed, parts)
        if len(groups) > most:
            raise InputError(f"{what} has {len(groups):,} values, and the limit is {most:,}; join them into fewer")
        return groups, codes

    def places(self, predictions: Predictions, known: NameIndex, owner: str | None) -> Integers:
        """Each row's place among the groups that an `owner` knows. With no owner, any other has NO_LABEL."""
        what = "by" if self.name == UNNAMED else f"by {self.name!r}"
        # A correction that an earlier release fitted may know a group with a blank part, such as "TX × ".
        groups, codes = self.read(predictions, what, blanks=owner in (None, FITTED))
        places = np.array([*known.places(groups), NO_LABEL])[codes]
        if owner is None or places.min() != NO_LABEL:
            return places
        row, advice = int(places.argmin()), LETTING_THROUGH if owner == FITTED else ""
        group = [*groups, ""][codes[row]]
        if not all(map(str.strip, str(group).split(CROSSED_VALUES))):
            problem = f"the group is missing{advice}"
        elif known.group_matches(group):
            problem = f"in {owner}, the group {group!r:.60} appears twice; name each column of its key in `by`"
        else:
            problem = f"{owner} has no group {group!r:.60}; {known.advice(group)}{advice}"
        error = GroupError(what, problem, predictions.original_row(row))
        error.by = self.name
        raise error


def groupings_in(by: Any, count: int) -> list[GroupColumns]:
    """One for each of `count` tables of shares. Several columns for one table are crossed."""
    named = named_columns(by)
    if count == 1 and len(named) > 1:
        return [GroupColumns.of(by)]
    if len(named) != count:
        raise InputError(f"by has {len(named)} columns, but there are shares for {count}; {TWO_LISTS}")
    groupings: list[GroupColumns] = []
    for place, (name, column) in enumerate(named):
        own = GroupColumns.of(column).standing_for(str(name))
        if len(own.columns) == 1:
            own = GroupColumns([_or_stand_in(name, place, count)], own.columns)
        if any(each.name == own.name for each in groupings):
            own.names[-1] += f" {place + 1}"
        groupings.append(own)
    return groupings


def read_groups(
    predictions: Predictions, by: Any, known: Mapping[str, NameIndex], *, unseen_allowed: bool = False
) -> list[Integers]:
    """For each fitted grouping, the place of each row's group. If allowed, one that is new or missing has NO_LABEL."""
    given = [column for column in by if column is not None] if _is_list_of_columns(by) else by
    groupings = groupings_in(given, len(known))
    by_names = {frozenset(each.name.split(CROSSED_COLUMNS)): each for each in groupings}
    fitted = [frozenset(name.split(CROSSED_COLUMNS)) for name in known]
    if set(by_names) == set(fitted):
        groupings = [by_names[names] for names in fitted]
    return [
        grouping.standing_for(name).places(predictions, index, None if unseen_allowed else FITTED)
        for grouping, (name, index) in zip(groupings, known.items(), strict=True)
    ]


def read_grouping(predictions: Predictions, by: Any, most: int) -> tuple[Grouping, Integers]:
    """Groups that no prior lists, in order, and each checked row's place among them."""
    grouping = GroupColumns.of(by)
    values, codes = grouping.read(predictions, "by", most)
    spellings: dict[str, Any] = {}
    cases: dict[str, Any] = {}
    for value in sorted(filter(tidy, values), key=str):
        group = spellings.setdefault(tidy(value), value)
        if (first := cases.setdefault(plain(group), group)) != group:
            warn(f"{grouping.name}: {first!r:.60} and {group!r:.60} differ only in case, and are two groups")
    groups = in_time_order(list(spellings.values()))
    place_of = {tidy(group): place for place, group in enumerate(groups)}
    places = np.array([*(place_of.get(tidy(value), NO_LABEL) for value in values), NO_LABEL])[codes]
    if places.min() == NO_LABEL:
        raise RowError("by", "the group is missing", predictions.original_row(places.argmin()))
    return Grouping(grouping.name, groups), places


def _crossed(first: Categories, second: Categories) -> Categories:
    """The combinations of two columns' values."""
    (names, codes), (values, own) = first, second
    known = (codes != NO_LABEL) & (own != NO_LABEL)
    pairs, places = np.unique(codes[known].astype(np.int64) * len(values) + own[known], return_inverse=True)
    combined = np.full(len(codes), NO_LABEL)
    combined[known] = places
    return [crossed_name([names[pair // len(values)], values[pair % len(values)]]) for pair in pairs.tolist()], combined


def _without_blanks(column: Categories) -> Categories:
    values, codes = column
    is_blank = np.array([not str(value).strip() for value in (*values, "")])
    return values, np.where(is_blank[codes], NO_LABEL, codes)


def crossed_name(values: Sequence[Any]) -> str:
    return CROSSED_VALUES.join(str(value).strip() for value in values)


def named_columns(by: Any) -> list[tuple[Any, Any]]:
    """Of a dict, a frame, a list of columns or one column. A column with no name has None."""
    named = columns_of(by)
    return [(name_of(each), each) for each in (by if _is_list_of_columns(by) else [by])] if named is None else named


def order_like(wanted: Sequence[Any], names: Sequence[Any]) -> list[int]:
    """For each crossed column, its place among as many others: by name, and those with no namesake in their order."""
    index = NameIndex(names)
    found = [index.matches(name) for name in wanted]
    places = [own[0] if len(own) == 1 and found.count(own) == 1 else None for own in found]
    rest = (place for place in range(len(names)) if place not in places)
    return [next(rest) if place is None else place for place in places]


def _is_list_of_columns(by: Any) -> bool:
    return isinstance(by, list | tuple) and any(
        hasattr(each, "__len__") and not isinstance(each, str) for each in by[:2]
    )


def _or_stand_in(name: Any, place: int, count: int) -> str:
    if name is not None:
        return str(name)
    return UNNAMED if count == 1 else f"{UNNAMED} {place + 1}"
