"""The experiment's points under each reading of covariate shift, where the thesis's words allow two."""

from itertools import product
from typing import TypeVar

import pandas as pd

from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.schema import Section
from reshift.pipeline.stored.results import stacked
from reshift.studies.thesis.columns import IDENTITY, JUDGED_ADJUSTERS
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import ROUNDING, kept_by_either, make_sets
from reshift.studies.thesis.settings import Experiment

AnySection = TypeVar("AnySection", bound=Section)
# By name: the values of `correlation` and `covariate_end`.
COVARIATE_READINGS = {" ".join(pair): pair for pair in product(("signed", "absolute"), ("poor", "rich"))}


def changed(section: AnySection, **values: object) -> AnySection:
    return section.model_copy(update=values)


def score_readings(dataset: Dataset, sets: pd.DataFrame, points: pd.DataFrame, settings: Experiment) -> pd.DataFrame:
    """The adjusters of the claims under each reading, with shift as a sum. No set is solved twice."""
    summed = changed(settings, filters=changed(settings.filters, shift_measure="sum"))
    configured = kept_by_either(sets if settings.filters.shift_measure == "sum" else make_sets(dataset, summed))
    covariate = [each for each in settings.shifts.combinations if "covariate" in each.split("+")]
    by_reading = {}
    for name, (correlation, end) in COVARIATE_READINGS.items():
        if (correlation, end) == (settings.shifts.correlation, settings.shifts.covariate_end):
            by_reading[name] = configured
            continue
        shifts = changed(settings.shifts, correlation=correlation, covariate_end=end, combinations=covariate)
        redrawn = kept_by_either(make_sets(dataset, changed(summed, shifts=shifts)))
        by_reading[name] = stacked([configured[~configured["shifts"].isin(covariate)], redrawn])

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


def _numbered(points: pd.DataFrame, sets: pd.DataFrame) -> pd.DataFrame:
    return points.merge(sets[[*IDENTITY, "number"]], on=IDENTITY) if len(points) else points.assign(number=0)


def under_measure(points: pd.DataFrame, measure: str, min_shift: float) -> pd.DataFrame:
    """A mean is smaller than a sum, so it keeps a part of the same sets."""
    if measure == "sum":
        return points
    sizes = points["shift_size"] / points["classes"]
    return points.assign(shift_size=sizes)[sizes >= min_shift - ROUNDING]
