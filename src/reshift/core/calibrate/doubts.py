"""Signs that labels are not what recalibration takes them for: the true classes of random rows."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, softmax
from reshift.core.calibrate.posterior import Labelled, worth_of
from reshift.core.calibrate.recalibrating import floor_for, logits_of
from reshift.core.seeds import random_stream

# How often each test doubts sound labels.
LEVEL = 0.001
LEAST_ROWS = 10
SAMPLE_CELLS = 200_000


def doubts(
    values: Floats,
    labels: Integers,
    weights: Floats | None,
    strata: Integers | None,
    names: Sequence[object],
    *,
    logits: bool = False,
) -> list[str]:
    """Warnings about n×k predictions' labels. Each stratum, a group or a period, may be labelled at its own rate."""
    weights = np.ones(len(labels)) if weights is None else weights
    strata = np.zeros(len(labels), int) if strata is None else strata
    floor, known, found = floor_for(values, logits), labels >= 0, []
    partly = _in_partly_labelled(known, weights, strata)
    if partly.any():
        # A sample of the unlabelled rows says as much as all of them.
        rate = min(1.0, max(SAMPLE_CELLS / values.shape[1], (partly & known).sum()) / (partly & ~known).sum())
        rows = np.flatnonzero(partly & (known | (random_stream(0, "doubts").random(len(known)) < rate)))
        probs = softmax(logits_of(values[rows], floor), axis=0)
        shares = np.average(probs, axis=1, weights=np.where(known[rows], rate, 1))
        sign = _all_alike(shares, labels[partly & known], names)
        sign = sign or _unlike_the_rest(probs, known[rows], weights[rows], strata[rows], names)
        if sign:
            found.append(
                f"the labelled rows do not look chosen at random: {sign}. Labels that were chosen by their outcome "
                "teach the wrong shares. If a blank label stands for a class, fill it in; or else label random rows"
            )
    if _contradict(Labelled.among(logits_of(values[known], floor), labels[known], weights[known])):
        found.append(
            "the labels contradict the predictions, and a correction can only flatten them, not reverse them; "
            "check that the labels name the classes as the columns do"
        )
    return found


def doubts_of_delays(
    labels: Integers, weights: Floats, periods: Integers, delays: Integers, names: Sequence[object]
) -> list[str]:
    """The first labels of a period are a random few only if a label's delay does not depend on its class."""
    known = (labels >= 0) & (weights > 0)
    if np.ptp(delays[known]) == 0:
        return []
    labels, periods = labels[known], periods[known]
    counts = np.bincount(periods).clip(1)

    def centred(values: Floats) -> Floats:
        return values - (np.bincount(periods, values) / counts)[periods]

    lateness = centred(_mid_ranks(delays[known]))
    scores = np.zeros(len(names))
    for column in range(len(names)):
        own = centred(labels == column)
        terms = own * lateness
        # Either variance alone is too small where a class or a delay is rare.
        if_shuffled = np.bincount(periods, own**2) @ (np.bincount(periods, lateness**2) / (counts - 1).clip(1))
        scores[column] = terms.sum() / np.sqrt(max(terms @ terms, if_shuffled, 1e-6))
    column = int(np.abs(scores).argmax() if len(names) > 2 else 1)
    if abs(scores[column]) < NormalDist().inv_cdf(1 - LEVEL / len(names) / 2):
        return []
    return [
        f"labels of {names[column]!r} come {'later' if scores[column] > 0 else 'sooner'} than the others, so a "
        "period's first labels teach the wrong shares; give all rows the delay by which every label has come"
    ]


def _mid_ranks(values: Floats) -> Floats:
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (ties.cumsum() - ties / 2)[places]


def _in_partly_labelled(known: Booleans, weights: Floats, strata: Integers) -> Booleans:
    counted = weights > 0
    labelled, unlabelled = (np.bincount(strata, counted & side) for side in (known, ~known))
    return counted & ((labelled > 0) & (unlabelled > 0))[strata]


def _all_alike(shares: Floats, known: Integers, names: Sequence[object]) -> str | None:
    only = known[0]
    if len(known) < LEAST_ROWS or (known != only).any():
        return None
    # A run of a class that the model finds common is no surprise, even where it has grown commoner.
    share = float(shares[only])
    if share > 0.75 or share ** len(known) > LEVEL**2:
        return None
    return f"all {len(known):,} labels are {names[only]!r}, which the predictions give a share of {share:.2f}"


def _unlike_the_rest(
    probs: Floats, known: Booleans, weights: Floats, strata: Integers, names: Sequence[object]
) -> str | None:
    """A random choice of rows cannot depend on their predictions. Ranks keep the test's level for rare classes."""
    if min(known.sum(), (~known).sum()) < LEAST_ROWS:
        return None
    worth = worth_of(weights)
    totals = np.bincount(strata, worth).clip(1e-300)
    rate = (np.bincount(strata, worth * known) / totals)[strata]
    scores = np.zeros(len(probs))
    for column, own in enumerate(probs):
        ranks = _mid_ranks(own)
        terms = worth * (ranks - (np.bincount(strata, worth * ranks) / totals)[strata])
        scores[column] = terms[known].sum() / np.sqrt(max(terms**2 @ (rate * (1 - rate)), 1e-6))
    column = int(scores.argmax())
    if scores[column] < NormalDist().inv_cdf(1 - LEVEL / len(probs)):
        return None
    inside, outside = (np.average(probs[column, side], weights=weights[side]) for side in (known, ~known))
    return f"their mean prediction for {names[column]!r} is {inside:.3g}, and that of the others {outside:.3g}"


def _contradict(labelled: Labelled) -> bool:
    """Whether rows score lower for their own label than they would for labels that were dealt at random."""
    if len(labelled) < LEAST_ROWS:
        return False
    logits, labels, weights = labelled.logits, labelled.labels, labelled.weights
    shares = np.bincount(labels, weights, len(logits)) / weights.sum()
    means = logits @ weights / weights.sum()
    terms = weights * (logits[labels, np.arange(len(labels))] - shares @ logits - means[labels] + shares @ means)
    return bool(terms.sum() < NormalDist().inv_cdf(LEVEL) * np.sqrt(terms @ terms) - 1e-9)
