"""Every claim under every combination of the defensible choices, and the choices on which its verdict hangs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from reshift.pipeline.verdicts import CHOICES, FAILS, HOLDS, deciding_choices
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.counts import set_ratios
from reshift.studies.thesis.evidence import Evidence, Judging
from reshift.studies.thesis.readings import COVARIATE_READINGS, under_measure
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.settings import changed

MAIN_READING = "as configured"
THESIS_CHOICES = [choice for choice in CHOICES if choice != "rivals"]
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
    choices = judged.filter(THESIS_CHOICES)
    differs = choices != pd.Series(FIXED | dict(configured))[choices.columns]
    reading = pd.Series("", index=judged.index).mask(~differs.any(axis=1), MAIN_READING)
    for choice in choices:
        reading = reading.mask(differs[choice] & (differs.sum(axis=1) == 1), f"{choice}: " + judged[choice])
    return judged.assign(reading=reading)


def nearest_verdicts(judged: pd.DataFrame) -> pd.DataFrame:
    """The named readings, each with what its part's verdict hangs on, and the range of its effect."""
    choices, overall = list(judged.filter(THESIS_CHOICES)), []
    for claim, rows in judged.groupby("claim"):
        depends_on = deciding_choices(rows, choices)
        # Those that turn "holds" into "does not hold", or the reverse.
        reversed_by = deciding_choices(rows[rows["verdict"].isin([HOLDS, FAILS])], choices)
        # A corpus is a scope, not a reading, so the range is on all the datasets.
        effects = rows.loc[rows["corpus"] == "all", "estimate"].dropna().round(9).drop_duplicates()
        overall.append((claim, depends_on, reversed_by, len(effects), effects.min(), effects.max()))
    columns = ["claim", "depends_on", "reversed_by", "distinct_readings", "least", "most"]
    named = judged[judged["reading"] != ""].merge(pd.DataFrame(overall, columns=columns), on="claim")
    return named.sort_values("reading", key=lambda names: names != MAIN_READING, kind="stable", ignore_index=True)
