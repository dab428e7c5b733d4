"""What the robustness experiments share: a seeded sample of sets, and the adjusters on one set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core.adjusters import METHODS, Batch
from reshift.core.arrays import Floats, Integers
from reshift.core.seeds import random_stream
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.reductions import MATCHING
from reshift.studies.thesis.sets import KEPT, LOSSES, ShiftedSet, kept_by_either, rebuild

if TYPE_CHECKING:
    from reshift.settings import Settings
    from reshift.storage.folds import Dataset


@dataclass(frozen=True)
class Adjustable:
    """Class-major predictions, and each adjuster's version of them."""

    probs: Floats

    def by(self, key: str, prior: Floats, old_shares: Floats, tolerance: Floats | float | None = None) -> Floats:
        return METHODS[key].adjust_batches([Batch(self.probs, prior[None], old_shares, tolerance)])[0][0]

    def ppa(self, prior: Floats, old_shares: Floats) -> Floats:
        return self.by("ppa", prior, old_shares)

    def bga(self, loss: str, prior: Floats) -> Floats:
        return self.by(MATCHING[loss], prior, prior)

    def tolerant(self, loss: str, prior: Floats, tolerance: Floats | float) -> Floats:
        return self.by(f"tolerant-{MATCHING[loss]}", prior, prior, tolerance)

    def safe(self, loss: str, prior: Floats, tolerance: Floats | float) -> Floats:
        return self.by(f"safe-{MATCHING[loss]}", prior, prior, tolerance)


def mean_loss(loss: str, probs: Floats, labels: Integers) -> float:
    """With no floor that could hide a harm."""
    return float(LOSSES[loss].loss(probs, labels).mean())


def judged_losses(statuses: Any) -> list[str]:
    """The losses whose filter kept this set."""
    return [loss for loss in LOSSES if statuses[f"{loss}_status"] == KEPT]


def sampled_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Settings
) -> Iterator[tuple[dict[str, Any], list[str], ShiftedSet, np.random.Generator]]:
    """For each sampled set: its identity, the losses that judge it, its arrays, and a random stream of its own."""
    kept = kept_by_either(sets)
    order = random_stream(settings.seed, "robustness", dataset.name).permutation(len(kept))
    chosen = kept.iloc[np.sort(order[: settings.robustness.sets_per_dataset])]
    for row, shifted in zip(chosen.to_dict("records"), rebuild(dataset, chosen, settings), strict=True):
        identity = {key: row[key] for key in IDENTITY}
        yield (identity, judged_losses(row), shifted, random_stream(settings.seed, "robustness", *identity.values()))
