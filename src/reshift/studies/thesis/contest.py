"""Entrants compared on the same points, dataset by dataset."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.evaluate.bootstrap import LEVEL
from reshift.core.evaluate.losses import HARM
from reshift.core.seeds import random_stream

SIGNIFICANCE = round(1 - LEVEL, 12)


@dataclass(frozen=True)
class Contest:
    # Entrants × points, with NaN where an entrant failed.
    gains: Floats
    # Each point's dataset, as a number below `datasets`.
    places: Integers
    datasets: int
    resamples: int
    seed: int

    def on(self, points: Integers) -> "Contest":
        return replace(self, gains=self.gains.take(points, axis=1), places=self.places[points])

    @cached_property
    def credited(self) -> Floats:
        """A failed point gains nothing, so that no method can rise by failing where gains are small."""
        return np.where(np.isnan(self.gains), 0, self.gains)

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.places, minlength=self.datasets)

    @cached_property
    def sums(self) -> Floats:
        """Entrants × datasets."""
        return np.array([np.bincount(self.places, own, self.datasets) for own in self.credited])

    @cached_property
    def means(self) -> Floats:
        """Entrants × the datasets that have points."""
        return self.sums[:, self.sizes > 0] / self.sizes[self.sizes > 0]

    @cached_property
    def ranks(self) -> Integers:
        """By the mean over all points. One that always failed is last."""
        overall = np.where(np.isnan(self.gains).all(1), -np.inf, (self.sums.sum(1) / len(self.places)).round(9))
        return 1 + (overall > overall[:, None]).sum(1)

    @cached_property
    def order(self) -> list[int]:
        return list(self.ranks.argsort(kind="stable"))

    @cached_property
    def dataset_ranks(self) -> Floats:
        """In the shape of `means`. Equals share the mean of their ranks."""
        beaten = self.means[:, None] - self.means < HARM
        return 1 + (len(self.means) - 1 + beaten.sum(1) - beaten.sum(0)) / 2

    @cached_property
    def p_values(self) -> dict[tuple[int, int], float]:
        """For each pair, with the higher-ranked first: the chance that some pair of equals shows so large a lead.

        Between equals, a dataset's lead is as likely to have either sign. So the signs are flipped at random, and
        each pair is held against the largest standardised lead of all the pairs (Westfall and Young's max-T test).
        """
        pairs = list(combinations(self.order, 2))
        first, second = np.array(pairs, int).reshape(-1, 2).T
        leads = self.means[first] - self.means[second]
        leads = np.where(np.abs(leads) < -HARM, 0, leads) * self.sizes[self.sizes > 0]
        leads /= np.maximum(np.linalg.norm(leads, axis=1, keepdims=True), 1e-300)
        flips = _signs(leads.shape[1], self.resamples, self.seed)
        # In portions, since a large sweep has thousands of pairs.
        portions = np.array_split(flips, 1 + len(flips) * len(pairs) // 2**22)
        largest = np.sort(np.concatenate([np.abs(each @ leads.T).max(1, initial=0) for each in portions]))
        as_large = len(largest) - largest.searchsorted(np.abs(leads.sum(1)) - 1e-9)
        return dict(zip(pairs, (1 + as_large) / (1 + len(largest)), strict=True))

    def told_apart(self, higher: int, lower: int) -> bool:
        return bool(self.p_values[higher, lower] <= SIGNIFICANCE)


@lru_cache(16)
def _signs(datasets: int, resamples: int, seed: int) -> Floats:
    return random_stream(seed, "signs").choice([-1.0, 1.0], (resamples, datasets))
