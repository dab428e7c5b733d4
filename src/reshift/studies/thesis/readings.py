"""The experiment's points under each reading of covariate shift, where the thesis's words allow two."""

from collections.abc import Hashable
from itertools import chain, product
from typing import Any

import pandas as pd

from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.stored.results import stacked
from reshift.studies.thesis.columns import IDENTITY, JUDGED_ADJUSTERS
from reshift.studies.thesis.preparation import DiscardedError, prepare, real_features
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import BLANK, ROUNDING, TOO_LITTLE_SHIFT, make_set
from reshift.studies.thesis.settings import Experiment, changed
from reshift.studies.thesis.shifts import Shifter

# By name: the values of `correlation` and `covariate_end`.
COVARIATE_READINGS = {" ".join(pair): pair for pair in product(("signed", "absolute"), ("poor", "rich"))}


def score_readings(dataset: Dataset, sets: pd.DataFrame, points: pd.DataFrame, settings: Experiment) -> pd.DataFrame:
    """The adjusters of the claims under each reading, with shift as a sum. No set is solved twice."""
    kept = _kept_sets(dataset, _lost_by_either_measure(sets, settings.filters.min_shift), settings)
    if kept.empty:
        return points.iloc[:0].assign(reading="")
    # Sets of one identity may differ between readings, so each is given a number.
    kept["number"] = kept.groupby([*IDENTITY, "labels"], sort=False).ngroup()
    distinct = kept.drop(columns="reading").drop_duplicates("number")
    in_main = distinct.merge(sets[[*IDENTITY, "labels"]])[[*IDENTITY, "number"]]
    known = in_main.merge(points[points["adjuster"].isin(JUDGED_ADJUSTERS)])
    if known["adjuster"].nunique() < len(JUDGED_ADJUSTERS):
        known = known.iloc[:0]
    # Fold by fold, so that each is prepared once.
    unsolved = distinct[~distinct["number"].isin(known["number"])].sort_values(["model", "fold"])
    new = score_sets(dataset, unsolved, settings, JUDGED_ADJUSTERS).points
    solved = stacked([known, new]).drop(columns="shift_size")
    return kept[["reading", "number", "shift_size"]].merge(solved)[[*points.columns, "reading"]]


def _lost_by_either_measure(sets: pd.DataFrame, min_shift: float) -> set[tuple[Any, ...]]:
    """The identities of the discarded sets, but for those whose shift may be large enough as a sum."""
    near = (sets["brier_status"] == TOO_LITTLE_SHIFT) & (sets["shift_size"] * sets["classes"] > 0.99 * min_shift)
    return set(sets.loc[(sets["labels"] == b"") & ~near, IDENTITY].itertuples(index=False, name=None))


def _kept_sets(dataset: Dataset, lost: set[tuple[Any, ...]], settings: Experiment) -> pd.DataFrame:
    """Reading by reading. In each, the sets that come from the configured reading stand before the others."""
    shifts = settings.shifts
    summed = changed(settings.filters, shift_measure="sum")
    features = real_features(dataset.features, shifts)
    configured = f"{shifts.correlation} {shifts.covariate_end}"
    rows: dict[tuple[str, bool], list[dict[str, Any]]] = {key: [] for key in product(COVARIATE_READINGS, (True, False))}
    for fold in dataset.folds:
        try:
            prepared = prepare(dataset, fold, settings.predictions, shifts)
        except DiscardedError:
            continue
        # Readings that drop the rows in the same order share their sets. The configured one knows which are `lost`.
        made: dict[Hashable, dict[str, Any]] = {}
        for name in sorted(COVARIATE_READINGS, key=lambda name: name != configured):
            correlation, end = COVARIATE_READINGS[name]
            reading = changed(shifts, correlation=correlation, covariate_end=end)
            shifter = Shifter(prepared, features[fold.rows], reading, settings.seed)
            order = shifter.drop_order.tobytes()
            for combination, rate in product(shifts.combinations, shifts.rates):
                is_covariate = "covariate" in combination.split("+")
                as_configured = name == configured or not is_covariate
                key = combination, rate, order if is_covariate else None
                if key not in made:
                    is_lost = as_configured and (*prepared.identity, combination, rate) in lost
                    made[key] = BLANK if is_lost else make_set(shifter, combination, rate, summed)
                if made[key]["labels"]:
                    rows[name, as_configured].append(made[key] | {"reading": name})
    return pd.DataFrame(chain.from_iterable(rows.values()))


def under_measure(points: pd.DataFrame, measure: str, min_shift: float) -> pd.DataFrame:
    """A mean is smaller than a sum, so it keeps a part of the same sets."""
    if measure == "sum":
        return points
    sizes = points["shift_size"] / points["classes"]
    return points.assign(shift_size=sizes)[sizes >= min_shift - ROUNDING]
