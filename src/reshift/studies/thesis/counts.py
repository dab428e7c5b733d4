"""What each filter discarded, beside what the thesis reports."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reshift.studies.thesis.preparation import LOSSES
from reshift.studies.thesis.sets import KEPT, STATUSES

# Heiser 2018, section 5.1.
THESIS = {
    "brier": {"datasets": 204, "folds": 1228, "sets": 13135, "points": 76096},
    "log_loss": {"datasets": 176, "folds": 1039, "sets": 12116, "points": 70383},
}
THESIS_FOLDS = 1500
UNITS = {"datasets": ["dataset"], "folds": ["dataset", "model", "fold"]}


def count(sets: pd.DataFrame, points: pd.DataFrame, discarded_points: pd.DataFrame) -> pd.DataFrame:
    """For each experiment and unit: all, then each reason for discarding, then what is kept."""
    rows: list[tuple[str, str, str, int, int | None]] = []
    for loss in LOSSES:
        status = sets[f"{loss}_status"]
        outcomes = {}
        for unit, key in UNITS.items():
            every, kept = (len(sets[key].drop_duplicates()), len(sets.loc[status == KEPT, key].drop_duplicates()))
            outcomes[unit] = {"no set is kept": every - kept, KEPT: kept}
        outcomes["sets"] = status.value_counts().sort_index().to_dict()
        outcomes["points"] = discarded_points.loc[discarded_points[f"kept_{loss}"], "reason"].value_counts().to_dict()
        outcomes["points"][KEPT] = int((points[f"kept_{loss}"] & (points["adjuster"] == "ppa")).sum())
        for unit, counts in outcomes.items():
            rows.append((loss, unit, "all", sum(counts.values()), THESIS_FOLDS if unit == "folds" else None))
            rows += [(loss, unit, reason, number, None) for reason, number in counts.items() if reason != KEPT]
            rows.append((loss, unit, KEPT, counts.get(KEPT, 0), THESIS[loss][unit]))
    return pd.DataFrame(rows, columns=["experiment", "unit", "outcome", "count", "thesis"]).astype({"thesis": "Int64"})


def filtered(sets: pd.DataFrame) -> pd.DataFrame:
    """How many sets meet each outcome, by experiment, kind of shift and rate."""
    outcomes = sets.melt(["shifts", "rate"], STATUSES, "experiment", "outcome")
    outcomes["experiment"] = outcomes["experiment"].str.removesuffix("_status")
    return outcomes.groupby(["experiment", "shifts", "rate", "outcome"], sort=False).size().reset_index(name="sets")


def shortfalls(outcomes: pd.DataFrame, points: pd.DataFrame) -> Iterator[str]:
    """What a user should hear at once: kinds of shift that yield no set, and adjusters that failed."""
    for kind, rows in outcomes.groupby("shifts", sort=False):
        if not (rows["outcome"] == KEPT).any():
            reason = rows.groupby("outcome")["sets"].sum().idxmax()
            yield f"{kind} shift yields no sets; the commonest reason: {reason}"
    for adjuster, failures in points.groupby("adjuster")["failure"]:
        if len(failed := failures[failures != ""]):
            yield f"{adjuster} failed at {len(failed):,} of {len(failures):,} points; the first: {failed.iloc[0]}"


def unadjusted_losses(sets: pd.DataFrame) -> pd.DataFrame:
    """The sets that came as far as the filter on the loss."""
    columns = ["dataset", "model", "fold", *(f"{loss}_{part}" for loss in LOSSES for part in ("before", "status"))]
    return sets.loc[sets["brier_before"].notna(), columns]


def set_ratios(paired: pd.DataFrame) -> dict[str, float]:
    """The two ratios by which a reading can be held against the thesis's printed counts."""
    sets = paired.drop_duplicates("set")
    return with_ratios({"folds": len(sets.drop_duplicates(UNITS["folds"])), "sets": len(sets), "points": len(paired)})


def with_ratios(counts: dict[str, int]) -> dict[str, float]:
    folds, sets, points = counts["folds"], counts["sets"], counts["points"]
    ratios = {"points_per_set": points / sets if sets else np.nan, "sets_per_fold": sets / folds if sets else np.nan}
    return {"folds": folds, "sets": sets, "points": points} | ratios
