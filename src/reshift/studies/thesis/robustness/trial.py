"""What the robustness experiments share: a seeded sample of sets, and one adjustment of one set."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import Batch
from reshift.core.arrays import Floats, Integers
from reshift.core.evaluate.losses import reduction
from reshift.core.seeds import random_stream
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.methods.entrants import entrant
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.preparation import LOSSES
from reshift.studies.thesis.reductions import MATCHING
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.scores import losses_of
from reshift.studies.thesis.sets import KEPT, ShiftedSet, kept_by_either, rebuild

# For each loss, the keys of the safe and the tolerant BGA that match it.
SAFE = {loss: f"safe-{key}" for loss, key in MATCHING.items()}
TOLERANT = {loss: f"tolerant-{key}" for loss, key in MATCHING.items()}


def adjusted_by(key: str, batch: Batch) -> Floats:
    """b×k×n"""
    return entrant(key).adjust([batch])[0].columns


def gains(loss: str, before: Floats, after: Floats, labels: Integers) -> Floats:
    """For b×k×n adjusted rows, scored as in the main experiment, but with no floor that could hide a harm."""
    scored = losses_of(np.concatenate([before[None], after]), labels, log_floor=0)[:, list(LOSSES).index(loss)]
    return reduction(scored[0], scored[1:])


def judged_losses(statuses: Any) -> list[str]:
    """The losses whose filter kept this set."""
    return [loss for loss in LOSSES if statuses[f"{loss}_status"] == KEPT]


def sampled_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Stressing
) -> Iterator[tuple[dict[str, Any], list[str], ShiftedSet, np.random.Generator]]:
    """For each sampled set: its identity, the losses that judge it, its arrays, and a random stream of its own."""
    kept = kept_by_either(sets)
    order = random_stream(settings.seed, "robustness", dataset.name).permutation(len(kept))
    chosen = kept.iloc[np.sort(order[: settings.robustness.sets_per_dataset])]
    for row, shifted in zip(chosen.to_dict("records"), rebuild(dataset, chosen, settings), strict=True):
        identity = {key: row[key] for key in IDENTITY}
        yield identity, judged_losses(row), shifted, random_stream(settings.seed, "robustness", *identity.values())
