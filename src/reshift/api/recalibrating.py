"""Recalibrating predictions from a few labelled rows."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from reshift.core.calibrate.recalibration import MAX_CLASSES, floor_for, recalibration
from reshift.core.errors import InputError, warn
from reshift.inputs.labels import read_labels
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.storage.recalibrators import SavedRecalibrator, read_recalibrator, write_recalibrator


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


class Recalibrator:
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
        return self._fit(Predictions.of(probs, "probs", self.classes, logits=self.logits), labels)

    def _fit(self, predictions: Predictions, labels: Any) -> Self:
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
        return self._take(SavedRecalibrator(predictions.classes.saved, fitted, counts, bool(self.logits)))

    def _take(self, saved: SavedRecalibrator) -> Self:
        self._fitted = saved
        self.classes_, self.column_, self.label_counts_ = saved.classes, saved.column, np.array(saved.label_counts)
        self.scale_, self.bias_ = saved.recalibration.scale, saved.recalibration.bias
        return self

    def transform(self, probs: Any, *, as_frame: bool = False) -> Any:
        """Correct rows. Each row's result is independent of the others; pass one row as a 1×k table."""
        self._require_fitted()
        predictions = Predictions.of(probs, "probs", logits=self._fitted.logits)
        return self._corrected(predictions.aligned(self.classes_, len(self.bias_), "probs"), as_frame)

    def fit_transform(self, probs: Any, labels: Any, *, as_frame: bool = False) -> Any:
        """Fit on these rows, and correct them."""
        predictions = Predictions.of(probs, "probs", self.classes, logits=self.logits)
        return self._fit(predictions, labels)._corrected(predictions, as_frame)

    def _corrected(self, predictions: Predictions, as_frame: bool) -> Any:
        return predictions.container.filled_with(self._fitted.recalibration.apply(predictions.probs), as_frame=as_frame)

    def save(self, path: str | os.PathLike[str], *, column: str | None = None) -> None:
        """Write versioned JSON, which `load` and `reshift apply` read.

        `column` tells `reshift apply` which column of a table holds the second class's probability.
        """
        self._require_fitted()
        write_recalibrator(Path(path), replace(self._fitted, column=column or self.column_))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file from `save`, or from `reshift recalibrate --save`."""
        saved = read_recalibrator(Path(path))
        return cls(classes=saved.classes, logits=saved.logits)._take(saved)

    def _require_fitted(self) -> None:
        if not hasattr(self, "bias_"):
            raise InputError("this Recalibrator is not fitted yet; call fit first")

    def __repr__(self) -> str:
        return f"Recalibrator(classes={self.classes!r}, logits={self.logits!r})"
