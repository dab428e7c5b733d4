"""A task's table, from Rdatasets or from a user's file."""

import logging
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from reshift.core.errors import InputError
from reshift.inputs.periods import order_periods, stated_orders
from reshift.pipeline.folds.corpus import load_rdataset
from reshift.pipeline.folds.datasets import categories, feature, named_columns
from reshift.studies.natural.data.tasks import Task
from reshift.tables.user_files import read_table

log = logging.getLogger(__name__)

# Labels and environments that are not columns of the data. A gap leaves the row out.
DERIVED: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "late": lambda rows: rows["arr_delay"].dropna() > 15,
    "wet": lambda rows: rows["precip"].dropna() > 0,
    "decade": lambda rows: rows["year"] // 10 * 10,
    "arrival_month": lambda rows: rows["arrival_date"].str[:7],
    "rodent_genus": lambda rows: rows["genus"][(rows["taxa"] == "Rodent") & rows["weight"].notna()],
}


def read_task(task: Task) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The features, labels and environments of the rows that have a label and an environment."""
    if isinstance(task.source, str):
        return _read_file(task, task.source)
    whole = load_rdataset(*task.source)
    derived = {name: DERIVED[name](whole) for name in (task.label, task.split) if name in DERIVED}
    known = whole.assign(**derived).dropna(subset=[task.label, task.split])
    features = known.drop(columns=[task.label, task.split, *task.drop])
    return features, known[task.label].astype(str), known[task.split]


def _read_file(task: Task, file: str) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    table, key = read_table(Path(file)), f"the key natural.tables.{task.name}"
    label = table.require(task.label, f"{key}.label")
    split = table.require(task.split, f"{key}.{'period' if task.kind == 'time' else 'site'}")
    unused = {label, split, *(table.require(name, f"{key}.drop") for name in task.drop)}
    columns = [column for column in named_columns(table) if column not in unused]
    if label == split or not columns:
        raise InputError(f"{table.source} needs a column of labels, one of periods or sites, and one of features")
    features = pd.DataFrame({table.names[column]: feature(table, column, f"{key}.drop") for column in columns})
    labels, environments = categories(table, label), categories(table, split)
    known = labels.notna() & environments.notna()
    if not known.any():
        raise InputError(f"{table.source}: no row has both its {task.label!r} and its {task.split!r}")
    if not known.all():
        log.warning("%s: %d rows lack their %r or %r, and are left out", file, sum(~known), task.label, task.split)
    environments = environments[known]
    if task.kind == "time":
        # As ordered categories, since neither the rows nor the alphabet need follow time.
        codes, names = pd.factorize(environments)
        stated = [stated_orders(table.cells.column(split))]
        periods, places = order_periods(names.tolist(), codes, f"{file}, column {task.split!r}", stated)
        environments = pd.Series(pd.Categorical.from_codes(places, periods, ordered=True))
    return features[known], labels[known].astype(str), environments
