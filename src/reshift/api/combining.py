"""A calibrator as the first step of an adjuster."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from reshift.api.calibrator import Calibrator
from reshift.api.fitted import classes_of, columns_for, corrected_by, fitted_on
from reshift.api.recalibrating import Recalibrator
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import CROSSED_COLUMNS, Grouping
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.inputs.groups import UNNAMED, named_columns
from reshift.inputs.predictions import Predictions
from reshift.inputs.priors import read_prior
from reshift.inputs.rows import read_weights


def calibrated(adjuster: Any, probs: Any, sample_weight: Any, by: Any) -> tuple[Correction, Predictions, Any]:
    """The calibration as it reads these rows, the rows that it makes of them, and the prior for those."""
    calibrator = adjuster.calibrator
    if not isinstance(calibrator, Recalibrator | Calibrator):
        raise InputError(f"calibrator must be a fitted Recalibrator, or a PriorEstimate's; got {calibrator!r:.60}")
    saved = calibrator._current()
    given = Predictions.of(probs, "probs", adjuster.classes, logits=saved.logits or adjuster.logits)
    step, predictions = saved.rescaling, given.matched_to(classes_of(saved), "probs")
    # A prior without names follows these rows' columns, whatever order the calibrator once saw.
    keeps_own_order = isinstance(calibrator, Recalibrator) and not (given.classes.one_column and saved.classes)
    if keeps_own_order and predictions.values is not given.values and (order := predictions.container.order):
        step = step.reordered([order.index(place) for place in given.container.order or range(len(order))])
        predictions = given
    prior, own_groups = adjuster.prior, None
    if step.grouping is not None:
        if by is None:
            raise InputError(f"the calibrator was fitted by {step.grouping.by!r}; pass each row's group as `by`")
        step, by = _with_one_name(step, step.grouping, by)
        own_groups = columns_for(by, [str(step.groupings[0].by)])
        prior = _prior_beside(predictions, prior, by, step.groupings[0], sample_weight)
    first = fitted_on(predictions, step, unknown=adjuster.unknown)
    return first, replace(predictions, values=corrected_by(first, predictions, own_groups), logits=False), prior


def _with_one_name(step: Rescaling, grouping: Grouping, by: Any) -> tuple[Rescaling, Any]:
    """One column may serve both steps. If only one of them knows its name, the other learns it."""
    (name, column), *others = named_columns(by)
    if not others and name is None:
        return step, {grouping.by: column}
    if not others and grouping.by == UNNAMED:
        return replace(step, grouping=Grouping(str(name), grouping.groups)), by
    return step, by


def _prior_beside(predictions: Predictions, prior: Any, by: Any, taken: Grouping, sample_weight: Any) -> Any:
    """Read with all the columns of `by`; or else without the calibrator's, if the shares are not by those."""
    weights = read_weights(predictions, sample_weight)
    try:
        return read_prior(predictions, prior, by, weights)
    except InputError:
        names = [taken.by, *str(taken.by).split(CROSSED_COLUMNS)]
        others = {name: column for name, column in named_columns(by) if str(name) not in names}
        with suppress(InputError):
            return read_prior(predictions, prior, others or None, weights)
        raise


def calibrator_of(correction: Correction) -> Recalibrator | Calibrator | None:
    step = correction.steps[0]
    if not isinstance(step, Rescaling):
        return None
    if step.label_counts is None:
        return Calibrator(step, correction.classes, step.floor.least)
    return Recalibrator._of(replace(correction, steps=(step,)))
