"""Real predictions, resampled to any size: a network's output on MNIST digits that it has not seen."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, class_shares, one_hot, softmax
from reshift.core.seeds import random_stream
from reshift.studies.label_shift.data.digits import train_networks
from reshift.studies.label_shift.settings import Network

SEED = 0
CLIP = 1e-5


class Problem(NamedTuple):
    probs: Floats
    labels: Integers
    # The labels' own shares.
    prior: Floats


@cache
def digit_pool() -> tuple[Floats, Integers]:
    pools = train_networks(Network(split=(1000, 3999, 1), hidden_units=256, epochs=100), 1, SEED)
    return softmax(pools.valid_logits[0]), pools.valid_labels


def problem(rows: int, classes: int, *, shifted: bool = True, draw: int = 0) -> Problem:
    """Up to 10 classes are single digits. 100 and 1,000 are numbers of two and three digits, read one by one."""
    rng = random_stream(SEED, "benchmark", classes, shifted, draw)
    base, places = min(classes, 10), max(round(np.log10(classes)), 1)
    pool, digits = digit_pool()
    probs, labels = np.ones((rows, 1)), np.zeros(rows, int)
    for _ in range(places):
        shares = np.append(rng.dirichlet(np.full(base, 2.0)) if shifted else np.ones(base), np.zeros(10 - base))
        chance = (shares / np.bincount(digits))[digits]
        drawn = rng.spawn(1)[0].choice(len(digits), rows, p=chance / chance.sum())
        probs = (probs[:, :, None] * pool[drawn, None, :base]).reshape(rows, -1)
        labels = labels * base + digits[drawn]
    probs = np.maximum(probs / probs.sum(1, keepdims=True), CLIP / base ** (places - 1))
    prior = np.maximum(class_shares(labels, classes), 1e-6)
    return Problem(probs / probs.sum(1, keepdims=True), labels, prior / prior.sum())


def long_tailed(rows: int, classes: int, *, shifted: bool = True, sharpness: float = 2.0) -> Problem:
    """A simulated classifier for even shares, which a sharpness of 3 calibrates. New shares fall as 1 / rank."""
    rng = random_stream(SEED, "long tail", classes, shifted)
    prior = 1 / np.arange(1.0, classes + 1) if shifted else np.ones(classes)
    prior /= prior.sum()
    labels = rng.choice(classes, rows, p=prior) if shifted else np.arange(rows) % classes
    evidence = rng.normal(size=(rows, classes))
    evidence[np.arange(rows), labels] += 3
    return Problem(softmax(sharpness * evidence), labels, prior)


def grouped(rows: int, classes: int, counts: Sequence[int]) -> tuple[Floats, list[Integers], list[Floats]]:
    """Predictions; and for each grouping each row's group, and the G×k totals.

    Groups lean toward some classes and go together, as states and races do. The totals are those of soft labels.
    """
    probs, labels, _ = problem(rows, classes)
    rng = random_stream(SEED, "groups", *counts)
    hidden = rng.normal(size=rows) + rng.normal(size=classes)[labels]
    truth = 0.98 * one_hot(labels, classes) + 0.02 / classes
    codes, totals = [], []
    for count in counts:
        ranks = (hidden + 2 * rng.normal(size=rows)).argsort().argsort()
        codes.append(ranks * count // rows)
        totals.append(group_means(truth, codes[-1]))
    return probs, codes, totals


def group_means(values: Floats, codes: Integers, weights: Floats | float = 1.0) -> Floats:
    sums = np.column_stack([np.bincount(codes, weights * column) for column in values.T])
    return sums / sums.sum(1, keepdims=True)
