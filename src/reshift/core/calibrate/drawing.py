"""Sums over rows of which only some have a label: draw the missing labels, and add the known ones.

Counts, metrics and the gain of tracking all get their intervals here. The predictions are recalibrated first. A scale
and a bias cannot express every change, so the truth may depart from that, in the directions that would move the sums.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code
from reshift.core.blocks import spans
from reshift.core.calibrate.departures import Departures, Directions, Population, departed, strata_of
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.posterior import corrected
from reshift.core.calibrate.recalibrating import group_beliefs
from reshift.core.seeds import random_stream

LEAST_DRAWS, DRAWS_IN_A_TAIL = 1_000, 10
# The estimate is worked out on this many of the unlabelled rows, or on as many as there are labels.
ESTIMATE_ROWS = 20_000
# The draws take fewer, which grow with the labels and the classes up to this.
DRAWN_ROWS = 600
LEAST_PROBABILITY = 1e-12
# Any class may be commoner than the labels show, by about this part of a label.
# For a class that no label shows it is a whole one, as in Clopper and Pearson's upper bound.
SURPRISE, UNSEEN_SURPRISE = 0.15, 1.0
# In this share of the draws, about two classes are as rare as their own labels allow, whatever the predictions say.
# With many classes, each one's turn must still come often enough to reach its interval.
DWINDLING, LEAST_TURN = 0.3, 0.2

# From some rows, and a stack of k×m weights that they put on each class, a stack of sums. It is linear.
Tally = Callable[[Integers, Floats], Floats]


class Drawn(NamedTuple):
    """Sums over the labelled rows, and a stack of them over the others: first as expected, then in each draw."""

    known: Floats
    missing: Floats

    @property
    def whole(self) -> Floats:
        return self.known + self.missing


def count_shares(rows: FewLabels, groups: Integers | None = None, level: float = 0.95) -> Floats:
    """3 × groups × classes: the shares, and the low and high ends of their intervals. Each group has some weight."""
    found = []
    for members, population in populations(rows, groups):
        totals = draw_table(population, np.zeros(len(members), int), None, level).whole[:, 0]
        found.append(with_interval(totals / totals.sum(1, keepdims=True), level))
    return np.stack(found, axis=1)


def populations(
    rows: FewLabels, groups: Integers | None = None, periods: Integers | None = None
) -> Iterator[tuple[Integers, Population]]:
    """Each group's rows that have weight. Groups borrow from each other's labels as far as they prove alike."""
    logits = rows.logits(rows.fitted_floor())
    labels, weights = rows.labels, rows.weights / rows.weights.max()
    groups = np.zeros(len(labels), int) if groups is None else groups
    members = rows_by_code(groups, int(groups.max()) + 1)
    strata = strata_of(weights, groups if periods is None else periods)
    missing, known = (np.bincount(strata, side & (weights > 0)) + 0.5 for side in (labels < 0, labels >= 0))
    reach = weights * (missing / known)[strata]
    for group, belief in zip(members, group_beliefs(logits, labels, reach, members, cautious=True), strict=True):
        own = group[weights[group] > 0]
        probs = np.maximum(corrected(logits.take(own, 1), belief.mean), LEAST_PROBABILITY)
        yield own, Population(probs, labels[own], weights[own], strata[own], reach[own])


def draw_sums(
    population: Population, tally: Tally, kinds: Integers, directions: Directions | None, level: float
) -> Drawn:
    """Every kind of row is drawn, however few it has. The sums move most along the `directions`."""
    probs, labels, weights, _, reach = population
    seen, unseen = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
    known = tally(seen, (labels[seen] == np.arange(len(probs))[:, None]) * weights[seen])
    if not len(unseen):
        return Drawn(known, np.zeros((2, *known.shape)))
    rng, count = random_stream(0, "labels"), max(LEAST_DRAWS, round(2 * DRAWS_IN_A_TAIL / (1 - level)))
    departures = Departures(population, directions)
    likely, points = departures.fitted(count, rng)

    masses = probs.take(unseen, 1) * weights[unseen]
    rows, sampled = _sample(unseen, masses, kinds, max(ESTIMATE_ROWS, len(seen)))
    (moved,) = departed(np.log(sampled), departures.features(rows), likely[None])
    likeliest = moved.clip(LEAST_PROBABILITY) * sampled.sum(0)
    expected = tally(unseen, masses) + tally(rows, likeliest - sampled)

    size = max(min(20 * len(probs) + len(seen) // 4, DRAWN_ROWS), 3 * (int(kinds.max()) + 1))
    rows, sampled = _sample(rows, likeliest, kinds, size)
    features, stands_for = departures.features(rows), sampled.sum(0)
    trials = (stands_for / weights[rows] + 1e-6).clip(1, 1e15).astype(np.int64)
    surprises, remaining = _surprises(labels[seen], len(probs), count, rng)
    # The say that one more label would have in each row, if its class lay anywhere, or else where it is predicted.
    # It is greater in heavy rows, which a few labels may all miss.
    reaches = np.broadcast_to(reach, probs.shape), reach * probs
    says = np.array([each[:, rows] / (each[:, rows] + each[:, seen].sum(1, keepdims=True)) for each in reaches])
    sums = [tally(rows, sampled)]
    for span in spans(count, sampled.size, least=1):
        chances = departed(np.log(sampled), features, points[span] - likely)
        chances = (chances + surprises[span] * says[np.arange(count)[span] % 2]) * remaining[span] + 1e-300
        chances /= chances.sum(1, keepdims=True)
        sums.extend(tally(rows, rng.multinomial(trials, chances.mT).mT * (stands_for / trials)))
    return Drawn(known, (np.array(sums) + (expected - sums[0])).clip(0))


def draw_table(population: Population, kinds: Integers, directions: Directions | None, level: float) -> Drawn:
    """The weight of each kind of row in each class."""
    count = int(kinds.max()) + 1
    drawn = draw_sums(population, lambda rows, masses: _by_kind(masses, kinds[rows], count), kinds, directions, level)
    # Rounding must not bring back a class that has no rows.
    drawn.missing[drawn.missing < 1e-11 * drawn.missing.sum(-1, keepdims=True)] = 0
    return drawn


def with_interval(stack: Floats, level: float) -> Floats:
    """From a quantity as expected and then in each draw: its estimate, and the low and high ends of its interval.

    Draws in which it is undefined (NaN) are left out.
    """
    estimate, draws = stack[0], np.sort(stack[1:], axis=0)
    last = np.maximum((~np.isnan(draws)).sum(0, keepdims=True) - 1, 0)
    tail = (last * (1 - level) / 2).astype(int)
    low, high = (np.take_along_axis(draws, place, 0)[0] for place in (tail, last - tail))
    return np.array([estimate, np.minimum(low, estimate), np.maximum(high, estimate)])


def _by_kind(masses: Floats, kinds: Integers, count: int) -> Floats:
    """Kinds × classes, or a stack of those."""
    if masses.ndim == 2:
        return np.column_stack([np.bincount(kinds, own, count) for own in masses]).astype(float)
    return (masses @ (kinds[:, None] == np.arange(count)).astype(float)).mT


def _sample(rows: Integers, masses: Floats, kinds: Integers, size: int) -> tuple[Integers, Floats]:
    """Some of the rows, and the k×m weights that they stand for, which keep the sum of each kind and class."""
    if len(rows) <= size:
        return rows, masses
    weights, kinds = masses.sum(0), kinds[rows]
    doubt = masses * (1 - masses / weights) + 1e-300
    within_kind = weights / np.bincount(kinds, weights)[kinds]
    # Heavy rows, each class's doubtful rows and each kind get their part, however few they are.
    chances = np.mean([part / part.sum() for part in (weights, (1 / doubt.sum(1)) @ doubt, within_kind)], axis=0)
    # Evenly through the rows in the order of their predictions, so that the order of the input does not matter.
    order = (kinds * len(masses) + masses.argmax(0) + masses.max(0) / weights).argsort()
    picks = order[np.searchsorted(chances[order].cumsum(), (np.arange(size) + 0.5) / size)]
    firsts = np.flatnonzero(np.diff(picks, prepend=-1))
    picks, times = picks[firsts], np.diff(firsts, append=size)
    sampled, count = masses[:, picks] * times / chances[picks], int(kinds.max()) + 1
    whole, part = _by_kind(masses, kinds, count), _by_kind(sampled, kinds[picks], count)
    return rows[picks], sampled * (whole[kinds[picks]] / part[kinds[picks]]).T


def _surprises(labels: Integers, classes: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """What a few labels cannot rule out. For each draw and class: a part of a label to add, and a factor."""
    shape, shown = (count, classes, 1), np.bincount(labels, minlength=classes)[:, None]
    parts = rng.gamma(np.where(shown, SURPRISE, UNSEEN_SURPRISE) * min(1, 4 / classes), size=shape)
    dwindles = (rng.random((count, 1, 1)) < DWINDLING) & (rng.random(shape) < max(2 / classes, LEAST_TURN))
    # This factor takes one label off the class's count, as Clopper and Pearson's lower bound does.
    # A class with none is gone half the time, and otherwise has a few rows.
    chance = rng.random(shape)
    factors = np.where(shown, chance ** (1 / shown.clip(1)), (2 * chance - 1).clip(0) ** 3)
    return np.where(dwindles, 0, parts), np.where(dwindles, factors, 1)
