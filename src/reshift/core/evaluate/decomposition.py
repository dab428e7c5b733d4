"""Theorem 15 on labelled rows: the loss along scores → adjusted → calibrated → labels."""

from dataclasses import dataclass

import numpy as np

from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.arrays import Floats, Integers, class_shares, deal
from reshift.core.blocks import class_major
from reshift.core.bregman.divergences import Divergence
from reshift.core.calibrate.calibrators import Family, log_probs, zero_floor
from reshift.core.errors import RowError
from reshift.core.evaluate.losses import mean_loss, row_losses


@dataclass(frozen=True)
class Decomposition:
    """total = adjustment + calibration + remainder."""

    total: float
    # Removed by UGA to the labels' own class shares.
    adjustment: float
    # Removed on top of that by a calibrator fitted on other rows. Below 0, the calibrator does not help.
    calibration: float
    remainder: float
    # Removed by BGA to the same shares, as `adjust` does it. It is at least `adjustment`, and no part of the sum.
    bga: float


def decompose(
    probs: Floats, labels: Integers, divergence: Divergence, family: Family, folds: int, weights: Floats | None = None
) -> Decomposition:
    losses = row_losses(divergence, class_major(probs), labels)
    task = Task(probs, class_shares(labels, probs.shape[1], weights), weights=weights)
    unbounded, bounded = (METHODS[method].adjust(task, divergence) for method in ("uga", "bga"))
    if not np.isfinite(losses).all():
        problem = f"its label has probability 0, so the {divergence.name} loss is infinite"
        raise RowError("probs", problem, int(np.isfinite(losses).argmin()))

    # With distinct scores, a calibrator fitted on the same rows would just repeat their labels.
    logits = log_probs(probs, zero_floor(probs))
    calibrated = np.empty(logits.shape)
    fold_of = deal(labels, folds)
    for fold in range(folds):
        held = fold_of == fold
        kept_weights = None if weights is None else weights[~held]
        scaling = family.fit(logits[:, ~held], labels[~held], kept_weights, smoothing=1 / (1 + (~held).sum()))
        calibrated[:, held] = scaling.calibrated(logits[:, held])

    total, adjusted, remainder, by_bga = (
        float(mean_loss(divergence, columns, labels, weights))
        for columns in (probs.T, unbounded.T, np.maximum(calibrated, 1e-300), bounded.T)
    )
    return Decomposition(total, total - adjusted, adjusted - remainder, remainder, total - by_bga)
