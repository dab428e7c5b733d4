"""The experiment's points under each reading of covariate shift, where the thesis's words allow two."""

from collections.abc import Hashable, Iterator
from itertools import product
from typing import Any

import pandas as pd

from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.stored.results import stacked
from reshift.studies.thesis.columns import IDENTITY, JUDGED_ADJUSTERS
from reshift.studies.thesis.preparation import DiscardedError, prepare, real_features
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import ROUNDING, make_set
from reshift.studies.thesis.settings import Experiment, changed
from reshift.studies.thesis.shifts import Shifter

# By name: the values of `correlation` and `covariate_end`.
COVARIATE_READINGS = {" ".join(pair): pair for pair in product(("signed", "absolute"), ("poor", "rich"))}


def score_readings(dataset: Dataset, sets: pd.DataFrame, points: pd.DataFrame, settings: Experiment) -> pd.DataFrame:
    """The adjusters of the claims under each reading, with shift as a sum. No set is solved twice."""
    kept = pd.DataFrame(_kept_sets(dataset, settings))
    if kept.empty:
        return points.iloc[:0].assign(reading="")
    # Sets of one identity may differ between readings, so each is given a number.
    kept["number"] = kept.groupby([*IDENTITY, "labels"], sort=False).ngroup()
    distinct = kept.drop(columns="reading").drop_duplicates("number")
    in_main = distinct.merge(sets[[*IDENTITY, "labels"]])[[*IDENTITY, "number"]]
    known = in_main.merge(points[points["adjuster"].isin(JUDGED_ADJUSTERS)])
    if known["adjuster"].nunique() < len(JUDGED_ADJUSTERS):
        known = known.iloc[:0]
    new = score_sets(dataset, distinct[~distinct["number"].isin(known["number"])], settings, JUDGED_ADJUSTERS).points
    solved = stacked([known, new]).drop(columns="shift_size")
    return kept[["reading", "number", "shift_size"]].merge(solved)[[*points.columns, "reading"]]


def _kept_sets(dataset: Dataset, settings: Experiment) -> Iterator[dict[str, Any]]:
    """Readings that drop a fold's rows in the same order share its sets."""
    shifts, summed = settings.shifts, changed(settings.filters, shift_measure="sum")
    features = real_features(dataset.features, shifts)
    for fold in dataset.folds:
        try:
            prepared = prepare(dataset, fold, settings.predictions, shifts)
        except DiscardedError:
            continue
        made: dict[Hashable, dict[str, Any]] = {}
        for name, (correlation, end) in COVARIATE_READINGS.items():
            reading = changed(shifts, correlation=correlation, covariate_end=end)
            shifter = Shifter(prepared, features[fold.rows], reading, settings.seed)
            order = shifter.drop_order.tobytes()
            for combination, rate in product(shifts.combinations, shifts.rates):
                key = combination, rate, order if "covariate" in combination.split("+") else None
                if key not in made:
                    made[key] = make_set(shifter, combination, rate, summed)
                if made[key]["labels"]:
                    yield made[key] | {"reading": name}


def under_measure(points: pd.DataFrame, measure: str, min_shift: float) -> pd.DataFrame:
    """A mean is smaller than a sum, so it keeps a part of the same sets."""
    if measure == "sum":
        return points
    sizes = points["shift_size"] / points["classes"]
    return points.assign(shift_size=sizes)[sizes >= min_shift - ROUNDING]
