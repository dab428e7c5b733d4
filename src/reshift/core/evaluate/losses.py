"""The loss of labelled predictions, and what counts as harm. Predictions are class-major: k×n, or stacks of those."""

from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.bregman.divergences import Divergence, at_label
from reshift.core.bregman.generators import divergence_for

LOSS_NAMES = {"brier": "Brier score", "log": "log loss"}
# Thresholds of `reduction`. A rise in loss smaller than the first is the solvers' rounding.
HARM, BAD_HARM = -1e-6, -0.05


def row_losses(loss: str | Divergence, columns: Floats, labels: Integers, floor: float = 0.0) -> Floats:
    """Log loss is the real one, infinite at a label's 0, unless a study states a floor."""
    divergence = divergence_for(loss)
    if floor and divergence.name == "log":
        return -np.log(np.maximum(at_label(columns, labels), floor))
    return divergence.loss(columns, labels)


def mean_loss(
    loss: str | Divergence, columns: Floats, labels: Integers, weights: Floats | None = None, floor: float = 0.0
) -> Any:
    """One number, or one for each of a stack."""
    return np.average(row_losses(loss, columns, labels, floor), axis=-1, weights=weights)


def reduction(before: Any, after: Any) -> Any:
    """The share of the loss that a correction removed."""
    return 1 - after / before
