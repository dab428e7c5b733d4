"""Section 5.1: a fold made ready for the experiments."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, class_shares
from reshift.core.bregman.generators import BRIER, LOG
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.studies.thesis.settings import Preparation, Shifts

LOSSES = {"brier": BRIER, "log_loss": LOG}


class DiscardedError(Exception):
    """A fold or a set cannot be used. The message is the reason, under which it is counted."""


@dataclass(frozen=True)
class PreparedFold:
    identity: tuple[str, str, str]
    # The predictions: class-major, clipped, and without the classes that have no row here.
    columns: Floats
    labels: Integers
    old_shares: Floats
    majority: Booleans

    @cached_property
    def losses_by_label(self) -> dict[str, Floats]:
        """For each loss, a k×n table of what each row would lose under each label."""
        classes, rows = self.columns.shape
        return {
            name: np.array([divergence.loss(self.columns, np.full(rows, label)) for label in range(classes)])
            for name, divergence in LOSSES.items()
        }


def prepare(dataset: Dataset, fold: Fold, predictions: Preparation, shifts: Shifts) -> PreparedFold:
    if ((fold.probs == 0) | (fold.probs == 1)).all():
        raise DiscardedError("predictions are only 0 and 1")
    present, labels = np.unique(dataset.labels[fold.rows], return_inverse=True)
    if len(present) < 2:
        raise DiscardedError("only one class has rows")
    if len(present) < len(dataset.classes) and predictions.empty_class == "discard_fold":
        raise DiscardedError("a class has no rows")
    probs = np.ascontiguousarray(fold.probs.T[present]).clip(predictions.clip, 1 - predictions.clip)
    probs /= probs.sum(0)
    old_shares = class_shares(labels, len(present)) if predictions.old_shares == "labels" else probs.mean(1)
    return PreparedFold((dataset.name, fold.model, fold.name), probs, labels, old_shares, _majority(labels, shifts))


def _majority(labels: Integers, shifts: Shifts) -> Booleans:
    counts = np.bincount(labels)
    largest_first = np.argsort(-counts, kind="stable")
    needed = int((counts[largest_first].cumsum() <= shifts.majority_share * len(labels)).sum()) + 1
    if needed >= len(counts):
        tied = np.flatnonzero(counts == counts.max())
        return np.arange(len(counts)) == tied[0 if shifts.tied_majority == "first" else -1]
    return np.isin(np.arange(len(counts)), largest_first[:needed])


def real_features(features: Floats, shifts: Shifts) -> Floats:
    """The dataset's real-valued columns, with missing values filled."""
    columns = []
    for column in features.T:
        known = column[np.isfinite(column)]
        if len(np.unique(known)) >= shifts.min_distinct_values:
            centre = known.mean() if shifts.missing_feature == "mean" else np.median(known)
            columns.append(np.where(np.isfinite(column), column, centre))
    return np.array(columns).reshape(len(columns), len(features)).T
