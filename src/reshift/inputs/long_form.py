"""Shares in long form, as GROUP BY gives them: a row for each group and class, with one number."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from reshift.core.checks import MAX_CLASSES
from reshift.core.errors import InputError
from reshift.core.names import listed, plain
from reshift.inputs.classes import Classes
from reshift.inputs.matching import find_classes
from reshift.inputs.share_tables import CHOOSE, ShareTable

# GROUP BY leaves the class blank in a subtotal, and where it is not known.
_BLANK = ("", "nan", "<na>", "null", "\\n")


def classes_by_column(table: ShareTable) -> dict[Any, list[Any]]:
    """The values of each column that tells a group's rows apart, the one with the fewest first."""
    if len(table.sheet.columns) < len(table.key) + 2:
        return {}
    groups, found = table.sheet.rows_with(table.key), {}
    if len(set(groups)) == len(groups):
        return {}
    for heading in (each for each in table.free if each not in table.columns):
        cells = table.sheet.keys(heading)
        named = [pair for pair in zip(groups, cells, strict=True) if not _is_blank(pair[1])]
        values = list(dict.fromkeys(value for _, value in named))
        if len(set(named)) == len(named) and 2 <= len(values) <= MAX_CLASSES:
            found[heading] = values
    return dict(sorted(found.items(), key=lambda each: len(each[1])))


def widened(table: ShareTable, classes: Classes) -> ShareTable:
    """With a column for each class, if one column names the classes. A pair that is not listed counts 0."""
    fitting = {name: own for name, own in classes_by_column(table).items() if _name_classes(own, classes)}
    if not fitting:
        return table
    sheet, (heading, names) = table.sheet, next(iter(fitting.items()))
    amounts = list(table.columns) or [each for each in table.numeric if each != heading]
    if len(amounts) != 1 or table.total is not None:
        raise InputError(
            f"{sheet.source}: {heading!r} names the classes, so it takes one of {listed(amounts)}; {CHOOSE}"
        )
    cells, groups = sheet.columns[amounts[0]], sheet.rows_with(table.key)
    first_rows = dict(reversed([(group, row) for row, group in enumerate(groups)]))
    by_pair = dict(zip(zip(groups, sheet.keys(heading), strict=True), cells, strict=True))
    _refuse_split_groups(list(by_pair), sheet.source)
    is_text = isinstance(cells, list)
    columns: dict[Any, Any] = {key: [group[place] for group in first_rows] for place, key in enumerate(table.key)}
    for name in names:
        own = [by_pair.get((group, name), "0" if is_text else 0) for group in first_rows]
        columns[name] = own if is_text else np.array(own, float)
    rows, number = list(first_rows.values()), sheet.row_number
    wide = replace(sheet, columns=columns, index=None, row_number=number and (lambda row: number(rows[row])))
    return replace(table, sheet=wide, columns=dict.fromkeys(names))


def _refuse_split_groups(pairs: list[tuple[Any, Any]], source: str) -> None:
    """A group under two spellings would seem to lack some classes under each."""
    classes_of = defaultdict(set)
    for group, name in pairs:
        classes_of[group].add(name)
    spellings: dict[tuple[str, ...], Any] = {}
    for group, own in classes_of.items():
        other = spellings.setdefault(tuple(re.sub(r"\W+$|\s", "", plain(part)) for part in group), group)
        if own.isdisjoint(classes_of[other]):
            raise InputError(f"{source}: {listed(other)} and {listed(group)} share a group's classes; spell them alike")


def _is_blank(cell: Any) -> bool:
    return cell is None or plain(cell) in _BLANK


def _name_classes(values: list[Any], classes: Classes) -> bool:
    """Among two that do, any other is a class that the predictions lack."""
    if classes.one_column:
        return classes.sides(values) is not None
    return sum(place is not None for place in find_classes(values, classes)) >= 2
