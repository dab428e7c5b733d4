"""How good a model's decisions are now, from a few labels and all the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from reshift.api.few_labels import by_group, groups_for_intervals, read_few_labels
from reshift.core.arrays import Floats
from reshift.core.calibrate.assessing import METRICS, Curve, assess_decisions
from reshift.core.errors import InputError, require_extra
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
    _curves: list[Curve] = field(repr=False)
    _precision: float | None = field(repr=False)

    def plot(self) -> "Figure":
        """A matplotlib figure of two classes' precision and recall against the threshold, with their bands."""
        require_extra("plot()", "plot")
        if not self._curves:
            raise InputError(
                f"the plot takes two classes and up to {MAX_PLOTTED_GROUPS} groups; "
                "leave it out, or assess one class's column or fewer groups"
            )
        from reshift.plots.thresholds import thresholds_plot

        return thresholds_plot(self._curves, self.groups, self.classes[1], self.level, self._precision)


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
    `by`, `level`, `sample_weight` and `trust_labels` are as for `count`.

    Args:
        probs: the predictions for all the rows, in any form that `adjust` takes.
        labels: one for each row, or None, NaN or "" if it is not known.
        threshold: of two classes, a row is flagged if the positive one's probability is at least this; 0.5 by
            default. That is a lone column's class, or else the second; but of columns such as yes and no, yes.
        precision: in place of `threshold`, find the lowest one at which the precision's whole interval reaches this,
            and the flagged rows' own labels bear it out.
        classes: the class of each column, where the predictions do not name them. Of two, the second is positive.
        logits: whether `probs` are logits. The threshold is a probability all the same.

    Raises:
        InputError: if the input is malformed, no row has a label, or the labels would mislead.

    >>> found = assess([0.1, 0.8] * 100, [0, 1] * 20 + [1, 0] * 5 + [None] * 150)
    >>> [round(each["recall"], 1) for each in (found.low, found.estimate, found.high)]
    [0.7, 0.8, 0.9]
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    _check_choice(threshold, precision, len(predictions.classes))
    rows = read_few_labels(predictions, labels, sample_weight, "assessing")
    grouping, codes = groups_for_intervals(predictions, rows, by, level, trust_labels)
    names = list(predictions.classes)
    if _flags_the_first(predictions, stated=classes is not None):
        swapped = np.where(rows.labels == NO_LABEL, NO_LABEL, 1 - rows.labels)
        rows, names = replace(rows, values=rows.values[:, ::-1], labels=swapped), names[::-1]
    given = 0.5 if threshold is None else float(threshold)
    groups = None if grouping is None else grouping.groups
    least = _as_stored(given, rows.values[:, 1])
    is_plotted = groups is None or len(groups) <= MAX_PLOTTED_GROUPS
    found = assess_decisions(rows, codes, threshold=least, precision=precision, level=level, with_curves=is_plotted)

    def laid_out(values: Floats) -> Any:
        return float(values[0]) if grouping is None else by_group(predictions, grouping, values)

    estimate, low, high = (dict(zip(METRICS, map(laid_out, each.T), strict=True)) for each in found.metrics)
    if precision is None:
        chosen = given if len(names) == 2 else None
    else:
        chosen = None if grouping is None and np.isnan(found.thresholds[0]) else laid_out(found.thresholds)
    return Assessment(estimate, low, high, chosen, float(level), names, groups, found.curves, precision)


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
