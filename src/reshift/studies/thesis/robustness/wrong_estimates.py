"""How much do the adjusters gain and harm when the estimate is wrong, in any direction?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import METHODS, Batch
from reshift.core.arrays import Floats
from reshift.core.evaluate.losses import HARM
from reshift.pipeline.folds.stored import Dataset
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.reductions import MATCHING
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.robustness.trial import SAFE, TOLERANT, adjusted_by, gains, sampled_sets
from reshift.studies.thesis.scores import leaning, within_limits

COLUMNS = [*IDENTITY, "loss", "direction", "error", "largest_error", "adjuster", "tolerance", "reduction", "failure"]
OUTSIDE = {"adjuster": "", "tolerance": 0.0, "failure": "an estimated share is outside the limits"}


def wrong_estimates(dataset: Dataset, sets: pd.DataFrame, settings: Stressing) -> pd.DataFrame:
    """PPA and BGA have no tolerance, and stand under a tolerance of 0."""
    study, rows = settings.robustness, []
    for identity, losses, shifted, rng in sampled_sets(dataset, sets, settings):
        direction = rng.normal(size=len(shifted.columns))
        direction -= direction.mean()
        offsets = [("majority", error, error * leaning(shifted.fold.majority)) for error in study.errors]
        offsets += [("random", error, error * direction / np.abs(direction).max()) for error in study.random_errors]
        points = [
            identity | {"direction": name, "error": error, "largest_error": round(np.abs(offset).max(), 12)}
            for name, error, offset in offsets
        ]
        estimates = shifted.shares + np.array([offset for *_, offset in offsets])
        usable = within_limits(estimates, settings.share_limits)
        rows += [point | {"loss": loss} | OUTSIDE for point, loss in product(compress(points, ~usable), losses)]
        batch = Batch(shifted.columns, estimates[usable], shifted.fold.old_shares)
        for loss in losses if usable.any() else []:
            for adjuster, tolerance, adjusted in _adjustments(batch, loss, study.tolerances):
                method = {"loss": loss, "adjuster": adjuster, "tolerance": tolerance, "failure": ""}
                gained = zip(
                    compress(points, usable), gains(loss, shifted.columns, adjusted, shifted.labels), strict=True
                )
                rows += [point | method | {"reduction": gain} for point, gain in gained]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"reduction": float})
    check_guarantee(table)
    return table


def _adjustments(batch: Batch, loss: str, tolerances: list[float]) -> Iterator[tuple[str, float, Floats]]:
    reweighted = adjusted_by("ppa", batch)
    yield "ppa", 0.0, reweighted
    yield MATCHING[loss], 0.0, adjusted_by(MATCHING[loss], batch)
    for tolerance in tolerances:
        for key in (TOLERANT[loss], SAFE[loss]):
            yield key, tolerance, adjusted_by(key, replace(batch, tolerance=tolerance))
        after_ppa = [
            Batch(columns, prior[None], prior, tolerance)
            for columns, prior in zip(reweighted, batch.priors, strict=True)
        ]
        yield f"ppa+{SAFE[loss]}", tolerance, np.concatenate(METHODS[SAFE[loss]].adjust_batches(after_ppa))


def check_guarantee(table: pd.DataFrame) -> None:
    covered = table["adjuster"].isin(SAFE.values()) & (table["largest_error"] <= table["tolerance"])
    broken = table[covered & ~(table["reduction"] >= HARM)]
    if len(broken):
        raise AssertionError(f"safe BGA harmed a set inside its tolerance: {broken.iloc[0].to_dict()}")
