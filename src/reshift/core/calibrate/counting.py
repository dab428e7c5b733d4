"""The class shares of some rows, from the labels of a random few and the predictions for the others."""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code
from reshift.core.blocks import spans
from reshift.core.calibrate.posterior import Belief, corrected
from reshift.core.calibrate.recalibrating import floor_given, group_beliefs, logits_of
from reshift.core.seeds import random_stream

DRAWS = 2_000
# How a draw moves the shares is worked out on about this many rows, or on five for each class.
SAMPLE_ROWS = 150


@dataclass(frozen=True)
class Counted:
    """Each is G×k, with one row if there are no groups."""

    shares: Floats
    low: Floats
    high: Floats


def count_shares(
    values: Floats,
    labels: Integers,
    weights: Floats | None = None,
    codes: Integers | None = None,
    *,
    level: float = 0.95,
    logits: bool = False,
) -> Counted:
    """From n×k predictions, and labels that are −1 where they are not known. Each group has some weight."""
    columns = logits_of(values, floor_given(values, labels, weights, logits), logits)
    members = [np.arange(len(labels))] if codes is None else rows_by_code(codes, int(codes.max()) + 1)
    beliefs = group_beliefs(columns, labels, weights, members, cautious=True)
    weights = np.ones(len(labels)) if weights is None else weights
    found = [
        _count(belief, columns.take(rows, 1), labels[rows], weights[rows], level)
        for rows, belief in zip(members, beliefs, strict=True)
    ]
    return Counted(*np.stack(found, axis=1))


def _count(belief: Belief, logits: Floats, labels: Integers, weights: Floats, level: float) -> Floats:
    """3×k: the shares, and the ends of their intervals."""
    weights, known = weights / weights.sum(), labels >= 0
    seen = np.bincount(labels[known], weights[known], len(logits))
    unseen = ~known & (weights > 0)
    if not unseen.any():
        return np.array([seen, seen, seen])
    rest = weights[unseen].sum()
    expected, draws = _unseen_shares(belief, logits.compress(unseen, axis=1), weights[unseen] / rest)
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return seen + rest * np.array([expected, np.minimum(low, expected), np.maximum(high, expected)])


def _unseen_shares(belief: Belief, logits: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The expected shares of rows without labels, and draws of what they are. The weights sum to 1."""
    rng, classes = random_stream(0, "count"), len(logits)
    probs = corrected(logits, belief.mean)
    expected = probs @ weights
    rows, stands_for = _sample(probs, weights, max(SAMPLE_ROWS, 5 * classes))
    sampled, points = logits.take(rows, 1), belief.draws(DRAWS, rng)
    means, variances = np.empty((2, DRAWS, classes))
    for span in spans(DRAWS, sampled.size, least=1):
        drawn = corrected(sampled, points[span])
        means[span] = drawn @ stands_for
        variances[span] = (drawn * (1 - drawn)) @ (stands_for * weights[rows])
    means = (means + expected - probs[:, rows] @ stands_for).clip(0, 1)
    # The labels themselves fall by chance: a binomial with their mean and variance.
    trials = np.rint(means * (1 - means) / np.maximum(variances, 1e-18)).clip(1, 1e15).astype(np.int64)
    return expected, rng.binomial(trials, means) / trials


def _sample(probs: Floats, weights: Floats, size: int) -> tuple[Integers, Floats]:
    """Rows, and the weight that each stands for. Every class's doubtful rows get their share, however few they are."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    doubt = probs * (1 - probs) * weights
    chances = weights + (doubt / np.maximum(doubt.sum(1, keepdims=True), 1e-300)).mean(0)
    chances /= chances.sum()
    # Evenly through the rows in the order of their predictions, so that the order of the input does not matter.
    order = (probs.argmax(0) + probs.max(0)).argsort()
    rows = order[np.searchsorted(chances[order].cumsum(), (np.arange(size) + 0.5) / size)]
    return rows, weights[rows] / (size * chances[rows])
