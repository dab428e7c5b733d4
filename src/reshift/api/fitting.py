"""From users' arguments to a checked task, and from there to a projection with its guarantee."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reshift.core.adjust.adjusters import METHODS, Method, Task, overall_multipliers
from reshift.core.adjust.certificate import certify
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Divergence
from reshift.core.bregman.generators import LOG, divergence_for
from reshift.core.correct.certainty import advice_for, warn_of_certainty
from reshift.core.correct.groups import Grouping
from reshift.core.correct.projection import Projection, Statement
from reshift.core.errors import InputError, look_up, warn
from reshift.inputs.groups import read_prior
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights
from reshift.inputs.shares import read_exact_shares, read_per_class

Loss = Literal["brier", "log", "itakura-saito"] | Divergence


class Unstated(str):
    """Released pickles name it."""


@dataclass(frozen=True)
class Request:
    """The arguments of `adjust`, checked."""

    predictions: Predictions
    method: Method
    divergence: Divergence
    task: Task
    statement: Statement
    # Whether the tolerance is the method's own, and not the user's.
    has_default_tolerance: bool

    @staticmethod
    def of(
        predictions: Predictions,
        probs: Floats,
        *,
        prior: Any,
        method: str,
        loss: Loss | None,
        source_prior: Any,
        tolerance: Any,
        sample_weight: Any,
        by: Any,
    ) -> "Request":
        chosen, divergence = look_up(METHODS, method, "method"), divergence_for(LOG if loss is None else loss)
        divergence.check_classes(len(predictions.classes))
        weights = read_weights(predictions, sample_weight)
        totals = read_prior(predictions, prior, by, weights).totals
        source = None if source_prior is None else read_exact_shares(source_prior, predictions.classes, "source_prior")
        widths = _widths(predictions, tolerance, chosen.tolerance)
        if widths is not None and not chosen.takes_tolerance:
            raise InputError(f"a tolerance needs the method 'bga', not {method!r}")
        if source is not None and not chosen.takes_source_prior:
            warn(f"the method {method!r} does not use source_prior; 'ppa' does")
        own_loss = chosen.geometry(divergence).name
        if chosen.takes_tolerance and own_loss != divergence.name and loss is not None:
            raise InputError(f"the method {method!r} adjusts for {own_loss!r}, not {divergence.name!r}; use 'bga'")
        statement = Statement(method, [each.stated for each in totals], source, widths, True)
        task = Task(probs, totals, source, weights, widths)
        return Request(predictions, chosen, divergence, task, statement, widths is not None and _is_default(tolerance))

    def adjust(self) -> Floats:
        with self.predictions.located():
            adjusted = self.method.adjust(self.task, self.divergence)
        advice = advice_for(self.statement, self.method.geometry(self.divergence))
        warn_of_certainty(self.task.probs, adjusted, self.predictions.classes, advice)
        self._warn_if_idle(adjusted)
        return adjusted

    def fit(self, *, guaranteed: bool) -> tuple[Projection, Floats]:
        """The step, and the rows that it gives."""
        task = self.task
        with self.predictions.located():
            rule = self.method.rule(task, self.divergence)
            certificate = certify(task, rule) if guaranteed else None
            adjusted = rule.apply(task.probs, task.codes)
        self._warn_if_idle(adjusted)
        groupings = [Grouping(each.by, [None] if each.names is None else list(each.names)) for each in task.groupings]
        overall = None if all(each is None for each in task.codes) else overall_multipliers(task, rule, adjusted)
        return Projection(rule, groupings, self.statement, certificate, overall), adjusted

    def _warn_if_idle(self, adjusted: Floats) -> None:
        if self.has_default_tolerance and np.allclose(adjusted, self.task.probs, rtol=0, atol=1e-12):
            warn(
                f"nothing is changed: the predictions already lie within the default tolerance of "
                f"{self.method.tolerance:g} that {self.statement.method!r} has. For a rare class, state a smaller one"
            )


def _is_default(tolerance: Any) -> bool:
    """The number 0 is the argument's default, and leaves the method its own tolerance. Zeros by class do not."""
    return tolerance is None or (isinstance(tolerance, int | float) and tolerance == 0)


def _widths(predictions: Predictions, tolerance: Any, default: float) -> Floats | None:
    if _is_default(tolerance):
        return np.full(len(predictions.classes), default) if default else None
    widths = read_per_class(tolerance, predictions.classes, "tolerance")
    if widths.max() > 1:
        raise InputError(f"tolerance is a share, between 0 and 1; got {widths.max():g}")
    return widths if widths.any() or default else None
