"""A user's table with a column of periods or sites, as a task of the natural study."""

import logging
import re
from pathlib import Path

import pandas as pd

from reshift.core.errors import InputError
from reshift.sources.datasets import categories, feature, named_columns
from reshift.sources.natural_tasks import OwnTask
from reshift.tables.table import Table
from reshift.tables.user_files import read_table

# 2020-03, 2020/3/15 12:00, 2020Q1 or 2020-W05. With the year elsewhere, the order of the parts is anyone's guess.
YEAR_FIRST = re.compile(r"\d{4}([-/.:_ TQWHM]+\d+)*Z?", re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"-?\d+(\.0*)?")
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
    labels = categories(table, label)
    environments = _periods(table, split) if task.kind == "time" else categories(table, split)
    known = labels.notna() & environments.notna()
    if not known.all():
        log.warning("%s: %d rows lack their %r or %r, and are left out", task.file, sum(~known), task.label, task.split)
    return features[known], labels[known].astype(str), environments[known]


def _periods(table: Table, column: int) -> pd.Series:
    """As categories in the order of time, which the order of the rows and of the alphabet need not be."""
    cells = categories(table, column)
    moments = {}
    for row, name in cells.dropna().drop_duplicates().items():
        if WHOLE_NUMBER.fullmatch(name):
            moments[name] = (int(name.partition(".")[0]),)
        elif YEAR_FIRST.fullmatch(name):
            moments[name] = tuple(map(int, re.findall(r"\d+", name)))
        else:
            advice = "write periods as whole numbers, or with the year first, as in 2020-03 or 2020Q1"
            raise table.fault(row, [column], f"the place of {name!r:.40} in time is unclear; {advice}")
    # 2020-3 and 2020-03 are one period.
    spelling = {moment: name for name, moment in sorted(moments.items())}
    periods = cells.map({name: spelling[moment] for name, moment in moments.items()})
    return pd.Series(pd.Categorical(periods, [spelling[moment] for moment in sorted(spelling)], ordered=True))
