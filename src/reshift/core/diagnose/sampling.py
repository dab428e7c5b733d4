"""Chance that follows what a row holds, so that neither the order of the rows nor their last digits matter."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np

from reshift.core.arrays import Floats, Integers, rows_by_code

MIN_CLASS_ROWS = 10
# Of a float32's 23 bits of fraction, four are left. Storage seldom changes those.
DROPPED_BITS = 19
# Moves round numbers, which many rows share, away from where those four bits change.
OFFSET = 0.0137


def lots(probs: Floats, columns: Iterable[Floats], groups: Integers) -> Integers:
    """A random 64-bit number for each row, from its rough values, its group, and its rank among the rows like it."""
    rng = np.random.default_rng(0)
    cells, fine = _mixed(groups.astype(np.uint64)), np.zeros(len(probs))
    for column in chain([np.einsum("nk,k->n", probs, rng.random(probs.shape[1]))], columns):
        values = np.where(np.isfinite(column), column, np.float64(-np.e)).clip(-1e30, 1e30)
        rough = (values + OFFSET).astype(np.float32).view(np.uint32) >> DROPPED_BITS
        cells += rough * rng.integers(2**64, dtype=np.uint64)
        fine += rng.random() * values
    order = np.lexsort((fine, cells))
    ordered, ranks = cells[order], np.empty(len(cells), np.uint64)
    ranks[order] = np.arange(len(cells)) - np.searchsorted(ordered, ordered)
    return _mixed(_mixed(cells) + ranks)


def _mixed(keys: Integers) -> Integers:
    """SplitMix64's output function (Steele et al. 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> 31)


def noise(lots: Integers, count: int) -> Floats:
    """count×n uniform values of mean 0 and variance 1."""
    return (_mixed(lots + np.arange(count, dtype=np.uint64)[:, None]) / 2.0**64 - 0.5) * np.sqrt(12)


def sampled(rows: Integers, lots: Callable[[], Integers], most: int) -> Integers:
    return rows if len(rows) <= most else np.sort(rows[np.argpartition(lots()[rows], most)[:most]])


def sampled_by_class(labels: Integers, classes: int, lots: Callable[[], Integers], most: int) -> list[Integers]:
    """Thins the large classes only, since the rare ones limit the test."""
    cap = len(labels) if len(labels) <= most else max(most // classes, MIN_CLASS_ROWS)
    return [sampled(rows, lots, max(cap, most * len(rows) // len(labels))) for rows in rows_by_code(labels, classes)]
