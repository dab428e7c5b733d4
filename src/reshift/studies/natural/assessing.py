"""A model's accuracy, precision, recall and F1 on a target, from a few random labels: `assess`, beside its rivals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.isotonic import IsotonicRegression

from reshift.core.arrays import Floats, Integers, one_hot
from reshift.core.calibrate.assessing import METRICS, assess_decisions
from reshift.core.calibrate.few_labels import FewLabels
from reshift.studies.natural.counting import prediction_powered
from reshift.studies.natural.names import ASSESS, LABELS_ALONE, OLD_CALIBRATION, PPI
from reshift.studies.natural.targets import Predictor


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


def old_calibration(model: Predictor) -> Floats:
    """n×k, after isotonic regression of each class on the validation rows, as in NannyML's CBPE."""
    columns = [
        IsotonicRegression(out_of_bounds="clip").fit(own[model.valid_rows], model.valid_labels == place).predict(own)
        for place, own in enumerate(model.columns)
    ]
    positive = np.maximum(np.column_stack(columns), 1e-12)
    return positive / positive.sum(1, keepdims=True)


def assessed(probs: Floats, labels: Integers, known: int, calibrated: Floats) -> Iterator[dict[str, Any]]:
    """When the first `known` labels are shown. A metric that the target leaves undefined gives no row."""
    outcomes, decisions = one_hot(labels, probs.shape[1]), decisions_of(probs)
    truth = expected_metrics(outcomes, decisions)
    found = assess_decisions(FewLabels.of(probs, np.where(np.arange(len(labels)) < known, labels, -1)))
    estimate, low, high = found.metrics[:, 0]
    estimates = {
        ASSESS: estimate,
        LABELS_ALONE: expected_metrics(outcomes[:known], decisions[:known]),
        PPI: powered_metrics(probs, outcomes[:known], decisions),
        OLD_CALIBRATION: expected_metrics(calibrated, decisions),
    }
    # Errors are compared only where every method has an answer. Coverage is judged everywhere.
    errors = np.abs(np.array(list(estimates.values())) - truth)
    errors[:, np.isnan(errors).any(0)] = np.nan
    for place in np.flatnonzero(np.isfinite(truth)):
        covered = low[place] - 1e-12 <= truth[place] <= high[place] + 1e-12
        for method, error in zip(estimates, errors[:, place], strict=True):
            interval = {"width": high[place] - low[place], "covered": covered} if method == ASSESS else {}
            yield {"quantity": METRICS[place], "method": method, "error": error} | interval
