"""A user's table with a column of periods or sites, as a task of the natural study."""

import logging
from pathlib import Path

import pandas as pd

from reshift.core.errors import InputError
from reshift.inputs.periods import order_periods
from reshift.pipeline.folds.datasets import categories, feature, named_columns
from reshift.studies.natural.data.tasks import OwnTask
from reshift.tables.user_files import read_table

log = logging.getLogger(__name__)


def read_own_task(task: OwnTask) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The features, labels and environments of the rows that have a label and an environment."""
    table, key = read_table(Path(task.file)), f"the key natural.tables.{task.name}"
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
        log.warning("%s: %d rows lack their %r or %r, and are left out", task.file, sum(~known), task.label, task.split)
    environments = environments[known]
    if task.kind == "time":
        environments = _in_time_order(environments, f"{task.file}, column {task.split!r}")
    return features[known], labels[known].astype(str), environments


def _in_time_order(cells: pd.Series, what: str) -> pd.Series:
    """As ordered categories, since neither the rows nor the alphabet need follow time."""
    codes, names = pd.factorize(cells)
    periods, places = order_periods(names.tolist(), codes, what)
    return pd.Series(pd.Categorical.from_codes(places, periods, ordered=True), cells.index)
