"""One probability column for two classes. Which class it stands for is decided here, and never guessed at."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed, plain, without_prefix
from reshift.storage.predictions import ClassColumns, positive_column
from reshift.storage.table import Table

POSITIVE, NEGATIVE = {"1", "true", "yes"}, {"0", "-1", "false", "no"}
# Headings that name no class, and so mean the positive one. Any other word could be the other class.
SHARE_WORDS = {"base", "fraction", "known", "percent", "prevalence", "prior", "proportion", "rate", "share", "true"}


def one_column(table: Table, name: str, positive: str | None) -> ClassColumns:
    column = table.require(name, "--column")
    positive = positive or table.names[column]
    return positive_column(table, column, [f"not {positive}", positive])


def positive_among(names: Sequence[str], found: ClassColumns) -> int | None:
    """The place of the column's class among one or two names, or None if they name only the other class."""
    positive = found.classes[1]
    place = NameIndex(names).find_class(positive)
    # A column named `score` means "yes". A class that the user named must be found by that name.
    unnamed = positive == found.table.names[found.columns[0]] and plain(without_prefix(positive)) not in NEGATIVE
    meanings = [plain(name) in POSITIVE for name in names if plain(name) in POSITIVE | NEGATIVE]
    by_convention = unnamed and len(set(meanings)) == len(names)
    if len(names) > 2 or (place is None and not by_convention):
        raise InputError(
            f"cannot tell whether {positive!r} or the other class is meant by {listed(names)}; name the class of "
            "--column with --positive, and use that name (or, over a table's shares, the heading 'rate')"
        )
    return place if place is not None or not any(meanings) else meanings.index(True)


def share_of_positive(shares: dict[str, float], found: ClassColumns) -> float:
    names, values = list(shares), list(shares.values())
    if len(names) == 1 and set(re.split(r"[\W_]+", plain(names[0]))) <= SHARE_WORDS:
        return values[0]
    place = positive_among(names, found)
    return 1 - values[0] if place is None else values[place]


def complement_of(found: ClassColumns) -> str | None:
    """Another column that holds the other class's probability, judging by the first rows."""
    head = replace(found.table, cells=found.table.cells.slice(0, 1000))
    for column, name in enumerate(head.names):
        with suppress(InputError):
            if column not in found.columns and np.allclose(head.numbers(column), found.values[:1000, 0], atol=0.011):
                return name
    return None


def labels_of(found: ClassColumns, column: int) -> Integers:
    """Each row's class, however many probability columns there are."""
    if len(found.columns) > 1:
        return found.labels(column)
    values, codes = found.table.categories(column)
    distinct: list[str] = []
    for place, value in enumerate(values):
        if plain(value) not in distinct and len(distinct) == 2:
            problem = f"{value!r:.60} is a third class, but --column stands for two"
            raise found.table.fault(int((codes == place).argmax()), [column], problem)
        distinct += [] if plain(value) in distinct else [plain(value)]
    positive = positive_among(distinct, found)
    return np.array([int(distinct.index(plain(value)) == positive) for value in values])[codes]
