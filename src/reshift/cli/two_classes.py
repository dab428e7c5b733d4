"""One probability column for two classes. Which class it stands for is decided here, and never guessed at."""

from collections.abc import Sequence

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed, plain, without_prefix
from reshift.storage.predictions import ClassColumns, positive_column
from reshift.storage.table import Table

POSITIVE, NEGATIVE = {"1", "true", "yes"}, {"0", "-1", "false", "no"}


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
        raise InputError(f"--column stands for one of two classes; say which of {listed(names)} with --positive")
    return place if place is not None or not any(meanings) else meanings.index(True)


def share_of_positive(shares: dict[str, float], found: ClassColumns, *, heading: bool) -> float:
    """A table's one `heading` may be any word, such as rate, unless it names something else."""
    names, values = list(shares), list(shares.values())
    if heading and len(names) == 1:
        elsewhere = found.table.index.find_class(names[0]) not in (None, found.columns[0])
        if not elsewhere and plain(names[0]) not in NEGATIVE:
            return values[0]
    place = positive_among(names, found)
    return 1 - values[0] if place is None else values[place]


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
