"""What each filter discarded, beside what the thesis reports."""

import pandas as pd

from reshift.studies.thesis.sets import KEPT, LOSSES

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
