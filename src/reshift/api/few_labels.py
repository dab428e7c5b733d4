"""What recalibrating, tracking and counting all read: predictions of which some rows have a label."""

from dataclasses import dataclass
from typing import Any

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.doubts import doubts
from reshift.core.calibrate.recalibrating import MAX_GROUPS
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError, warn
from reshift.inputs.grouping import read_grouping
from reshift.inputs.labels import read_labels
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights


@dataclass(frozen=True)
class PartlyLabelled:
    predictions: Predictions
    # NO_LABEL where there is none.
    labels: Integers
    weights: Floats | None

    @staticmethod
    def of(predictions: Predictions, labels: Any, sample_weight: Any, job: str, most_classes: int) -> "PartlyLabelled":
        if len(predictions.classes) > most_classes:
            raise InputError(f"probs has {len(predictions.classes):,} classes; {job} takes {most_classes:,} at most")
        columns, weights = read_labels(predictions, labels, "labels"), read_weights(predictions, sample_weight)
        known = columns != NO_LABEL
        if not known.any():
            raise InputError(f"labels: every label is missing, and {job} needs at least one")
        if weights is not None and not weights[known].any():
            raise InputError(f"every labelled row has a weight of 0, and {job} needs at least one label")
        return PartlyLabelled(predictions, columns, weights)

    def grouped(self, by: Any) -> tuple[Grouping, Integers]:
        return read_grouping(self.predictions, by, MAX_GROUPS)

    def correction_by(self, step: Rescaling) -> Correction:
        classes = self.predictions.classes
        return Correction((step,), classes.saved, self.predictions.logits, classes.one_column)

    def warn_of_doubts(self, strata: Integers | None) -> list[str]:
        read = self.predictions
        found = doubts(read.values, self.labels, self.weights, strata, read.classes, logits=read.logits)
        for doubt in found:
            warn(doubt)
        return found
