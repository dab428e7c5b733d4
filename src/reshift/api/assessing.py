"""How good a model's decisions are now, from a few labels and all the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from reshift.api.few_labels import PartlyLabelled
from reshift.api.tracking import require_plotting
from reshift.core.arrays import Floats
from reshift.core.calibrate.assessing import METRICS, Assessed, assess_decisions
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.posterior import MAX_BELIEF_CLASSES
from reshift.core.errors import InputError
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.inputs.words import positive_of_pair

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each gets a panel.
MAX_PLOTTED_GROUPS = 36


@dataclass(frozen=True, eq=False)
class Assessment:
    """How good the decisions are on some rows, from `assess`.

    Attributes:
        estimate: a dict of "accuracy", "precision", "recall" and "f1". With `by`, each has a value for each group, as
            a Series if the predictions came from pandas. A metric that is undefined is NaN.
        low: the lower end of each one's interval.
        high: the upper end.
        threshold: the one that was given or found, which with `by` and `precision` is one for each group. None with
            more than two classes. If none reaches the precision it is None (NaN for a group), with NaN metrics.
        level: the chance that an interval holds its metric.
        classes: of two, the second is the one that is flagged.
        groups: the group of each value, or None without `by`.
    """

    estimate: dict[str, Any]
    low: dict[str, Any]
    high: dict[str, Any]
    threshold: Any
    level: float
    classes: list[Any]
    groups: list[Any] | None
    _assessed: Assessed = field(repr=False)
    _precision: float | None = field(repr=False)

    def plot(self) -> "Figure":
        """A matplotlib figure of two classes' precision and recall against the threshold, with their bands."""
        require_plotting("plot()")
        if not self._assessed.curves:
            raise InputError(
                f"the plot takes two classes and up to {MAX_PLOTTED_GROUPS} groups; "
                "leave it out, or assess one class's column or fewer groups"
            )
        from reshift.plots.thresholds import thresholds_plot

        return thresholds_plot(self._assessed, self.groups, self.classes[1], self.level, self._precision)


def assess(
    probs: Any,
    labels: Any,
    *,
    threshold: float | None = None,
    precision: float | None = None,
    by: Any = None,
    level: float = 0.95,
    sample_weight: Any = None,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    trust_labels: bool = False,
) -> Assessment:
    """The accuracy, precision, recall and F1 of the model's decisions on all these rows, with intervals.

    The labelled rows must be chosen at random, in each group if there are groups. With more than two classes the
    decision is the likeliest class, and the last three metrics are means over the classes for which they are defined.

    Args:
        probs: the predictions for all the rows, in any form that `adjust` takes.
        labels: one for each row, or None, NaN or "" if it is not known.
        threshold: of two classes, a row is flagged if the positive one's probability is at least this; 0.5 by
            default. That is a lone column's class, or else the second; but of columns such as yes and no, yes.
        precision: in place of `threshold`, find the lowest one at which the precision's whole interval reaches this,
            and the flagged rows' own labels bear it out.
        by: each row's group. Groups borrow from each other's labels as far as they prove alike.
        level: the chance that an interval holds its metric.
        sample_weight: each row's weight in the metrics. Only the ratios matter. Rows of different weights may be
            labelled at different rates.
        classes: the class of each column, where the predictions do not name them. Of two, the second is positive.
        logits: whether `probs` are logits. The threshold is a probability all the same.
        trust_labels: vouch that the labels are right, and that their rows were chosen at random or by their
            predictions alone. Otherwise labels that look misleading are refused.

    Raises:
        InputError: if the input is malformed, no row has a label, or the labels would mislead.

    >>> found = assess([0.1, 0.8] * 100, [0, 1] * 20 + [1, 0] * 5 + [None] * 150)
    >>> [round(each["recall"], 1) for each in (found.low, found.estimate, found.high)]
    [0.7, 0.8, 0.9]
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    _check_choice(threshold, precision, len(predictions.classes))
    rows = PartlyLabelled.of(predictions, labels, sample_weight, "assessing", MAX_BELIEF_CLASSES)
    grouping, codes = rows.for_intervals(by, level, trust_labels)
    values, known, names = predictions.values, rows.labels, list(predictions.classes)
    if _flags_the_first(predictions, stated=classes is not None):
        values, known, names = values[:, ::-1], np.where(known == NO_LABEL, known, 1 - known), names[::-1]
    given = 0.5 if threshold is None else float(threshold)
    found = assess_decisions(
        FewLabels.of(values, known, rows.weights, logits=predictions.logits),
        codes,
        threshold=_as_stored(given, values[:, 1]),
        precision=precision,
        level=level,
        with_curves=grouping is None or len(grouping.groups) <= MAX_PLOTTED_GROUPS,
    )

    def laid_out(values: Floats) -> Any:
        return float(values[0]) if grouping is None else rows.by_group(grouping, values)

    estimate, low, high = (dict(zip(METRICS, map(laid_out, each.T), strict=True)) for each in found.metrics)
    if precision is None:
        chosen = given if len(names) == 2 else None
    else:
        chosen = None if grouping is None and np.isnan(found.thresholds[0]) else laid_out(found.thresholds)
    groups = None if grouping is None else grouping.groups
    return Assessment(estimate, low, high, chosen, float(level), names, groups, found, precision)


def _flags_the_first(predictions: Predictions, *, stated: bool) -> bool:
    """A lone column's class is flagged. Of two columns it is the second's, unless they are such as yes and no."""
    if predictions.container.shape[1:] in ((), (1,)):
        return predictions.container.order == [1, 0]
    is_lone = predictions.headings is not None and None in predictions.headings
    return not (stated or is_lone) and positive_of_pair(predictions.classes) == 0


def _as_stored(threshold: float, scores: Floats) -> float:
    """In single precision 0.7 lies a little under 0.7, and such a score must still reach it."""
    single = float(np.float32(threshold))
    return min(threshold, single) if (scores == single).any() else threshold


def _check_choice(threshold: Any, precision: Any, classes: int) -> None:
    if threshold is not None and precision is not None:
        raise InputError("give a threshold, or a precision to find one for, but not both")
    for name, value in (("threshold", threshold), ("precision", precision)):
        if value is not None and classes > 2:
            raise InputError(f"{name} needs two classes; leave it out, and the likeliest of the {classes:,} is decided")
        if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise InputError(f"{name} must lie between 0 and 1, as 0.8 does; got {value!r}")
