"""Bootstrap intervals over groups of dependent rows, and the verdicts that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.seeds import random_stream

HOLDS, FAILS, INCONCLUSIVE = "holds", "does not hold", "inconclusive"
LEVEL = 0.95
# A fall in loss smaller than this is rounding, not harm.
HARM = -1e-9


def resampled_counts(groups: int, resamples: int, seed: int) -> Floats:
    """How often each group is drawn. Row 0 is the data as they are; each other row is a resample."""
    draws = (
        random_stream(seed, "bootstrap").multinomial(groups, np.full(groups, 1 / groups), resamples)
        if groups
        else np.empty((resamples, 0))
    )
    return np.vstack([np.ones(groups), draws])


class DatasetBootstrap:
    """Means whose rows are resampled by whole datasets. All share the same draws, so they can be combined."""

    def __init__(self, datasets: Sequence[str], resamples: int, seed: int) -> None:
        self._datasets = pd.Index(sorted(set(datasets)))
        self._counts = resampled_counts(len(self._datasets), resamples, seed)

    def mean(self, rows: pd.DataFrame, values: Any) -> Floats:
        """The estimate, then its value in each resample. NaN where there is nothing to average."""
        groups = pd.Series(np.asarray(values, float), index=rows.index).groupby(rows["dataset"]).agg(["sum", "size"])
        sums, sizes = groups.reindex(self._datasets, fill_value=0).to_numpy(float).T
        with np.errstate(invalid="ignore"):
            means = (self._counts @ sums) / (self._counts @ sizes)
        if len(groups) < 2:
            # One dataset says nothing about how datasets vary.
            means[1:] = np.nan
        return means


def interval(statistic: Floats) -> dict[str, float]:
    """A percentile interval. A resample in which the statistic is undefined counts against both ends."""
    # Rounded, so that noise of 1e-16 cannot carry an end across a threshold.
    statistic = statistic.round(12) + 0.0
    tail, resampled = (1 - LEVEL) / 2, statistic[1:]
    low = np.quantile(np.where(np.isnan(resampled), -np.inf, resampled), tail, method="lower")
    high = np.quantile(np.where(np.isnan(resampled), np.inf, resampled), 1 - tail, method="higher")
    return {"estimate": float(statistic[0]), "low": float(low), "high": float(high)}


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Undefined unless the denominator is positive: a share of a loss is no share of a gain."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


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
        test = f"{self.measure}: claimed {'above' if self.above else 'below'} {self.threshold:g}".replace(" -", " −")
        return {"claim": self.name, **found, "verdict": verdict, "statement": self.statement, "test": test}
