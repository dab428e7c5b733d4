"""Judging the thesis's claims on one table of points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.pipeline.bootstrap import resampled_counts, resampled_means
from reshift.pipeline.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED, Claim
from reshift.studies.thesis.claims import ERRORS, PARTS, QUANTITIES, Mean, Part, parts_over
from reshift.studies.thesis.columns import JUDGED_ADJUSTERS, PPA_VARIANTS, Selection
from reshift.studies.thesis.reductions import select
from reshift.studies.thesis.settings import Analysis

SELECTIONS = {"all": "", "prior": " of prior shift alone", "non-prior": " of other shifts"}
NUMBERS = ["error", *JUDGED_ADJUSTERS]


@dataclass(frozen=True)
class Judging:
    analysis: Analysis
    # Those that the points have.
    errors: Sequence[float]
    resamples: int
    seed: int
    # The datasets of each corpus, if the study has more than one.
    corpora: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Those that the claims are about.
    designed_errors: Sequence[float] = ERRORS
    ppa_variants: Sequence[str] = PPA_VARIANTS
    # The names of the parts to judge, in order.
    parts: Sequence[str] = tuple(PARTS)


class Evidence:
    """Each dataset's totals of what the claims average, from which any weighting of the datasets follows."""

    def __init__(self, paired: pd.DataFrame, judging: Judging) -> None:
        places, self._datasets = pd.factorize(paired["dataset"], sort=True)
        # A table with no points has no column for an adjuster that need not run.
        used = paired.reindex(columns=["judged by", "shifts", "set", "shift_size", *NUMBERS])
        self._paired, self._judging = used.assign(dataset=places), judging
        self._parts = parts_over(judging.designed_errors)
        self._complete = set(judging.designed_errors) <= set(judging.errors)
        self._selected: dict[tuple[str, Selection], dict[Any, Floats]] = {}
        self._totals: dict[Mean, tuple[Floats, Floats]] = {}

    def judge(self, *, pooled: bool = True, leave_out: bool = False, ppa: str = "ppa") -> list[dict[str, Any]]:
        """Unless points are `pooled`, datasets count equally. `leave_out` drops each part's most influential one."""
        rows: dict[str, dict[str, Any]] = {}
        for name in self._judging.parts:
            part = self._parts[name]._replace(means=[mean.against(ppa) for mean in self._parts[name].means])
            measure, side, threshold = part.test
            claim = Claim(name, part.statement, measure, side == ">", threshold)
            premise = rows[part.premise]["verdict"] if part.premise else HOLDS
            if reason := self._obstacle(part) or (premise == NOT_TESTED and f"{part.premise} is not tested"):
                rows[name] = claim.untested(reason) | {"left_out": "", "baseline": np.nan, "datasets": 0}
                continue
            if part.means[0].error is None and not self._complete:
                errors = _listed(self._judging.errors)
                claim = replace(claim, measure=f"{measure}, over e = {errors} in place of the thesis's errors")
            effect, facts = self._effect(part, pooled, leave_out)
            rows[name] = claim.judge(effect) | facts
            if premise == FAILS or (premise == INCONCLUSIVE and rows[name]["verdict"] == HOLDS):
                rows[name]["verdict"] = premise
        return list(rows.values())

    def _obstacle(self, part: Part) -> str:
        """Why a part cannot be tested, if it cannot."""
        if missing := {mean.error for mean in part.means if mean.error is not None} - set(self._judging.errors):
            return f"scores.errors lacks {_listed(sorted(missing))}"
        if not all(self._totals_of(mean)[1].any() for mean in part.means):
            return f"the filters keep too few sets{SELECTIONS[part.means[0].selection]}"
        return ""

    def _effect(self, part: Part, pooled: bool, leave_out: bool) -> tuple[Floats, dict[str, Any]]:
        """On the data as they are, then in each resample of the datasets."""
        # Only these are resampled, or a choice that leaves the part's points alone could still move its interval.
        drawn = np.flatnonzero(sum(self._totals_of(mean)[1] for mean in part.means))

        def value(mean: Mean, counts: Floats) -> Floats:
            """For each row of `counts`, which says how often each dataset is drawn."""
            sums, sizes = self._totals_of(mean)
            return resampled_means(counts, sums[drawn], sizes[drawn], pooled=pooled)

        def effect(counts: Floats) -> Floats:
            return part.combine(*(value(mean, counts) for mean in part.means))

        left_out = ""
        if leave_out:
            whole, *without = effect(np.vstack([np.ones(len(drawn)), 1 - np.eye(len(drawn))]))
            influence = np.nan_to_num(np.abs(np.array(without) - whole), nan=-1)
            # Of equals, such as the only two datasets, the first by name goes. Rounding must not tell them apart.
            place = np.flatnonzero(influence >= influence.max() - 1e-12)[0]
            left_out = self._datasets[drawn[place]]
            drawn = np.delete(drawn, place)
        counts = resampled_counts(len(drawn), self._judging.resamples, self._judging.seed)
        baseline = np.nan if part.baseline is None else value(part.baseline, counts[:1])[0]
        return effect(counts), {"left_out": left_out, "baseline": baseline, "datasets": len(drawn)}

    def _totals_of(self, mean: Mean) -> tuple[Floats, Floats]:
        """Each dataset's sum and number of points. "All errors" are the thesis's, unless the config lacks some."""
        if mean not in self._totals:
            points = self._points(mean.loss, mean.selection)
            every = self._judging.designed_errors if self._complete else self._judging.errors
            chosen = np.isin(points["error"], every if mean.error is None else mean.error)
            if mean.third is not None:
                chosen &= points["third"] == mean.third
            values = QUANTITIES[mean.quantity](points[mean.adjuster][chosen], points[mean.rival][chosen])
            places, count = points["dataset"][chosen], len(self._datasets)
            self._totals[mean] = np.bincount(places, values, count), np.bincount(places, None, count)
        return self._totals[mean]

    def _points(self, loss: str, selection: Selection) -> dict[Any, Floats]:
        if (loss, selection) not in self._selected:
            points = select(self._paired, loss, selection, self._judging.analysis)
            self._selected[loss, selection] = {name: points[name].to_numpy() for name in ("dataset", "third", *NUMBERS)}
        return self._selected[loss, selection]


def _listed(errors: Sequence[float]) -> str:
    return ", ".join(f"{error:g}" for error in errors)
