"""Every method's loss on every target of one task, as flat rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import METHODS, Batch
from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.calibrate.recalibrating import recalibration
from reshift.core.diagnose.diagnosis import CANNOT_TELL, PRIOR_SHIFT, diagnose
from reshift.core.diagnose.features import Feature
from reshift.core.errors import ConvergenceError, InputError
from reshift.core.evaluate.losses import LOG_FLOOR, mean_loss, reduction
from reshift.storage.natural import NaturalDataset
from reshift.studies.entrants import BuiltIn, Entrant, HeldOut
from reshift.studies.natural.names import (
    BUILT_IN,
    CALIBRATE_ONLY,
    ESTIMATE,
    GATED_BY_FEATURES,
    GATED_BY_SCORES,
    LABELS,
    LAST_PERIOD,
    LOSS_NAMES,
    NOTHING,
    PLAIN_BCTS,
    RECALIBRATE,
    TRUE_SHARES,
)
from reshift.studies.natural.targets import Labelled, Target, targets_of

if TYPE_CHECKING:
    from reshift.settings import Natural

TARGET = ["task", "kind", "learner", "shift", "target"]
TYPES = (
    dict.fromkeys([*TARGET, "knowledge"], str)
    | {"labelled": int, "rows": int, "method": str, "loss": str}
    | {"before": float, "after": float, "reduction": float, "verdict": str, "failure": str}
)
Row = dict[str, Any]


@dataclass(frozen=True)
class Situation:
    """One target under one state of knowledge."""

    target: Target
    knowledge: str
    scored: Integers
    make_batch: Callable[[], Batch]
    labelled: int = 0

    @cached_property
    def batch(self) -> Batch:
        return self.make_batch()

    @cached_property
    def unadjusted(self) -> Floats:
        return self.target.model.columns.take(self.scored, 1)

    @cached_property
    def before(self) -> dict[str, float]:
        return self.losses(self.unadjusted)

    def losses(self, columns: Floats) -> dict[str, float]:
        labels = self.target.model.dataset.labels[self.scored]
        return {loss: float(mean_loss(loss, columns, labels, floor=LOG_FLOOR)) for loss in LOSS_NAMES}

    def adjusted_by(self, entrant: Entrant) -> Floats:
        model, held_out = self.target.model, None
        if entrant.needs_held_out:
            columns = model.calibrated if self.knowledge == NOTHING else model.columns
            held_out = HeldOut(columns[:, model.valid_rows].T, model.valid_labels)
        # Plain BGA would take the batch's tolerance too, and so become safe BGA.
        cautious = entrant.key in METHODS and METHODS[entrant.key].tolerance > 0
        adjusted = entrant.adjust([self.batch if cautious else replace(self.batch, tolerance=None)], held_out)[0]
        if adjusted.failures[0]:
            raise InputError(adjusted.failures[0])
        return adjusted.columns[0]

    def score(self, method: str, correct: Callable[[], Floats], verdict: str = "") -> Iterator[Row]:
        try:
            after, failure = self.losses(correct()), ""
        except (InputError, ConvergenceError) as error:
            after, failure = dict.fromkeys(self.before, np.nan), str(error)
        point = self.target.identity | {"knowledge": self.knowledge, "labelled": self.labelled, "method": method}
        point |= {"rows": len(self.scored), "verdict": verdict, "failure": failure}
        for loss, before in self.before.items():
            yield point | {
                "loss": loss,
                "before": before,
                "after": after[loss],
                "reduction": reduction(before, after[loss]),
            }


def score_entrants(dataset: NaturalDataset, entrants: Sequence[Entrant], settings: Natural, seed: int) -> pd.DataFrame:
    """Each adjuster under each state of knowledge. A failure is a row with its reason and no loss."""
    return _frame(
        [
            row
            for target in targets_of(dataset, settings, seed)
            for situation in _situations(target)
            for entrant in entrants
            for row in situation.score(entrant.key, partial(situation.adjusted_by, entrant))
        ]
    )


def score_built_in(dataset: NaturalDataset, settings: Natural, seed: int) -> pd.DataFrame:
    """The library's adjusters, estimating behind a diagnosis, and recalibrating."""
    rows: list[Row] = []
    for target in targets_of(dataset, settings, seed):
        rows += _diagnosed(target)
        for labelled in target.labelled:
            rows += _recalibrated(target, labelled)
    adjusters = score_entrants(dataset, [BuiltIn(key) for key in BUILT_IN], settings, seed)
    return pd.concat([adjusters, _frame(rows)], ignore_index=True)


def _frame(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)


def _situations(target: Target) -> Iterator[Situation]:
    yield Situation(target, TRUE_SHARES, target.rows, target.with_true_shares)
    if target.previous_counts is not None:
        yield Situation(target, LAST_PERIOD, target.rows, target.with_last_period)
    yield _knowing_nothing(target)
    yield from (_knowing_labels(target, labelled) for labelled in target.labelled)


def _knowing_nothing(target: Target) -> Situation:
    return Situation(target, NOTHING, target.rows, target.with_estimated_shares)


def _knowing_labels(target: Target, labelled: Labelled) -> Situation:
    return Situation(
        target, LABELS, labelled.scored, partial(target.with_counted_shares, labelled), len(labelled.known)
    )


def _diagnosed(target: Target) -> Iterator[Row]:
    situation, model = _knowing_nothing(target), target.model
    yield from situation.score(CALIBRATE_ONLY, lambda: model.calibrated.take(target.rows, 1))

    def gated(method: str, features: Sequence[Feature], passing: str) -> Iterator[Row]:
        valid_probs = model.columns[:, model.valid_rows].T
        verdict = diagnose(valid_probs, model.valid_labels, situation.unadjusted.T, features).verdict
        if verdict == passing:
            return situation.score(method, partial(situation.adjusted_by, BuiltIn(ESTIMATE)), verdict)
        return situation.score(method, lambda: situation.unadjusted, verdict)

    # "Cannot tell" is the most that scores alone can say for prior shift.
    yield from gated(GATED_BY_SCORES, [], CANNOT_TELL)
    yield from gated(GATED_BY_FEATURES, target.features, PRIOR_SHIFT)


def _recalibrated(target: Target, labelled: Labelled) -> Iterator[Row]:
    situation = _knowing_labels(target, labelled)
    columns, labels = target.model.columns[:, labelled.known], target.model.dataset.labels[labelled.known]

    def plain() -> Floats:
        # Half a row of each class, as the counted shares get. Without it, ten rows seldom have a finite fit.
        smoothing = len(columns) / (2 * len(labels) + len(columns))
        scaling = CALIBRATIONS["bcts"].fit(np.log(columns), labels, smoothing=smoothing)
        return scaling.apply(np.log(situation.unadjusted))

    def shrunk() -> Floats:
        every_row = np.hstack([columns, situation.unadjusted]).T
        fitted = recalibration(every_row, np.append(labels, np.full(len(labelled.scored), -1)))
        return fitted.apply(situation.unadjusted.T).T

    yield from situation.score(PLAIN_BCTS, plain)
    yield from situation.score(RECALIBRATE, shrunk)
