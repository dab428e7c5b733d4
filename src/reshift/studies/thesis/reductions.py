"""The points of one experiment as paired reductions, selected as the thesis's figures select them."""

import numpy as np
import pandas as pd

from reshift.core.evaluate.losses import reduction
from reshift.studies.thesis.columns import IDENTITY, THESIS_ADJUSTERS
from reshift.studies.thesis.comparisons import Selection
from reshift.studies.thesis.settings import Analysis

MATCHING = {"brier": "bga-brier", "log_loss": "bga-log"}
LOSS_NAMES = {"brier": "Brier score", "log_loss": "log loss"}
THIRDS = ("least shifted", "middle", "most shifted")


def adjusters_in(points: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys([*THESIS_ADJUSTERS, *points["adjuster"].unique()]))


def reductions(points: pd.DataFrame, loss: str) -> pd.DataFrame:
    """One row a point, with a column of 1 − adjusted / unadjusted loss for each adjuster. NaN is a failure."""
    kept = points[points[f"kept_{loss}"].astype(bool)]
    # Numbered in the order of their identities, so that the order of the table does not matter.
    of_set = kept.groupby(IDENTITY).ngroup().to_numpy()
    of_error, errors = pd.factorize(kept["error"], sort=True)
    _, first, of_point = np.unique(of_set * len(errors) + of_error, return_index=True, return_inverse=True)
    paired = kept[[*IDENTITY, "classes", "shift_size", "error"]].iloc[first]
    paired = paired.assign(before=kept[f"{loss}_before"].iloc[first].to_numpy(float), set=of_set[first])
    gains = reduction(kept[f"{loss}_before"], kept[loss]).to_numpy(float)
    for adjuster in adjusters_in(points):
        own = (kept["adjuster"] == adjuster).to_numpy(bool)
        column = np.full(len(paired), np.nan)
        column[of_point[own]] = gains[own]
        paired[adjuster] = column
    return paired.reset_index(drop=True)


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
    ranked = chosen if analysis.thirds == "per_figure" else paired
    sets, first = np.unique(ranked["set"].to_numpy(), return_index=True)
    order = ranked["shift_size"].to_numpy(float)[first].argsort(kind="stable")
    thirds = np.zeros(sets.max(initial=0) + 1, int)
    thirds[sets[order]] = np.arange(len(sets)) * 3 // max(len(sets), 1)
    return chosen.assign(third=thirds[chosen["set"].to_numpy()])
