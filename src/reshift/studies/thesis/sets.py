"""Every shifted set of a dataset, with the filters' verdict on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.preparation import LOSSES, DiscardedError, PreparedFold, prepare, real_features
from reshift.studies.thesis.settings import Filters, Rebuilding, Shifting
from reshift.studies.thesis.shifts import DROPPED, Shifter

KEPT, TOO_POOR, TOO_LITTLE_SHIFT = "kept", "loss too high", "too little shift"
DESCRIPTION = [*IDENTITY, "classes", "n", "shift_size", "brier_before", "log_loss_before"]
COLUMNS = [*DESCRIPTION, "brier_status", "log_loss_status", "labels"]
# A shift of exactly the threshold, such as 0.1² + 0.1², must not depend on rounding.
ROUNDING = 1e-12


@dataclass(frozen=True)
class ShiftedSet:
    fold: PreparedFold
    # Positions in the fold.
    rows: Integers
    labels: Integers

    @staticmethod
    def of(fold: PreparedFold, shifted: Integers) -> "ShiftedSet":
        rows = np.flatnonzero(shifted != DROPPED)
        return ShiftedSet(fold, rows, shifted[rows].astype(np.intp))

    @cached_property
    def columns(self) -> Floats:
        return self.fold.columns.take(self.rows, axis=1)

    @cached_property
    def shares(self) -> Floats:
        return class_shares(self.labels, len(self.fold.columns))


def make_sets(dataset: Dataset, settings: Shifting) -> pd.DataFrame:
    """One row for each fold, combination and rate. A status is "kept", or the reason for discarding."""
    features = real_features(dataset.features, settings.shifts)
    grid = list(product(settings.shifts.combinations, settings.shifts.rates))
    rows = []
    for fold in dataset.folds:
        try:
            shifter = shifter_of(dataset, fold, features, settings)
            verdicts = [judge(shifter, *cell, settings.filters) for cell in grid]
        except DiscardedError as reason:
            verdicts = [_discarded(str(reason))] * len(grid)
        rows += [
            dict(zip(IDENTITY, (dataset.name, fold.model, fold.name, *cell), strict=True)) | verdict
            for cell, verdict in zip(grid, verdicts, strict=True)
        ]
    return table_of_sets(rows)


def shifter_of(dataset: Dataset, fold: Fold, features: Floats, settings: Shifting) -> Shifter:
    prepared = prepare(dataset, fold, settings.predictions, settings.shifts)
    return Shifter(prepared, features[fold.rows], settings.shifts, settings.seed)


def table_of_sets(rows: list[dict[str, Any]]) -> pd.DataFrame:
    numbers = dict.fromkeys(["rate", "shift_size", "brier_before", "log_loss_before"], float)
    return pd.DataFrame(rows, columns=COLUMNS).astype(numbers)


def _discarded(reason: str) -> dict[str, Any]:
    return {"classes": 0, "n": 0, "labels": b""} | {f"{loss}_status": reason for loss in LOSSES}


def judge(shifter: Shifter, combination: str, rate: float, filters: Filters) -> dict[str, Any]:
    try:
        labels = shifter.shifted(combination, rate)
    except DiscardedError as reason:
        return _discarded(str(reason))
    shifted = ShiftedSet.of(shifter.fold, labels)
    facts: dict[str, Any] = {"classes": len(shifter.fold.columns), "n": len(shifted.labels)}
    if facts["n"] < filters.min_rows:
        return _discarded("too few rows") | facts
    squares = (shifted.shares - shifter.fold.old_shares) ** 2
    facts["shift_size"] = float(squares.sum() if filters.shift_measure == "sum" else squares.mean())
    if facts["shift_size"] < filters.min_shift - ROUNDING:
        return _discarded(TOO_LITTLE_SHIFT) | facts
    for name, table in shifter.fold.losses_by_label.items():
        loss = facts[f"{name}_before"] = float(table[shifted.labels, shifted.rows].mean())
        least, most = getattr(filters, name)
        facts[f"{name}_status"] = "loss too low" if loss < least else TOO_POOR if loss > most else KEPT
    kept = any(facts[f"{name}_status"] == KEPT for name in LOSSES)
    return facts | {"labels": labels.astype("<i2").tobytes() if kept else b""}


def kept_by_either(sets: pd.DataFrame) -> pd.DataFrame:
    return sets[np.any([sets[f"{loss}_status"].to_numpy() == KEPT for loss in LOSSES], axis=0)]


def rebuild(dataset: Dataset, sets: pd.DataFrame, settings: Rebuilding) -> Iterator[ShiftedSet]:
    """The arrays of kept sets, in the table's order."""
    folds = {(fold.model, fold.name): fold for fold in dataset.folds}
    prepared = None
    for model, name, labels in zip(sets["model"].tolist(), sets["fold"].tolist(), sets["labels"], strict=True):
        if prepared is None or prepared.identity[1:] != (model, name):
            prepared = prepare(dataset, folds[model, name], settings.predictions, settings.shifts)
        yield ShiftedSet.of(prepared, np.frombuffer(labels, "<i2"))
