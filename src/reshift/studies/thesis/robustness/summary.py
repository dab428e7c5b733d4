"""Each robustness experiment as means with intervals, shares harmed and worst harms."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reshift.core.evaluate.bootstrap import Bootstrap, interval
from reshift.core.evaluate.losses import HARM
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.robustness.labelled_rows import RECALIBRATION
from reshift.studies.thesis.robustness.trial import SAFE

SAFE_LEAD = "safe-bga-less-recalibration"
STATISTICS = ["estimate", "low", "high", "harmed", "worst", "points", "sets", "datasets", "failed", "largest_error"]


def _grouped(rows: pd.DataFrame, keys: list[str], resamples: int, seed: int, value: str = "reduction") -> pd.DataFrame:
    bootstrap = Bootstrap(rows["dataset"].unique(), resamples, seed)
    datasets, sets = bootstrap.places(rows["dataset"]), rows.groupby(IDENTITY, sort=False).ngroup().to_numpy()
    values, succeeded = rows[value].to_numpy(float), (rows["failure"] == "").to_numpy(bool)
    errors = rows["largest_error"].to_numpy(float) if "largest_error" in rows else np.full(len(rows), np.nan)
    summary = []
    for key, group in sorted(rows.groupby(keys).indices.items()):
        done = group[succeeded[group]]
        row = dict(zip(keys, key, strict=True)) | interval(bootstrap.mean_at(datasets[done], values[done]))
        row |= {"points": len(done), "sets": len(set(sets[done])), "datasets": len(set(datasets[done]))}
        if len(done):
            row |= {"harmed": np.mean(values[done] < HARM), "worst": values[done].min()}
            row["largest_error"] = np.median(errors[done])
        summary.append(row | {"failed": len(group) - len(done)})
    return pd.DataFrame(summary, columns=[*keys, *STATISTICS])


def _wrong_estimates(rows: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    """By direction and error; then, under the directions "inside" and "beyond", by side of the tolerance."""
    keys = ["loss", "tolerance", "direction", "error", "adjuster"]
    tolerances = rows.loc[rows["tolerance"] > 0, "tolerance"].unique()
    untuned = rows[rows["tolerance"] == 0]
    rows = pd.concat(
        [rows[rows["tolerance"] > 0], *(untuned.assign(tolerance=each) for each in tolerances)], ignore_index=True
    )
    sides = rows.assign(direction=np.where(rows["largest_error"] <= rows["tolerance"], "inside", "beyond"), error=0.0)
    return _grouped(pd.concat([rows, sides], ignore_index=True), keys, resamples, seed)


def _labelled_rows(rows: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    """The paired difference stands as one more adjuster."""
    keys = [*IDENTITY, "loss", "labelled"]
    safe = rows[rows["adjuster"].isin(SAFE.values())].set_index(keys)
    refitted = rows[rows["adjuster"] == RECALIBRATION].set_index(keys)
    lead = safe.assign(adjuster=SAFE_LEAD, reduction=safe["reduction"] - refitted["reduction"])
    return _grouped(
        pd.concat([rows, lead.reset_index()], ignore_index=True), ["loss", "labelled", "adjuster"], resamples, seed
    )


SUMMARIES: dict[str, Callable[[pd.DataFrame, int, int], pd.DataFrame]] = {
    "wrong_estimates": _wrong_estimates,
    "estimated_shares": lambda rows, *bootstrap: _grouped(
        rows, ["loss", "shifts", "estimator", "adjuster"], *bootstrap
    ),
    "labelled_rows": _labelled_rows,
    "ranking": lambda rows, resamples, seed: _grouped(rows, ["metric", "task", "adjuster"], resamples, seed, "change"),
}
