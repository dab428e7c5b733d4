"""Time and peak memory of a solve as rows and classes grow."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import reshift
from benchmarks.inputs import problem
from benchmarks.timing import Work, seconds

SIZES = ((100_000, 8), (1_000_000, 8), (10_000_000, 8), (10_000, 100), (100_000, 100), (10_000, 1000))


def peak_bytes(work: Work) -> int:
    """All that NumPy allocates during the call, the result included."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth_rows() -> Iterator[list[str]]:
    yield ["rows × classes", "Brier: time", "peak / input", "log: time", "peak / input"]
    for rows, classes in SIZES:
        probs, _, prior = problem(rows, classes)
        row = [f"{rows:,} × {classes:,}"]
        for loss in ("brier", "log"):
            work = partial(reshift.adjust, probs, prior, loss=loss)
            row += [
                f"{seconds(work, rounds=3 if probs.size < 1e8 else 1)[0]:.3g} s",
                f"{peak_bytes(work) / probs.nbytes:.2f}",
            ]
        yield row
