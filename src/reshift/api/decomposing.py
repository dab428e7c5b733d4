"""Where a classifier's loss comes from."""

from collections.abc import Sequence
from typing import Any

from reshift.core.bregman.divergences import Divergence
from reshift.core.bregman.generators import divergence_for
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.errors import InputError, look_up
from reshift.core.evaluate import decomposition
from reshift.inputs.labels import read_labelled
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights


def decompose(
    probs: Any,
    labels: Any,
    *,
    loss: str | Divergence = "brier",
    calibration: str = "bcts",
    folds: int = 5,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    sample_weight: Any = None,
) -> decomposition.Decomposition:
    """Split the mean loss of labelled predictions (Heiser 2018, Theorem 15).

    `loss`, `classes`, `logits` and `sample_weight` are as for `adjust`.

    Args:
        probs: predictions, as for `adjust`.
        labels: their classes: column names, or column numbers from 0. Rows with a missing label are left out.
        calibration: as for `estimate_prior`.
        folds: each row is calibrated by a fit on the other folds.

    Returns:
        A record with the mean loss, `total`, and its three parts: `adjustment` (what UGA to the labels' class
        shares removes), `calibration` (what a calibrator removes beyond that) and `remainder`. Its `bga` is what
        `adjust` removes with those shares. For Brier score that can be far more than `adjustment`.
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    divergence = divergence_for(loss)
    divergence.check_classes(len(predictions.classes))
    predictions, columns = read_labelled(predictions, labels, "labels", least=2)
    weights = read_weights(predictions, sample_weight)
    if not (isinstance(folds, int) and 2 <= folds <= len(columns)):
        raise InputError(f"folds must be a whole number from 2 to the number of rows; got {folds!r}")
    family = look_up(CALIBRATIONS, calibration, "calibration")
    with predictions.located():
        return decomposition.decompose(predictions.probs, columns, divergence, family, folds, weights)
