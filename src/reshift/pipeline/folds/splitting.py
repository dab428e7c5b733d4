"""Cutting a table of predictions into folds, in the layouts that people and OpenML's clients write."""

import re

import numpy as np

from reshift.core.arrays import Integers, rows_by_code
from reshift.core.errors import InputError
from reshift.core.names import plain
from reshift.tables.table import Table

MAX_FOLDS = 10_000


def fold_columns(table: Table) -> list[int]:
    found = table.find("repeat", "repeat_nr"), table.find("fold", "fold_nr")
    return [column for column in found if column is not None]


def rows_by_fold(table: Table, columns: list[int]) -> dict[str, Integers]:
    """Each fold's rows, by a name such as 0.3 (repeat 0, fold 3)."""
    names, codes = ["all"], np.zeros(len(table), int)
    for place, column in enumerate(columns):
        values, which = table.categories(column)
        spelling = {plain(value): value for value in reversed(values)}
        values = [plain(value) if re.fullmatch(r"[\d.,]+", value) else spelling[plain(value)] for value in values]
        distinct, merged = np.unique(values, return_inverse=True)
        pairs, codes = np.unique(codes * len(distinct) + merged[which], return_inverse=True)
        if len(pairs) > MAX_FOLDS:
            raise InputError(f"{table.source}: column {table.names[column]!r} makes over {MAX_FOLDS:,} folds")
        earlier, own = np.divmod(pairs, len(distinct))
        names = [f"{names[a]}.{distinct[b]}" if place else str(distinct[b]) for a, b in zip(earlier, own, strict=True)]
    return dict(zip(names, rows_by_code(codes, len(names)), strict=True))


def refuse_learning_curve(table: Table) -> None:
    sample = table.find("sample", "sample_nr")
    if sample is not None and table.numbers(sample).any():
        raise InputError(f"{table.source} is a learning curve: it predicts each row at several sample sizes")
