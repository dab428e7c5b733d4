"""The list of tasks whose class shares move by themselves."""

import csv
from dataclasses import dataclass
from pathlib import Path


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


def natural_tasks() -> dict[str, NaturalTask]:
    with Path(__file__).with_name("natural.csv").open(encoding="utf-8", newline="") as stream:
        return {row["name"]: NaturalTask(**row) for row in csv.DictReader(stream)}
