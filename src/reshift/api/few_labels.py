"""What recalibrating, tracking, counting and assessing all read: predictions of which some rows have a label."""

import sys
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.departures import strata_of
from reshift.core.calibrate.doubts import doubt_of
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.recalibrating import MAX_GROUPS
from reshift.core.correct.groups import Grouping
from reshift.core.errors import InputError, warn
from reshift.core.names import listed
from reshift.inputs.frames import is_pandas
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

    @property
    def few_labels(self) -> FewLabels:
        return FewLabels.of(self.predictions.values, self.labels, self.weights, logits=self.predictions.logits)

    def grouped(self, by: Any) -> tuple[Grouping, Integers]:
        return read_grouping(self.predictions, by, MAX_GROUPS)

    def for_intervals(self, by: Any, level: Any, trust_labels: bool) -> tuple[Grouping | None, Integers | None]:
        """The groups, once all is fit for an interval in each."""
        if not (isinstance(level, Real) and 0.5 <= float(level) <= 0.999):
            raise InputError(f"level must lie between 0.5 and 0.999, as 0.95 does; got {level!r}")
        grouping, codes = (None, None) if by is None else self.grouped(by)
        if not trust_labels:
            self.refuse_misleading(strata_of(self.weights, np.zeros(len(self.labels), int) if codes is None else codes))
        if grouping is not None and codes is not None:
            self._check_groups(grouping, codes)
        return grouping, codes

    def _check_groups(self, grouping: Grouping, codes: Integers) -> None:
        weights = np.ones(len(codes)) if self.weights is None else self.weights

        def lacking(amounts: Floats) -> list[Any]:
            return [grouping.groups[place] for place in np.flatnonzero(np.bincount(codes, amounts) == 0)]

        if weightless := lacking(weights):
            raise InputError(f"{grouping.by} {listed(weightless)}: no row has any weight; leave those rows out")
        if unlabelled := lacking(weights * (self.labels != NO_LABEL)):
            warn(f"{grouping.by} {listed(unlabelled)}: no row has a label, so the intervals there are wide")

    def by_group(self, grouping: Grouping, values: Floats) -> Any:
        """A number for each group, or for each group and class. They are labelled if the predictions were."""
        if not is_pandas(self.predictions.container.original, "DataFrame", "Series"):
            return values
        pandas = sys.modules["pandas"]
        index, classes = pandas.Index(grouping.groups, name=grouping.by), list(self.predictions.classes)
        return pandas.Series(values, index) if values.ndim == 1 else pandas.DataFrame(values, index, classes)

    def refuse_misleading(self, strata: Integers | None) -> None:
        if doubt := doubt_of(self.few_labels, strata, self.predictions.classes):
            raise InputError(f"labels: {doubt}")
