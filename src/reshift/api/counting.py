"""Counting the classes, from a few labels and all the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reshift.api.few_labels import by_group, groups_for_intervals, read_few_labels
from reshift.core.calibrate.drawing import count_shares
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
    trust_labels: bool = False,
) -> Count:
    """The class shares of these rows, with intervals, whatever the kind of shift.

    The labelled rows must be chosen at random, in each group if there are groups. They count as they are, and show
    how to correct the predictions for the other rows. With every row labelled, the intervals have no width.
    `classes`, `logits` and `trust_labels` are as for `recalibrate`.

    Args:
        probs: the predictions for all the rows, in any form that `adjust` takes.
        labels: one for each row, or None, NaN or "" if it is not known.
        by: each row's group. Groups borrow from each other's labels as far as they prove alike.
        level: the chance that an interval holds its share.
        sample_weight: each row's weight in the shares. Only the ratios matter. Rows of different weights may be
            labelled at different rates.

    Raises:
        InputError: if the input is malformed, no row has a label, or the labels would mislead.

    >>> found = count([0.1, 0.8] * 100, [0, 1] * 25 + [None] * 150)
    >>> [round(float(each[1]), 2) for each in (found.low, found.shares, found.high)]
    [0.46, 0.49, 0.54]
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    rows = read_few_labels(predictions, labels, sample_weight, "counting")
    grouping, codes = groups_for_intervals(predictions, rows, by, level, trust_labels)
    found = count_shares(rows, codes, level)
    # This refuses a column that is named after the negative class.
    overall = [predictions.by_class(each[0]) for each in found]
    shares, low, high = overall if grouping is None else [by_group(predictions, grouping, each) for each in found]
    groups = None if grouping is None else grouping.groups
    return Count(shares, low, high, float(level), list(predictions.classes), groups)
