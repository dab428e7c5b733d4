"""From users' arguments to a checked task, and from there to a fitted rule with its guarantee."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reshift.core.adjust.adjusters import METHODS, Method, Rule, Task
from reshift.core.adjust.certificate import certify
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Divergence
from reshift.core.bregman.generators import DIVERGENCES, divergence_for
from reshift.core.errors import InputError, look_up, warn
from reshift.inputs.groups import read_prior
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights
from reshift.inputs.shares import read_exact_shares, read_per_class
from reshift.storage.adjusters import Grouping, SavedAdjuster

# The default loss gets a warning if it rules a class out for this share of the rows, judged on a sample of them.
MANY_ZEROS = 0.1
SAMPLE_ROWS = 256


class Unstated(str):
    """A default that can be told from the same word typed by the user."""


DEFAULT_LOSS = Unstated("brier")


@dataclass(frozen=True)
class Request:
    """The arguments of `adjust`, checked."""

    predictions: Predictions
    method_name: str
    method: Method
    loss: str | Divergence
    divergence: Divergence
    totals: list[Totals]
    task: Task

    @staticmethod
    def of(
        predictions: Predictions,
        probs: Floats,
        *,
        prior: Any,
        method: str,
        loss: str | Divergence,
        source_prior: Any,
        tolerance: Any,
        sample_weight: Any,
        by: Any,
    ) -> "Request":
        chosen, divergence = look_up(METHODS, method, "method"), divergence_for(loss)
        divergence.check_classes(len(predictions.classes))
        weights = read_weights(predictions, sample_weight)
        totals = read_prior(predictions, prior, by, weights).totals
        is_plain = len(totals) == 1 and totals[0].by is None and np.array_equal(totals[0].lower, totals[0].upper)
        task = Task(
            probs,
            totals[0].lower[0] if is_plain else totals,
            None if source_prior is None else read_exact_shares(source_prior, predictions.classes, "source_prior"),
            weights,
            _widths(predictions, tolerance, chosen.tolerance),
        )
        if task.tolerance is not None and not chosen.takes_tolerance:
            raise InputError(f"a tolerance needs the method 'bga', not {method!r}")
        if task.source_prior is not None and not chosen.takes_source_prior:
            warn(f"the method {method!r} does not use source_prior; 'ppa' does")
        own_loss = chosen.geometry(divergence).name
        if chosen.takes_tolerance and own_loss != divergence.name and not isinstance(loss, Unstated):
            warn(f"the method {method!r} adjusts for {own_loss!r}, not the loss {divergence.name!r}; 'bga' takes any")
        return Request(predictions, method, chosen, loss, divergence, totals, task)

    def adjust(self) -> Floats:
        with self.predictions.located():
            adjusted = self.method.adjust(self.task, self.divergence)
        if self._loss_is_by_default:
            self._warn_of_zeros(adjusted[self._sample])
        return adjusted

    def fit(self) -> tuple[SavedAdjuster, Rule]:
        task, codes = self.task, [totals.codes for totals in self.totals]
        with self.predictions.located():
            rule = self.method.rule(task, self.divergence)
            rule.check(task.probs, codes)
        if self._loss_is_by_default:
            sampled_codes = [None if each is None else each[self._sample] for each in codes]
            self._warn_of_zeros(rule.apply(task.probs[self._sample], sampled_codes))
        certificate = certify(task, rule)
        groupings = []
        for totals, multipliers in zip(self.totals, rule.tables, strict=True):
            groups = [None] if totals.names is None else list(totals.names)
            # Overlapping groups share one guarantee.
            gains = certificate.gain if certificate.group_gains is None else certificate.group_gains
            breakdowns = certificate.breakdown if certificate.group_breakdowns is None else certificate.group_breakdowns
            by_group = (np.broadcast_to(each, len(groups)) for each in (gains, breakdowns))
            groupings.append(Grouping(totals.by, groups, totals.lower, totals.upper, multipliers, *by_group))
        saved = SavedAdjuster(
            method=self.method_name,
            loss=self._loss_name,
            classes=self.predictions.classes.saved,
            groupings=groupings,
            source_prior=task.source_prior,
            tolerance=task.tolerance,
            gain=certificate.gain,
            breakdown=certificate.breakdown,
            logits=self.predictions.logits,
            one_column=self.predictions.classes.one_column,
        )
        return saved, rule

    @property
    def _loss_name(self) -> str | None:
        if self.method.takes_tolerance and self.method.fixed is not None:
            return self.method.fixed.name
        return str(self.loss) if isinstance(self.loss, str) else None

    @property
    def _loss_is_by_default(self) -> bool:
        return isinstance(self.loss, Unstated) and self.method_name == "bga"

    @property
    def _sample(self) -> slice:
        # An odd stride misses no alternating class.
        return slice(None, None, len(self.task.probs) // SAMPLE_ROWS | 1)

    def _warn_of_zeros(self, adjusted_sample: Floats) -> None:
        new_zeros = ((adjusted_sample <= 0) & (self.task.probs[self._sample] > 0)).sum(0)
        share = new_zeros.max() / len(adjusted_sample)
        if share >= MANY_ZEROS and new_zeros.max() > 1:
            warn(
                f"the default loss, Brier score, gives the class {self.predictions.classes[new_zeros.argmax()]!r} a "
                f"probability of exactly 0 in about {share:.0%} of rows, which loses their ranking. "
                'Pass loss="log" to keep it, as after undersampling, or loss="brier" to accept the zeros'
            )


def _widths(predictions: Predictions, tolerance: Any, default: float) -> Floats | None:
    if tolerance is None or (isinstance(tolerance, int | float) and tolerance == 0):
        return np.full(len(predictions.classes), default) if default else None
    widths = read_per_class(tolerance, predictions.classes, "tolerance")
    if widths.max() > 1:
        raise InputError(f"tolerance is a share, between 0 and 1; got {widths.max():g}")
    return widths if widths.any() else None


def rule_of(saved: SavedAdjuster) -> Rule:
    divergence: Any = METHODS[saved.method].geometry(DIVERGENCES[str(saved.loss)])
    tables = [grouping.multipliers for grouping in saved.groupings]
    is_grouped = any(grouping.by is not None for grouping in saved.groupings)
    return Rule.of_tables(divergence, tables) if is_grouped else Rule(divergence, tables[0][0])
