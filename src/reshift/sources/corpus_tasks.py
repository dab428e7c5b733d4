"""The list of the offline corpus's tasks."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CorpusTask:
    package: str
    item: str
    target: str
    # Identifiers, and columns that leak the target.
    drop: str


def corpus_tasks() -> dict[str, CorpusTask]:
    with Path(__file__).with_name("corpus.csv").open(encoding="utf-8", newline="") as stream:
        return {f"{row['package']}/{row['item']}": CorpusTask(**row) for row in csv.DictReader(stream)}
