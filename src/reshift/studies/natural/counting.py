"""A target's class shares from a few random labels: `count`, beside Wilson's interval and PPI++.

The truth is the share among the target's own rows, so both rivals allow for the rows that are already labelled.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers, class_shares, one_hot
from reshift.core.calibrate.counting import count_shares
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.evaluate.quality import QUANTILE, wilson_interval
from reshift.studies.natural.names import COUNT, PPI, SHARE, WILSON


def _effective_labels(rows: int, labels: int) -> float:
    return labels * (rows - 1) / (rows - labels)


def wilson(probs: Floats, labels: Integers) -> Floats:
    """From n×k predictions and the labels of the first rows, 3×k: the shares, and the ends of their intervals."""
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


def counted(probs: Floats, labels: Integers, known: int) -> Iterator[dict[str, Any]]:
    """When the first `known` labels are shown: a row for each method, with means over the classes."""
    truth = class_shares(labels, probs.shape[1])
    found = count_shares(FewLabels.of(probs, np.where(np.arange(len(labels)) < known, labels, -1)))
    answers = {
        COUNT: found[:, 0],
        WILSON: wilson(probs, labels[:known]),
        PPI: prediction_powered(probs, one_hot(labels[:known], probs.shape[1])),
    }
    for method, (shares, low, high) in answers.items():
        covered = (low - 1e-12 <= truth) & (truth <= high + 1e-12)
        errors = {"error": np.abs(shares - truth).mean(), "width": (high - low).mean(), "covered": covered.mean()}
        yield {"quantity": SHARE, "method": method} | errors
