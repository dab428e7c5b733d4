"""Tracking a model from period to period, beside the ways in which users choose a window by hand."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Integers
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.tracking import track_periods
from reshift.pipeline.methods.entrants import BuiltIn
from reshift.studies.natural.names import ALL_SO_FAR, NEWEST, REFIT, SUPPLIES, TRACK, Supply
from reshift.studies.natural.refitting import Refitter
from reshift.studies.natural.situation import Row, Situation
from reshift.studies.natural.targets import Split, Target

ADJUSTER = "tolerant-bga-log"
NEVER = 10**6
# Where all the labels come a period late, the model is refitted on this many of the latest.
REFIT_ROWS = 3_000


class Timeline(NamedTuple):
    """The validation rows as period 0, and then each target's."""

    rows: Integers
    periods: Integers
    # After how many periods each row's label is known.
    delays: Integers

    @staticmethod
    def of(targets: Sequence[Target], supply: Supply) -> "Timeline":
        parts = [targets[0].model.valid_rows, *(target.labelling_order for target in targets)]
        delays = [np.full(len(rows), NEVER) for rows in parts]
        for own in delays[1:]:
            own[: supply.late] = supply.delay
            own[: supply.at_once] = 0
        delays[0][:] = 1
        periods = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        return Timeline(np.concatenate(parts), periods, np.concatenate(delays))


def score_tracking(targets: Sequence[Target], refitter: Refitter) -> Iterator[Row]:
    """For one learner's targets, in the order of time."""
    model = targets[0].model
    for knowledge, supply in SUPPLIES.items():
        rows, periods, delays = Timeline.of(targets, supply)
        labels = np.where(delays < NEVER, model.dataset.labels[rows], -1)
        tracked = track_periods(FewLabels.of(model.columns.T[rows], labels), periods, delays)[0].T
        for period, target in enumerate(targets, 1):
            scored, known = (periods == period) & (delays > 0), periods + delays <= period
            newest = Split(rows[known & (periods == periods[known].max())], rows[scored])
            so_far = Split(rows[known], newest.scored)
            situation = Situation(target, knowledge, newest.scored, partial(target.with_counted_shares, newest, True))
            yield from situation.score(TRACK, partial(tracked.compress, scored, 1))
            yield from situation.score(NEWEST, partial(model.recalibrated, newest))
            yield from situation.score(ALL_SO_FAR, partial(model.plainly_recalibrated, so_far))
            yield from situation.score(ADJUSTER, partial(situation.adjusted_by, BuiltIn(ADJUSTER)))
            if supply.late is None and not supply.at_once:
                latest = Split(so_far.known[-REFIT_ROWS:], newest.scored)
                yield from situation.score(REFIT, partial(refitter.refitted, model.learner, latest))
