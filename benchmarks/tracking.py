"""The cost of tracking many periods beside one recalibration of the same rows, and of assessing beside counting."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import reshift
from benchmarks.timing import Options, Result, seconds
from reshift.core.arrays import softmax

ROWS, PERIODS = 1_000_000, 100


def against_one_recalibration(options: Options) -> Iterator[Result]:
    rng = np.random.default_rng(0)
    period = rng.integers(PERIODS, size=ROWS)
    for classes, delay, delays in (2, 1, "one delay"), (10, 1, "one delay"), (2, rng.integers(1, 5, ROWS), "4 delays"):
        logits = 1.5 * rng.normal(size=(ROWS, classes))
        drift = 0.1 * rng.normal(size=(PERIODS, classes)).cumsum(0)
        labels = (logits + drift[period] + rng.gumbel(size=logits.shape)).argmax(1)
        probs = softmax(logits)
        tracking = partial(reshift.track, probs, labels, period=period, delay=delay)
        gain = tracking().gain
        assert gain is not None and gain.low > 0
        ours, theirs = seconds(tracking, partial(reshift.recalibrate, probs, labels), rounds=3)
        yield Result(
            f"`track`, {ROWS:,}×{classes} in {PERIODS} periods, {delays}", "one `recalibrate`", ours, theirs, 1 / 10
        )


def assess_against_count(options: Options) -> Iterator[Result]:
    rng = np.random.default_rng(0)
    for classes, choice in (2, {}), (2, {"precision": 0.8}), (10, {}):
        logits = 1.5 * rng.normal(size=(ROWS, classes))
        labels = np.where(np.arange(ROWS) < 100, (logits + rng.gumbel(size=logits.shape)).argmax(1), np.nan)
        probs = softmax(logits)
        assessing, counting = partial(reshift.assess, probs, labels, **choice), partial(reshift.count, probs, labels)
        ours, theirs = seconds(assessing, counting, rounds=3)
        yield Result(
            f"`assess`, {ROWS:,}×{classes}{', by precision' if choice else ''}", "`count`", ours, theirs, 1 / 2
        )
