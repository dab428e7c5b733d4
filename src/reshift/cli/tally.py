"""What a correction did, added up piece by piece."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf, isnan
from typing import Any

import numpy as np

from reshift.cli.reading import TableRows
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.blocks import class_major
from reshift.core.errors import InputError
from reshift.core.evaluate.losses import row_losses
from reshift.core.evaluate.quality import Reliability, auc
from reshift.core.names import NameIndex
from reshift.inputs.costs import Costs
from reshift.inputs.matching import NO_LABEL

# AUC needs the rows side by side. Past this many probabilities, a stream's is taken on a random sample of them.
AUC_CELLS = 1_000_000
MOMENTS = {"before": "_before", "after": ""}
# Means over the labelled rows. The others are over all rows.
SCORES = ("brier", "log_loss", "accuracy", "cost")


class Tally:
    def __init__(
        self, classes: list[str], groups: Mapping[str, Sequence[Any]], costs: Costs | None, *, streaming: bool
    ) -> None:
        self._classes, self._costs, self._streaming = classes, costs, streaming
        self._groups = {name: NameIndex(known) for name, known in groups.items()}
        self._sums: dict[str | None, dict[str, Any]] = {name: defaultdict(float) for name in (None, *groups)}
        self._missing = 0
        self._sample: list[list[Floats]] = []
        self._sampled_share = 1.0
        self.reliability = {moment: Reliability() for moment in MOMENTS}

    def add(self, batch: TableRows, after: Floats) -> None:
        self._missing += batch.missing
        if not len(batch):
            return
        # Each class lies in one run of memory, which makes the passes over a few classes several times as fast.
        before, after = class_major(batch.probs).T, np.asfortranarray(after)
        weights = np.ones(len(batch)) if batch.weights is None else batch.weights
        terms: dict[str, Any] = {
            "rows": np.ones(len(batch), bool),
            "weight": weights,
            "rows_with_new_zeros": ((after <= 0) & (before > 0)).any(1),
            "rows_with_new_class": _differ_in_likeliest(before, after),
            "shares_before": before if batch.weights is None else before * weights[:, None],
            "shares_after": after if batch.weights is None else after * weights[:, None],
        }
        if batch.labels is not None:
            known = batch.labels != NO_LABEL
            own = np.arange(len(batch)), batch.labels
            terms |= {"rows_labelled": known, "labelled_weight": weights * known}
            terms["rows_wrongly_ruled_out"] = known & (after[own] <= 0) & (before[own] > 0)
            for (moment, suffix), probs in zip(MOMENTS.items(), (before, after), strict=True):
                scores = self._scores(probs, batch.labels)
                # An infinite loss must not count where the row does not.
                counted = known & (weights > 0)
                terms |= {f"{name}{suffix}": np.where(counted, score, 0) * weights for name, score in scores.items()}
                self.reliability[moment].add(probs[known], batch.labels[known], weights[known])
            self._add_to_sample([each[known] for each in (before, after, batch.labels, weights)])
        for name, term in terms.items():
            self._sums[None][name] += np.array([np.count_nonzero(term) if term.dtype == bool else term.sum(0)], float)
        for by, index in self._groups.items():
            column = batch.groups[by]
            codes = np.array(index.places(column.dictionary.to_pylist()))[column.indices.to_numpy()]
            # Rows of groups that the fit never saw are added up in one place more, which is dropped.
            codes = np.where(codes < 0, len(index.names), codes)
            for name, term in terms.items():
                self._sums[by][name] += _sums_by_code(term, codes, len(index.names) + 1)[:-1]

    def _scores(self, probs: Floats, labels: Integers) -> dict[str, Floats]:
        scores = {
            "brier": row_losses("brier", probs.T, labels),
            "log_loss": row_losses("log", np.maximum(probs.T, 0), labels),
            "accuracy": probs.argmax(1) == labels,
        }
        if self._costs is not None:
            scores["cost"] = self._costs.matrix[labels, self._costs.cheapest(probs)]
        return scores

    @cached_property
    def _rng(self) -> "np.random.Generator":
        # Not a seed that made-up data may have been drawn with, or the sample would follow their values.
        return np.random.default_rng(list(b"sample for AUC"))

    def _add_to_sample(self, arrays: list[Floats]) -> None:
        def thinned(part: list[Floats], share: float) -> list[Floats]:
            kept = self._rng.random(len(part[0])) < share
            return [each[kept] for each in part]

        self._sample.append(arrays if self._sampled_share == 1 else thinned(arrays, self._sampled_share))
        while self._streaming and sum(part[0].size for part in self._sample) > AUC_CELLS:
            self._sampled_share /= 4
            self._sample = [thinned(part, 1 / 4) for part in self._sample]

    def summary(self) -> dict[str, Any]:
        if not self._sums[None]["weight"][0]:
            raise InputError("the weight is 0 in every row")
        summary = self._by_group(self._sums[None], [None])[None] | {"rows_missing": self._missing}
        if "brier" in summary:
            labels, weights = (np.concatenate([part[place] for part in self._sample]) for place in (2, 3))
            for place, suffix in enumerate(MOMENTS.values()):
                summary[f"auc{suffix}"] = auc(np.concatenate([part[place] for part in self._sample]), labels, weights)
            summary["auc_rows"] = len(labels)
        by_column = {
            by: self._by_group(self._sums[by], list(map(str, index.names))) for by, index in self._groups.items()
        }
        if len(by_column) == 1:
            summary["groups"] = next(iter(by_column.values()))
        elif by_column:
            summary["groupings"] = by_column
        return summary

    def _by_group(self, sums: Mapping[str, Any], groups: list[Any]) -> dict[Any, dict[str, Any]]:
        """Groups with no weight are left out, as are the scores of a group with no labels. Infinity becomes None."""
        columns: dict[str, list[Any]] = {}
        with np.errstate(invalid="ignore"):
            for name, totals in sums.items():
                if name.startswith("rows"):
                    columns[name] = totals.astype(int).tolist()
                elif name.startswith("shares"):
                    means = (totals / sums["weight"][:, None]).tolist()
                    columns[name] = [dict(zip(self._classes, row, strict=True)) for row in means]
                elif name.startswith(SCORES):
                    means = (totals / sums["labelled_weight"]).tolist()
                    columns[name] = [None if mean == inf else mean for mean in means]
        return {
            groups[group]: {name: column[group] for name, column in columns.items() if not _is_nan(column[group])}
            for group in np.flatnonzero(sums["weight"]).tolist()
        }


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and isnan(value)


def _differ_in_likeliest(before: Floats, after: Floats) -> Booleans:
    """Of equal classes the first counts. `argmax` would take four times as long."""
    earliness = np.arange(before.shape[1], 0, -1, dtype=np.int16)
    first_before, first_after = (((each == each.max(1)[:, None]) * earliness).max(1) for each in (before, after))
    return first_before != first_after


def _sums_by_code(term: Floats, codes: Integers, count: int) -> Floats:
    if term.ndim == 1:
        return np.bincount(codes, term, count)
    return np.column_stack([np.bincount(codes, column, count) for column in term.T])
