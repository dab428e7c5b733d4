"""Every claim under every combination of the defensible choices, and the choices on which its verdict hangs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from reshift.pipeline.verdicts import FAILS, HOLDS, NOT_TESTED
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.counts import set_ratios
from reshift.studies.thesis.evidence import Evidence, Judging
from reshift.studies.thesis.readings import COVARIATE_READINGS, under_measure
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.settings import changed
from reshift.studies.thesis.sources import CORPORA


class Choice(NamedTuple):
    """Something that the thesis leaves open, in a reader's words."""

    subject: str
    values: dict[str, str]


CHOICES = {
    "correlation": Choice("the feature chosen", {"signed": "signed correlation", "absolute": "absolute correlation"}),
    "covariate_end": Choice("the end dropped", {"poor": "poor end dropped", "rich": "rich end dropped"}),
    "shift_measure": Choice("the measure of shift", {"sum": "shift as a sum", "mean": "shift as a mean"}),
    "non_prior": Choice(
        "the meaning of other shifts", {"other": "other: all but prior", "no_prior_part": "other: no prior part"}
    ),
    "corpus": Choice("the datasets", {"all": "all datasets"} | {key: f"{name} only" for key, name in CORPORA.items()}),
    "weighting": Choice("the weighting", {"points": "points pooled", "datasets": "datasets equal"}),
    "influential_dataset": Choice("one dataset", {"kept": "none left out", "left out": "most influential left out"}),
    "ppa": Choice("the form of PPA", {"ppa": "plain PPA", "ppa-mean": "PPA-mean"}),
}
MAIN_READING = "as configured"
# As categories, these columns of text are quick to select from.
NAMES = ["dataset", "model", "fold", "shifts", "judged by"]
# The choices that no config key changes.
FIXED = {"corpus": "all", "weighting": "points", "influential_dataset": "kept", "ppa": "ppa"}


def every_way(
    points_under: Callable[[str], pd.DataFrame], judging: Judging, min_shift: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each part and combination of choices; and the counts of sets and points under each reading."""
    judged, ratios = [], []
    for reading, (correlation, end) in COVARIATE_READINGS.items():
        # One reading at a time, since each is as large as the main table.
        summed = reductions(points_under(reading)).astype(dict.fromkeys(NAMES, "category"))
        for measure in CHOICES["shift_measure"].values:
            chosen = {"correlation": correlation, "covariate_end": end, "shift_measure": measure}
            paired = under_measure(summed, measure, min_shift)
            ratios += [chosen | {"loss": loss} | set_ratios(paired[paired["judged by"] == loss]) for loss in LOSS_NAMES]
            judged += [row | chosen for row in on_these_sets(paired, judging)]
    return pd.DataFrame(judged), pd.DataFrame(ratios)


def on_these_sets(paired: pd.DataFrame, judging: Judging) -> Iterator[dict[str, Any]]:
    """Under the choices that are left once the sets are made."""
    for corpus, non_prior in product(["all", *judging.corpora], CHOICES["non_prior"].values):
        own = paired if corpus == "all" else paired[paired["dataset"].isin(judging.corpora[corpus])]
        evidence = Evidence(own, replace(judging, analysis=changed(judging.analysis, non_prior=non_prior)))
        for weighting, influential, ppa in product(
            CHOICES["weighting"].values, CHOICES["influential_dataset"].values, judging.ppa_variants
        ):
            chosen = {"corpus": corpus, "non_prior": non_prior, "weighting": weighting}
            for row in evidence.judge(pooled=weighting == "points", leave_out=influential != "kept", ppa=ppa):
                yield row | chosen | {"influential_dataset": influential, "ppa": ppa}


def with_readings(judged: pd.DataFrame, configured: Mapping[str, str]) -> pd.DataFrame:
    """Names the configured combination and those that differ from it in one choice, in the column `reading`."""
    choices = judged.filter(CHOICES)
    differs = choices != pd.Series(FIXED | dict(configured))[choices.columns]
    reading = pd.Series("", index=judged.index).mask(~differs.any(axis=1), MAIN_READING)
    for choice in choices:
        reading = reading.mask(differs[choice] & (differs.sum(axis=1) == 1), f"{choice}: " + judged[choice])
    return judged.assign(reading=reading)


def nearest_verdicts(judged: pd.DataFrame) -> pd.DataFrame:
    """The named readings, each with what its part's verdict hangs on, and the range of its effect."""
    overall = pd.DataFrame(_over_all_choices(rows) for _, rows in judged.groupby("claim"))
    named = judged[judged["reading"] != ""].merge(overall, on="claim")
    return named.sort_values("reading", key=lambda names: names != MAIN_READING, kind="stable", ignore_index=True)


def _over_all_choices(rows: pd.DataFrame) -> dict[str, Any]:
    # A corpus is a scope, not a reading, so the range is on all the datasets.
    effects = rows.loc[rows["corpus"] == "all", "estimate"].dropna().round(9).drop_duplicates()
    return {
        "claim": rows["claim"].iloc[0],
        "depends_on": _deciding_choices(rows[rows["verdict"] != NOT_TESTED]),
        "reversed_by": _deciding_choices(rows[rows["verdict"].isin([HOLDS, FAILS])]),
        "distinct_readings": len(effects),
        "least": effects.min(),
        "most": effects.max(),
    }


def _deciding_choices(rows: pd.DataFrame) -> str:
    """The choices that change one part's verdict while all others are held fixed. The most telling comes first."""
    if rows["verdict"].nunique() < 2:
        return ""
    choices = rows.filter(CHOICES).columns
    changes = {each: (rows.groupby(list(choices.drop(each)))["verdict"].nunique() > 1).mean() for each in choices}
    return ", ".join(choice for choice in sorted(choices, key=lambda each: -changes[each]) if changes[choice] > 0)
