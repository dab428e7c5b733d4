"""Section 5.1: the three ways to shift a fold. A shifted set is the fold's labels, with −1 for dropped rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.seeds import random_stream
from reshift.pipeline.methods.plugins import Plugin, describe_failure, key_of
from reshift.studies.thesis.preparation import DiscardedError, PreparedFold
from reshift.studies.thesis.settings import Shifts

DROPPED = -1


@dataclass(frozen=True)
class Shifter:
    fold: PreparedFold
    # The real-valued features of the fold's rows.
    features: Floats
    settings: Shifts
    seed: int

    def shifted(self, combination: str, rate: float) -> Integers:
        """The set's labels."""
        kinds = [kind for kind in self._shifts if kind in combination.split("+")]
        rng = random_stream(self.seed, "shift", *self.fold.identity, "+".join(kinds), rate)
        labels = self.fold.labels.astype(np.int16)
        for kind in kinds:
            self._shifts[kind](self, labels, rate, rng)
        return labels

    @cached_property
    def _shifts(self) -> dict[str, Shift]:
        plugins = {entry: Plugin.named_by(entry) for entry in self.settings.order}
        return {key_of(entry): partial(_own, plugin) if plugin else SHIFTS[entry] for entry, plugin in plugins.items()}

    @cached_property
    def drop_order(self) -> Integers:
        """Rows along the feature most correlated with a majority class, from the end that is dropped."""
        varying = self.features[:, np.ptp(self.features, axis=0) > 0]
        if not varying.size:
            return np.empty(0, int)
        members = self.fold.labels[:, None] == np.flatnonzero(self.fold.majority)
        correlations = _standardised(varying).T @ _standardised(members)
        strength = np.abs(correlations) if self.settings.correlation == "absolute" else correlations
        # Rounded, so that equally good features are told apart by their order and not by noise.
        best = np.unravel_index(strength.round(10).argmax(), strength.shape)
        rich_end_is_high = correlations[best] > 0
        high_first = rich_end_is_high == (self.settings.covariate_end == "rich")
        # Files are often sorted by label, so ties must not fall in row order.
        ties = random_stream(self.seed, "ties", *self.fold.identity).random(len(varying))
        return np.lexsort((ties, -varying[:, best[0]] if high_first else varying[:, best[0]]))

    def some_of_majority(self, labels: Integers, rate: float, rng: np.random.Generator) -> Integers:
        rows = np.flatnonzero(self.fold.majority[labels] & (labels != DROPPED))
        return rng.choice(rows, round(rate * len(rows)), replace=False, shuffle=False)


def _standardised(columns: Floats) -> Floats:
    centred = columns - columns.mean(0)
    centred /= np.abs(centred).max(0)
    return centred / np.linalg.norm(centred, axis=0)


def _covariate(shifter: Shifter, labels: Integers, rate: float, rng: np.random.Generator) -> None:
    order = shifter.drop_order
    if not len(order):
        raise DiscardedError("no real-valued feature")
    remaining = order[labels[order] != DROPPED]
    labels[remaining[: round(rate * len(remaining))]] = DROPPED


def _prior(shifter: Shifter, labels: Integers, rate: float, rng: np.random.Generator) -> None:
    labels[shifter.some_of_majority(labels, rate, rng)] = DROPPED


def _concept(shifter: Shifter, labels: Integers, rate: float, rng: np.random.Generator) -> None:
    rows = shifter.some_of_majority(labels, rate, rng)
    minority = np.flatnonzero(~shifter.fold.majority)
    sizes = shifter.fold.old_shares[minority]
    chances = None if shifter.settings.relabel == "uniform" else sizes / sizes.sum()
    labels[rows] = rng.choice(minority, len(rows), p=chances)


def _own(plugin: Plugin, shifter: Shifter, labels: Integers, rate: float, rng: np.random.Generator) -> None:
    """The user's function sees only the rows that are left."""
    left, function = labels != DROPPED, plugin.load()
    try:
        new = np.asarray(function(labels[left].astype(int), shifter.features[left], rate, rng))
    except Exception as error:
        raise DiscardedError(f"{plugin.name} failed: {describe_failure(error)}") from None
    if new.shape != (left.sum(),) or not np.isin(new, range(DROPPED, len(shifter.fold.columns))).all():
        raise DiscardedError(f"{plugin.name} did not return a class, or −1, for each row")
    labels[left] = new


# Each changes the labels in place.
Shift = Callable[[Shifter, Integers, float, np.random.Generator], None]
SHIFTS: dict[str, Shift] = {"covariate": _covariate, "prior": _prior, "concept": _concept}
