"""Every shifted set of a dataset, with the filters' verdict on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.generators import BRIER, LOG
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.preparation import PreparedFold, prepare, real_features
from reshift.studies.thesis.shifts import DROPPED, Shifter

if TYPE_CHECKING:
    from reshift.settings import Filters, Settings
    from reshift.storage.folds import Dataset

# The two experiments, by the name of their columns.
LOSSES = {"brier": BRIER, "log_loss": LOG}
KEPT = "kept"
DESCRIPTION = [*IDENTITY, "classes", "n", "shift_size", "brier_before", "log_loss_before"]
COLUMNS = [*DESCRIPTION, "brier_status", "log_loss_status", "labels"]


@dataclass(frozen=True)
class ShiftedSet:
    fold: PreparedFold
    probs: Floats
    labels: Integers

    @staticmethod
    def of(fold: PreparedFold, shifted: Integers) -> ShiftedSet:
        rows = np.flatnonzero(shifted != DROPPED)
        return ShiftedSet(fold, fold.probs.take(rows, axis=1), shifted[rows].astype(np.intp))

    @property
    def shares(self) -> Floats:
        return class_shares(self.labels, len(self.probs))


def make_sets(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    """One row for each fold, combination and rate. A status is "kept", or the reason for discarding."""
    features = real_features(dataset.features, settings.shifts)
    rows = []
    for fold in dataset.folds:
        prepared = prepare(dataset, fold, settings.predictions, settings.shifts)
        shifter = (
            prepared
            if isinstance(prepared, str)
            else Shifter(prepared, features[fold.rows], settings.shifts, settings.seed)
        )
        for combination, rate in product(settings.shifts.combinations, settings.shifts.rates):
            identity = dict(zip(IDENTITY, (dataset.name, fold.model, fold.name, combination, rate), strict=True))
            rows.append(identity | judge(shifter, combination, rate, settings.filters))
    return pd.DataFrame(rows, columns=COLUMNS).astype(
        {"shift_size": float, "brier_before": float, "log_loss_before": float}
    )


def judge(shifter: Shifter | str, combination: str, rate: float, filters: Filters) -> dict[str, Any]:
    def discarded(reason: str) -> dict[str, Any]:
        return {"classes": 0, "n": 0, "labels": b""} | {f"{loss}_status": reason for loss in LOSSES}

    if isinstance(shifter, str):
        return discarded(shifter)
    labels = shifter.shifted(combination, rate)
    if isinstance(labels, str):
        return discarded(labels)
    shifted = ShiftedSet.of(shifter.fold, labels)
    facts: dict[str, Any] = {"classes": len(shifted.probs), "n": len(shifted.labels)}
    if facts["n"] < filters.min_rows:
        return discarded("too few rows") | facts
    squares = (shifted.shares - shifter.fold.old_shares) ** 2
    facts["shift_size"] = float(squares.sum() if filters.shift_measure == "sum" else squares.mean())
    # A shift of exactly the threshold, such as 0.1² + 0.1², must not depend on rounding.
    if facts["shift_size"] < filters.min_shift - 1e-12:
        return discarded("too little shift") | facts
    for name, divergence in LOSSES.items():
        loss = facts[f"{name}_before"] = float(divergence.loss(shifted.probs, shifted.labels).mean())
        least, most = getattr(filters, name)
        facts[f"{name}_status"] = "loss too low" if loss < least else "loss too high" if loss > most else KEPT
    kept = any(facts[f"{name}_status"] == KEPT for name in LOSSES)
    return facts | {"labels": labels.astype("<i2").tobytes() if kept else b""}


def kept_by_either(sets: pd.DataFrame) -> pd.DataFrame:
    return sets[np.any([sets[f"{loss}_status"].to_numpy() == KEPT for loss in LOSSES], axis=0)]


def rebuild(dataset: Dataset, sets: pd.DataFrame, settings: Settings) -> Iterator[ShiftedSet]:
    """The arrays of kept sets, in the table's order."""
    folds = {(fold.model, fold.name): fold for fold in dataset.folds}
    prepared: PreparedFold | str = ""
    for model, name, labels in zip(sets["model"].tolist(), sets["fold"].tolist(), sets["labels"], strict=True):
        if isinstance(prepared, str) or prepared.identity[1:] != (model, name):
            prepared = prepare(dataset, folds[model, name], settings.predictions, settings.shifts)
        assert not isinstance(prepared, str)
        yield ShiftedSet.of(prepared, np.frombuffer(labels, "<i2"))
