"""Medians, ranks and Wilcoxon ties for each cell, as in the authors' tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata, wilcoxon

from reshift.core.arrays import Booleans, Floats

CELL = ["dataset", "shift", "parameter", "n"]
METHOD = ["estimator", "calibration"]
SIGNIFICANCE = 0.01


def by_trial(cell: pd.DataFrame, metric: str) -> pd.DataFrame:
    """trials × methods, where smaller is better and a failure is worst."""
    table = cell.pivot(index=["unit", "trial"], columns=METHOD, values=metric)
    return (table if metric == "mse" else -table).fillna(np.inf)


def summarise(trials: pd.DataFrame, headlines: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    parts = []
    for key, cell in trials.groupby(CELL, sort=False):
        methods = cell.groupby(METHOD, sort=False)
        sizes = methods.size()
        part = {"trials": sizes, "failed": sizes - methods["mse"].count()}
        for metric, sign in (("mse", 1), ("accuracy_change", -1)):
            table = by_trial(cell, metric)[sizes.index].to_numpy()
            ranks = rankdata(table, axis=1)
            median_ranks = np.median(ranks, axis=0)
            best = table[:, np.lexsort([ranks.mean(0), median_ranks])[0]]
            part[metric], part[f"{metric}_rank"] = sign * np.median(table, axis=0), median_ranks
            part[f"{metric}_tied"] = _ties_with(table, best)
        part |= dict(zip(CELL, key, strict=True), headline=key in headlines)
        parts.append(pd.DataFrame(part | {"first_class_share": cell["first_class_share"].mean()}).reset_index())
    return pd.concat(parts, ignore_index=True)


def _ties_with(table: Floats, best: Floats) -> Booleans:
    """For each method, whether a one-sided Wilcoxon signed-rank test fails to show that it is worse than the best."""
    # The test leaves out the trials without a difference, and so those in which both failed.
    with np.errstate(invalid="ignore"):
        differences = np.nan_to_num(table - best[:, None])
    tied, differs = np.isfinite(table).sum(0) > 0, differences.any(0)
    if differs.any():
        tested = wilcoxon(differences[:, differs], alternative="greater", method="asymptotic")
        tied[differs] = tested.pvalue >= SIGNIFICANCE
    return tied
