"""What adjustment to the true shares does to accuracy and AUC."""

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import Batch
from reshift.core.arrays import Floats, Integers
from reshift.core.evaluate import quality
from reshift.pipeline.folds.stored import Dataset
from reshift.studies.thesis.columns import IDENTITY, THESIS_ADJUSTERS
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.robustness.trial import adjusted_by, sampled_sets

COLUMNS = [*IDENTITY, "task", "metric", "adjuster", "before", "change", "failure"]


def accuracy(columns: Floats, labels: Integers) -> float:
    return float(np.mean(columns.argmax(0) == labels))


def auc(columns: Floats, labels: Integers) -> float:
    """NaN if only one class has rows."""
    # Rounded, or adjustment's rounding noise would break ties between equal scores.
    area = quality.auc(columns.T.round(12), labels, np.ones(len(labels)))
    return np.nan if area is None else area


def ranking(dataset: Dataset, sets: pd.DataFrame, settings: Stressing) -> pd.DataFrame:
    rows = []
    for identity, _, shifted, _ in sampled_sets(dataset, sets, settings):
        shares = shifted.shares
        batch = Batch(shifted.columns, shares[None], shifted.fold.old_shares)
        adjusted = {key: adjusted_by(key, batch)[0] for key in THESIS_ADJUSTERS}
        for metric, measure in (("accuracy", accuracy), ("AUC", auc)):
            before = measure(shifted.columns, shifted.labels)
            facts = identity | {
                "task": "two classes" if len(shares) == 2 else "more classes",
                "metric": metric,
                "before": before,
            }
            facts["failure"] = "only one class has rows" if np.isnan(before) else ""
            rows += [
                facts | {"adjuster": name, "change": measure(columns, shifted.labels) - before}
                for name, columns in adjusted.items()
            ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"before": float, "change": float})
