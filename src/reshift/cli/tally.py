"""What a correction did, added up piece by piece."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from reshift.cli.reading import PredictionsFile, Rows
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.blocks import class_major
from reshift.core.errors import InputError
from reshift.core.evaluate.losses import row_losses
from reshift.core.evaluate.quality import Reliability, auc
from reshift.core.names import NameIndex
from reshift.inputs.costs import Costs
from reshift.inputs.groups import read_groups
from reshift.inputs.matching import NO_LABEL

# AUC needs the rows side by side. Past this many probabilities, a stream's is taken on a random sample of them.
AUC_CELLS = 1_000_000
MOMENTS = {"before": "_before", "after": ""}
# Means over the labelled rows. The others are over all rows.
SCORES = ("brier", "log_loss", "accuracy", "cost")


class Tally:
    def __init__(self, source: PredictionsFile, groups: Mapping[str, Sequence[Any]], costs: Costs | None) -> None:
        self._source, self._costs = source, costs
        self._groups = {by: NameIndex(known) for by, known in groups.items()}
        self._sums: dict[str | None, dict[str, Any]] = {by: defaultdict(float) for by in (None, *groups)}
        self._missing = self._unseen = 0
        self._sample: list[list[Floats]] = []
        self._sampled_share = 1.0
        self.reliability = {moment: Reliability() for moment in MOMENTS}

    def add(self, rows: Rows, after: Floats) -> None:
        self._missing += len(rows.table) - len(after)
        if not len(after):
            return
        # Before the terms are held, since crossing the groups takes much memory.
        codes = read_groups(rows.predictions, rows.by, self._groups, unseen_allowed=True) if self._groups else []
        if codes:
            self._unseen += int((np.min(codes, 0) == NO_LABEL).sum())
        # Each class lies in one run of memory, which makes the passes over a few classes several times as fast.
        before, after = class_major(rows.predictions.probs).T, np.asfortranarray(after)
        weights = np.ones(len(after)) if rows.weights is None else rows.weights[rows.predicted]
        terms: dict[str, Any] = {
            "rows": np.ones(len(after), bool),
            "weight": weights,
            "rows_with_new_zeros": ((after <= 0) & (before > 0)).any(1),
            "rows_with_new_class": _differ_in_likeliest(before, after),
            "shares_before": before if rows.weights is None else before * weights[:, None],
            "shares_after": after if rows.weights is None else after * weights[:, None],
        }
        if rows.labels is not None:
            terms |= self._scored(before, after, self._source.read_labels(rows), weights)
        for name, term in terms.items():
            self._sums[None][name] += np.array([np.count_nonzero(term) if term.dtype == bool else term.sum(0)], float)
        for (by, index), own in zip(self._groups.items(), codes, strict=True):
            # Rows of groups that the fit never saw have the code −1. Their bin is dropped.
            bins, count = own + 1, len(index.names) + 1
            for name, term in terms.items():
                self._sums[by][name] += _sums_by_bin(term, bins, count)[1:]

    def _scored(self, before: Floats, after: Floats, labels: Integers, weights: Floats) -> dict[str, Any]:
        known, own = labels != NO_LABEL, (np.arange(len(labels)), labels)
        terms = {"rows_labelled": known, "labelled_weight": weights * known}
        terms["rows_wrongly_ruled_out"] = known & (after[own] <= 0) & (before[own] > 0)
        # An infinite loss must not count where the row does not.
        counted = known & (weights > 0)
        for (moment, suffix), probs in zip(MOMENTS.items(), (before, after), strict=True):
            scores = {
                "brier": row_losses("brier", probs.T, labels),
                "log_loss": row_losses("log", np.maximum(probs.T, 0), labels),
                "accuracy": probs.argmax(1) == labels,
            }
            if self._costs is not None:
                scores["cost"] = self._costs.matrix[labels, self._costs.cheapest(probs)]
            terms |= {f"{name}{suffix}": np.where(counted, score, 0) * weights for name, score in scores.items()}
            self.reliability[moment].add(probs[known], labels[known], weights[known])
        self._sample.append(
            self._thinned([each[known] for each in (before, after, labels, weights)], self._sampled_share)
        )
        while not self._source.was_loaded and sum(part[0].size for part in self._sample) > AUC_CELLS:
            self._sampled_share /= 4
            self._sample = [self._thinned(part, 1 / 4) for part in self._sample]
        return terms

    @cached_property
    def _rng(self) -> "np.random.Generator":
        # Not a seed that made-up data may have been drawn with, or the sample would follow their values.
        return np.random.default_rng(list(b"sample for AUC"))

    def _thinned(self, part: list[Floats], share: float) -> list[Floats]:
        kept = slice(None) if share == 1 else self._rng.random(len(part[0])) < share
        return [each[kept] for each in part]

    def summary(self) -> dict[str, Any]:
        if not self._sums[None]["weight"][0]:
            raise InputError("the weight is 0 in every row")
        summary = self._figures(None, [""])[""] | {"rows_missing": self._missing}
        if "brier" in summary:
            before, after, labels, weights = zip(*self._sample, strict=True)
            truth = np.concatenate(labels), np.concatenate(weights)
            summary["auc_before"], summary["auc"] = (auc(np.concatenate(each), *truth) for each in (before, after))
            summary["auc_rows"] = len(truth[0])
        groupings = {self._source.reading.by[by]: self._figures(by, index.names) for by, index in self._groups.items()}
        if len(groupings) == 1:
            (summary["groups"],) = groupings.values()
        elif groupings:
            summary["groupings"] = groupings
        return summary if self._source.was_loaded else summary | {"rows_in_unknown_groups": self._unseen}

    def _figures(self, by: str | None, groups: Sequence[Any]) -> dict[str, dict[str, Any]]:
        """Groups with no weight are left out, as are the scores of a group with no labels."""
        sums, classes = self._sums[by], self._source.classes.names
        weighted = np.flatnonzero(sums["weight"])
        figures: dict[int, dict[str, Any]] = {group: {} for group in weighted.tolist()}
        for name, totals in sums.items():
            if name.startswith("rows"):
                shown, values = weighted, totals[weighted].astype(int).tolist()
            elif name.startswith("shares"):
                means = totals[weighted] / sums["weight"][weighted, None]
                shown, values = weighted, [dict(zip(classes, row, strict=True)) for row in means.tolist()]
            elif name.startswith(SCORES):
                shown = np.flatnonzero(sums["labelled_weight"])
                values = (totals[shown] / sums["labelled_weight"][shown]).tolist()
            else:
                continue
            for group, value in zip(shown.tolist(), values, strict=True):
                figures[group][name] = value
        return {str(groups[group]): own for group, own in figures.items()}


def _differ_in_likeliest(before: Floats, after: Floats) -> Booleans:
    """Of equal classes the first counts. `argmax` would take four times as long."""
    earliness = np.arange(before.shape[1], 0, -1, dtype=np.int16)
    first_before, first_after = (((each == each.max(1)[:, None]) * earliness).max(1) for each in (before, after))
    return first_before != first_after


def _sums_by_bin(term: Floats, bins: Integers, count: int) -> Floats:
    if term.ndim == 1:
        return np.bincount(bins, term, count)
    return np.column_stack([np.bincount(bins, column, count) for column in term.T])
