"""Verdicts counted, as a sentence."""

import pandas as pd

from reshift.pipeline.report.formatting import series
from reshift.pipeline.verdicts import INCONCLUSIVE, NOT_TESTED, VERDICTS


def tally(claims: pd.DataFrame) -> str:
    held, failed, open_, untested = (int((claims["verdict"] == verdict).sum()) for verdict in VERDICTS)
    counts = [
        f"{held} hold{'s' * (held == 1)}",
        f"{failed} do{'es' * (failed == 1)} not hold",
        f"{open_} {'is' if open_ == 1 else 'are'} {INCONCLUSIVE}",
        *([f"{untested} {'is' if untested == 1 else 'are'} {NOT_TESTED}"] if untested else []),
    ]
    return f"of {len(claims)} parts, {series(counts)}."
