"""The experiment's points under each reading of covariate shift, where the thesis's words allow two."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import pandas as pd

from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.schema import Section
from reshift.pipeline.stored.results import stacked
from reshift.studies.thesis.columns import IDENTITY, JUDGED_ADJUSTERS
from reshift.studies.thesis.preparation import DiscardedError, real_features
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import ROUNDING, TOO_LITTLE_SHIFT, judge, kept_by_either, shifter_of, table_of_sets
from reshift.studies.thesis.settings import Experiment

AnySection = TypeVar("AnySection", bound=Section)
# By name: the values of `correlation` and `covariate_end`.
COVARIATE_READINGS = {" ".join(pair): pair for pair in product(("signed", "absolute"), ("poor", "rich"))}


def changed(section: AnySection, **values: object) -> AnySection:
    return section.model_copy(update=values)


def score_readings(dataset: Dataset, sets: pd.DataFrame, points: pd.DataFrame, settings: Experiment) -> pd.DataFrame:
    """The adjusters of the claims under each reading, with shift as a sum. No set is solved twice."""
    summed = changed(settings, filters=changed(settings.filters, shift_measure="sum"))
    by_reading = _kept_sets(dataset, sets, summed)

    # Sets of one identity differ between readings, so each is given a number.
    thesis = points[points["adjuster"].isin(JUDGED_ADJUSTERS)]
    known = kept_by_either(sets).assign(reading="")
    if thesis["adjuster"].nunique() < len(JUDGED_ADJUSTERS):
        known = known.iloc[:0]
    every = stacked([known, *(each.assign(reading=name) for name, each in by_reading.items())])
    every["number"] = every.groupby([*IDENTITY, "labels"], sort=False).ngroup()
    distinct = every.drop_duplicates("number")
    solved = [
        _numbered(score_sets(dataset, own, summed, JUDGED_ADJUSTERS).points if name else thesis, own)
        for name, own in distinct.groupby("reading", sort=False)
    ]
    wanted = every.loc[every["reading"] != "", ["reading", "number", "shift_size"]]
    if not solved:
        return points.iloc[:0].assign(reading="")
    return wanted.merge(stacked(solved).drop(columns="shift_size"), on="number")[[*points.columns, "reading"]]


def _kept_sets(dataset: Dataset, sets: pd.DataFrame, summed: Experiment) -> dict[str, pd.DataFrame]:
    """Under each reading. Readings that drop a fold's rows in the same order share its sets."""
    features, shifts = real_features(dataset.features, summed.shifts), summed.shifts
    grid = list(product(shifts.combinations, shifts.rates))
    covariate = [(kind, rate) for kind, rate in grid if "covariate" in kind.split("+")]
    main = f"{shifts.correlation} {shifts.covariate_end}"
    lost = _lost_by_either_measure(sets, summed.filters.min_shift)
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in COVARIATE_READINGS}
    for fold in dataset.folds:
        try:
            configured = shifter_of(dataset, fold, features, summed)
        except DiscardedError:
            continue
        verdicts: dict[Hashable, dict[str, Any]] = {
            (cell, configured.order_in(cell[0])): {} for cell in grid if (*configured.fold.identity, *cell) in lost
        }
        for name, (correlation, end) in COVARIATE_READINGS.items():
            reading = changed(shifts, correlation=correlation, covariate_end=end)
            shifter = configured if name == main else replace(configured, settings=reading)
            for cell in grid if name == main else covariate:
                key = cell, shifter.order_in(cell[0])
                if key not in verdicts:
                    verdicts[key] = judge(shifter, *cell, summed.filters)
                # Only a kept set has labels.
                if verdicts[key].get("labels"):
                    rows[name].append(dict(zip(IDENTITY, (*shifter.fold.identity, *cell), strict=True)) | verdicts[key])
    tables = {name: table_of_sets(kept) for name, kept in rows.items()}
    shared = tables[main][~tables[main]["shifts"].isin([kind for kind, _ in covariate])]
    return {name: table if name == main else stacked([shared, table]) for name, table in tables.items()}


def _lost_by_either_measure(sets: pd.DataFrame, min_shift: float) -> set[tuple[Any, ...]]:
    """The identities of the discarded sets, but for those whose shift may be large enough as a sum."""
    near = (sets["brier_status"] == TOO_LITTLE_SHIFT) & (sets["shift_size"] * sets["classes"] > 0.99 * min_shift)
    return set(sets.loc[(sets["labels"] == b"") & ~near, IDENTITY].itertuples(index=False, name=None))


def _numbered(points: pd.DataFrame, sets: pd.DataFrame) -> pd.DataFrame:
    return points.merge(sets[[*IDENTITY, "number"]], on=IDENTITY) if len(points) else points.assign(number=0)


def under_measure(points: pd.DataFrame, measure: str, min_shift: float) -> pd.DataFrame:
    """A mean is smaller than a sum, so it keeps a part of the same sets."""
    if measure == "sum":
        return points
    sizes = points["shift_size"] / points["classes"]
    return points.assign(shift_size=sizes)[sizes >= min_shift - ROUNDING]
