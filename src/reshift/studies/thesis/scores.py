"""Adjust each kept set to estimates with known errors, and record the losses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core import reference
from reshift.core.adjusters import METHODS, Batch
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.divergences import at_label
from reshift.core.generators import BRIER
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.sets import DESCRIPTION, KEPT, LOSSES, ShiftedSet, kept_by_either, rebuild

if TYPE_CHECKING:
    from reshift.settings import Scores, Settings
    from reshift.storage.folds import Dataset

ADJUSTERS = ("bga-brier", "bga-log", "ppa")


def leaning(majority: Booleans) -> Floats:
    """An error of 1: each majority class gains it, and the minority classes pay equally."""
    return np.where(majority, 1.0, -majority.sum() / (~majority).sum())


def within_limits(estimates: Floats, limits: tuple[float, float]) -> Booleans:
    return np.asarray(((estimates >= limits[0] - 1e-12) & (estimates <= limits[1] + 1e-12)).all(-1))


def score_sets(dataset: Dataset, sets: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each point and adjuster; and one for each point that is discarded."""
    kept = kept_by_either(sets)
    errors = np.array(settings.scores.errors)
    usable = np.zeros((len(kept), len(errors)), bool)
    losses = [np.empty((0, len(ADJUSTERS), len(LOSSES)))]
    for place, shifted in enumerate(rebuild(dataset, kept, settings)):
        estimates = shifted.shares + errors[:, None] * leaning(shifted.fold.majority)
        usable[place] = within_limits(estimates, settings.scores.share_limits)
        if usable[place].any():
            losses.append(_losses(shifted, estimates[usable[place]], settings.scores))

    flags = {f"kept_{loss}": kept[f"{loss}_status"].to_numpy() == KEPT for loss in LOSSES}

    def table(names: list[str], of_set: Integers, of_error: Integers, **more: Any) -> pd.DataFrame:
        described = {name: kept[name].array for name in names} | flags
        columns = {name: values.take(of_set) for name, values in described.items()}
        return pd.DataFrame(columns | {"error": errors[of_error]} | more, copy=False)

    scored = (np.repeat(each, len(ADJUSTERS)) for each in usable.nonzero())
    after = dict(zip(LOSSES, np.concatenate(losses).reshape(-1, len(LOSSES)).T, strict=True))
    points = table(DESCRIPTION, *scored, adjuster=list(ADJUSTERS) * int(usable.sum()), **after)
    return points, table(IDENTITY, *(~usable).nonzero(), reason="an estimated share is outside the limits")


def _losses(shifted: ShiftedSet, estimates: Floats, settings: Scores) -> Floats:
    """estimates × adjusters × losses. All estimates of a set are solved as one batch."""

    def adjust(key: str) -> Floats:
        if settings.solver == "cvxpy" and key != "ppa":
            divergence = METHODS[key].geometry(BRIER)
            return np.array([reference.solve(shifted.probs.T, divergence, each, each).T for each in estimates])
        return METHODS[key].adjust_batches([Batch(shifted.probs, estimates, shifted.fold.old_shares)])[0]

    losses = np.empty((len(estimates), len(ADJUSTERS), len(LOSSES)))
    for place, adjusted in enumerate(map(adjust, ADJUSTERS)):
        own = at_label(adjusted, shifted.labels)
        flat = adjusted.reshape(len(estimates), -1)
        losses[:, place, 0] = np.vecdot(flat, flat) + len(shifted.labels) - 2 * own.sum(1)
        losses[:, place, 1] = -np.log(np.maximum(own, settings.log_floor)).sum(1)
    return losses / len(shifted.labels)
