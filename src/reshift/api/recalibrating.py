"""Recalibrating predictions from a few labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from reshift.api.few_labels import groups_by, read_few_labels
from reshift.api.fitted import Fitted, fitted_on
from reshift.core.arrays import Floats
from reshift.core.calibrate.doubts import refuse_misleading
from reshift.core.calibrate.posterior import MAX_BELIEF_CLASSES
from reshift.core.calibrate.recalibrating import MAX_CLASSES, recalibration, recalibration_by_group
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Unknown
from reshift.core.errors import InputError
from reshift.inputs.predictions import Predictions


def recalibrate(
    probs: Any,
    labels: Any,
    *,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    as_frame: bool = False,
    sample_weight: Any = None,
    by: Any = None,
    trust_labels: bool = False,
) -> Any:
    """Correct predictions from the labels of a few of their rows, whatever the kind of shift.

    It fits softmax(scale · log p + bias), shrunk toward no change, so one label moves the predictions a little and
    hundreds move them fully. From 20 labels on, log p first takes a curve, and perhaps a matrix, as far as the labels
    ask for them. The scores may be votes, nearly flat, or huge logits. Two classes keep their ranking. Classes may be
    missing from the labels. The labelled rows must be chosen at random.

    Args:
        probs: the predictions for the shifted rows, in any form that `adjust` takes.
        labels: one for each row: a class name or a column number from 0, or None, NaN or "" if it is not known.
        classes: the class of each column, where the predictions do not name them.
        logits: whether `probs` are logits. The result is probabilities.
        as_frame: whether polars and pyarrow input comes back in its own kind, and not as an array.
        sample_weight: each row's weight. Only the ratios matter.
        by: each row's group. Each group gets its own fit, shrunk toward the common one.
        trust_labels: vouch that the labels are right, and that their rows were chosen at random or by their
            predictions alone. Otherwise labels that look misleading are refused.

    Returns:
        The recalibrated predictions for all rows, labelled or not, laid out as `probs` was.

    Raises:
        InputError: if the input is malformed, no row has a label, or the labels look misleading.

    >>> [round(each, 2) for each in recalibrate([0.2, 0.2, 0.2, 0.6], [1, 1, None, None])]
    [0.42, 0.42, 0.42, 0.77]
    """
    recalibrator = Recalibrator(classes=classes, logits=logits, trust_labels=trust_labels)
    return recalibrator.fit_transform(probs, labels, as_frame=as_frame, sample_weight=sample_weight, by=by)


@dataclass(eq=False, repr=False, kw_only=True)
class Recalibrator(Fitted):
    """A recalibration that is fitted once and then corrects any rows. The arguments are those of `recalibrate`.

    Args:
        unknown: what a row gets if its group was not seen at fitting: "error", "keep", or the "overall" fit.

    Attributes:
        classes_: the class names, or None if the columns had none.
        scale_: the factor on log-probabilities, from all the labels. Below 1, the model was too sure of itself.
            With `bias_` it sums up the fit, but leaves out the curve; `save` writes the whole.
        bias_: what is added to each class's log-probability.
        groups_: the groups, under the name of their column.
        group_scales_: each group's own scale, or None without `by`.
        group_biases_: a row of biases for each group, or None.
        label_counts_: how many labelled rows of each class it was fitted on.
        column_: the name of the one probability column in a table, if that was saved.
    """

    classes: Sequence[Any] | None = None
    logits: bool = False
    unknown: Unknown = "error"
    trust_labels: bool = False

    def fit(self, probs: Any, labels: Any, *, sample_weight: Any = None, by: Any = None) -> Self:
        """Fit on predictions for shifted rows, of which one or more have a label."""
        self._fit(probs, labels, sample_weight, by)
        return self

    def fit_transform(
        self, probs: Any, labels: Any, *, as_frame: bool = False, sample_weight: Any = None, by: Any = None
    ) -> Any:
        """Fit on these rows, and correct them."""
        return self._returned(*self._fit(probs, labels, sample_weight, by), as_frame)

    def _fit(self, probs: Any, labels: Any, sample_weight: Any, by: Any) -> tuple[Predictions, Floats]:
        predictions = Predictions.of(probs, "probs", self.classes, logits=self.logits)
        job, most = ("recalibration", MAX_CLASSES) if by is None else ("recalibration by group", MAX_BELIEF_CLASSES)
        rows = read_few_labels(predictions, labels, sample_weight, job, most)
        grouping, codes = groups_by(predictions, by)
        if not self.trust_labels:
            refuse_misleading(rows, codes, predictions.classes)
        step = recalibration(rows) if grouping is None else recalibration_by_group(rows, codes, grouping)
        self._take(fitted_on(predictions, step, unknown=self.unknown))
        return predictions, step.apply(predictions.values, [codes], logits=predictions.logits)

    def _take(self, correction: Correction) -> Self:
        step = correction.rescaling
        self.scale_, self.bias_, self.label_counts_ = step.scale, step.bias, np.array(step.label_counts)
        self.group_scales_, self.group_biases_ = step.group_scales, step.group_biases
        return super()._take(correction)

    @classmethod
    def _of(cls, correction: Correction) -> Self:
        if len(correction.steps) > 1:
            raise InputError("it holds an adjustment, not a recalibration")
        return cls(classes=correction.classes, logits=correction.logits, unknown=correction.unknown)._take(correction)
