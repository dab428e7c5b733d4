"""With a few labelled rows from after the shift: adjust to their class shares, or recalibrate on them?"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reshift.core.calibrators import CALIBRATIONS
from reshift.studies.robustness.trial import Adjustable, mean_loss, sampled_sets
from reshift.studies.thesis.columns import IDENTITY

if TYPE_CHECKING:
    from reshift.settings import Settings
    from reshift.storage.folds import Dataset

COLUMNS = [*IDENTITY, "loss", "labelled", "adjuster", "reduction", "failure"]


def labelled_rows(dataset: Dataset, sets: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Every count of labelled rows is scored on the same sets, and on the same other rows of them."""
    study, rows = settings.robustness, []
    most = max(study.labelled_rows)
    for identity, losses, shifted, rng in sampled_sets(
        dataset, sets[sets["n"] >= most + settings.filters.min_rows], settings
    ):
        known, others = np.split(rng.permutation(len(shifted.labels)), [most])
        scored, labels, classes = (
            Adjustable(shifted.probs.take(others, 1)),
            shifted.labels[others],
            len(shifted.probs),
        )
        for count in study.labelled_rows:
            seen = known[:count]
            # Both sides get half a row of each class, or ten rows would often give shares of 0 and infinite slopes.
            smoothing = classes / 2 / (count + classes / 2)
            shares = (1 - smoothing) * np.bincount(
                shifted.labels[seen], minlength=classes
            ) / count + smoothing / classes
            tolerance = study.standard_errors * np.sqrt(shares * (1 - shares) * (1 / count + 1 / len(others)))
            scaling = CALIBRATIONS["bcts"].fit(
                np.log(shifted.probs[:, seen]), shifted.labels[seen], smoothing=smoothing
            )
            for loss in losses:
                adjusted = {
                    "PPA": scored.ppa(shares, shifted.fold.old_shares),
                    "BGA": scored.bga(loss, shares),
                    "safe BGA": scored.safe(loss, shares, tolerance),
                    "recalibration": np.maximum(scaling.apply(np.log(scored.probs)), 1e-300),
                }
                before = mean_loss(loss, scored.probs, labels)
                point = identity | {"loss": loss, "labelled": count, "failure": ""}
                rows += [
                    point | {"adjuster": adjuster, "reduction": 1 - mean_loss(loss, probs, labels) / before}
                    for adjuster, probs in adjusted.items()
                ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"reduction": float})
