"""How much do the adjusters gain and harm when the estimate is wrong, in any direction?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.studies.robustness.trial import Adjustable, mean_loss, sampled_sets
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.scores import leaning, within_limits
from reshift.studies.thesis.sets import ShiftedSet
from reshift.studies.verdicts import HARM

if TYPE_CHECKING:
    from reshift.settings import Settings
    from reshift.storage.folds import Dataset

COLUMNS = [*IDENTITY, "loss", "direction", "error", "largest_error", "adjuster", "tolerance", "reduction", "failure"]


def wrong_estimates(dataset: Dataset, sets: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """PPA and BGA have no tolerance, and stand under a tolerance of 0."""
    study, rows = settings.robustness, []
    for identity, losses, shifted, rng in sampled_sets(dataset, sets, settings):
        direction = rng.normal(size=len(shifted.probs))
        direction -= direction.mean()
        offsets = [("majority", error, error * leaning(shifted.fold.majority)) for error in study.errors]
        offsets += [("random", error, error * direction / np.abs(direction).max()) for error in study.random_errors]
        for name, error, offset in offsets:
            estimate = shifted.shares + offset
            point = identity | {"direction": name, "error": error, "largest_error": round(np.abs(offset).max(), 12)}
            for loss in losses:
                if within_limits(estimate, settings.scores.share_limits):
                    rows += [point | row for row in _reductions(shifted, loss, estimate, study.tolerances)]
                else:
                    rows.append(
                        point
                        | {
                            "loss": loss,
                            "adjuster": "",
                            "tolerance": 0.0,
                            "failure": "an estimated share is outside the limits",
                        }
                    )
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"reduction": float})
    check_guarantee(table)
    return table


def _reductions(shifted: ShiftedSet, loss: str, estimate: Floats, tolerances: list[float]) -> Iterator[dict[str, Any]]:
    original = Adjustable(shifted.probs)
    reweighted = Adjustable(original.ppa(estimate, shifted.fold.old_shares))
    adjusted = {("PPA", 0.0): reweighted.probs, ("BGA", 0.0): original.bga(loss, estimate)}
    for tolerance in tolerances:
        adjusted["tolerant BGA", tolerance] = original.tolerant(loss, estimate, tolerance)
        adjusted["safe BGA", tolerance] = original.safe(loss, estimate, tolerance)
        adjusted["PPA, then safe BGA", tolerance] = reweighted.safe(loss, estimate, tolerance)
    before = mean_loss(loss, shifted.probs, shifted.labels)
    for (adjuster, tolerance), probs in adjusted.items():
        reduction = 1 - mean_loss(loss, probs, shifted.labels) / before
        yield {"loss": loss, "adjuster": adjuster, "tolerance": tolerance, "reduction": reduction, "failure": ""}


def check_guarantee(table: pd.DataFrame) -> None:
    covered = (table["adjuster"] == "safe BGA") & (table["largest_error"] <= table["tolerance"])
    broken = table[covered & ~(table["reduction"] >= HARM)]
    if len(broken):
        raise AssertionError(f"safe BGA harmed a set inside its tolerance: {broken.iloc[0].to_dict()}")
