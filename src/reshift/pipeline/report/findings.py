"""Everything that the report is written from."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from reshift.pipeline.stored.results import read_results
from reshift.pipeline.study import Study
from reshift.pipeline.verdicts import VERDICT_COLUMNS, withheld
from reshift.storage.versions import read_json


class Results:
    """Result files, by their path in the results folder. Only the files that are given can be read."""

    def __init__(
        self, config: Mapping[str, Any], folder: Path, files: Iterable[Path], studies: Iterable[type[Study]] = ()
    ) -> None:
        self.config = config
        self.chapters = {study.name: study.chapter() for study in studies}
        self.shown = {name: chapter for name, chapter in self.chapters.items() if self.shows(name)}
        self._files = {path.relative_to(folder).as_posix(): path for path in files}
        self._tables: dict[str, pd.DataFrame] = {}

    @property
    def is_trial(self) -> bool:
        """Whether the run has too little data for verdicts or advice."""
        return not self.config["claims"]["verdicts"]

    def shows(self, study: str) -> bool:
        return study in self.config["studies"]

    def has(self, name: str) -> bool:
        """Whether there is such a table."""
        return f"{name}.parquet" in self._files or f"{name}.csv" in self._files

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            stored = self._files.get(f"{name}.parquet")
            self._tables[name] = read_results(stored) if stored else pd.read_csv(self._files[f"{name}.csv"])
        return self._tables[name]

    @property
    def provenance(self) -> dict[str, Any]:
        return read_json(self._files["provenance.json"], "provenance")

    def image(self, name: str) -> bytes:
        return self._files[f"{name}.png"].read_bytes()

    @property
    def verdicts(self) -> pd.DataFrame:
        tables = [chapter.verdicts(self) for chapter in self.shown.values() if chapter.verdicts]
        claims = pd.concat(tables or [pd.DataFrame(columns=VERDICT_COLUMNS)], ignore_index=True)[VERDICT_COLUMNS]
        return withheld(claims) if self.is_trial else claims
