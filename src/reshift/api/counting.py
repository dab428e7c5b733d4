"""Counting the classes, from a few labels and all the predictions."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from reshift.api.few_labels import PartlyLabelled
from reshift.core.arrays import Floats
from reshift.core.calibrate.counting import count_shares
from reshift.core.calibrate.recalibrating import MAX_BELIEF_CLASSES
from reshift.core.correct.groups import Grouping
from reshift.core.errors import InputError, warn
from reshift.core.names import listed
from reshift.inputs.frames import is_pandas
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Count:
    """The class shares of some rows, from `count`.

    Attributes:
        shares: one for each class. With `by`, a row of them for each group. They are labelled if the predictions
            came as a pandas frame, or with `by` as a Series.
        low: the lower end of each share's interval.
        high: the upper end.
        level: the chance that an interval holds its share.
        classes: the class of each share.
        groups: the group of each row of shares, or None without `by`.
    """

    shares: Any
    low: Any
    high: Any
    level: float
    classes: list[Any]
    groups: list[Any] | None


def count(
    probs: Any,
    labels: Any,
    *,
    by: Any = None,
    level: float = 0.95,
    sample_weight: Any = None,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
) -> Count:
    """The class shares of these rows, with intervals, whatever the kind of shift.

    The labelled rows must be chosen at random, in each group if there are groups. They count as they are, and show
    how to correct the predictions for the other rows. With every row labelled, the intervals have no width.

    Args:
        probs: the predictions for all the rows, in any form that `adjust` takes.
        labels: one for each row, or None, NaN or "" if it is not known.
        by: each row's group. Groups borrow from each other's labels as far as they prove alike.
        level: the chance that an interval holds its share.
        sample_weight: each row's weight in the shares. Only the ratios matter.
        classes: the class of each column, where the predictions do not name them.
        logits: whether `probs` are logits.

    Raises:
        InputError: if the input is malformed, or no row has a label.

    >>> found = count([0.1, 0.8] * 50, [0, 1] * 10 + [None] * 80)
    >>> [round(float(each[1]), 1) for each in (found.low, found.shares, found.high)]
    [0.4, 0.5, 0.6]
    """
    if not (isinstance(level, Real) and 0.5 <= float(level) <= 0.999):
        raise InputError(f"level must lie between 0.5 and 0.999, as 0.95 does; got {level!r}")
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    rows = PartlyLabelled.of(predictions, labels, sample_weight, "counting", MAX_BELIEF_CLASSES)
    grouping, codes = (None, None) if by is None else rows.grouped(by)
    if grouping is not None and codes is not None:
        _check_groups(rows, grouping, codes)
    rows.warn_of_doubts(codes)
    found = count_shares(predictions.values, rows.labels, rows.weights, codes, level=level, logits=predictions.logits)
    shares, low, high = (_laid_out(predictions, grouping, each) for each in (found.shares, found.low, found.high))
    return Count(shares, low, high, float(level), list(predictions.classes), grouping and grouping.groups)


def _check_groups(rows: PartlyLabelled, grouping: Grouping, codes: Floats) -> None:
    weights = np.ones(len(codes)) if rows.weights is None else rows.weights

    def lacking(amounts: Floats) -> list[Any]:
        return [grouping.groups[place] for place in np.flatnonzero(np.bincount(codes, amounts) == 0)]

    if weightless := lacking(weights):
        raise InputError(f"{grouping.by} {listed(weightless)}: no row has any weight, so there are no shares")
    if unlabelled := lacking(weights * (rows.labels != NO_LABEL)):
        warn(f"{grouping.by} {listed(unlabelled)}: no row has a label, so these are taken to be like the other groups")


def _laid_out(predictions: Predictions, grouping: Grouping | None, values: Floats) -> Any:
    overall = predictions.by_class(values[0])
    if grouping is None:
        return overall
    if not is_pandas(predictions.container.original, "DataFrame", "Series"):
        return values
    pandas = sys.modules["pandas"]
    return pandas.DataFrame(values, pandas.Index(grouping.groups, name=grouping.by), list(predictions.classes))
