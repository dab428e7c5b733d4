"""From users' arguments to a checked task, and from there to a projection with its guarantee."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

from reshift.api.combining import Outset
from reshift.core.adjust.adjusters import METHODS, Task, default_tolerance, overall_multipliers
from reshift.core.adjust.floor import floored
from reshift.core.adjust.totals import with_half_rows
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Additive, Divergence
from reshift.core.bregman.generators import LOG, divergence_for
from reshift.core.correct.groups import Grouping
from reshift.core.correct.projection import Projection, Statement
from reshift.core.errors import InputError, look_up
from reshift.inputs.groups import read_prior
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights
from reshift.inputs.shares import read_exact_shares, read_per_class

Loss = Literal["brier", "log", "itakura-saito"] | Divergence
Unstated = str  # Released pickles name it.


def read_task(adjuster: Any, start: Outset, sample_weight: Any) -> tuple[Task, Divergence]:
    """The adjuster's arguments, checked, for the predictions or the rows that a calibrator made of them."""
    predictions, method, loss, source_prior = start.predictions, adjuster.method, adjuster.loss, adjuster.source_prior
    chosen, divergence = look_up(METHODS, method, "method"), divergence_for(LOG if loss is None else loss)
    divergence.check_classes(len(predictions.classes))
    geometry = chosen.geometry(divergence)
    if loss is not None and chosen.takes_tolerance and geometry.name != divergence.name:
        raise InputError(f"the method {method!r} adjusts for {geometry.name!r}, not {divergence.name!r}; use 'bga'")
    weights = read_weights(predictions, sample_weight)
    totals = read_prior(predictions, start.prior, start.by, weights).totals
    if not isinstance(geometry, Additive):
        totals = with_half_rows(totals, weights, as_ranges=chosen.projects)
    source = None if source_prior is None else read_exact_shares(source_prior, predictions.classes, "source_prior")
    if source is not None and not chosen.takes_source_prior:
        raise InputError(f"the method {method!r} does not use source_prior; leave it out, or pass method='ppa'")
    task = Task(start.probs, totals, source, weights)
    # A logit of -inf is a true zero, and a calibrator has a floor of its own.
    raises_zeros = geometry.name == "log" and chosen.projects and not predictions.logits and not start.steps
    tolerance = _widths(predictions, task, method, adjuster.tolerance)
    return replace(task, tolerance=tolerance, raises_zeros=raises_zeros), divergence


def _widths(predictions: Predictions, task: Task, method: str, tolerance: Any) -> Floats | None:
    chosen = METHODS[method]
    if tolerance is None:
        return default_tolerance(task.overall_shares()) if chosen.tolerance else None
    widths = read_per_class(tolerance, predictions.classes, "tolerance")
    if widths.max() > 1:
        raise InputError(f"tolerance is a share, between 0 and 1; got {widths.max():g}")
    if widths.any() and not chosen.takes_tolerance:
        raise InputError(f"a tolerance needs the method 'bga', not {method!r}")
    return widths if widths.any() or chosen.tolerance else None


def fit_projection(task: Task, method: str, loss: Divergence, *, guaranteed: bool) -> tuple[Projection, Floats]:
    """The step, and the rows that it gives."""
    fit = partial(METHODS[method].rule, loss=loss)
    rule, certificate = floored(fit, task) if guaranteed else (fit(task), None)
    adjusted = rule.apply(task.probs, task.codes)
    groupings = [Grouping(each.by, [None] if each.names is None else list(each.names)) for each in task.groupings]
    statement = Statement(method, [each.stated for each in task.groupings], task.source_prior, task.tolerance)
    overall = overall_multipliers(task, rule, adjusted) if any(each is not None for each in task.codes) else None
    return Projection(rule, groupings, statement, certificate, overall), adjusted
