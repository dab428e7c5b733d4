"""Section 5.1: adjust each kept set to estimates with known errors, and record the losses."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.adjusters import Task
from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.bregman.divergences import Divergence
from reshift.core.evaluate.losses import mean_loss
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.methods.batches import Batch
from reshift.pipeline.methods.entrants import Adjusted, Entrant, HeldOut, entrant
from reshift.pipeline.methods.entries import Entry
from reshift.studies.thesis.columns import IDENTITY, MATCHING, THESIS_ADJUSTERS
from reshift.studies.thesis.preparation import LOSSES, PreparedFold
from reshift.studies.thesis.sets import KEPT, STATUSES, kept_by_either, rebuild
from reshift.studies.thesis.settings import Scoring

# The most adjusted probabilities that are held at once, unless one set has more.
CELLS_AT_ONCE = 1 << 22
OUTSIDE = "an estimated share is outside the limits"
ALONE = "it asks for held-out rows, and the model has no other fold to take them from"


class Trial(NamedTuple):
    """A set's predictions, with some estimates of its class shares. Each estimate makes a point."""

    batch: Batch
    labels: Integers
    # What the table says of each point.
    points: list[dict[str, Any]]
    held_out: HeldOut | None = None


class Scored(NamedTuple):
    # One row for each point and adjuster.
    points: pd.DataFrame
    # One for each point that is discarded.
    discarded: pd.DataFrame
    # One for each adjuster, with its processor time. No two runs agree on these.
    times: pd.DataFrame


Adjuster = Callable[[Sequence[Trial]], list[Adjusted]]
# From b×k×n adjusted rows and their labels to b numbers.
Measure = Callable[[Floats, Integers], Floats]


def leaning(majority: Booleans) -> Floats:
    """An error of 1: each majority class gains it, and the minority classes pay equally."""
    return np.where(majority, 1.0, -majority.sum() / (~majority).sum())


def within_limits(estimates: Floats, limits: tuple[float, float]) -> Booleans:
    return np.asarray(((estimates >= limits[0] - 1e-12) & (estimates <= limits[1] + 1e-12)).all(-1))


def score_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Scoring, entries: Sequence[str | Entry] = THESIS_ADJUSTERS
) -> Scored:
    """The thesis's experiment. A point keeps the columns of its set."""
    kept, grid = kept_by_either(sets), settings.scores
    adjusters = adjusters_of(entries)
    if grid.solver == "cvxpy":
        adjusters |= {key: partial(_by_cvxpy, LOSSES[loss]) for loss, key in MATCHING.items() if key in adjusters}
    losses = {name: partial(mean_loss, loss, floor=grid.log_floor) for name, loss in LOSSES.items()}
    needs_held_out = any(entrant(entry).needs_held_out for entry in entries)
    scored = score(_trials(dataset, kept, settings, needs_held_out), adjusters, losses)

    # Each table is made once, from arrays: pandas's joins would take longer than the adjusting.
    of_sets = {name: kept[name].array for name in kept.columns if name not in (*STATUSES, "labels")}
    of_sets |= {f"kept_{loss}": kept[f"{loss}_status"].to_numpy() == KEPT for loss in LOSSES}

    def table(places: Integers, names: Iterable[str], **more: Any) -> pd.DataFrame:
        of_set, of_error = np.divmod(places, len(grid.errors))
        described = {name: of_sets[name].take(of_set) for name in names}
        return pd.DataFrame(described | {"error": np.take(grid.errors, of_error)} | more, copy=False)

    places = np.array(scored.get("place", []), int)
    order = places.argsort(kind="stable")
    losses_after = {name: np.take(scored[name], order) for name in LOSSES}
    distances = {name: np.take(scored.get(name, []), order) for name in ("miss", "error_distance")}
    adjuster, failure = scored["adjuster"].take(order), scored["failure"].take(order)
    points = table(places[order], of_sets, adjuster=adjuster, **losses_after, failure=failure, **distances)
    outside = np.flatnonzero(np.bincount(places, minlength=len(kept) * len(grid.errors)) == 0)
    discarded = table(outside, [*IDENTITY, "kept_brier", "kept_log_loss"], reason=OUTSIDE)
    seconds = [sum(compress(scored["seconds"], scored["adjuster"].to_numpy() == key), 0.0) for key in adjusters]
    times = pd.DataFrame({"adjuster": list(adjusters), "points": len(set(places)), "seconds": seconds})
    return Scored(points, discarded, times)


def _trials(dataset: Dataset, kept: pd.DataFrame, settings: Scoring, needs_held_out: bool) -> Iterator[Trial]:
    """A point's `place` counts all the errors of all the sets, also those that are outside the limits."""
    grid = settings.scores
    places = count()
    for shifted in rebuild(dataset, kept, settings):
        direction = leaning(shifted.fold.majority)
        estimates = shifted.shares + np.outer(grid.errors, direction)
        usable = within_limits(estimates, grid.share_limits)
        # How far from the true shares are the mean prediction, and the estimate at an error of 1.
        miss, reach = np.linalg.norm([shifted.columns.mean(1) - shifted.shares, direction], axis=1)
        points = [{"place": next(places), "miss": miss, "error_distance": abs(error) * reach} for error in grid.errors]
        batch = Batch(shifted.columns, estimates[usable], shifted.fold.old_shares, grid.tolerance)
        held_out = _held_out(dataset, shifted.fold, settings.predictions.clip) if needs_held_out else None
        yield Trial(batch, shifted.labels, list(compress(points, usable)), held_out)


def score(
    trials: Iterable[Trial], adjusters: Mapping[str, Adjuster], measures: Mapping[str, Measure]
) -> dict[str, Any]:
    """Columns with a row for each adjuster and point: its facts, each measure, any failure, the seconds."""
    row_points: list[dict[str, Any]] = []
    columns: dict[str, list[Any]] = {name: [] for name in ("adjuster", *measures, "failure", "seconds")}
    for portion in _in_portions(trial for trial in trials if trial.points):
        new = [point for trial in portion for point in trial.points]
        for key, adjust in adjusters.items():
            began = time.process_time()
            results = adjust(portion)
            columns["seconds"] += [(time.process_time() - began) / len(new)] * len(new)
            row_points += new
            columns["adjuster"] += [key] * len(new)
            for trial, adjusted in zip(portion, results, strict=True):
                columns["failure"] += adjusted.failures
                for name, measure in measures.items():
                    columns[name] += measure(adjusted.columns, trial.labels).tolist()
            # Or they would be held beside the next adjuster's.
            del results
    facts = {name: [point[name] for point in row_points] for name in (row_points[0] if row_points else ())}
    return columns | facts | {name: pd.Series(columns[name], dtype=str).array for name in ("adjuster", "failure")}


def _in_portions(trials: Iterable[Trial]) -> Iterator[list[Trial]]:
    """Many sets are solved together, as far as memory allows."""
    portion: list[Trial] = []
    cells = 0
    for trial in trials:
        size = trial.batch.columns.size * len(trial.points)
        if portion and cells + size > CELLS_AT_ONCE:
            yield portion
            portion, cells = [], 0
        portion.append(trial)
        cells += size
    if portion:
        yield portion


def adjusters_of(entries: Iterable[str | Entry]) -> dict[str, Adjuster]:
    """By their names in the results."""
    return {each.key: partial(_by_entrant, each) for each in map(entrant, entries)}


def _by_entrant(method: Entrant, trials: Sequence[Trial]) -> list[Adjusted]:
    if not method.needs_held_out:
        return method.adjust([trial.batch for trial in trials])
    results = []
    for batch, _, points, held_out in trials:
        if held_out:
            results += method.adjust([batch], held_out)
        else:
            results.append(Adjusted(np.full((len(points), *batch.columns.shape), np.nan), [ALONE] * len(points)))
    return results


def _by_cvxpy(loss: Divergence, trials: Sequence[Trial]) -> list[Adjusted]:
    batches = [trial.batch for trial in trials]
    solved = [[cvxpy_solver.adjust(Task(each.columns.T, prior), loss).T for prior in each.priors] for each in batches]
    return [Adjusted(np.array(columns), [""] * len(columns)) for columns in solved]


def _held_out(dataset: Dataset, prepared: PreparedFold, clip: float) -> HeldOut | None:
    """The model's next fold in the same repeat, without any row of this one, and with this one's classes."""
    _, model, name = prepared.identity
    # A name such as 0.3 is repeat 0, fold 3.
    repeat = re.compile(r"^(\d+)\.\d+$").findall
    folds = [fold for fold in dataset.folds if fold.model == model and repeat(fold.name) == repeat(name)]
    place = [fold.name for fold in folds].index(name)
    own, following = folds[place], folds[(place + 1) % len(folds)]
    classes, labels = np.unique(dataset.labels[own.rows]), dataset.labels[following.rows]
    usable = np.isin(labels, classes) & ~np.isin(following.rows, own.rows)
    if not usable.any():
        return None
    probs = following.probs[np.ix_(usable, classes)].clip(clip, 1 - clip)
    return HeldOut(probs / probs.sum(1, keepdims=True), classes.searchsorted(labels[usable]))
