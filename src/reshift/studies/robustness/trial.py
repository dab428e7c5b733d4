"""What the robustness experiments share: a seeded sample of sets, and the adjusters on one set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core.adjusters import prior_ratio
from reshift.core.arrays import Floats, Integers
from reshift.core.blocks import Rows
from reshift.core.generators import LOG
from reshift.core.safe import safe_multipliers, tolerant_multipliers
from reshift.core.seeds import generator
from reshift.core.solver import project
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.sets import KEPT, LOSSES, ShiftedSet, kept_by_either, rebuild

if TYPE_CHECKING:
    from reshift.settings import Settings
    from reshift.storage.folds import Dataset


@dataclass(frozen=True)
class Adjustable:
    """Class-major predictions, and each adjuster's version of them."""

    probs: Floats

    @cached_property
    def _rows(self) -> Rows:
        return Rows.over(self.probs)

    def ppa(self, prior: Floats, old_shares: Floats) -> Floats:
        return LOG.rows(self.probs, prior_ratio(prior, old_shares)[None])[0]

    def bga(self, loss: str, prior: Floats) -> Floats:
        target = prior[None]
        return self._moved(loss, project(self._rows, LOSSES[loss], target, target).multipliers[0])

    def tolerant(self, loss: str, prior: Floats, tolerance: Floats | float) -> Floats:
        return self._moved(loss, tolerant_multipliers(self._rows, LOSSES[loss], prior, tolerance + 0 * prior))

    def safe(self, loss: str, prior: Floats, tolerance: Floats | float) -> Floats:
        return self._moved(loss, safe_multipliers(self._rows, LOSSES[loss], prior, tolerance + 0 * prior))

    def _moved(self, loss: str, multipliers: Floats) -> Floats:
        return LOSSES[loss].rows(self.probs, multipliers[None])[0]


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
    order = generator(settings.seed, "robustness", dataset.name).permutation(len(kept))
    chosen = kept.iloc[np.sort(order[: settings.robustness.sets_per_dataset])]
    for row, shifted in zip(chosen.to_dict("records"), rebuild(dataset, chosen, settings), strict=True):
        identity = {key: row[key] for key in IDENTITY}
        yield (identity, judged_losses(row), shifted, generator(settings.seed, "robustness", *identity.values()))
