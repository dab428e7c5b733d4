"""The points of one experiment as paired reductions, selected as the thesis's figures select them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from reshift.studies.thesis.columns import IDENTITY

if TYPE_CHECKING:
    from reshift.settings import Analysis

Selection = Literal["all", "prior", "non-prior"]
MATCHING = {"brier": "bga-brier", "log_loss": "bga-log"}
LOSS_NAMES = {"brier": "Brier score", "log_loss": "log loss"}
ADJUSTER_NAMES = {"bga-brier": "BGA-Brier", "bga-log": "BGA-log", "ppa": "PPA"}


def reductions(points: pd.DataFrame, loss: str) -> pd.DataFrame:
    """One row a point, with a column of 1 − adjusted / unadjusted loss for each adjuster."""
    kept = points[points[f"kept_{loss}"].astype(bool)]
    of_set = kept.groupby(IDENTITY, sort=False).ngroup().to_numpy()
    of_error, errors = pd.factorize(kept["error"])
    _, first, of_point = np.unique(of_set * len(errors) + of_error, return_index=True, return_inverse=True)
    paired = kept[[*IDENTITY, "classes", "shift_size", "error", f"{loss}_before"]].iloc[first].assign(set=of_set[first])
    reduction = (1 - kept[loss] / kept[f"{loss}_before"]).to_numpy(float)
    for adjuster in ADJUSTER_NAMES:
        own = (kept["adjuster"] == adjuster).to_numpy(bool)
        column = np.full(len(paired), np.nan)
        column[of_point[own]] = reduction[own]
        paired[adjuster] = column
    return paired.rename(columns={f"{loss}_before": "before"}).reset_index(drop=True)


def select(paired: pd.DataFrame, selection: Selection, analysis: Analysis) -> pd.DataFrame:
    """The points of some shifts, with their set's `third` by shift size: 0 is the least shifted."""
    kinds = paired["shifts"].unique()
    if selection == "prior":
        kinds = ["prior"]
    elif selection == "non-prior":
        kinds = [
            kind
            for kind in kinds
            if kind != "prior" and (analysis.non_prior == "other" or "prior" not in kind.split("+"))
        ]
    chosen = paired[paired["shifts"].isin(kinds)]
    ranked = (chosen if analysis.thirds == "per_figure" else paired).drop_duplicates("set")
    # Ties fall by identity, so that the order of the table does not matter.
    order = ranked.sort_values(["shift_size", *IDENTITY])["set"]
    thirds = pd.Series(np.arange(len(order)) * 3 // max(len(order), 1), index=order)
    return chosen.assign(third=chosen["set"].map(thirds))


@dataclass(frozen=True)
class Comparison:
    """One of figures 17 to 22."""

    loss: str
    selection: Selection
    left: str
    right: str


COMPARISONS = {
    17: Comparison("brier", "all", "bga-brier", "bga-log"),
    18: Comparison("log_loss", "all", "bga-brier", "bga-log"),
    19: Comparison("brier", "prior", "bga-brier", "ppa"),
    20: Comparison("log_loss", "prior", "bga-log", "ppa"),
    21: Comparison("brier", "non-prior", "bga-brier", "ppa"),
    22: Comparison("log_loss", "non-prior", "bga-log", "ppa"),
}
