"""Judging the thesis's claims on one table of points."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers
from reshift.settings import Analysis
from reshift.studies.thesis.claims import ERRORS, PARTS, Mean, Part
from reshift.studies.thesis.comparisons import Selection
from reshift.studies.thesis.reductions import select
from reshift.studies.verdicts import FAILS, HARM, HOLDS, INCONCLUSIVE, NOT_TESTED, resampled_counts, resampled_means

SELECTIONS = {"all": "", "prior": " of prior shift alone", "non-prior": " of other shifts"}


class Evidence:
    """Each dataset's totals of what the claims average, from which any weighting of the datasets follows."""

    def __init__(self, paired: Mapping[str, pd.DataFrame], analysis: Analysis, errors: Sequence[float]) -> None:
        self._paired, self._analysis, self._errors = paired, analysis, errors
        self._datasets = sorted({name for table in paired.values() for name in table["dataset"].unique()})
        self._selected: dict[tuple[str, Selection], dict[str, Floats]] = {}
        self._totals: dict[Mean, tuple[Floats, Floats]] = {}

    def judge(self, resamples: int, seed: int, *, pooled: bool = True, leave_out: bool = False) -> pd.DataFrame:
        """Unless points are `pooled`, datasets count equally. `leave_out` drops each part's most influential one."""
        rows: dict[str, dict[str, Any]] = {}
        for part in PARTS:
            premise = rows[part.premise]["verdict"] if part.premise else HOLDS
            if reason := self._obstacle(part) or (premise == NOT_TESTED and f"{part.premise} is not tested"):
                rows[part.claim.name] = part.claim.untested(reason) | {"left_out": ""}
                continue
            drawn = self._datasets_behind(part)
            left_out = self._most_influential(part, drawn, pooled) if leave_out else None
            drawn = drawn[drawn != left_out]
            counts = np.zeros((resamples + 1, len(self._datasets)))
            counts[:, drawn] = resampled_counts(len(drawn), resamples, seed)
            row = self._described(part).claim.judge(self._effect(part, counts, pooled))
            if premise == FAILS or (premise == INCONCLUSIVE and row["verdict"] == HOLDS):
                row["verdict"] = premise
            rows[part.claim.name] = row | {"left_out": "" if left_out is None else self._datasets[left_out]}
        return pd.DataFrame(rows.values())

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
        if part.means[0].error is not None or set(ERRORS) <= set(self._errors):
            return part
        grid = ", ".join(f"{error:g}" for error in self._errors)
        measure = f"{part.claim.measure}, over e = {grid} in place of the thesis's errors"
        return replace(part, claim=replace(part.claim, measure=measure))

    def _datasets_behind(self, part: Part) -> Integers:
        """Only these are resampled, or a choice that leaves the part's points alone could still move its interval."""
        return np.flatnonzero(sum(self._totals_of(mean)[1] for mean in part.means))

    def _most_influential(self, part: Part, candidates: Integers, pooled: bool) -> int:
        count = len(self._datasets)
        whole, *without = self._effect(part, np.vstack([np.ones(count), 1 - np.eye(count)[candidates]]), pooled)
        return int(candidates[np.nan_to_num(np.abs(np.array(without) - whole), nan=-1).argmax()])

    def _effect(self, part: Part, counts: Floats, pooled: bool) -> Floats:
        """The effect for each row of `counts`, which says how often each dataset is drawn."""
        means = []
        for mean in part.means:
            sums, sizes = self._totals_of(mean)
            if not pooled:
                sums, sizes = sums / np.maximum(sizes, 1), np.minimum(sizes, 1)
            means.append(resampled_means(counts, sums, sizes))
        return part.combine(*means)

    def _totals_of(self, mean: Mean) -> tuple[Floats, Floats]:
        if mean not in self._totals:
            columns = self._columns(mean.loss, mean.selection)
            usual = ERRORS if set(ERRORS) <= set(self._errors) else self._errors
            chosen = np.isin(columns["error"], usual if mean.error is None else [mean.error])
            if mean.third is not None:
                chosen &= columns["third"] == mean.third
            own, rival = columns[mean.adjuster][chosen], columns[mean.rival][chosen]
            values = {"reduction": own, "lead": own - rival, "wins": rival - own < HARM, "harms": own < HARM}
            datasets, count = columns["dataset"][chosen], len(self._datasets)
            self._totals[mean] = np.bincount(datasets, values[mean.quantity], count), np.bincount(datasets, None, count)
        return self._totals[mean]

    def _columns(self, loss: str, selection: Selection) -> dict[str, Floats]:
        if (loss, selection) not in self._selected:
            points = select(self._paired[loss], selection, self._analysis)
            columns = {name: points[name].to_numpy(float) for name in ("error", "third", "bga-brier", "bga-log", "ppa")}
            codes, names = pd.factorize(points["dataset"])
            columns["dataset"] = pd.Index(self._datasets).get_indexer(list(names))[codes]
            self._selected[loss, selection] = columns
        return self._selected[loss, selection]
