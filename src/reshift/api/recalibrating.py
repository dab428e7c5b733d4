"""Recalibrating predictions from a few labelled rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from reshift.api.fitted import Fitted
from reshift.core.arrays import Floats
from reshift.core.calibrate.recalibration import MAX_CLASSES, floor_for, recalibration
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError, warn
from reshift.inputs.labels import read_labels
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions


def recalibrate(
    probs: Any, labels: Any, *, classes: Sequence[Any] | None = None, logits: bool = False, as_frame: bool = False
) -> Any:
    """Correct predictions from the labels of a few of their rows, whatever the kind of shift.

    It fits softmax(scale · log p + bias), shrunk toward no change, so one label moves the predictions a little and
    hundreds move them fully. Classes may be missing from the labels. The labelled rows must be chosen at random.

    Args:
        probs: the predictions for the shifted rows, in any form that `adjust` takes.
        labels: one for each row: a class name or a column number from 0, or None, NaN or "" if it is not known.
        classes: the class of each column, where the predictions do not name them.
        logits: whether `probs` are logits. The result is probabilities.
        as_frame: whether polars and pyarrow input comes back in its own kind, and not as an array.

    Returns:
        The recalibrated predictions for all rows, labelled or not, laid out as `probs` was.

    Raises:
        InputError: if the input is malformed, or no row has a label.

    >>> [round(each, 2) for each in recalibrate([0.2, 0.2, 0.2, 0.6], [1, 1, None, None])]
    [0.41, 0.41, 0.41, 0.78]
    """
    return Recalibrator(classes=classes, logits=logits).fit_transform(probs, labels, as_frame=as_frame)


class Recalibrator(Fitted):
    """A recalibration that is fitted once and then corrects any rows. The arguments are those of `recalibrate`.

    Attributes:
        classes_: the class names, or None if the columns had none.
        scale_: the factor on log-probabilities. Below 1, the model was too sure of itself.
        bias_: what is added to each class's log-probability.
        label_counts_: how many labelled rows of each class it was fitted on.
        column_: the name of the one probability column in a table, if that was saved.
    """

    def __init__(self, *, classes: Sequence[Any] | None = None, logits: bool = False) -> None:
        self.classes = classes
        self.logits = logits

    def fit(self, probs: Any, labels: Any) -> Self:
        """Fit on predictions for shifted rows, of which one or more have a label."""
        self._fit(probs, labels)
        return self

    def _fit(self, probs: Any, labels: Any) -> tuple[Predictions, Floats]:
        predictions = Predictions.of(probs, "probs", self.classes, logits=self.logits)
        count = len(predictions.classes)
        if count > MAX_CLASSES:
            raise InputError(f"probs has {count:,} classes; recalibration takes {MAX_CLASSES:,} at most")
        columns = read_labels(predictions, labels, "labels")
        known, probs = columns != NO_LABEL, predictions.probs
        if not known.any():
            raise InputError("labels: every label is missing, and recalibration needs at least one")
        fitted = recalibration(probs[known], columns[known], floor_for(probs))
        if fitted.scale < 0:
            warn(
                "the labels contradict the predictions, so the recalibration reverses their ranking; "
                "check that the labels name the classes as the columns do"
            )
        counts = np.bincount(columns[known], minlength=count).tolist()
        step, classes = Rescaling(fitted.scale, fitted.bias, fitted.floor, label_counts=counts), predictions.classes
        correction = Correction((step,), classes.saved, predictions.logits, classes.one_column)
        corrected = correction.apply(predictions.values)
        self._fitted_as(correction, predictions, corrected)
        return predictions, corrected

    def fit_transform(self, probs: Any, labels: Any, *, as_frame: bool = False) -> Any:
        """Fit on these rows, and correct them."""
        return self._returned(*self._fit(probs, labels), as_frame)

    def _take(self, correction: Correction) -> Self:
        step = correction.steps[-1]
        if not isinstance(step, Rescaling):
            raise InputError("it holds an adjustment, not a recalibration")
        self.scale_, self.bias_, self.label_counts_ = step.scale, step.bias, np.array(step.label_counts)
        return super()._take(correction)

    @classmethod
    def _arguments(cls, correction: Correction) -> dict[str, Any]:
        return {"classes": correction.classes, "logits": correction.logits}
