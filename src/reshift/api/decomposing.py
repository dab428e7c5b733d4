"""Where a classifier's loss comes from."""

from collections.abc import Sequence
from typing import Any

from reshift.api.containers import Predictions
from reshift.core import decomposition
from reshift.core.calibrators import CALIBRATIONS
from reshift.core.divergences import Divergence
from reshift.core.errors import InputError, look_up, naming_classes
from reshift.core.generators import divergence_for


def decompose(
    probs: Any,
    labels: Any,
    *,
    loss: str | Divergence = "brier",
    calibration: str = "bcts",
    folds: int = 5,
    classes: Sequence[Any] | None = None,
) -> decomposition.Decomposition:
    """Split the mean loss of labelled predictions (Heiser 2018, Theorem 15).

    Returns a record with `total`, and its three parts: `adjustment` (what matching the class shares
    removes), `calibration` (what a calibrator, cross-fitted over `folds`, removes beyond that) and
    `remainder`. The other arguments are as in `adjust` and `estimate_prior`.
    """
    predictions = Predictions.of(probs, "probs", classes)
    divergence = divergence_for(loss)
    divergence.check_classes(len(predictions.names))
    columns = predictions.labels(labels, "labels")
    predictions.require_each_class(columns, 2, "labels")
    if not (isinstance(folds, int) and 2 <= folds <= len(columns)):
        raise InputError(f"folds must be a whole number from 2 to the number of rows; got {folds!r}")
    family = look_up(CALIBRATIONS, calibration, "calibration")
    with naming_classes(predictions.names):
        return decomposition.decompose(predictions.values, columns, divergence, family, folds)
