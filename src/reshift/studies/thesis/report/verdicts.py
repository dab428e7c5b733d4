"""The thesis's verdicts under the configured choices."""

from typing import Any

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.studies.thesis.choices import MAIN_READING

# Rows of a table of claims, by the name of the part.
Parts = dict[str, dict[str, Any]]


def by_part(claims: pd.DataFrame) -> Parts:
    return {row["claim"]: row for row in claims.to_dict("records")}


def main_verdicts(findings: Results) -> pd.DataFrame:
    claims = findings.table("thesis/claims")
    return claims[claims["reading"] == MAIN_READING]
