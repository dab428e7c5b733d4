"""The points as paired reductions in loss, selected as the thesis's figures select them, and averaged by group."""

from typing import Any

import numpy as np
import pandas as pd

from reshift.core.evaluate.losses import reduction
from reshift.pipeline.bootstrap import Bootstrap, interval
from reshift.studies.thesis.columns import IDENTITY, LOSS_NAMES, THESIS_ADJUSTERS, Selection
from reshift.studies.thesis.settings import Analysis


def adjusters_in(points: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys([*THESIS_ADJUSTERS, *points["adjuster"].unique()]))


def reductions(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each point and loss that it is `judged by`.

    Each adjuster has a column of 1 − adjusted / unadjusted loss, in which NaN is a failure.
    """
    adjusters = adjusters_in(points)
    # Numbered in the order of their identities, so that the order of the table does not matter.
    points = points.assign(set=points.groupby(IDENTITY).ngroup())
    facts = points.drop_duplicates(["set", "error"]).sort_values(["set", "error"], ignore_index=True)
    losses = points.pivot(index=["set", "error"], columns="adjuster", values=list(LOSS_NAMES))
    tables = []
    for loss in LOSS_NAMES:
        before = facts[f"{loss}_before"].to_numpy(float)
        after = losses.reindex(columns=[(loss, adjuster) for adjuster in adjusters]).to_numpy(float)
        table = facts[[*IDENTITY, "set", "classes", "shift_size", "error"]].assign(before=before)
        table["judged by"] = loss
        table[adjusters] = reduction(before[:, None], after)
        tables.append(table[facts[f"kept_{loss}"].astype(bool)])
    return pd.concat(tables, ignore_index=True)


def select(paired: pd.DataFrame, loss: str, selection: Selection, analysis: Analysis) -> pd.DataFrame:
    """The points of one loss and some shifts, with their set's `third` by shift size: 0 is the least shifted."""
    kinds = list(paired["shifts"].unique())
    if selection == "prior":
        kinds = ["prior"]
    elif selection == "non-prior":
        kinds = [kind for kind in kinds if kind != "prior"]
        if analysis.non_prior == "no_prior_part":
            kinds = [kind for kind in kinds if "prior" not in kind.split("+")]
    of_loss = (paired["judged by"] == loss).to_numpy()
    chosen = paired[of_loss & paired["shifts"].isin(kinds).to_numpy()]
    ranked = chosen if analysis.thirds == "per_figure" else paired[of_loss]
    sets, first = np.unique(ranked["set"].to_numpy(), return_index=True)
    order = ranked["shift_size"].to_numpy(float)[first].argsort(kind="stable")
    thirds = np.zeros(sets.max(initial=0) + 1, int)
    thirds[sets[order]] = np.arange(len(sets)) * 3 // max(len(sets), 1)
    return chosen.assign(third=thirds[chosen["set"].to_numpy()])


def summarise(rows: pd.DataFrame, keys: list[str], value: str, bootstrap: Bootstrap, statistics: Any) -> pd.DataFrame:
    """A row for each group: pandas's named aggregations, then the mean of `value` with its interval over datasets."""
    groups = rows.groupby(keys)
    found = [interval(bootstrap.mean(own["dataset"], own[value])) for _, own in groups[["dataset", value]]]
    return groups.agg(**statistics).reset_index().join(pd.DataFrame(found, columns=["estimate", "low", "high"]))
