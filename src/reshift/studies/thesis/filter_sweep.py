"""The main effects as the thesis's two filters move: its floor on the shift, and its cap on Brier score."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.studies.thesis.counts import set_ratios
from reshift.studies.thesis.evidence import Evidence, Judging
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import ROUNDING, make_sets
from reshift.studies.thesis.settings import Experiment, Filters, changed

# The parts that the headline gives for each source of data.
MAIN_PARTS = ("I-brier", "F2", "G", "C-brier", "E2-brier")
FLOORS = (0, 0.0025, 0.005, 0.01, 0.02, 0.04)
# No Brier score is over 2, so that cap is none.
NO_CAP = 2
CAPS = (0.2, 0.3, 0.4, 0.5, 0.75, 1, NO_CAP)


def score_unfiltered(dataset: Dataset, settings: Experiment) -> pd.DataFrame:
    """BGA-Brier and PPA with both filters off. That keeps far more sets, so it takes each model's first fold."""
    first: dict[str, Fold] = {}
    for fold in dataset.folds:
        first.setdefault(fold.model, fold)
    sample = replace(dataset, folds=list(first.values()))
    # No set is kept for log loss alone.
    filters = changed(settings.filters, min_shift=0, brier=(settings.filters.brier[0], NO_CAP), log_loss=(0, -np.inf))
    sets = make_sets(sample, changed(settings, filters=filters))
    return score_sets(sample, sets, settings, ["bga-brier", "ppa"]).points


def sweep(points: pd.DataFrame, filters: Filters, judging: Judging) -> pd.DataFrame:
    """A row for each main part, floor and cap. One filter moves, while the other is as configured or is off."""
    paired, judging = reductions(points), replace(judging, parts=sorted(MAIN_PARTS))
    own_floor, own_cap = filters.min_shift, min(filters.brier[1], NO_CAP)
    tried = {*product([*FLOORS, own_floor], [own_cap, NO_CAP]), *product([own_floor, 0], [*CAPS, own_cap])}
    rows = []
    for floor, cap in sorted(tried):
        kept = paired[(paired["shift_size"] >= floor - ROUNDING) & (paired["before"] <= cap)]
        setting = {"floor": floor, "cap": cap, "own_floor": floor == own_floor, "own_cap": cap == own_cap}
        setting |= set_ratios(kept)
        rows += [setting | row for row in Evidence(kept, judging).judge()]
    return pd.DataFrame(rows).drop(columns=["statement", "test", "left_out"])
