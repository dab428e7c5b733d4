"""What adjustment to the true shares does to accuracy and AUC."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers
from reshift.studies.robustness.trial import Adjustable, sampled_sets
from reshift.studies.thesis.columns import IDENTITY

if TYPE_CHECKING:
    from reshift.settings import Settings
    from reshift.storage.folds import Dataset

COLUMNS = [*IDENTITY, "task", "metric", "adjuster", "before", "change", "failure"]


def accuracy(probs: Floats, labels: Integers) -> float:
    return float(np.mean(probs.argmax(0) == labels))


def auc(probs: Floats, labels: Integers) -> float:
    """One class against the rest, averaged over the classes that have rows. NaN if only one has."""
    areas = []
    for label in np.unique(labels):
        # Rounded, or adjustment's rounding noise would break ties between equal scores.
        scores = probs[label].round(12)
        inside, outside = scores[labels == label], np.sort(scores[labels != label])
        beaten = outside.searchsorted(inside, "left") + outside.searchsorted(inside, "right")
        areas.append(beaten.mean() / (2 * len(outside)) if len(outside) else np.nan)
    return float(np.mean(areas))


def ranking(dataset: Dataset, sets: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    rows = []
    for identity, _, shifted, _ in sampled_sets(dataset, sets, settings):
        original, shares = Adjustable(shifted.probs), shifted.shares
        adjusted = {
            "PPA": original.ppa(shares, shifted.fold.old_shares),
            "BGA-Brier": original.bga("brier", shares),
            "BGA-log": original.bga("log_loss", shares),
        }
        for metric, measure in (("accuracy", accuracy), ("AUC", auc)):
            before = measure(shifted.probs, shifted.labels)
            facts = identity | {
                "task": "two classes" if len(shares) == 2 else "more classes",
                "metric": metric,
                "before": before,
            }
            facts["failure"] = "only one class has rows" if np.isnan(before) else ""
            rows += [
                facts | {"adjuster": name, "change": measure(probs, shifted.labels) - before}
                for name, probs in adjusted.items()
            ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"before": float, "change": float})
