"""The bootstrap over groups of dependent rows, such as datasets or periods.

A statistic is an array: its value on the data as they are, then its value in each resample.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.evaluate.quality import LEVEL
from reshift.core.seeds import random_stream


@lru_cache(64)
def resampled_counts(groups: int, resamples: int, seed: int) -> Floats:
    """How often each group is drawn. Row 0 is the data as they are; each other row is a resample."""
    if not groups:
        return np.empty((1 + resamples, 0))
    draws = random_stream(seed, "bootstrap").multinomial(groups, np.full(groups, 1 / groups), resamples)
    return np.vstack([np.ones(groups), draws])


def resampled_means(counts: Floats, sums: Floats, sizes: Floats, *, pooled: bool = True) -> Floats:
    """From each group's sum and size. Unless their rows are `pooled`, groups count alike. A mean of nothing is NaN."""
    if not pooled:
        sums, sizes = sums / np.where(sizes > 0, sizes, 1), sizes > 0
    with np.errstate(invalid="ignore"):
        return _undefined_for_one_group((counts @ sums) / (counts @ sizes), counts[0] * sizes)


def resampled_medians(counts: Floats, places: Integers, values: Floats) -> Floats:
    """Each value counts as often as the group at its place is drawn."""
    order = values.argsort()
    below = counts[:, places[order]].cumsum(1)
    half = below[:, -1:] / 2
    medians = values[order][[(below >= half).argmax(1), (below > half).argmax(1)]].mean(0)
    return _undefined_for_one_group(medians, np.bincount(places))


def _undefined_for_one_group(statistic: Floats, sizes: Floats) -> Floats:
    """One group says nothing about how groups vary."""
    if np.count_nonzero(sizes) < 2:
        statistic[1:] = np.nan
    return statistic


class Bootstrap:
    """Means over the rows of named groups. All share the same draws, so they can be combined."""

    def __init__(self, groups: Iterable[Any], resamples: int, seed: int) -> None:
        self._places = {name: place for place, name in enumerate(sorted(set(groups)))}
        self._counts = resampled_counts(len(self._places), resamples, seed)

    def places(self, groups: Any) -> Integers:
        return np.fromiter(map(self._places.__getitem__, np.asarray(groups, object)), int)

    def mean(self, groups: Any, values: Any, *, pooled: bool = True) -> Floats:
        """From each row's group and value. Values of NaN are left out."""
        return self.mean_at(self.places(groups), np.asarray(values, float), pooled=pooled)

    def mean_at(self, places: Integers, values: Floats, *, pooled: bool = True) -> Floats:
        known = ~np.isnan(values)
        sums, sizes = (np.bincount(places, each, len(self._places)) for each in (np.where(known, values, 0), known))
        return resampled_means(self._counts, sums, sizes, pooled=pooled)


def interval(statistic: Floats) -> dict[str, float]:
    """A resample in which the statistic is undefined (NaN) counts as infinitely far out, on each side."""
    # Rounded, so that noise of 1e-16 cannot carry an end across a threshold.
    statistic = statistic.round(12) + 0.0
    resampled = statistic[1:]
    # There is no interpolating toward infinity, so the ends are rounded outward.
    beyond = int((1 - LEVEL) / 2 * (len(resampled) - 1))
    low = np.sort(np.where(np.isnan(resampled), -np.inf, resampled))[beyond]
    high = np.sort(np.where(np.isnan(resampled), np.inf, resampled))[-1 - beyond]
    return {"estimate": float(statistic[0]), "low": float(low), "high": float(high)}


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Undefined unless the denominator is positive: a share of a loss is no share of a gain."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
