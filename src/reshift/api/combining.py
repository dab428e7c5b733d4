"""A calibrator as the first step of an adjuster."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from reshift.api.calibrator import Calibrator
from reshift.api.fitted import columns_for, corrected_by
from reshift.api.recalibrating import Recalibrator
from reshift.core.arrays import Floats
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.inputs.classes import Classes
from reshift.inputs.groups import CROSSED_COLUMNS, UNNAMED, named_columns, read_prior
from reshift.inputs.matching import positions_of
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights


class Outset(NamedTuple):
    """Where an adjustment starts: the user's rows, the steps that they have taken, and what those gave."""

    predictions: Predictions
    steps: tuple[Rescaling, ...]
    probs: Floats
    prior: Any
    by: Any


def calibrated(adjuster: Any, probs: Any, sample_weight: Any, by: Any) -> Outset:
    calibrator = adjuster.calibrator
    if not isinstance(calibrator, Recalibrator | Calibrator):
        raise InputError(f"calibrator must be a fitted Recalibrator, or a PriorEstimate's; got {calibrator!r:.60}")
    first = calibrator._current()
    (step,) = first.steps
    assert isinstance(step, Rescaling)
    given = Predictions.of(probs, "probs", adjuster.classes, logits=first.logits or adjuster.logits)
    predictions = given.matched_to(
        Classes.fitted(first.classes, first.class_count, first.one_column, first.column), "probs"
    )
    if isinstance(calibrator, Recalibrator) and predictions.values is not given.values and not given.classes.one_column:
        # A prior without names follows these rows' columns, whatever order the calibrator once saw.
        order = np.argsort(positions_of(predictions.classes, given.classes, "probs columns")).tolist()
        step, predictions = step.reordered(order), given
    prior, own = adjuster.prior, None
    if step.grouping is not None:
        if by is None:
            raise InputError(f"the calibrator was fitted by {step.grouping.by!r}; pass each row's group as `by`")
        step, by = _with_one_name(step, step.grouping, by)
        own = columns_for(by, [str(step.groupings[0].by)])
        prior = _prior_beside(predictions, prior, by, step.groupings[0], sample_weight)
    first = replace(first, steps=(step,), logits=predictions.logits, unknown=adjuster.unknown)
    return Outset(predictions, (step,), corrected_by(first, predictions, own), prior, by)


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
        return Calibrator(step, correction.classes, step.floor)
    return Recalibrator._of(replace(correction, steps=(step,)))
