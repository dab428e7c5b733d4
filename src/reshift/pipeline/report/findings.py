"""Everything that the report is written from."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from reshift.pipeline.stored.results import read_results
from reshift.pipeline.verdicts import VERDICT_COLUMNS
from reshift.storage.versions import read_json
from reshift.studies.thesis.choices import MAIN_READING


class Results:
    """Result files, by their path in the results folder. Only the files that are given can be read."""

    def __init__(self, config: Mapping[str, Any], folder: Path, files: Iterable[Path]) -> None:
        self.config = config
        self._files = {path.relative_to(folder).as_posix(): path for path in files}
        self._tables: dict[str, pd.DataFrame] = {}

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

    @cached_property
    def thesis_verdicts(self) -> pd.DataFrame:
        claims = self.table("thesis/claims")
        return claims[claims["reading"] == MAIN_READING]

    @property
    def verdicts(self) -> pd.DataFrame:
        tables = [self.thesis_verdicts] if self.shows("thesis") else []
        tables += [self.table("label_shift/claims")] if self.shows("label_shift") else []
        return pd.concat(tables or [pd.DataFrame(columns=VERDICT_COLUMNS)], ignore_index=True)[VERDICT_COLUMNS]
