"""Signs that labels are not what recalibration takes them for: the true classes of random rows."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, softmax
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.posterior import Labelled
from reshift.core.errors import InputError
from reshift.core.seeds import random_stream

# How often each test doubts sound labels. Together they stay under one in a thousand.
LEVEL = 0.0002
# A commoner class may really have taken over, so a run of it is no sign.
UNCOMMON = 1 / 3
# The share of each class's labels that tracking waits for.
NEARLY_ALL = 0.97
LEAST_ROWS = 10
SAMPLE_CELLS = 200_000
VOUCH = "pass trust_labels=True (--trust-labels)"


def refuse_misleading(rows: FewLabels, strata: Integers, names: Sequence[object]) -> None:
    """Each stratum, such as a period, may be labelled at its own rate."""
    floor = rows.plain_floor()
    known, counted = rows.known, rows.weights > 0
    labelled, unlabelled = (np.bincount(strata, counted & side) > 0 for side in (known, ~known))
    partly = counted & (labelled & unlabelled)[strata]
    if partly.any():
        # A sample of the unlabelled rows says as much as all of them.
        rate = min(1.0, max(SAMPLE_CELLS / rows.classes, (partly & known).sum()) / (partly & ~known).sum())
        some = np.flatnonzero(partly & (known | (random_stream(0, "doubts").random(len(known)) < rate)))
        probs = softmax(rows.take(some).logits(floor), axis=0)
        shares = np.average(probs, axis=1, weights=np.where(known[some], rate, 1))
        sign = _all_alike(shares, rows.labels[partly & known], names)
        sign = sign or _unlike_the_rest(probs, known[some], strata[some], names)
        if sign:
            raise InputError(
                f"labels: the labelled rows do not look chosen at random: {sign}. Label random rows, or fill in the "
                "blanks if they stand for a class; if the rows were chosen at random or by their predictions alone, "
                f"{VOUCH}"
            )
    if _contradict(rows.take(known).labelled(floor)):
        raise InputError(
            "labels: the labels contradict the predictions. Check that they name the classes as the columns do; "
            f"if the model really has turned wrong, {VOUCH}"
        )


def wait_for(rows: FewLabels, periods: Integers, delays: Integers) -> tuple[int, int] | None:
    """How many periods all labels are held back, and the class whose labels come latest.

    The first labels of a period are a random few only if a label's delay does not depend on its class.
    """
    known = rows.known
    if np.ptp(delays[known]) == 0:
        return None
    labels, periods, delays = rows.labels[known], periods[known], delays[known]
    classes, counts = np.unique(labels), np.bincount(periods)
    lateness = _centred(_mid_ranks(delays), periods)
    scores = np.zeros(len(classes))
    for place, column in enumerate(classes):
        own = _centred(labels == column, periods)
        terms = own * lateness
        # Either variance alone is too small where a class or a delay is rare.
        if_shuffled = np.bincount(periods, own**2) @ (np.bincount(periods, lateness**2) / (counts - 1).clip(1))
        scores[place] = terms.sum() / np.sqrt(max(terms @ terms, if_shuffled, 1e-6))
    if np.abs(scores).max() < NormalDist().inv_cdf(1 - LEVEL / len(classes)):
        return None
    return max(_nearly_all(delays[labels == column]) for column in classes), int(classes[scores.argmax()])


def _nearly_all(delays: Integers) -> int:
    """The delay by which they have come. However few they are, the latest one is not waited for."""
    stragglers = max(int((1 - NEARLY_ALL) * len(delays)), 1)
    return int(np.sort(delays)[:-stragglers].max(initial=0))


def _mid_ranks(values: Floats) -> Floats:
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (ties.cumsum() - ties / 2)[places]


def _centred(values: Floats, strata: Integers) -> Floats:
    """Less the mean of their stratum."""
    return values - (np.bincount(strata, values) / np.bincount(strata).clip(1))[strata]


def _all_alike(shares: Floats, known: Integers, names: Sequence[object]) -> str | None:
    only = known[0]
    if len(known) < LEAST_ROWS or (known != only).any():
        return None
    share = float(shares[only])
    if share > UNCOMMON or share ** len(known) > LEVEL**2:
        return None
    return f"all {len(known):,} labels are {names[only]!r}, which the predictions give a share of {share:.2f}"


def _unlike_the_rest(probs: Floats, known: Booleans, strata: Integers, names: Sequence[object]) -> str | None:
    """A random choice of rows cannot depend on their predictions. Ranks keep the test's level for rare classes."""
    if min(known.sum(), (~known).sum()) < LEAST_ROWS:
        return None
    sizes = np.bincount(strata)[strata]
    rate, limit = np.bincount(strata, known)[strata] / sizes, NormalDist().inv_cdf(1 - LEVEL / len(probs))
    variances = rate * (1 - rate) * sizes / (sizes - 1).clip(1)
    scores = np.zeros(len(probs))
    for column, own in enumerate(probs):
        terms = _centred(_mid_ranks(own), strata)
        terms /= np.sqrt(max(terms**2 @ variances, 1e-6))
        # Many ties skew the sum, and chance then takes it further (Cornish and Fisher).
        skewness = (terms**2 * terms) @ (variances * (1 - 2 * rate))
        scores[column] = terms[known].sum() - max(skewness, 0) * (limit**2 - 1) / 6
    column = int(scores.argmax())
    if scores[column] < limit:
        return None
    inside, outside = probs[column, known].mean(), probs[column, ~known].mean()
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
