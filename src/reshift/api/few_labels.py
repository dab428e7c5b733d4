"""What recalibrating, tracking, counting and assessing all read: predictions of which some rows have a label."""

import sys
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.departures import strata_of
from reshift.core.calibrate.doubts import refuse_misleading
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.posterior import MAX_BELIEF_CLASSES
from reshift.core.calibrate.recalibrating import MAX_GROUPS
from reshift.core.correct.groups import Grouping
from reshift.core.errors import InputError, warn
from reshift.core.names import listed
from reshift.inputs.frames import is_pandas
from reshift.inputs.groups import read_grouping
from reshift.inputs.labels import read_labels
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights


def read_few_labels(
    predictions: Predictions, labels: Any, sample_weight: Any, job: str, most_classes: int = MAX_BELIEF_CLASSES
) -> FewLabels:
    if len(predictions.classes) > most_classes:
        raise InputError(f"probs has {len(predictions.classes):,} classes; {job} takes {most_classes:,} at most")
    known, weights = read_labels(predictions, labels, "labels"), read_weights(predictions, sample_weight)
    rows = FewLabels.of(predictions.values, known, weights, logits=predictions.logits)
    if (known == NO_LABEL).all():
        raise InputError(f"labels: every label is missing, and {job} needs at least one")
    if not rows.known.any():
        raise InputError(f"every labelled row has a weight of 0, and {job} needs at least one label")
    return rows


def groups_by(predictions: Predictions, by: Any) -> tuple[Grouping | None, Integers]:
    """The groups and each row's. Without `by`, all rows are in one."""
    if by is None:
        return None, np.broadcast_to(0, len(predictions.values))
    return read_grouping(predictions, by, MAX_GROUPS)


def groups_for_intervals(
    predictions: Predictions, rows: FewLabels, by: Any, level: Any, trust_labels: bool
) -> tuple[Grouping | None, Integers]:
    """The same, once all is fit for an interval in each."""
    if not (isinstance(level, Real) and 0.5 <= float(level) <= 0.999):
        raise InputError(f"level must lie between 0.5 and 0.999, as 0.95 does; got {level!r}")
    grouping, codes = groups_by(predictions, by)
    if not trust_labels:
        refuse_misleading(rows, strata_of(rows.weights, codes), predictions.classes)
    if grouping and (weightless := list(compress(grouping.groups, np.bincount(codes, rows.weights) == 0))):
        raise InputError(f"{grouping.by} {listed(weightless)}: no row has any weight; leave those rows out")
    if grouping and (unlabelled := list(compress(grouping.groups, np.bincount(codes, rows.known) == 0))):
        warn(f"{grouping.by} {listed(unlabelled)}: no row has a label, so the intervals there are wide")
    return grouping, codes


def by_group(predictions: Predictions, grouping: Grouping, values: Floats) -> Any:
    """A number for each group, or for each group and class. They are labelled if the predictions were."""
    if not is_pandas(predictions.container.original, "DataFrame", "Series"):
        return values
    pandas = sys.modules["pandas"]
    index, classes = pandas.Index(grouping.groups, name=grouping.by), list(predictions.classes)
    return pandas.Series(values, index) if values.ndim == 1 else pandas.DataFrame(values, index, classes)
