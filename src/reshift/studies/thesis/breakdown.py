"""Where the effects come from: by kind of shift, learner and number of classes, and by the model's miss."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from reshift.core.evaluate.losses import HARM, reduction
from reshift.pipeline.bootstrap import Bootstrap, interval
from reshift.pipeline.stored.results import stacked
from reshift.studies.thesis.claims import ERRORS, HIGH_ERROR, MOST_SHIFTED
from reshift.studies.thesis.columns import MATCHING, THIRDS
from reshift.studies.thesis.reductions import select, summarise
from reshift.studies.thesis.settings import Analysis

FACTORS = ("shifts", "learner", "classes", "dataset")
SIZES = {"sets": ("set", "nunique"), "datasets": ("dataset", "nunique")}
# Bands of the error's distance over the miss. Each holds its upper edge, and the first holds 0 too.
EDGES = (0, 0.25, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 2, 4, np.inf)
HARM_COLUMNS = ["source", "band", "above", "up_to", "points", "harmed", "datasets", "estimate", "low", "high"]


def effects(paired: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """Mean reductions over all errors, and Δ with its interval, for each level of each factor."""
    tables = []
    for loss, bga in MATCHING.items():
        rows = paired[paired["judged by"] == loss]
        # An OpenML model is named "flow (run 123)".
        learners = rows["model"].astype(str).str.replace(r" \(run \d+\)$", "", regex=True)
        rows = rows.assign(learner=learners, lead=rows[bga] - rows["ppa"], loss=loss)
        statistics = SIZES | {"bga": (bga, "mean"), "ppa": ("ppa", "mean")}
        for factor in FACTORS:
            levels = rows.assign(factor=factor, level=rows[factor])
            table = summarise(levels, ["loss", "factor", "level"], "lead", bootstrap, statistics)
            tables.append(table.astype({"level": str}))
    return stacked(tables)


def drivers(paired: pd.DataFrame, analysis: Analysis, bootstrap: Bootstrap) -> pd.DataFrame:
    """The statistics of F1, F2 and G for each kind of shift, with its share of the points behind them."""
    other = select(paired, "brier", "non-prior", analysis)
    other = other.assign(lead=other["bga-brier"] - other["ppa"])
    cells = other[other["error"].isin(ERRORS)].groupby(["error", "third"])["lead"].mean()
    error, third = cells.idxmin() if len(cells) else (0, 0)
    weakest = other[(other["error"] == error) & (other["third"] == third)]
    most_shifted = other[(other["error"] == HIGH_ERROR) & (other["third"] == MOST_SHIFTED)]
    tables = []
    for claim, scope, rows, value in (
        ("F1", f"Δ in the weakest cell ({THIRDS[third]} third, e = {error:g})", weakest, "lead"),
        ("F2", "Δ over all cells", other, "lead"),
        ("G", "BGA's reduction in the most shifted third at e = 0.08", most_shifted, "bga-brier"),
    ):
        named = rows.assign(claim=claim, scope=scope)
        table = summarise(named, ["claim", "scope", "shifts"], value, bootstrap, {"points": ("set", "size")})
        table.insert(4, "share", table["points"] / len(rows))
        tables.append(table)
    return stacked(tables)


def harm_by_miss(points: pd.DataFrame, sources: Mapping[str, Sequence[str]], resamples: int, seed: int) -> pd.DataFrame:
    """How often BGA-Brier raises Brier score, by the error in the given shares over the mean prediction's miss.

    Adding one vector to every row, so that their mean is the given shares, lowers Brier score by exactly
    miss² − error². BGA-Brier is that adjuster wherever no probability meets 0 or 1. So the points are counted on each
    side of the line error = miss, and in each band: all of them, and those of each source's datasets.
    """
    own = points[(points["adjuster"] == "bga-brier") & points["kept_brier"].astype(bool)]
    # Rounded, so that noise cannot carry an error that equals the miss across the line.
    ratios = (own["error_distance"] / own["miss"]).fillna(0).round(9)
    cases = own[["dataset"]].assign(ratio=ratios, harmed=reduction(own["brier_before"], own["brier"]) < HARM)
    bands = [("within", 0, 1), ("beyond", 1, np.inf), *(("band", *edges) for edges in pairwise(EDGES))]
    scopes = {"all": cases} | {source: cases[cases["dataset"].isin(names)] for source, names in sources.items()}
    rows = []
    for source, scope in scopes.items():
        for band, above, up_to in bands:
            inside = scope[scope["ratio"].between(above, up_to, "right" if above else "both")]
            datasets, harmed = inside["dataset"], inside["harmed"]
            if len(inside):
                share = interval(Bootstrap(datasets.unique(), resamples, seed).mean(datasets, harmed)).values()
                rows.append((source, band, above, up_to, len(inside), harmed.sum(), datasets.nunique(), *share))
    return pd.DataFrame(rows, columns=HARM_COLUMNS)
