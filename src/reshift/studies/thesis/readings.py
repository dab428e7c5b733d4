"""The experiment under other readings of the thesis, where its words allow two."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any

import pandas as pd

from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import kept_by_either, make_sets

if TYPE_CHECKING:
    from reshift.settings import Analysis, Settings
    from reshift.storage.folds import Dataset

# The keys whose two values need other sets, by section.
RESHIFTED = {("filters", "shift_measure"): ("sum", "mean"), ("shifts", "covariate_end"): ("rich", "poor")}


def changed(section: Any, **values: Any) -> Any:
    other = copy(section)
    vars(other).update(values)
    return other


def other_analysis(analysis: Analysis) -> tuple[str, Analysis]:
    """The other meaning of "non-prior", which only selects among the same points."""
    other = "no_prior_part" if analysis.non_prior == "other" else "other"
    return f"non_prior: {other}", changed(analysis, non_prior=other)


def other_readings(settings: Settings) -> Iterator[tuple[str, Settings]]:
    for (section, key), values in RESHIFTED.items():
        (other,) = set(values) - {getattr(getattr(settings, section), key)}
        yield (f"{key}: {other}", changed(settings, **{section: changed(getattr(settings, section), **{key: other})}))


def score_readings(dataset: Dataset, sets: pd.DataFrame, points: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Points under each other reading. A set that the main reading has too is not solved again."""
    parts = []
    for reading, other in other_readings(settings):
        own = make_sets(dataset, other)
        solved = own["labels"] == sets["labels"]
        same = kept_by_either(own[solved])[[*IDENTITY, "shift_size"]]
        reused = points.drop(columns="shift_size").merge(same, on=IDENTITY) if len(points) else points
        fresh, _ = score_sets(dataset, own[~solved], other)
        parts += [each[points.columns].assign(reading=reading) for each in (reused, fresh)]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
