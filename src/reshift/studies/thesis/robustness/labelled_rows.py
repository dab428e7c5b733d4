"""With a few labelled rows from after the shift: adjust to their class shares, or recalibrate on them?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import Batch
from reshift.core.arrays import class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.pipeline.folds.stored import Dataset
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.reductions import MATCHING
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.robustness.trial import SAFE, adjusted_by, gains, sampled_sets

COLUMNS = [*IDENTITY, "loss", "labelled", "adjuster", "reduction", "failure"]
RECALIBRATION = "recalibration"


def labelled_rows(dataset: Dataset, sets: pd.DataFrame, settings: Stressing) -> pd.DataFrame:
    """Every count of labelled rows is scored on the same sets, and on the same other rows of them."""
    study, rows = settings.robustness, []
    most = max(study.labelled_rows)
    large = sets[sets["n"] >= most + settings.filters.min_rows]
    for identity, losses, shifted, rng in sampled_sets(dataset, large, settings):
        known, others = np.split(rng.permutation(len(shifted.labels)), [most])
        scored, labels, classes = shifted.columns.take(others, 1), shifted.labels[others], len(shifted.columns)
        for count in study.labelled_rows:
            seen = known[:count]
            # Both sides get half a row of each class, or ten rows would often give shares of 0 and infinite slopes.
            smoothing = classes / 2 / (count + classes / 2)
            shares = (1 - smoothing) * class_shares(shifted.labels[seen], classes) + smoothing / classes
            tolerance = study.standard_errors * np.sqrt(shares * (1 - shares) * (1 / count + 1 / len(others)))
            batch = Batch(scored, shares[None], shifted.fold.old_shares)
            scaling = CALIBRATIONS["bcts"].fit(
                np.log(shifted.columns[:, seen]), shifted.labels[seen], smoothing=smoothing
            )
            for loss in losses:
                adjusted = {key: adjusted_by(key, batch)[0] for key in ("ppa", MATCHING[loss])}
                adjusted[SAFE[loss]] = adjusted_by(SAFE[loss], replace(batch, tolerance=tolerance))[0]
                adjusted[RECALIBRATION] = np.maximum(scaling.calibrated(np.log(scored)), 1e-300)
                point = identity | {"loss": loss, "labelled": count, "failure": ""}
                gained = zip(adjusted, gains(loss, scored, np.array(list(adjusted.values())), labels), strict=True)
                rows += [point | {"adjuster": adjuster, "reduction": gain} for adjuster, gain in gained]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"reduction": float})
