"""The Euclidean projection on the simplex. It subtracts a threshold from a column and clips it at 0."""

from functools import cache

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers

# With few classes and many columns, sorting whole rows against each other beats a sort of each column.
FEW_CLASSES = 24
COLUMNS_PER_CLASS = 16
# A good guess is settled in two or three rounds. After this many, a sort would have been faster.
MAX_ROUNDS = 8


def simplex_threshold(x: Floats, guess: Floats | None = None) -> Floats:
    """For each column of a b×k×n array, the θ with Σ max(x − θ, 0) = 1.

    It is the largest, over j, of (sum of the j largest entries − 1) / j.
    """
    classes = x.shape[1]
    if classes <= FEW_CLASSES and x.size >= COLUMNS_PER_CLASS * classes**2:
        return _by_network(x)
    return _by_sorting(x) if guess is None else _from_guess(x, guess)


def count_true(mask: Booleans) -> Integers:
    """In each column. Adding bytes is several times faster than `count_nonzero`."""
    return mask.view(np.uint8).sum(-2, dtype=np.uint16)


def _by_network(x: Floats) -> Floats:
    ranked = list(x.swapaxes(0, 1))
    for upper, lower in _sorting_network(len(ranked)):
        pair = ranked[upper], ranked[lower]
        ranked[upper], ranked[lower] = np.maximum(*pair), np.minimum(*pair)
    excess = ranked[0] - 1
    threshold = excess.copy()
    for count, entry in enumerate(ranked[1:], 2):
        excess += entry
        np.maximum(threshold, np.multiply(excess, 1 / count, out=entry), out=threshold)
    return threshold


@cache
def _sorting_network(size: int) -> list[tuple[int, int]]:
    """Batcher's odd-even merge sort: pairs of places which, put in order one after another, sort anything."""
    pairs = []
    for level in range((size - 1).bit_length()):
        run = 1 << level
        for gap in (run >> halvings for halvings in range(level + 1)):
            for start in range(gap % run, size - gap, 2 * gap):
                places = range(start, min(start + gap, size - gap))
                pairs += [(place, place + gap) for place in places if place // (2 * run) == (place + gap) // (2 * run)]
    return pairs


def _by_sorting(x: Floats) -> Floats:
    # Along memory, which is several times faster than across it.
    rows = x.mT.copy()
    rows.sort()
    rows[..., -1] -= 1
    sums = rows[..., ::-1].cumsum(-1)
    sums *= 1 / np.arange(1, x.shape[1] + 1)
    return sums.max(-1)


def _from_guess(x: Floats, threshold: Floats) -> Floats:
    """Michelot's iteration: the threshold that would be right if the entries now above it were the ones to stay."""
    if x[..., 0].min() == -np.inf:
        # Closed classes. Any finite value that never passes the threshold spares the sums a NaN.
        x = np.maximum(x, -1e300)
    counts = np.zeros(0)
    for _ in range(MAX_ROUNDS):
        above = x > threshold[:, None]
        counts, earlier = count_true(above), counts
        if np.array_equal(counts, earlier) and counts.all():
            return threshold
        threshold = (np.vecdot(x.mT, above.mT) - 1) / np.maximum(counts, 1)
        if not counts.all():
            threshold = np.where(counts > 0, threshold, x.max(1) - 1)
    return _by_sorting(x)
