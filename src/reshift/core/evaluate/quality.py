"""How well labelled predictions rank, and how well their probabilities match what happened."""

from statistics import NormalDist

import numpy as np

from reshift.core.arrays import Floats, Integers

BINS = 10
LEVEL = 0.95
# Of the normal distribution, for an interval at the usual level.
QUANTILE = NormalDist().inv_cdf((1 + LEVEL) / 2)


def wilson_interval(shares: Floats, rows: Floats | float, level: float = LEVEL) -> tuple[Floats, Floats]:
    """Of shares among so many rows. It stays inside [0, 1]."""
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / rows
    reach = np.sqrt(pull * np.maximum(shares * (1 - shares), 0) + pull**2 / 4)
    return (shares + pull / 2 - reach) / (1 + pull), (shares + pull / 2 + reach) / (1 + pull)


def percentile_interval(shares: Floats, level: float) -> tuple[Floats, Floats]:
    """From a row of shares for each resample. One that failed (NaN) counts as 0 for one end, and 1 for the other."""
    tail = (1 - level) / 2
    low = np.quantile(np.nan_to_num(shares, nan=0), tail, axis=0, method="weibull")
    return low, np.quantile(np.nan_to_num(shares, nan=1), 1 - tail, axis=0, method="weibull")


def auc(probs: Floats, labels: Integers, weights: Floats) -> float | None:
    """The mean over classes of each one's AUC against the rest. None if the labels hold only one class."""
    present = np.flatnonzero(np.bincount(labels, weights))
    if len(present) < 2:
        return None
    classes = [1] if probs.shape[1] == 2 else present
    return float(np.mean([_auc_of_scores(probs[:, each], labels == each, weights) for each in classes]))


def _auc_of_scores(scores: Floats, is_own: Floats, weights: Floats) -> float:
    """How often a row of the class outranks another row. A tie counts half."""
    order = scores.argsort()
    starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf))
    own, others = (np.add.reduceat((weights * side)[order], starts) for side in (is_own, ~is_own))
    return float(own @ (others.cumsum() - others / 2) / (own.sum() * others.sum()))


class Reliability:
    """Sums by tenths of probability: of the second of two classes, or else of each row's likeliest class."""

    def __init__(self) -> None:
        self.rows, self._weight, self._predicted, self._observed = np.zeros((4, BINS))

    def add(self, probs: Floats, labels: Integers, weights: Floats) -> None:
        chosen = np.ones(len(probs), int) if probs.shape[1] == 2 else probs.argmax(1)
        predicted = probs[np.arange(len(probs)), chosen]
        bins = (predicted * BINS).astype(int).clip(0, BINS - 1)
        self.rows += np.bincount(bins, weights > 0, BINS)
        self._weight += np.bincount(bins, weights, BINS)
        self._predicted += np.bincount(bins, weights * predicted, BINS)
        self._observed += np.bincount(bins, weights * (labels == chosen), BINS)

    def points(self) -> tuple[Floats, Floats, Floats]:
        """For each tenth that has rows: the mean probability, how often the class came true, and the rows."""
        used = self._weight > 0
        return self._predicted[used] / self._weight[used], self._observed[used] / self._weight[used], self.rows[used]
