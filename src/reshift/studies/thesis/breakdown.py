"""Where the effects come from: by kind of shift, learner and number of classes."""

import pandas as pd

from reshift.core.evaluate.bootstrap import Bootstrap, interval
from reshift.studies.thesis.claims import ERRORS, HIGH_ERROR, MOST_SHIFTED
from reshift.studies.thesis.reductions import MATCHING, THIRDS, reductions, select
from reshift.studies.thesis.settings import Analysis

FACTORS = ("shifts", "learner", "classes", "dataset")
EFFECT_COLUMNS = ["loss", "factor", "level", "sets", "datasets", "bga", "ppa", "estimate", "low", "high"]
DRIVER_COLUMNS = ["claim", "scope", "shifts", "points", "share", "estimate", "low", "high"]


def effects(points: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    """Mean reductions over all errors, and Δ with its interval, for each level of each factor."""
    bootstrap = Bootstrap(points["dataset"].unique(), resamples, seed)
    rows = []
    for loss, bga in MATCHING.items():
        paired = reductions(points, loss)
        # An OpenML model is named "flow (run 123)".
        paired["learner"] = paired["model"].astype(str).str.replace(r" \(run \d+\)$", "", regex=True)
        for factor in FACTORS:
            for level, group in paired.groupby(factor):
                sizes = group["set"].nunique(), group["dataset"].nunique()
                lead = interval(bootstrap.mean(group["dataset"], group[bga] - group["ppa"]))
                rows.append((loss, factor, str(level), *sizes, group[bga].mean(), group["ppa"].mean(), *lead.values()))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)


def _at(rows: pd.DataFrame, error: float, third: int) -> pd.DataFrame:
    return rows[(rows["error"] == error) & (rows["third"] == third)]


def drivers(points: pd.DataFrame, analysis: Analysis, resamples: int, seed: int) -> pd.DataFrame:
    """The statistics of F1, F2 and G for each kind of shift, with its share of the points behind them."""
    bootstrap = Bootstrap(points["dataset"].unique(), resamples, seed)
    other = select(reductions(points, "brier"), "non-prior", analysis)
    other = other.assign(lead=other["bga-brier"] - other["ppa"])
    cells = other[other["error"].isin(ERRORS)].groupby(["error", "third"])["lead"].mean()
    most_shifted = _at(other, HIGH_ERROR, MOST_SHIFTED)
    scopes = [
        ("F2", "Δ over all cells", other, "lead"),
        ("G", "BGA's reduction in the most shifted third at e = 0.08", most_shifted, "bga-brier"),
    ]
    if len(cells):
        error, third = cells.idxmin()
        scope = f"Δ in the weakest cell ({THIRDS[third]} third, e = {error:g})"
        scopes.insert(0, ("F1", scope, _at(other, error, third), "lead"))
    rows = []
    for claim, scope, chosen, column in scopes:
        for kind, group in chosen.groupby("shifts"):
            effect = interval(bootstrap.mean(group["dataset"], group[column]))
            rows.append((claim, scope, kind, len(group), len(group) / len(chosen), *effect.values()))
    return pd.DataFrame(rows, columns=DRIVER_COLUMNS)
