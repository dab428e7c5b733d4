"""A user's raw table as features and labels."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from reshift.core.errors import InputError
from reshift.core.names import MISSING, NameIndex, plain
from reshift.pipeline.folds.cross_validation import RawDataset
from reshift.pipeline.folds.settings import Datasets
from reshift.pipeline.units import tables_in
from reshift.tables.table import Layout, Table
from reshift.tables.user_files import open_table, read_table

# A column in which this share of the cells are numbers is meant to hold numbers.
MOSTLY = 0.9
NUMBER_LIKE = "[+−-]?[0-9][0-9.,' \u00a0\u202f]*([eE][+-]?[0-9]+)?"
log = logging.getLogger(__name__)


def read_raw(path: Path, settings: Datasets) -> RawDataset:
    table, folder = read_table(path, settings.encoding), Path(str(settings.folder)).expanduser()
    _require_somewhere(settings.drop, table, folder, settings.encoding)
    dropped = {table.find(name) for name in settings.drop}
    columns = [column for column in named_columns(table) if column not in dropped]
    if len(columns) < 2:
        raise InputError(f"{table.source} needs a column of labels, and one of features at least")
    label = columns[-1] if settings.label is None else table.require(settings.label, "the key datasets.label")
    features = {table.names[column]: feature(table, column, "datasets.drop") for column in columns if column != label}
    labels = categories(table, label).rename(table.names[label])
    if unlabelled := labels.isna().sum():
        log.warning("%s: %d rows have no label in the column %r, and are left out", path, unlabelled, labels.name)
    name = path.relative_to(folder)
    # Files that differ only in their ending keep it, to tell them apart.
    alone = sum(other.stem == path.stem for other in path.parent.iterdir()) == 1
    return RawDataset((name.with_suffix("") if alone else name).as_posix(), pd.DataFrame(features), labels)


def _require_somewhere(dropped: list[str], table: Table, folder: Path, encoding: str) -> None:
    """One list serves all tables. A name that none has is misspelt, and would leave a leaking column in."""
    names, others = list(table.names), tables_in(folder)
    for name in dropped:
        while not NameIndex(names).matches(name):
            if not others:
                advice = NameIndex(dict.fromkeys(names)).advice(name)
                raise InputError(f"config key datasets.drop: no table in {folder} has a column {name!r}; {advice}")
            # A table's own job tells of its faults.
            with suppress(InputError), open_table(others.pop(), Layout(encoding)) as other:
                names += other.head.names


def named_columns(table: Table) -> list[int]:
    """A column with no name is a saved index, or what a trailing separator leaves."""
    return [column for column, name in enumerate(table.names) if name and not name.startswith("__index_level_")]


def categories(table: Table, column: int) -> pd.Series:
    """Spellings of one value agree. "None" is a value here, as it often names a class."""
    codes, values = pd.factorize(table.text(column).to_pandas())
    spelling = {plain(value): value for value in sorted(values, reverse=True)}
    known = [None if plain(value) in set(MISSING) - {"none"} else spelling[plain(value)] for value in values]
    return pd.Series(np.array(known, object)[codes])


def feature(table: Table, column: int, dropping: str) -> pd.Series:
    """`dropping` is the config key that leaves a column out."""
    kind = table.cells.column(column).type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        return table.cells.column(column).to_pandas().astype(float)
    if pa.types.is_dictionary(kind):
        return categories(table, column)
    try:
        return pd.Series(table.numbers(column, missing_allowed=True))
    except InputError as error:
        cells = categories(table, column)
        numeric = cells.dropna().astype(str).str.fullmatch(NUMBER_LIKE).mean()
        if numeric > MOSTLY:
            raise InputError(f"{error}; mend the cell, or name the column in {dropping}") from None
        if numeric > 0:
            log.warning("%s; so that column is taken for categories", error)
        return cells
