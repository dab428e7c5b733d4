"""All adjusters ranked, for each loss, kind of shift and error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reshift.studies.thesis.reductions import LOSS_NAMES, adjusters_in, reductions
from reshift.studies.verdicts import HARM, DatasetBootstrap, interval

ALL = "all"
COLUMNS = [
    *("loss", "shifts", "error", "rank", "adjuster", "mean", "median", "harmed"),
    *("lead_over_ppa", "low", "high", "points", "failed", "datasets"),
]


def leaderboard(points: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    """`shifts` and `error` are text, since either may be "all". The statistics are of the reduction in loss."""
    bootstrap = DatasetBootstrap(points["dataset"].unique(), resamples, seed)
    adjusters, rows = adjusters_in(points), []
    for loss in LOSS_NAMES:
        paired = reductions(points, loss).astype({"dataset": "category"})
        for shifts, of_shift in _levels(paired, "shifts"):
            for error, cell in _levels(of_shift, "error"):
                place = {"loss": loss, "shifts": shifts, "error": error}
                rows += [place | row for row in _ranked(cell, adjusters, bootstrap)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _levels(rows: pd.DataFrame, column: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if len(rows):
        yield ALL, rows
    for level, group in rows.groupby(column):
        yield (level if isinstance(level, str) else f"{level:g}"), group


def _ranked(cell: pd.DataFrame, adjusters: list[str], bootstrap: DatasetBootstrap) -> Iterator[dict[str, Any]]:
    # A failed point gains nothing, so that no method can rise by failing where gains are small.
    gains = cell[adjusters].fillna(0).mean().round(9).where(cell[adjusters].notna().any(), -np.inf)
    for adjuster, rank in gains.rank(method="min", ascending=False).sort_values(kind="stable").items():
        done = cell.loc[cell[adjuster].notna(), list(dict.fromkeys(["dataset", "ppa", adjuster]))]
        own = done[adjuster]
        lead = interval(bootstrap.mean(done, own - done["ppa"]))
        yield {
            "rank": int(rank),
            "adjuster": adjuster,
            "mean": own.mean(),
            "median": own.median(),
            "harmed": (own < HARM).mean(),
            "lead_over_ppa": lead["estimate"],
            "low": lead["low"],
            "high": lead["high"],
            "points": len(done),
            "failed": len(cell) - len(done),
            "datasets": done["dataset"].nunique(),
        }
