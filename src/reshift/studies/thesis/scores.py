"""Adjust each kept set to estimates with known errors, and record the losses."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.adjusters import METHODS, Batch
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.bregman.generators import BRIER
from reshift.core.evaluate.losses import mean_loss
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.methods.entrants import Adjusted, Entrant, entrant
from reshift.pipeline.methods.entries import Entry
from reshift.studies.thesis.columns import IDENTITY, THESIS_ADJUSTERS
from reshift.studies.thesis.held_out import adjust_with_held_out
from reshift.studies.thesis.preparation import LOSSES
from reshift.studies.thesis.sets import DESCRIPTION, KEPT, ShiftedSet, kept_by_either, rebuild
from reshift.studies.thesis.settings import Scoring

# The most adjusted probabilities that are held at once, unless one set has more.
CELLS_AT_ONCE = 1 << 22


class Scored(NamedTuple):
    # One row for each point and adjuster.
    points: pd.DataFrame
    # One for each point that is discarded.
    discarded: pd.DataFrame
    # One for each adjuster, with its processor time. No two runs agree on these.
    times: pd.DataFrame


def leaning(majority: Booleans) -> Floats:
    """An error of 1: each majority class gains it, and the minority classes pay equally."""
    return np.where(majority, 1.0, -majority.sum() / (~majority).sum())


def within_limits(estimates: Floats, limits: tuple[float, float]) -> Booleans:
    return np.asarray(((estimates >= limits[0] - 1e-12) & (estimates <= limits[1] + 1e-12)).all(-1))


def score_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Scoring, adjusters: Sequence[str | Entry] = THESIS_ADJUSTERS
) -> Scored:
    entrants = [entrant(each) for each in adjusters]
    kept = kept_by_either(sets)
    errors = np.array(settings.scores.errors)
    usable = np.zeros((len(kept), len(errors)), bool)
    # How far from the true shares are each set's mean prediction, and the shares given at each point.
    misses, distances = np.zeros(len(kept)), np.zeros(usable.shape)

    def work() -> Iterator[tuple[ShiftedSet, Batch]]:
        for place, shifted in enumerate(rebuild(dataset, kept, settings)):
            direction = leaning(shifted.fold.majority)
            estimates = shifted.shares + errors[:, None] * direction
            misses[place] = np.linalg.norm(shifted.columns.mean(1) - shifted.shares)
            distances[place] = np.abs(errors) * np.linalg.norm(direction)
            usable[place] = within_limits(estimates, settings.scores.share_limits)
            if usable[place].any():
                yield shifted, Batch(shifted.columns, estimates[usable[place]], shifted.fold.old_shares)

    losses: list[list[Floats]] = [[np.empty((0, len(LOSSES)))] for _ in entrants]
    failures: list[list[str]] = [[] for _ in entrants]
    seconds = np.zeros(len(entrants))
    for together in _in_portions(work()):
        for place, each in enumerate(entrants):
            began = time.process_time()
            results = _adjust(each, together, dataset, settings)
            seconds[place] += time.process_time() - began
            for (shifted, _), adjusted in zip(together, results, strict=True):
                losses[place].append(losses_of(adjusted.columns, shifted.labels, settings.scores.log_floor))
                failures[place] += adjusted.failures

    described = {name: kept[name].array for name in DESCRIPTION}
    flags = {f"kept_{loss}": kept[f"{loss}_status"].to_numpy() == KEPT for loss in LOSSES}

    def table(names: list[str], of_set: Integers, of_error: Integers, **more: Any) -> pd.DataFrame:
        columns = {name: (described | flags)[name].take(of_set) for name in [*names, *flags]}
        return pd.DataFrame(columns | {"error": errors[of_error]} | more, copy=False)

    by_point = np.array([np.concatenate(own) for own in losses]).reshape(len(entrants), usable.sum(), len(LOSSES))
    of_set, of_error = (np.repeat(each, len(entrants)) for each in usable.nonzero())
    points = table(
        DESCRIPTION,
        of_set,
        of_error,
        adjuster=[each.key for each in entrants] * int(usable.sum()),
        **{loss: values.ravel() for loss, values in zip(LOSSES, by_point.T, strict=True)},
        failure=[failure for point in zip(*failures, strict=True) for failure in point],
        miss=misses[of_set],
        error_distance=distances[of_set, of_error],
    )
    discarded = table(IDENTITY, *(~usable).nonzero(), reason="an estimated share is outside the limits")
    times = pd.DataFrame({"adjuster": [each.key for each in entrants], "points": usable.sum(), "seconds": seconds})
    return Scored(points, discarded, times)


def _in_portions(work: Iterable[tuple[ShiftedSet, Batch]]) -> Iterator[list[tuple[ShiftedSet, Batch]]]:
    """Many sets are solved together, as far as memory allows."""
    together: list[tuple[ShiftedSet, Batch]] = []
    cells = 0
    for shifted, batch in work:
        size = batch.columns.size * len(batch.priors)
        if together and cells + size > CELLS_AT_ONCE:
            yield together
            together, cells = [], 0
        together.append((shifted, batch))
        cells += size
    if together:
        yield together


def _adjust(
    adjuster: Entrant, work: Sequence[tuple[ShiftedSet, Batch]], dataset: Dataset, settings: Scoring
) -> list[Adjusted]:
    if adjuster.needs_held_out:
        clip = settings.predictions.clip
        return [adjust_with_held_out(adjuster, batch, dataset, shifted.fold, clip) for shifted, batch in work]
    batches = [batch for _, batch in work]
    if settings.scores.solver == "cvxpy" and adjuster.key in ("bga-brier", "bga-log"):
        return [_by_cvxpy(adjuster.key, batch) for batch in batches]
    return adjuster.adjust(batches)


def _by_cvxpy(key: str, batch: Batch) -> Adjusted:
    divergence = METHODS[key].geometry(BRIER)
    solved = [cvxpy_solver.solve(batch.columns.T, divergence, prior, prior).T for prior in batch.priors]
    return Adjusted(np.array(solved), [""] * len(solved))


def losses_of(adjusted: Floats, labels: Integers, log_floor: float) -> Floats:
    """For b×k×n adjusted rows, b pairs of Brier score and log loss."""
    return np.column_stack([mean_loss(loss, adjusted, labels, floor=log_floor) for loss in LOSSES.values()])
