"""The rivals of `count` and `assess`. Predictions are n×k, and the first rows have labels.

The truth is that among the target's own rows, so the intervals allow for the rows that are already labelled.
"""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from reshift.core.arrays import Floats, Integers, class_shares, one_hot
from reshift.core.evaluate.quality import QUANTILE, wilson_interval
from reshift.studies.natural.targets import Model


def _effective_labels(rows: int, labels: int) -> float:
    return labels * (rows - 1) / (rows - labels)


def wilson(probs: Floats, labels: Integers) -> Floats:
    """3×k: the shares, and the ends of their intervals."""
    shares = class_shares(labels, probs.shape[1])
    return np.array([shares, *wilson_interval(shares, _effective_labels(len(probs), len(labels)))])


def prediction_powered(probs: Floats, outcomes: Floats) -> Floats:
    """PPI++ (Angelopoulos et al. 2023): the first rows' means, less a tuned part of how their predictions stray."""
    own = probs[: len(outcomes)]
    covariances = ((outcomes - outcomes.mean(0)) * own).mean(0)
    trust = (covariances / np.maximum(probs.var(0), 1e-12)).clip(0, 1)
    residuals = outcomes - trust * own
    shares = residuals.mean(0) + trust * probs.mean(0)
    reach = QUANTILE * residuals.std(0, ddof=1) / np.sqrt(_effective_labels(len(probs), len(outcomes)))
    return np.array([shares, shares - reach, shares + reach]).clip(0, 1)


def decisions_of(probs: Floats) -> Floats:
    """n×k, with a 1 under each row's decision."""
    chosen = (probs[:, 1] >= 0.5).astype(int) if probs.shape[1] == 2 else probs.argmax(1)
    return one_hot(chosen, probs.shape[1])


def metrics_of(hits: Floats, actual: Floats, decided: Floats) -> Floats:
    """METRICS, from the shares of rows that are rightly decided for each class, in it, and decided for it."""
    chosen = slice(1, None) if len(hits) == 2 else slice(None)

    def mean_ratio(parts: Floats, wholes: Floats) -> float:
        parts, wholes = parts[chosen], wholes[chosen]
        defined = wholes > 0
        return float(np.mean(parts[defined] / wholes[defined])) if defined.any() else np.nan

    ratios = mean_ratio(hits, decided), mean_ratio(hits, actual), mean_ratio(2 * hits, actual + decided)
    return np.clip([hits.sum(), *ratios], 0, 1)


def expected_metrics(outcomes: Floats, decisions: Floats) -> Floats:
    """From n×k outcomes, which are labels or their probabilities."""
    return metrics_of((outcomes * decisions).mean(0), outcomes.mean(0), decisions.mean(0))


def powered_metrics(probs: Floats, outcomes: Floats, decisions: Floats) -> Floats:
    """PPI++ estimates the hits and the misses of each class."""
    hits, misses = (
        prediction_powered(probs * part, outcomes * part[: len(outcomes)])[0] for part in (decisions, 1 - decisions)
    )
    return metrics_of(hits, hits + misses, decisions.mean(0))


def old_calibration(model: Model) -> Floats:
    """After isotonic regression of each class on the validation rows, as in NannyML's CBPE."""
    rows, labels = model.dataset.validation
    isotonic = IsotonicRegression(out_of_bounds="clip")
    columns = [isotonic.fit(own[rows], labels == place).predict(own) for place, own in enumerate(model.columns)]
    positive = np.maximum(np.column_stack(columns), 1e-12)
    return positive / positive.sum(1, keepdims=True)
