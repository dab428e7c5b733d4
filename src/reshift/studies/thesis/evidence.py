"""Judging the thesis's claims on one table of points."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.evaluate.bootstrap import resampled_counts, resampled_means
from reshift.core.evaluate.losses import HARM
from reshift.pipeline.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED
from reshift.studies.thesis.claims import ERRORS, Mean, Part, parts_over
from reshift.studies.thesis.columns import JUDGED_ADJUSTERS
from reshift.studies.thesis.comparisons import Selection
from reshift.studies.thesis.reductions import select
from reshift.studies.thesis.settings import Analysis

SELECTIONS = {"all": "", "prior": " of prior shift alone", "non-prior": " of other shifts"}


class ClaimTotals:
    """Each dataset's totals of what the claims average, from which any weighting of the datasets follows.

    The points have the `errors`. The claims are about the `designed` ones. Instances may share what is
    `judged`, as most choices leave most parts' totals as they are. `only` names the parts to judge.
    """

    def __init__(
        self,
        paired: Mapping[str, pd.DataFrame],
        analysis: Analysis,
        errors: Sequence[float],
        designed: Sequence[float] = ERRORS,
        judged: dict[Hashable, dict[str, Any]] | None = None,
        only: Collection[str] | None = None,
    ) -> None:
        self._paired, self._analysis, self._errors = paired, analysis, errors
        self._parts = [part for part in parts_over(designed) if only is None or part.claim.name in only]
        self._complete = set(designed) <= set(errors)
        self._averaged = designed if self._complete else errors
        self._datasets = sorted({name for table in paired.values() for name in table["dataset"].unique()})
        self._selected: dict[tuple[str, Selection], dict[str, Floats]] = {}
        self._known = {} if judged is None else judged
        self._totals: dict[Mean, tuple[Floats, Floats]] = {}

    def judge(
        self, resamples: int, seed: int, *, pooled: bool = True, leave_out: bool = False, ppa: str = "ppa"
    ) -> list[dict[str, Any]]:
        """Unless points are `pooled`, datasets count equally. `leave_out` drops each part's most influential one."""
        rows: dict[str, dict[str, Any]] = {}
        for stated in self._parts:
            part = self._described(replace(stated, means=[mean.against(ppa) for mean in stated.means]))
            premise = rows[part.premise]["verdict"] if part.premise else HOLDS
            if reason := self._obstacle(part) or (premise == NOT_TESTED and f"{part.premise} is not tested"):
                row = stated.claim.untested(reason) | {"left_out": "", "baseline": np.nan, "datasets": 0}
            else:
                key = part.claim, resamples, seed, pooled, leave_out, self._content(part)
                if key not in self._known:
                    self._known[key] = self._judged(part, resamples, seed, pooled, leave_out)
                row = dict(self._known[key])
                if premise == FAILS or (premise == INCONCLUSIVE and row["verdict"] == HOLDS):
                    row["verdict"] = premise
            rows[part.claim.name] = row
        return list(rows.values())

    def _content(self, part: Part) -> Hashable:
        means = part.means if part.baseline is None else [*part.means, part.baseline]
        return tuple(self._datasets), *(totals.tobytes() for mean in means for totals in self._totals_of(mean))

    def _judged(self, part: Part, resamples: int, seed: int, pooled: bool, leave_out: bool) -> dict[str, Any]:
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
            most_influential = np.nan_to_num(np.abs(np.array(without) - whole), nan=-1).argmax()
            left_out, drawn = self._datasets[drawn[most_influential]], np.delete(drawn, most_influential)
        counts = resampled_counts(len(drawn), resamples, seed)
        baseline = np.nan if part.baseline is None else value(part.baseline, counts[:1])[0]
        return part.claim.judge(effect(counts)) | {"left_out": left_out, "baseline": baseline, "datasets": len(drawn)}

    def _obstacle(self, part: Part) -> str:
        """Why a part cannot be tested, if it cannot."""
        missing = sorted({mean.error for mean in part.means if mean.error is not None} - set(self._errors))
        if missing:
            return f"scores.errors lacks {', '.join(f'{error:g}' for error in missing)}"
        for mean in part.means:
            if not self._totals_of(mean)[1].any():
                return f"the filters keep too few sets{SELECTIONS[mean.selection]}"
        return ""

    def _described(self, part: Part) -> Part:
        """A mean over all errors is over the thesis's, unless the config lacks some. Then its test says so."""
        if part.means[0].error is not None or self._complete:
            return part
        grid = ", ".join(f"{error:g}" for error in self._errors)
        measure = f"{part.claim.measure}, over e = {grid} in place of the thesis's errors"
        return replace(part, claim=replace(part.claim, measure=measure))

    def _totals_of(self, mean: Mean) -> tuple[Floats, Floats]:
        if mean not in self._totals:
            columns = self._columns(mean.loss, mean.selection)
            chosen = np.isin(columns["error"], self._averaged) if mean.error is None else columns["error"] == mean.error
            if mean.third is not None:
                chosen &= columns["third"] == mean.third
            places = np.flatnonzero(chosen)
            own, rival = columns[mean.adjuster][places], columns[mean.rival][places]
            values = {
                "reduction": own,
                "lead": own - rival,
                "wins": rival - own < HARM,
                "harms": own < HARM,
                "improves": -own < HARM,
            }
            datasets, count = columns["dataset"][places], len(self._datasets)
            self._totals[mean] = np.bincount(datasets, values[mean.quantity], count), np.bincount(datasets, None, count)
        return self._totals[mean]

    def _columns(self, loss: str, selection: Selection) -> dict[str, Floats]:
        if (loss, selection) not in self._selected:
            points = select(self._paired[loss], selection, self._analysis)
            # A table with no points has no column for an adjuster that need not run.
            numbers = points.reindex(columns=["error", "third", *JUDGED_ADJUSTERS])
            columns = {str(name): column.to_numpy(float) for name, column in numbers.items()}
            codes, names = pd.factorize(points["dataset"])
            columns["dataset"] = pd.Index(self._datasets).get_indexer(list(names))[codes]
            self._selected[loss, selection] = columns
        return self._selected[loss, selection]
