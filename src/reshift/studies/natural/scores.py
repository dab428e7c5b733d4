"""Every method's loss on every target of one task, as flat rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from reshift.core.arrays import Integers
from reshift.core.bregman.divergences import at_label
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.tracking import track_periods
from reshift.core.diagnose.comparing import diagnose
from reshift.core.diagnose.diagnosis import CANNOT_TELL, PRIOR_SHIFT
from reshift.core.diagnose.features import Feature
from reshift.core.errors import ConvergenceError, InputError
from reshift.core.evaluate.losses import LOSS_NAMES, mean_loss, reduction
from reshift.pipeline.methods.entrants import BuiltIn, Entrant
from reshift.studies.natural import names
from reshift.studies.natural.data.stored import NaturalDataset
from reshift.studies.natural.methods import (
    CLIP,
    Method,
    adjusted_by,
    plainly_recalibrated,
    recalibrated,
    refitter,
    unchanged,
)
from reshift.studies.natural.names import Row
from reshift.studies.natural.settings import Natural
from reshift.studies.natural.targets import Target, targets_of

# The adjuster that rivals tracking.
TOLERANT = "tolerant-bga-log"
NEVER = 10**6
# Where all the labels come a period late, the model is refitted on this many of the latest.
REFIT_ROWS = 3_000


def score_entrants(dataset: NaturalDataset, entrants: Sequence[Entrant], settings: Natural, seed: int) -> pd.DataFrame:
    """Each adjuster under each state of knowledge."""
    methods = {entrant.key: partial(adjusted_by, entrant) for entrant in entrants}
    states = (state for target in targets_of(dataset, settings, seed) for state in target.states(settings))
    return pd.DataFrame(row for state in states for row in _score(state, methods))


def score_built_in(dataset: NaturalDataset, settings: Natural, seed: int) -> pd.DataFrame:
    """The library's adjusters, estimating behind a diagnosis, recalibrating and tracking; and refitting the model."""
    rows: list[Row] = []
    targets = list(targets_of(dataset, settings, seed))
    refitted = refitter(dataset, settings.learners, seed)
    with_labels = {names.PLAIN_BCTS: plainly_recalibrated, names.RECALIBRATE: recalibrated, names.REFIT: refitted}
    for state in (state for target in targets for state in target.states(settings)):
        if state.knowledge == names.NOTHING:
            rows += _score_without_labels(state)
        elif state.knowledge == names.LABELS:
            rows += _score(state, with_labels)
    for learner in dataset.probs if dataset.kind == "time" else ():
        periods = [each for each in targets if each.shift == names.NATURAL and each.model.learner == learner]
        for supply in names.SUPPLIES:
            rows += score_tracking(periods, supply, refitted)
    adjusters = score_entrants(dataset, [BuiltIn(key) for key in names.BUILT_IN], settings, seed)
    return pd.concat([adjusters, pd.DataFrame(rows)], ignore_index=True)


def _score(target: Target, methods: Mapping[str, Method], verdict: str = "") -> Iterator[Row]:
    """A row for each method and loss. That of a failure has its reason, and no loss."""
    given, labels = unchanged(target), target.dataset.labels[target.scored]
    labelled = len(target.known) if target.knowledge == names.LABELS else 0
    about = {**target.identity, "knowledge": target.knowledge, "labelled": labelled, "rows": len(labels)}
    losses = {loss: mean_loss(loss, given, labels, floor=CLIP) for loss in LOSS_NAMES}
    for key, method in methods.items():
        try:
            columns, failure = method(target), ""
        except (InputError, ConvergenceError) as error:
            columns, failure = np.full(given.shape, np.nan), str(error)
        # The rows in which a class that was possible got 0 or less, and those in which the true one did.
        lost = (columns <= 0) & (given > CLIP)
        zeros = {"zeros": lost.any(0).sum(), "ruled_out": at_label(lost, labels).sum()}
        for loss, before in losses.items():
            after = mean_loss(loss, columns, labels, floor=CLIP)
            scores = {"loss": loss, "before": before, "after": after, "reduction": reduction(before, after)}
            yield {**about, "method": key, **scores, "verdict": verdict, "failure": failure, **zeros}


def _score_without_labels(target: Target) -> Iterator[Row]:
    model, dataset = target.model, target.dataset
    valid_rows, valid_labels = dataset.validation
    yield from _score(target, {names.CALIBRATE_ONLY: lambda _: model.calibrated.take(target.scored, 1)})
    yield from _score(target, {names.RECALIBRATE_ONLY: lambda _: model.recalibrated.take(target.scored, 1)})
    features = [
        Feature(name, values[valid_rows], values[target.scored], dataset.categories[name])
        for name, values in dataset.features.items()
    ]
    # "Cannot tell" is the most that scores alone can say for prior shift.
    gates = (names.GATED_BY_SCORES, (), CANNOT_TELL), (names.GATED_BY_FEATURES, features, PRIOR_SHIFT)
    for key, shown, passing in gates:
        verdict = diagnose(model.columns[:, valid_rows].T, valid_labels, unchanged(target).T, shown).verdict
        method = partial(adjusted_by, BuiltIn(names.ESTIMATE)) if verdict == passing else unchanged
        yield from _score(target, {key: method}, verdict)


def timeline(targets: Sequence[Target], supply: names.Supply) -> tuple[Integers, Integers, Integers]:
    """The validation rows and then each target's, the period of each, and after how many periods its label is known."""
    parts = [targets[0].dataset.validation[0], *(target.labelling_order for target in targets)]
    delays = [np.full(len(rows), NEVER) for rows in parts]
    for own in delays[1:]:
        own[: supply.late] = supply.delay
        own[: supply.at_once] = 0
    delays[0][:] = 1
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts))), np.concatenate(delays)


def score_tracking(targets: Sequence[Target], knowledge: str, refitted: Method) -> Iterator[Row]:
    """Beside the ways in which users choose a window by hand. The targets are one learner's, in the order of time."""
    model, supply = targets[0].model, names.SUPPLIES[knowledge]
    rows, periods, delays = timeline(targets, supply)
    labels = np.where(delays < NEVER, model.dataset.labels[rows], -1)
    tracked = np.empty(model.columns.shape)
    tracked[:, rows] = track_periods(FewLabels.of(model.columns.T[rows], labels), periods, delays)[0].T
    for period, target in enumerate(targets, 1):
        scored, known = (periods == period) & (delays > 0), periods + delays <= period
        so_far = replace(target, knowledge=knowledge, known=rows[known], scored=rows[scored])
        newest = replace(so_far, known=rows[known & (periods == periods[known].max())])
        yield from _score(newest, {names.TRACK: lambda each: tracked.take(each.scored, 1), names.NEWEST: recalibrated})
        yield from _score(so_far, {names.ALL_SO_FAR: plainly_recalibrated})
        yield from _score(newest, {TOLERANT: partial(adjusted_by, BuiltIn(TOLERANT))})
        if supply.late is None and not supply.at_once:
            yield from _score(replace(so_far, known=so_far.known[-REFIT_ROWS:]), {names.REFIT: refitted})
