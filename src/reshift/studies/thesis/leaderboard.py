"""All adjusters ranked, for each loss, kind of shift and error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.evaluate.bootstrap import Bootstrap, interval
from reshift.core.evaluate.losses import HARM
from reshift.studies.thesis.reductions import LOSS_NAMES, adjusters_in, reductions

ALL = "all"
COLUMNS = [
    *("loss", "shifts", "error", "rank", "adjuster", "mean", "median", "harmed"),
    *("lead_over_ppa", "low", "high", "points", "failed", "datasets"),
]


def leaderboard(points: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    """`shifts` and `error` are text, since either may be "all". The statistics are of the reduction in loss."""
    bootstrap = Bootstrap(points["dataset"].unique(), resamples, seed)
    adjusters, rows = adjusters_in(points), []
    for loss in LOSS_NAMES:
        paired = reductions(points, loss)[["dataset", "shifts", "error", *adjusters]].astype({"dataset": "category"})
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


def _ranked(cell: pd.DataFrame, adjusters: list[str], bootstrap: Bootstrap) -> Iterator[dict[str, Any]]:
    datasets, by_adjuster = bootstrap.places(cell["dataset"]), {name: cell[name].to_numpy() for name in adjusters}
    # A failed point gains nothing, so that no method can rise by failing where gains are small.
    gains = {
        name: -np.inf if np.isnan(own).all() else round(np.nansum(own) / len(own), 9)
        for name, own in by_adjuster.items()
    }
    for adjuster in sorted(adjusters, key=lambda name: -gains[name]):
        done = ~np.isnan(by_adjuster[adjuster])
        own = by_adjuster[adjuster][done]
        lead = interval(bootstrap.mean_at(datasets[done], own - by_adjuster["ppa"][done]))
        statistics = {"mean": own.mean(), "median": np.median(own), "harmed": np.mean(own < HARM)} if len(own) else {}
        yield statistics | {
            "rank": 1 + sum(gain > gains[adjuster] for gain in gains.values()),
            "adjuster": adjuster,
            "lead_over_ppa": lead["estimate"],
            "low": lead["low"],
            "high": lead["high"],
            "points": len(own),
            "failed": len(cell) - len(own),
            "datasets": np.count_nonzero(np.bincount(datasets[done])),
        }
