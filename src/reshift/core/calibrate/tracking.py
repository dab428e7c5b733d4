"""Following the correction from period to period, with only the labels that were known by each.

A period's correction is a lasting level that walks at random, plus a passing part that is the period's own. Filters
with different sizes of the two run side by side, weighted by how well each has predicted the labels so far.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code, softmax, weighted_sum
from reshift.core.calibrate.few_labels import FewLabels, rescaling_at
from reshift.core.calibrate.posterior import Belief, Labelled
from reshift.core.calibrate.priors import Units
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


def unchanged(classes: int) -> Rescaling:
    return Rescaling(1.0, np.zeros(classes), label_counts=[0] * classes)


def track_periods(rows: FewLabels, periods: Integers, delays: Integers) -> tuple[Floats, list[Rescaling | None]]:
    """The n×k corrected probabilities, and the corrections: one for each period, and one for the next.

    Periods count from 0, and each has rows. Until a label is known there is no correction, and rows stay as they are.
    """
    members = rows_by_code(periods, int(periods.max()) + 1)
    never = len(members) + 1
    arrivals = np.where(rows.known, periods + delays, never).clip(max=never)
    corrections = list(_corrections(rows, periods, members, arrivals))
    probs = np.empty(rows.values.shape)
    for own, correction in zip(members, corrections, strict=False):
        if correction is None:
            probs[own] = softmax(rows.values[own]) if rows.are_logits else rows.values[own]
        else:
            probs[own] = correction.apply(rows.values[own], logits=rows.are_logits)
    return probs, corrections


class _Filters:
    def __init__(self, units: Units) -> None:
        self.prior, self.steps, self.passing = units.prior(), units.moves(STEPS), units.moves(PASSING)

    def after(self, level: Belief | None, labelled: Labelled) -> tuple[Belief, Belief]:
        """What is believed after a period, of its own correction and of the lasting level."""
        if level is None:
            own = self.prior.given(labelled)
            return own, replace(own.merged().widened(self.passing), log_weights=LOG_WEIGHTS)
        level = level.widened(self.steps)
        if not len(labelled):
            return level, level
        record = MEMORY * (level.log_weights - level.log_weights.max()) + (1 - MEMORY) * LOG_WEIGHTS
        expected = replace(level, log_weights=record).widened(self.passing)
        own = expected.given(labelled)
        # The level takes its share of the period's surprise.
        gain = np.linalg.solve(expected.covariances, level.covariances).mT
        means = level.means + weighted_sum(gain, own.means - level.means)
        covariances = gain @ self.passing + gain @ own.covariances @ gain.mT
        return own, replace(own, means=means, covariances=(covariances + covariances.mT) / 2)


def _corrections(
    rows: FewLabels, periods: Integers, members: list[Integers], arrivals: Integers
) -> Iterator[Rescaling | None]:
    """`arrivals` holds the period in which each label is first known, which is past the next one if never."""
    count = len(members)
    arriving = rows_by_code(arrivals, count + 2)[:-1]
    oldest = np.array([periods[arrived].min(initial=count) for arrived in arriving])
    newest = np.maximum.accumulate([periods[arrived].max(initial=-1) for arrived in arriving])
    if (updates := np.maximum(newest - oldest + 1, 0).sum()) > MAX_UPDATES:
        raise InputError(
            f"the labels come so far out of order that periods would be fitted {updates:,} times; "
            f"the limit is {MAX_UPDATES:,}. Use longer periods, or one delay for all rows"
        )
    # The levels from which a later label will have to start again.
    still_needed = np.append(np.minimum.accumulate(oldest[::-1])[::-1][1:], count) - 1
    rows_so_far = np.bincount(periods, rows.weights > 0).cumsum()
    levels: dict[int, Belief] = {}
    label_counts, measured_on, filtered = np.zeros(rows.classes, int), 0, -1
    for now, (arrived, last) in enumerate(zip(arriving, newest, strict=True)):
        if last < 0:
            yield None
            continue
        label_counts += np.bincount(rows.labels[arrived], minlength=rows.classes)
        start = min(oldest[now], filtered + 1)
        if measured_on < ENOUGH_ROWS and rows_so_far[last] >= 2 * measured_on:
            by_now = replace(rows, labels=np.where(arrivals <= now, rows.labels, -1))
            so_far = by_now.take(np.concatenate(members[: last + 1]))
            floor = so_far.fitted_floor()
            filters = _Filters(Units(so_far.logits(floor), so_far.weights))
            measured_on, start = rows_so_far[last], 0
        for period, own in enumerate(members[start : last + 1], start):
            labelled = rows.take(own[arrivals[own] <= now]).labelled(floor)
            # Nothing is believed before the first label.
            if period - 1 in levels or len(labelled):
                belief, levels[period] = filters.after(levels.get(period - 1), labelled)
        filtered = last
        yield rescaling_at((belief if last == now else levels[last]).mean, floor, label_counts)
        levels = {period: each for period, each in levels.items() if period >= min(still_needed[now], last)}
