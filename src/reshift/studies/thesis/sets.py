"""Section 5.1: every shifted set of a dataset, with the filters' verdict on it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.pipeline.folds.stored import Dataset
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.preparation import LOSSES, DiscardedError, PreparedFold, prepare, real_features
from reshift.studies.thesis.settings import Filters, Rebuilding, Shifting
from reshift.studies.thesis.shifts import DROPPED, Shifter

KEPT, TOO_POOR, TOO_LITTLE_SHIFT = "kept", "loss too high", "too little shift"
STATUSES = [f"{loss}_status" for loss in LOSSES]
# A set before the filters have looked at it. Only a kept one gets its labels.
BLANK: dict[str, Any] = {
    "classes": 0,
    "n": 0,
    **dict.fromkeys(["shift_size", "brier_before", "log_loss_before"], np.nan),
    **dict.fromkeys(STATUSES, ""),
    "labels": b"",
}
# A shift of exactly the threshold, such as 0.1² + 0.1², must not depend on rounding.
ROUNDING = 1e-12


class ShiftedSet:
    def __init__(self, fold: PreparedFold, shifted: Integers) -> None:
        self.fold = fold
        # Positions in the fold.
        self.rows = np.flatnonzero(shifted != DROPPED)
        self.labels = shifted[self.rows].astype(np.intp)
        self.shares = class_shares(self.labels, len(fold.columns))

    @cached_property
    def columns(self) -> Floats:
        return self.fold.columns.take(self.rows, axis=1)


def make_sets(dataset: Dataset, settings: Shifting) -> pd.DataFrame:
    """One row for each fold, combination and rate. A status is "kept", or the reason for discarding."""
    features = real_features(dataset.features, settings.shifts)
    grid = list(product(settings.shifts.combinations, settings.shifts.rates))
    rows = []
    for fold in dataset.folds:
        try:
            prepared = prepare(dataset, fold, settings.predictions, settings.shifts)
        except DiscardedError as reason:
            rows += [_blank(dataset.name, fold.model, fold.name, *cell) | _discarded(reason) for cell in grid]
        else:
            shifter = Shifter(prepared, features[fold.rows], settings.shifts, settings.seed)
            rows += [make_set(shifter, *cell, settings.filters) for cell in grid]
    return pd.DataFrame(rows, columns=[*IDENTITY, *BLANK])


def _blank(*identity: str | float) -> dict[str, Any]:
    return dict(zip(IDENTITY, identity, strict=True)) | BLANK


def _discarded(reason: object) -> dict[str, str]:
    return dict.fromkeys(STATUSES, str(reason))


def make_set(shifter: Shifter, combination: str, rate: float, filters: Filters) -> dict[str, Any]:
    """Its row, after the thesis's filters: on the number of rows, the size of the shift, and each loss."""
    fold = shifter.fold
    row = _blank(*fold.identity, combination, rate)
    try:
        labels = shifter.shifted(combination, rate)
    except DiscardedError as reason:
        return row | _discarded(reason)
    row |= {"classes": len(fold.columns), "n": np.count_nonzero(labels != DROPPED)}
    if row["n"] < filters.min_rows:
        return row | _discarded("too few rows")
    shifted = ShiftedSet(fold, labels)
    squares = (shifted.shares - fold.old_shares) ** 2
    row["shift_size"] = float(squares.sum() if filters.shift_measure == "sum" else squares.mean())
    if row["shift_size"] < filters.min_shift - ROUNDING:
        return row | _discarded(TOO_LITTLE_SHIFT)
    for name, table in fold.losses_by_label.items():
        loss = row[f"{name}_before"] = float(table[shifted.labels, shifted.rows].mean())
        least, most = getattr(filters, name)
        row[f"{name}_status"] = "loss too low" if loss < least else TOO_POOR if loss > most else KEPT
    if any(row[status] == KEPT for status in STATUSES):
        row["labels"] = labels.astype("<i2").tobytes()
    return row


def kept_by_either(sets: pd.DataFrame) -> pd.DataFrame:
    return sets[np.any([sets[status].to_numpy() == KEPT for status in STATUSES], axis=0)]


def rebuild(dataset: Dataset, sets: pd.DataFrame, settings: Rebuilding) -> Iterator[ShiftedSet]:
    """The arrays of kept sets, in the table's order."""
    folds = {(fold.model, fold.name): fold for fold in dataset.folds}
    prepared = None
    for model, name, labels in zip(sets["model"].tolist(), sets["fold"].tolist(), sets["labels"], strict=True):
        if prepared is None or prepared.identity[1:] != (model, name):
            prepared = prepare(dataset, folds[model, name], settings.predictions, settings.shifts)
        yield ShiftedSet(prepared, np.frombuffer(labels, "<i2"))
