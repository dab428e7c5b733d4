"""The thesis's verdicts under the configured choices."""

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.studies.thesis.choices import MAIN_READING


def main_verdicts(findings: Results) -> pd.DataFrame:
    claims = findings.table("thesis/claims")
    return claims[claims["reading"] == MAIN_READING]
