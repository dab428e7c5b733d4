"""Everything that the report is written from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from reshift.studies.thesis.claims import MAIN_READING

TABLES = (
    "thesis_claims",
    "effects",
    "drivers",
    "counts",
    "label_shift_claims",
    "label_shift_summary",
    "wrong_estimates",
    "estimated_shares",
    "labelled_rows",
    "ranking",
)


@dataclass(frozen=True)
class Findings:
    config: Mapping[str, Any]
    # PNG files by name.
    images: Mapping[str, bytes]
    table_3: pd.DataFrame
    errata: pd.DataFrame
    thesis_claims: pd.DataFrame
    effects: pd.DataFrame
    drivers: pd.DataFrame
    counts: pd.DataFrame
    label_shift_claims: pd.DataFrame
    label_shift_summary: pd.DataFrame
    wrong_estimates: pd.DataFrame
    estimated_shares: pd.DataFrame
    labelled_rows: pd.DataFrame
    ranking: pd.DataFrame

    @property
    def thesis_verdicts(self) -> pd.DataFrame:
        return self.thesis_claims[self.thesis_claims["reading"] == MAIN_READING]

    @property
    def verdicts(self) -> pd.DataFrame:
        return pd.concat([self.thesis_verdicts, self.label_shift_claims], ignore_index=True)
