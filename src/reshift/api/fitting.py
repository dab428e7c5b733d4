"""From users' arguments to a checked task, and from there to a fitted rule with its guarantee."""

import warnings
from dataclasses import dataclass
from typing import Any

from reshift.api.containers import Predictions
from reshift.core.adjusters import METHODS, Rule, Task
from reshift.core.arrays import Floats
from reshift.core.blocks import Rows
from reshift.core.checks import check_weights
from reshift.core.divergences import Divergence, Separable
from reshift.core.errors import InputError, look_up, naming_classes
from reshift.core.generators import DIVERGENCES, divergence_for
from reshift.core.guarantee import Guarantee
from reshift.storage.adjusters import SavedAdjuster


@dataclass(frozen=True)
class Request:
    """The arguments of `adjust`, as the user gave them."""

    prior: Any
    method: str
    loss: str | Divergence
    source_prior: Any
    tolerance: Any

    def adjust(self, predictions: Predictions, weights: Any = None) -> Floats:
        task, divergence = self._checked(predictions, weights)
        with naming_classes(predictions.names):
            return METHODS[self.method].adjust(task, divergence)

    def fit(self, predictions: Predictions, weights: Any = None) -> tuple[SavedAdjuster, Rule]:
        task, divergence = self._checked(predictions, weights)
        with naming_classes(predictions.names):
            rule = METHODS[self.method].rule(task, divergence)
            rule.check(task.probs)
        guarantee = Guarantee.of(Rows.of(task.probs, task.weights), rule.divergence, rule.multipliers)
        saved = SavedAdjuster(
            method=self.method,
            loss=self.loss if isinstance(self.loss, str) else None,
            classes=predictions.classes,
            prior=task.prior,
            source_prior=task.source_prior,
            tolerance=task.tolerance,
            multipliers=rule.multipliers,
            guaranteed_gain=guarantee.gain(task.prior, 0.0 if task.tolerance is None else task.tolerance),
            breakdown_tolerance=guarantee.breakdown(task.prior),
        )
        return saved, rule

    def _checked(self, predictions: Predictions, weights: Any) -> tuple[Task, Divergence]:
        method, divergence = look_up(METHODS, self.method, "method"), divergence_for(self.loss)
        divergence.check_classes(len(predictions.names))
        task = Task(
            predictions.values,
            predictions.shares(self.prior, "prior"),
            None if self.source_prior is None else predictions.shares(self.source_prior, "source_prior"),
            check_weights(predictions.in_row_order(weights), len(predictions.values)),
            self._widths(predictions),
        )
        if task.tolerance is not None and not method.takes_tolerance:
            raise InputError(f"a tolerance needs the method 'bga', not {self.method!r}")
        if task.source_prior is not None and not method.takes_source_prior:
            warnings.warn(f"the method {self.method!r} does not use source_prior; 'ppa' does", stacklevel=4)
        return task, divergence

    def _widths(self, predictions: Predictions) -> Floats | None:
        if self.tolerance is None or (isinstance(self.tolerance, int | float) and self.tolerance == 0):
            return None
        widths = predictions.per_class(self.tolerance, "tolerance")
        if widths.max() > 1:
            raise InputError(f"tolerance is a share, between 0 and 1; got {widths.max():g}")
        return widths if widths.any() else None


def rule_of(saved: SavedAdjuster) -> Rule:
    divergence = METHODS[saved.method].geometry(DIVERGENCES[str(saved.loss)])
    assert isinstance(divergence, Separable)
    return Rule(divergence, saved.multipliers)
