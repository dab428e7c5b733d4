"""What all races share. A race checks that the answers agree, and times the two sides in turn."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

Work = Callable[[], Any]
LOSSES = {"brier": "Brier", "log": "log"}


@dataclass(frozen=True)
class Options:
    # A finished study to sample.
    results: Path
    # A Python that has reshift's first release installed.
    baseline: Path | None


@dataclass(frozen=True)
class Result:
    work: str
    against: str
    ours: float
    theirs: float
    # The least their time over ours should be. Below 1, it allows us to be slower than a floor.
    target: float | None

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def seconds(*works: Work, rounds: int = 5) -> list[float]:
    """Medians. The works take turns, and a short one repeats within its turn."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, own in zip(works, times, strict=True):
            # BLAS threads spin for a while after a call, and would take a core from the next work.
            time.sleep(0.15)
            deadline = time.perf_counter() + 0.3
            while (start := time.perf_counter()) < deadline:
                work()
                own.append(time.perf_counter() - start)
    return [median(own) for own in times]


def once(work: Work) -> tuple[Any, float]:
    """The answer and the time of a work that is too slow to repeat."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def agree(ours: Any, theirs: Any, within: float) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=within, equal_nan=False)


def print_table(rows: Iterable[list[str]]) -> None:
    for place, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + (f"\n{'|---' * len(row)}|" if place == 0 else ""), flush=True)
    print()
