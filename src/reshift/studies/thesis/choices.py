"""Every claim under every combination of the defensible choices, and the choices on which its verdict hangs."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd

from reshift.pipeline.verdicts import CHOICES, FAILS, HOLDS, deciding_choices
from reshift.studies.thesis.claims import ERRORS
from reshift.studies.thesis.columns import PPA_VARIANTS
from reshift.studies.thesis.counts import set_ratios
from reshift.studies.thesis.evidence import ClaimTotals
from reshift.studies.thesis.readings import COVARIATE_READINGS, changed, under_measure
from reshift.studies.thesis.reductions import LOSS_NAMES, reductions
from reshift.studies.thesis.settings import Analysis

MAIN_READING = "as configured"
THESIS_CHOICES = [choice for choice in CHOICES if choice != "rivals"]
# As categories, these columns of text are quick to select from.
NAMES = ["dataset", "model", "fold", "shifts", "adjuster"]
# The choices that no config key changes.
FIXED = {"corpus": "all", "weighting": "points", "influential_dataset": "kept", "ppa": "ppa"}


@dataclass(frozen=True)
class ChoiceGrid:
    analysis: Analysis
    errors: Sequence[float]
    # The datasets of each corpus, if the study has more than one.
    corpora: Mapping[str, Sequence[str]]
    resamples: int
    seed: int
    designed_errors: Sequence[float] = ERRORS
    ppa_variants: Sequence[str] = PPA_VARIANTS
    _judged: dict[Hashable, dict[str, Any]] = field(default_factory=dict)

    def every_way(
        self, points_under: Callable[[str], pd.DataFrame], min_shift: float
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each part and combination of choices; and the counts of sets and points under each reading."""
        judged, ratios = [], []
        for reading, (correlation, end) in COVARIATE_READINGS.items():
            # One reading at a time, since each is as large as the main table.
            points = points_under(reading).astype(dict.fromkeys(NAMES, "category"))
            summed = {loss: reductions(points, loss) for loss in LOSS_NAMES}
            for measure in CHOICES["shift_measure"].values:
                chosen = {"correlation": correlation, "covariate_end": end, "shift_measure": measure}
                paired = {loss: under_measure(table, measure, min_shift) for loss, table in summed.items()}
                ratios += [chosen | {"loss": loss} | set_ratios(table) for loss, table in paired.items()]
                judged += [row | chosen for row in self.on_these_sets(paired)]
        return pd.DataFrame(judged), pd.DataFrame(ratios)

    def on_these_sets(self, paired: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
        """Under the choices that are left once the sets are made."""
        for corpus, non_prior in product(["all", *self.corpora], CHOICES["non_prior"].values):
            own = {
                loss: table if corpus == "all" else table[table["dataset"].isin(self.corpora[corpus])]
                for loss, table in paired.items()
            }
            analysis = changed(self.analysis, non_prior=non_prior)
            totals = ClaimTotals(own, analysis, self.errors, self.designed_errors, self._judged)
            for weighting, influential, ppa in product(
                CHOICES["weighting"].values, CHOICES["influential_dataset"].values, self.ppa_variants
            ):
                chosen = {"corpus": corpus, "non_prior": non_prior, "weighting": weighting}
                rows = totals.judge(
                    self.resamples, self.seed, pooled=weighting == "points", leave_out=influential != "kept", ppa=ppa
                )
                yield from (row | chosen | {"influential_dataset": influential, "ppa": ppa} for row in rows)


def _choices_in(judged: pd.DataFrame) -> list[str]:
    return [choice for choice in THESIS_CHOICES if choice in judged]


def with_readings(judged: pd.DataFrame, configured: Mapping[str, str]) -> pd.DataFrame:
    """Names the configured combination and those that differ from it in one choice, in the column `reading`."""
    choices = _choices_in(judged)
    differs = judged[choices] != pd.Series(FIXED | dict(configured))[choices]
    reading = pd.Series("", index=judged.index).mask(~differs.any(axis=1), MAIN_READING)
    for choice in choices:
        reading = reading.mask(differs[choice] & (differs.sum(axis=1) == 1), f"{choice}: " + judged[choice])
    return judged.assign(reading=reading)


def _range_of(rows: pd.DataFrame) -> dict[str, float]:
    """Over the readings that give one part different effects. A corpus is a scope, not a reading, so all are pooled."""
    pooled = rows[rows["corpus"] == "all"]
    effects = pooled["estimate"].dropna().round(9).drop_duplicates()
    return {"distinct_readings": len(effects), "least": effects.min(), "most": effects.max()}


def nearest_verdicts(judged: pd.DataFrame) -> pd.DataFrame:
    """The named readings, each with what its part's verdict hangs on, and the range of its effect."""
    choices = _choices_in(judged)
    overall = [
        {"claim": claim, "depends_on": deciding_choices(rows, choices)}
        # Those that turn "holds" into "does not hold", or the reverse.
        | {"reversed_by": deciding_choices(rows[rows["verdict"].isin([HOLDS, FAILS])], choices)}
        | _range_of(rows)
        for claim, rows in judged.groupby("claim")
    ]
    named = judged[judged["reading"] != ""].merge(pd.DataFrame(overall), on="claim")
    return named.sort_values("reading", key=lambda names: names != MAIN_READING, kind="stable", ignore_index=True)
