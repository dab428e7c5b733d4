"""Each robustness experiment as means with intervals, shares harmed and worst harms."""

import numpy as np
import pandas as pd

from reshift.core.evaluate.losses import HARM
from reshift.pipeline.bootstrap import Bootstrap
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.reductions import summarise
from reshift.studies.thesis.robustness.experiments import RECALIBRATION, SAFE

SAFE_LEAD = "safe-bga-less-recalibration"
# By experiment: the columns that tell its groups apart.
GROUPS = {
    "wrong_estimates": ["loss", "tolerance", "direction", "error", "adjuster"],
    "estimated_shares": ["loss", "shifts", "estimator", "adjuster"],
    "labelled_rows": ["loss", "labelled", "adjuster"],
    "ranking": ["metric", "task", "adjuster"],
}
# All but `failed` leave the failures out.
STATISTICS = {
    "harmed": ("harmed", "mean"),
    "worst": ("value", "min"),
    "points": ("value", "count"),
    "sets": ("set", "nunique"),
    "datasets": ("place", "nunique"),
    "failed": ("failed", "sum"),
    "largest_error": ("largest_error", "median"),
}


def summary_of(experiment: str, rows: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    if experiment == "wrong_estimates":
        rows = _with_sides(rows)
    elif experiment == "labelled_rows":
        rows = _with_lead(rows)
    keys = GROUPS[experiment]
    bootstrap = Bootstrap(rows["dataset"].unique(), resamples, seed)
    values = rows["change" if experiment == "ranking" else "reduction"]
    numbers = {
        "value": values,
        "harmed": values < HARM,
        "largest_error": rows.get("largest_error", np.nan),
        "set": rows.groupby(IDENTITY).ngroup(),
        "place": bootstrap.places(rows["dataset"]),
    }
    failed = rows["failure"] != ""
    done = pd.DataFrame(numbers, dtype=float).mask(failed).join(rows[["dataset", *keys]]).assign(failed=failed)
    return summarise(done, keys, "value", bootstrap, STATISTICS)[[*keys, "estimate", "low", "high", *STATISTICS]]


def _with_sides(rows: pd.DataFrame) -> pd.DataFrame:
    """PPA and BGA stand under each tolerance. Each point stands once more, in the direction "inside" or "beyond" it."""
    tuned, untuned = rows[rows["tolerance"] > 0], rows[rows["tolerance"] == 0]
    rows = pd.concat([tuned, *(untuned.assign(tolerance=each) for each in tuned["tolerance"].unique())])
    sides = rows.assign(direction=np.where(rows["largest_error"] <= rows["tolerance"], "inside", "beyond"), error=0.0)
    return pd.concat([rows, sides], ignore_index=True)


def _with_lead(rows: pd.DataFrame) -> pd.DataFrame:
    """The paired difference stands as one more adjuster."""
    paired = rows.set_index([*IDENTITY, "loss", "labelled"])
    safe, refitted = paired[paired["adjuster"].isin(SAFE)], paired[paired["adjuster"] == RECALIBRATION]
    lead = safe.assign(adjuster=SAFE_LEAD, reduction=safe["reduction"] - refitted["reduction"])
    return pd.concat([rows, lead.reset_index()], ignore_index=True)
