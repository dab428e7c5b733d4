"""Groups that no prior lists, so that the rows alone say which there are."""

from typing import Any

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.correct.groups import Grouping
from reshift.core.errors import RowError, warn
from reshift.core.names import plain, tidy
from reshift.inputs.groups import name_of_crossing, named_columns, read_crossed
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.periods import in_time_order
from reshift.inputs.predictions import Predictions


def read_grouping(predictions: Predictions, by: Any, most: int) -> tuple[Grouping, Integers]:
    """The groups in order, and each checked row's place among them. Several columns are crossed."""
    values, codes = read_crossed(predictions, by, "by", most)
    name = name_of_crossing([own for own, _ in named_columns(by)])
    spellings: dict[str, Any] = {}
    for value in sorted((values[place] for place in np.unique(codes[codes != NO_LABEL])), key=str):
        if tidy(value):
            spellings.setdefault(tidy(value), value)
    cases: dict[str, Any] = {}
    for value in spellings.values():
        if (first := cases.setdefault(plain(value), value)) != value:
            warn(f"{name}: {first!r:.60} and {value!r:.60} differ only in case, and are two groups")
    groups = in_time_order(list(spellings.values()))
    place_of = {tidy(group): place for place, group in enumerate(groups)}
    places = np.array([*(place_of.get(tidy(value), NO_LABEL) for value in values), NO_LABEL])[codes]
    if places.min() == NO_LABEL:
        with predictions.located():
            raise RowError("by", "the group is missing", int(places.argmin()))
    return Grouping(name, groups), places
