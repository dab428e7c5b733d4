"""Labelled rows from before the shift, for an adjuster that calibrates first."""

import re

import numpy as np

from reshift.core.adjust.adjusters import Batch
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.methods.entrants import Adjusted, Entrant, HeldOut
from reshift.studies.thesis.preparation import PreparedFold

ALONE = "it asks for held-out rows, and the model has no other fold to take them from"


def adjust_with_held_out(
    adjuster: Entrant, batch: Batch, dataset: Dataset, fold: PreparedFold, clip: float
) -> Adjusted:
    held_out = _held_out(dataset, fold, clip)
    if held_out is None:
        return Adjusted(np.full((len(batch.priors), *batch.columns.shape), np.nan), [ALONE] * len(batch.priors))
    return adjuster.adjust([batch], held_out)[0]


def _held_out(dataset: Dataset, prepared: PreparedFold, clip: float) -> HeldOut | None:
    """The model's next fold in the same repeat, without any row of this one, and with this one's classes."""
    _, model, name = prepared.identity
    folds = [fold for fold in dataset.folds if fold.model == model and _repeat(fold.name) == _repeat(name)]
    place = [fold.name for fold in folds].index(name)
    own, following = folds[place], folds[(place + 1) % len(folds)]
    classes, labels = np.unique(dataset.labels[own.rows]), dataset.labels[following.rows]
    usable = np.isin(labels, classes) & ~np.isin(following.rows, own.rows)
    if not usable.any():
        return None
    probs = following.probs[np.ix_(usable, classes)].clip(clip, 1 - clip)
    return HeldOut(probs / probs.sum(1, keepdims=True), classes.searchsorted(labels[usable]))


def _repeat(name: str) -> list[str]:
    """Of a name such as 0.3: repeat 0, fold 3."""
    return re.findall(r"^(\d+)\.\d+$", name)
