"""A target's class shares from a few random labels: `count`, beside Wilson's interval and PPI++.

The truth is the share among the target's own rows, so both rivals allow for the rows that are already labelled.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares, one_hot
from reshift.core.calibrate.counting import count_shares
from reshift.core.evaluate.bootstrap import LEVEL
from reshift.core.evaluate.quality import QUANTILE, wilson_interval
from reshift.studies.natural.data.stored import NaturalDataset
from reshift.studies.natural.names import COUNT, PPI, WILSON
from reshift.studies.natural.situation import TARGET
from reshift.studies.natural.targets import targets_of

if TYPE_CHECKING:
    from reshift.studies.natural.settings import Natural

# With fewer labels the rivals' intervals are no test, and with more, every way does about as well.
MIN_LABELS, MAX_LABELS = 30, 100
TYPES = dict.fromkeys([*TARGET, "method"], str) | {"labelled": int, "error": float, "width": float, "covered": float}


def _effective_labels(rows: int, labels: int) -> float:
    return labels * (rows - 1) / (rows - labels)


def wilson(probs: Floats, labels: Integers) -> Floats:
    """From n×k predictions and the labels of the first rows, 3×k: the shares, and the ends of their intervals."""
    shares = class_shares(labels, probs.shape[1])
    return np.array([shares, *wilson_interval(shares, _effective_labels(len(probs), len(labels)))])


def prediction_powered(probs: Floats, labels: Integers) -> Floats:
    """PPI++ (Angelopoulos et al. 2023): the labels' shares, less a tuned part of how their predictions stray."""
    outcomes, own = one_hot(labels, probs.shape[1]), probs[: len(labels)]
    covariances = ((outcomes - outcomes.mean(0)) * own).mean(0)
    trust = (covariances / np.maximum(probs.var(0), 1e-12)).clip(0, 1)
    residuals = outcomes - trust * own
    shares = residuals.mean(0) + trust * probs.mean(0)
    reach = QUANTILE * residuals.std(0, ddof=1) / np.sqrt(_effective_labels(len(probs), len(labels)))
    return np.array([shares, shares - reach, shares + reach]).clip(0, 1)


def _posterior(probs: Floats, labels: Integers) -> Floats:
    found = count_shares(probs, np.append(labels, np.full(len(probs) - len(labels), -1)), level=LEVEL)
    return np.vstack([found.shares, found.low, found.high])


COUNTERS: dict[str, Callable[[Floats, Integers], Floats]] = {COUNT: _posterior, WILSON: wilson, PPI: prediction_powered}


def score_counting(dataset: NaturalDataset, settings: Natural, seed: int) -> pd.DataFrame:
    """A row for each target, number of labels and method, with means over the classes."""
    rows = []
    for target in targets_of(dataset, settings, seed):
        truth = class_shares(dataset.labels[target.rows], len(dataset.classes))
        for known, others in (each for each in target.labelled if MIN_LABELS <= len(each.known) <= MAX_LABELS):
            probs = target.model.columns.T[np.append(known, others)]
            for method, counter in COUNTERS.items():
                shares, low, high = counter(probs, dataset.labels[known])
                covered = (low - 1e-12 <= truth) & (truth <= high + 1e-12)
                found = {
                    "error": np.abs(shares - truth).mean(),
                    "width": (high - low).mean(),
                    "covered": covered.mean(),
                }
                rows.append(target.identity | {"method": method, "labelled": len(known)} | found)
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)
