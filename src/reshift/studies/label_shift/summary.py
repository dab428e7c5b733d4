"""Medians, ranks and Wilcoxon ties for each cell, as in the authors' tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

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
        part = pd.DataFrame({"trials": methods.size(), "failed": methods.size() - methods["mse"].count()})
        for metric, sign in (("mse", 1), ("accuracy_change", -1)):
            table = by_trial(cell, metric)
            ranks = table.rank(axis=1)
            best = table[min(table, key=lambda method: (ranks[method].median(), ranks[method].mean()))]
            part[metric], part[f"{metric}_rank"] = sign * table.median(), ranks.median()
            part[f"{metric}_tied"] = table.apply(_ties_with, best=best)
        described = dict(zip(CELL, key, strict=True), headline=key in headlines)
        parts.append(part.reset_index().assign(**described, first_class_share=cell["first_class_share"].mean()))
    return pd.concat(parts, ignore_index=True)


def _ties_with(method: pd.Series, best: pd.Series) -> bool:
    """Whether a one-sided Wilcoxon signed-rank test fails to show that the method is worse than the best."""
    differences = (method - best).dropna()
    differences = differences[differences != 0]
    if differences.empty:
        return bool(np.isfinite(method).any())
    return bool(
        wilcoxon(differences.clip(-1e300, 1e300), alternative="greater", method="asymptotic").pvalue >= SIGNIFICANCE
    )
