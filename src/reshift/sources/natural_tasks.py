"""The list of tasks whose class shares move by themselves."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reshift.core.errors import InputError
from reshift.core.names import NameIndex


@dataclass(frozen=True)
class NaturalTask:
    name: str
    package: str
    item: str
    label: str
    # The column that names a row's period or site.
    split: str
    # "time" or "site".
    kind: str
    # Identifiers, and columns that leak the label.
    drop: str
    note: str


def natural_tasks(names: Sequence[str] | None = None) -> dict[str, NaturalTask]:
    """The tasks of these names, or all."""
    with Path(__file__).with_name("natural.csv").open(encoding="utf-8", newline="") as stream:
        tasks = {row["name"]: NaturalTask(**row) for row in csv.DictReader(stream)}
    for name in names or ():
        if name not in tasks:
            raise InputError(f"config key natural.tasks: unknown task {name!r}; {NameIndex(tasks).advice(name)}")
    return tasks if names is None else {name: tasks[name] for name in names}
