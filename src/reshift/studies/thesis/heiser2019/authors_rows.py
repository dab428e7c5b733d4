"""The thesis's claims on the result rows that its author published in 2019."""

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.studies.thesis.breakdown import harm_by_miss
from reshift.studies.thesis.choices import MAIN_READING, nearest_verdicts, on_these_sets, with_readings
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.evidence import Judging
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.settings import Analysis
from reshift.studies.thesis.sources import SUBSETS

ERRORS_2019 = (0, 0.01, 0.02, 0.04, 0.08)
# The author's PPA divides by the mean prediction on the shifted rows.
AUTHORS_PPA = "ppa-mean"
# The thesis's own line for a model that is too poor.
SOUND_BRIER = 0.5
# The shares are printed with eight digits.
PRINTED = 1e-6


def with_classes(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the folds that have only one class."""
    classes = rows["old_shares"].map(len)
    return rows.assign(classes=classes)[classes > 1]


def constant_runs(rows: pd.DataFrame) -> set[str]:
    """Those whose mean prediction no shift moves in any fold. On them, every adjuster returns the given shares."""
    by_fold = rows.groupby(["run", "fold"])["mean_prediction"]
    moves = by_fold.agg(lambda means: np.ptp(np.stack(means.tolist()), axis=0).max()).groupby("run").max()
    return set(moves.index[moves < PRINTED])


def _distances(rows: pd.DataFrame, column: str) -> Floats:
    """From the true shares."""
    return np.array([np.linalg.norm(each) for each in rows[column] - rows["new_shares"]], float)


def as_points(rows: pd.DataFrame, subset: str) -> pd.DataFrame:
    """In the form of our own points, with a task as a dataset and a run as a model. No filter of the thesis applies."""
    rows = with_classes(rows)
    chosen = rows[rows["error"] >= 0]
    if subset.endswith("varying"):
        chosen = chosen[~chosen["run"].isin(constant_runs(rows))]
    if subset.startswith("sound"):
        chosen = chosen[chosen["unshifted_brier"] <= SOUND_BRIER]
    changes = zip(chosen["old_shares"], chosen["new_shares"], strict=True)
    common = chosen[["fold", "shifts", "rate", "classes", "n", "error", "brier_before", "log_loss_before"]].assign(
        dataset=chosen["task"],
        model=chosen["run"],
        shift_size=np.array([np.mean((new - old) ** 2) for old, new in changes], float),
        miss=_distances(chosen, "mean_prediction"),
        error_distance=_distances(chosen, "given_shares"),
        kept_brier=True,
        kept_log_loss=True,
    )
    tables = [
        common.assign(adjuster=adjuster, **{loss: chosen[f"{loss}_{adjuster}"] for loss in LOSS_NAMES})
        for adjuster in ("bga-brier", "bga-log", AUTHORS_PPA)
    ]
    return pd.concat(tables, ignore_index=True)


def judge_rows(rows: pd.DataFrame, analysis: Analysis, resamples: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """On each subset of the rows: a row for each part; and `harm_by_miss`, with the subset as its source."""
    judging = Judging(analysis, ERRORS_2019, resamples, seed, designed_errors=ERRORS_2019, ppa_variants=[AUTHORS_PPA])
    claims, harm = [], []
    for subset in SUBSETS:
        points = as_points(rows, subset)
        judged = pd.DataFrame(on_these_sets(reductions(points), judging))
        named = nearest_verdicts(with_readings(judged, {"non_prior": analysis.non_prior, "ppa": AUTHORS_PPA}))
        named["statement"] = named["statement"].str.replace("PPA", "PPA-mean")
        own = points[points["adjuster"] == AUTHORS_PPA]
        sizes = {"points": len(own), "tasks": own["dataset"].nunique(), "runs": own["model"].nunique()}
        claims.append(named[named["reading"] == MAIN_READING].assign(rows=subset, **sizes))
        harm.append(harm_by_miss(points, {}, resamples, seed).assign(source=subset))
    return pd.concat(claims, ignore_index=True), pd.concat(harm, ignore_index=True)
