"""Every method's loss on every target of one task, as flat rows."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from reshift.core.diagnose.diagnosis import CANNOT_TELL, PRIOR_SHIFT, diagnose
from reshift.core.diagnose.features import Feature
from reshift.pipeline.methods.entrants import BuiltIn, Entrant
from reshift.studies.natural.data.stored import NaturalDataset
from reshift.studies.natural.names import (
    BUILT_IN,
    CALIBRATE_ONLY,
    ESTIMATE,
    GATED_BY_FEATURES,
    GATED_BY_SCORES,
    LABELS,
    LAST_PERIOD,
    NATURAL,
    NOTHING,
    PLAIN_BCTS,
    RECALIBRATE,
    RECALIBRATE_ONLY,
    REFIT,
    TRUE_SHARES,
)
from reshift.studies.natural.refitting import Refitter
from reshift.studies.natural.settings import Natural
from reshift.studies.natural.situation import Row, Situation, as_frame
from reshift.studies.natural.targets import Split, Target, targets_of
from reshift.studies.natural.tracking import score_tracking


def score_entrants(dataset: NaturalDataset, entrants: Sequence[Entrant], settings: Natural, seed: int) -> pd.DataFrame:
    """Each adjuster under each state of knowledge. A failure is a row with its reason and no loss."""
    return as_frame(
        [
            row
            for target in targets_of(dataset, settings, seed)
            for situation in _situations(target)
            for entrant in entrants
            for row in situation.score(entrant.key, partial(situation.adjusted_by, entrant))
        ]
    )


def score_built_in(dataset: NaturalDataset, settings: Natural, seed: int) -> pd.DataFrame:
    """The library's adjusters, estimating behind a diagnosis, recalibrating and tracking; and refitting the model."""
    rows: list[Row] = []
    targets = list(targets_of(dataset, settings, seed))
    refitter = Refitter.of(dataset, settings.learners, seed)
    for target in targets:
        rows += _diagnosed(target)
        for labelled in target.labelled:
            rows += _recalibrated(target, labelled, refitter)
    for learner in dataset.probs if dataset.kind == "time" else ():
        periods = [each for each in targets if each.shift == NATURAL and each.model.learner == learner]
        rows += score_tracking(periods, refitter)
    adjusters = score_entrants(dataset, [BuiltIn(key) for key in BUILT_IN], settings, seed)
    return pd.concat([adjusters, as_frame(rows)], ignore_index=True)


def _situations(target: Target) -> Iterator[Situation]:
    yield Situation(target, TRUE_SHARES, target.rows, target.with_true_shares)
    if target.previous_counts is not None:
        yield Situation(target, LAST_PERIOD, target.rows, target.with_last_period)
    yield _knowing_nothing(target)
    yield from (_knowing_labels(target, labelled) for labelled in target.labelled)


def _knowing_nothing(target: Target) -> Situation:
    return Situation(target, NOTHING, target.rows, target.with_estimated_shares)


def _knowing_labels(target: Target, labelled: Split) -> Situation:
    return Situation(
        target, LABELS, labelled.scored, partial(target.with_counted_shares, labelled), len(labelled.known)
    )


def _diagnosed(target: Target) -> Iterator[Row]:
    situation, model = _knowing_nothing(target), target.model
    yield from situation.score(CALIBRATE_ONLY, lambda: model.calibrated.take(target.rows, 1))
    yield from situation.score(RECALIBRATE_ONLY, lambda: model.recalibrated_on_old_labels.take(target.rows, 1))

    def gated(method: str, features: Sequence[Feature], passing: str) -> Iterator[Row]:
        valid_probs = model.columns[:, model.valid_rows].T
        verdict = diagnose(valid_probs, model.valid_labels, situation.unadjusted.T, features).verdict
        if verdict == passing:
            return situation.score(method, partial(situation.adjusted_by, BuiltIn(ESTIMATE)), verdict)
        return situation.score(method, lambda: situation.unadjusted, verdict)

    # "Cannot tell" is the most that scores alone can say for prior shift.
    yield from gated(GATED_BY_SCORES, [], CANNOT_TELL)
    yield from gated(GATED_BY_FEATURES, target.features, PRIOR_SHIFT)


def _recalibrated(target: Target, labelled: Split, refitter: Refitter) -> Iterator[Row]:
    situation = _knowing_labels(target, labelled)
    yield from situation.score(PLAIN_BCTS, partial(target.model.plainly_recalibrated, labelled))
    yield from situation.score(RECALIBRATE, partial(target.model.recalibrated, labelled))
    yield from situation.score(REFIT, partial(refitter.refitted, target.model.learner, labelled))
