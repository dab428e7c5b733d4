"""Theorem 15 on labelled rows: the loss along scores → adjusted → calibrated → labels."""

from dataclasses import dataclass

import numpy as np

from reshift.core.adjusters import METHODS, Task
from reshift.core.arrays import Floats, Integers, class_shares, deal
from reshift.core.blocks import class_major
from reshift.core.calibrators import Family, log_probs, zero_floor
from reshift.core.divergences import Divergence
from reshift.core.errors import RowError


@dataclass(frozen=True)
class Decomposition:
    """total = adjustment + calibration + remainder."""

    total: float
    # Removed by UGA to the labels' own class shares.
    adjustment: float
    # Removed on top of that by a calibrator fitted on other rows. Below 0, the calibrator does not help.
    calibration: float
    remainder: float


def decompose(probs: Floats, labels: Integers, divergence: Divergence, family: Family, folds: int) -> Decomposition:
    losses = divergence.loss(class_major(probs), labels)
    adjusted = METHODS["uga"].adjust(Task(probs, class_shares(labels, probs.shape[1])), divergence)
    if not np.isfinite(losses).all():
        problem = f"its label has probability 0, so the {divergence.name} loss is infinite"
        raise RowError("probs", problem, int(np.isfinite(losses).argmin()))

    # With distinct scores, a calibrator fitted on the same rows would just repeat their labels.
    logits = log_probs(probs, zero_floor(probs))
    calibrated = np.empty(logits.shape)
    fold_of = deal(labels, folds)
    for fold in range(folds):
        held = fold_of == fold
        scaling = family.fit(logits[:, ~held], labels[~held], smoothing=1 / (1 + (~held).sum()))
        calibrated[:, held] = scaling.apply(logits[:, held])

    total = float(losses.mean())
    after_adjusting = float(divergence.loss(adjusted.T, labels).mean())
    remainder = float(divergence.loss(np.maximum(calibrated, 1e-300), labels).mean())
    return Decomposition(total, total - after_adjusting, after_adjusting - remainder, remainder)
