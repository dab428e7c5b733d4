"""The thesis's claims on the result rows that its author published in 2019."""

import numpy as np
import pandas as pd

from reshift.studies.thesis.choices import MAIN_READING, ChoiceGrid, nearest_verdicts, with_readings
from reshift.studies.thesis.reductions import LOSS_NAMES, reductions
from reshift.studies.thesis.settings import Analysis

ERRORS_2019 = (0, 0.01, 0.02, 0.04, 0.08)
# The author's PPA divides by the mean prediction on the shifted rows.
AUTHORS_PPA = "ppa-mean"
# The thesis's own line for a model that is too poor.
SOUND_BRIER = 0.5
SUBSETS = ("all", "sound")


def with_classes(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the folds that have only one class."""
    classes = rows["old_shares"].map(len)
    return rows.assign(classes=classes)[classes > 1]


def as_points(rows: pd.DataFrame, subset: str) -> pd.DataFrame:
    """In the form of our own points, with a task as a dataset and a run as a model. No filter of the thesis applies."""
    chosen = with_classes(rows[rows["error"] >= 0])
    if subset == "sound":
        chosen = chosen[chosen["unshifted_brier"] <= SOUND_BRIER]
    changes = zip(chosen["old_shares"], chosen["new_shares"], strict=True)
    common = chosen[["fold", "shifts", "rate", "classes", "n", "error", "brier_before", "log_loss_before"]].assign(
        dataset=chosen["task"],
        model=chosen["run"],
        shift_size=np.array([np.mean((new - old) ** 2) for old, new in changes], float),
        kept_brier=True,
        kept_log_loss=True,
    )
    return pd.concat(
        [
            common.assign(adjuster=adjuster, **{loss: chosen[f"{loss}_{adjuster}"] for loss in LOSS_NAMES})
            for adjuster in ("bga-brier", "bga-log", AUTHORS_PPA)
        ],
        ignore_index=True,
    )


def judge_rows(rows: pd.DataFrame, analysis: Analysis, resamples: int, seed: int) -> pd.DataFrame:
    """A row for each part, on all the rows and on the sound ones."""
    grid = ChoiceGrid(analysis, ERRORS_2019, {}, resamples, seed, ERRORS_2019, [AUTHORS_PPA])
    tables = []
    for subset in SUBSETS:
        points = as_points(rows, subset)
        paired = {loss: reductions(points, loss) for loss in LOSS_NAMES}
        judged = pd.DataFrame(grid.on_these_sets(paired))
        claims = nearest_verdicts(with_readings(judged, {"non_prior": analysis.non_prior, "ppa": AUTHORS_PPA}))
        sizes = {"points": len(paired["brier"]), "tasks": points["dataset"].nunique()}
        tables.append(claims[claims["reading"] == MAIN_READING].assign(rows=subset, **sizes))
    return pd.concat(tables, ignore_index=True)
