"""The verdicts that intervals give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.pipeline.bootstrap import interval

VERDICTS = HOLDS, FAILS, INCONCLUSIVE, NOT_TESTED = "holds", "does not hold", "inconclusive", "not tested"
# In place of each verdict of a trial run.
WITHHELD = "withheld"
# Of every claims.csv.
VERDICT_COLUMNS = ["claim", "estimate", "low", "high", "verdict", "statement", "test", "depends_on"]


def withheld(claims: pd.DataFrame) -> pd.DataFrame:
    """As a trial run shows them."""
    return claims.assign(verdict=WITHHELD, depends_on="")


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    # What is measured, and on which side of which threshold the source puts it.
    measure: str
    above: bool
    threshold: float

    def judge(self, statistic: Floats) -> dict[str, Any]:
        found = interval(statistic)
        wholly_above, wholly_below = found["low"] > self.threshold, found["high"] < self.threshold
        decided = (wholly_above or wholly_below) and not np.isnan(found["estimate"])
        verdict = INCONCLUSIVE if not decided else HOLDS if wholly_above == self.above else FAILS
        return self._row(found, verdict, self.test)

    def untested(self, reason: str) -> dict[str, Any]:
        nothing = dict.fromkeys(("estimate", "low", "high"), np.nan)
        return self._row(nothing, NOT_TESTED, f"{self.test}. Not tested, because {reason}")

    @property
    def test(self) -> str:
        return f"{self.measure}: claimed {'above' if self.above else 'below'} {self.threshold:g}".replace(" -", " −")

    def _row(self, found: dict[str, float], verdict: str, test: str) -> dict[str, Any]:
        return {"claim": self.name, **found, "verdict": verdict, "statement": self.statement, "test": test}
