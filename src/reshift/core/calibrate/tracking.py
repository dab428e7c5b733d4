"""Following the correction from period to period, with only the labels that were known by each.

A period's correction is a lasting level that walks at random, plus a passing part that is the period's own. Filters
with different sizes of the two run side by side, weighted by how well each has predicted the labels so far.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code, softmax
from reshift.core.calibrate.posterior import Belief, Labelled
from reshift.core.calibrate.priors import Units
from reshift.core.calibrate.recalibrating import SCALE_PER_BIAS, Floor, floor_given, logits_of, rescaling_at
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError

MAX_PERIODS = 10_000
# A label that comes late has its own period filtered again, and every later one.
MAX_UPDATES = 100_000
# For each filter, the standard deviations of a bias's step and of its passing part.
STEPS, PASSING = np.array(list(product((0, 0.05, 0.15, 0.45, 1.35), (0.03, 0.1, 0.3, 0.9)))).T
# Small moves are the likelier.
LOG_WEIGHTS = -np.log(np.maximum(STEPS, 0.05) * np.sqrt(PASSING))
# The share of a filter's record that outlasts a period with labels, so that a change of pace is followed.
MEMORY = 0.95
# The size of the logits is measured anew as rows come in, until there are this many.
ENOUGH_ROWS = 200


@dataclass(frozen=True)
class Tracked:
    # n×k. Rows of a period without a correction are as they came.
    probs: Floats
    # One for each period, and one for the next. None until a label is known.
    corrections: list[Rescaling | None]


def unchanged(classes: int) -> Rescaling:
    return Rescaling(1.0, np.zeros(classes), None, label_counts=[0] * classes)


def track_periods(
    values: Floats,
    labels: Integers,
    periods: Integers,
    delays: Integers | int = 1,
    weights: Floats | None = None,
    *,
    logits: bool = False,
) -> Tracked:
    """From n×k predictions. Periods count from 0, and each has rows. A label of −1 is never known."""
    members = rows_by_code(periods, int(periods.max()) + 1)
    usable = labels >= 0 if weights is None else (labels >= 0) & (weights > 0)
    arrivals = np.where(usable, periods + delays, len(members) + 1)
    corrections = list(_Tracker(values, labels, weights, logits, periods, members, arrivals).corrections())
    probs = np.empty(values.shape)
    for rows, correction in zip(members, corrections, strict=False):
        if correction is None:
            probs[rows] = softmax(values[rows]) if logits else values[rows]
        else:
            probs[rows] = correction.apply(values[rows], logits=logits)
    return Tracked(probs, corrections)


@dataclass(frozen=True)
class _State:
    """What is believed after a period, of its own correction and of the lasting level."""

    own: Belief
    level: Belief


class _Filters:
    def __init__(self, units: Units) -> None:
        self.prior = units.prior()
        self.steps, self.passing = (units.moves(SCALE_PER_BIAS * sizes, sizes) for sizes in (STEPS, PASSING))

    def after(self, before: _State | None, labelled: Labelled) -> _State | None:
        if before is None:
            return self._first(labelled) if len(labelled) else None
        level = before.level.widened(self.steps)
        if not len(labelled):
            return _State(level, level)
        record = MEMORY * (level.log_weights - level.log_weights.max()) + (1 - MEMORY) * LOG_WEIGHTS
        expected = replace(level, log_weights=record).widened(self.passing)
        own = expected.given(labelled)
        # The level takes its share of the period's surprise.
        gain = np.linalg.solve(expected.covariances, level.covariances).mT
        means = level.means + (gain @ (own.means - level.means)[..., None])[..., 0]
        covariances = gain @ self.passing + gain @ own.covariances @ gain.mT
        return _State(own, replace(own, means=means, covariances=(covariances + covariances.mT) / 2))

    def _first(self, labelled: Labelled) -> _State:
        own = self.prior.given(labelled)
        return _State(own, replace(own.merged().widened(self.passing), log_weights=LOG_WEIGHTS))


@dataclass(frozen=True)
class _Tracker:
    values: Floats
    labels: Integers
    weights: Floats | None
    logits: bool
    periods: Integers
    members: list[Integers]
    # The period in which each label is first known. Past the next one if never.
    arrivals: Integers

    def corrections(self) -> Iterator[Rescaling | None]:
        count = len(self.members)
        arriving = rows_by_code(self.arrivals.clip(max=count + 1), count + 2)[:-1]
        oldest = np.array([self.periods[rows].min(initial=count) for rows in arriving])
        newest = np.maximum.accumulate([self.periods[rows].max(initial=-1) for rows in arriving])
        _check_work(oldest, newest)
        # The states from which a later label will have to start again.
        still_needed = np.append(np.minimum.accumulate(oldest[::-1])[::-1][1:], count) - 1
        rows_so_far = np.bincount(self.periods, None if self.weights is None else self.weights > 0).cumsum()
        states: dict[int, _State | None] = {}
        label_counts, measured_on, filtered = np.zeros(self.values.shape[1], int), 0, -1
        for now, rows in enumerate(arriving):
            last = int(newest[now])
            if last < 0:
                yield None
                continue
            label_counts += np.bincount(self.labels[rows], minlength=len(label_counts))
            start = min(int(oldest[now]), filtered + 1)
            if measured_on < ENOUGH_ROWS and rows_so_far[last] >= 2 * measured_on:
                floor, filters = self._measured(np.concatenate(self.members[: last + 1]), now)
                measured_on, start = rows_so_far[last], 0
            for period in range(start, last + 1):
                states[period] = filters.after(states.get(period - 1), self._known(period, now, floor))
            state, filtered = states[last], last
            assert state is not None
            yield rescaling_at((state.own if last == now else state.level).mean, floor, label_counts)
            states = {period: each for period, each in states.items() if period >= min(still_needed[now], last)}

    def _measured(self, rows: Integers, now: int) -> tuple[Floor | None, _Filters]:
        values, weights = self.values[rows], self._weights_of(rows)
        floor = floor_given(values, np.where(self.arrivals[rows] <= now, self.labels[rows], -1), weights, self.logits)
        return floor, _Filters(Units.of(logits_of(values, floor, self.logits), weights))

    def _known(self, period: int, now: int, floor: Floor | None) -> Labelled:
        rows = self.members[period]
        rows = rows[self.arrivals[rows] <= now]
        logits = logits_of(self.values[rows], floor, self.logits)
        return Labelled.among(logits, self.labels[rows], self._weights_of(rows))

    def _weights_of(self, rows: Integers) -> Floats | None:
        return None if self.weights is None else self.weights[rows]


def _check_work(oldest: Integers, newest: Integers) -> None:
    updates = int(np.maximum(newest - oldest + 1, 0).sum())
    if updates > MAX_UPDATES:
        raise InputError(
            f"the labels come so far out of order that periods would be fitted {updates:,} times; "
            f"the limit is {MAX_UPDATES:,}. Use longer periods, or one delay for all rows"
        )
