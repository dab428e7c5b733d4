"""Passes over many rows: cache-sized, class-major blocks, spread over threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, reduce
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from reshift.core.arrays import Floats, Integers, weighted_sum
from reshift.core.caching import cached_property

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 1 << 17
# With many classes a block must stay long, or adding up k×k results outweighs the pass.
MIN_BLOCK_ROWS = 512
MIN_BLOCKS_FOR_THREADS = 4
SAMPLE_ROWS = 4096
LONG_ROWS = 64

# The BLAS thread limit is process-wide, so two callers must not set and restore it at once.
_blas_limit = Lock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the pass to end, or the child would keep the lock, and BLAS on one thread.
    os.register_at_fork(
        before=_blas_limit.acquire, after_in_parent=_blas_limit.release, after_in_child=_blas_limit.release
    )


@cache
def _keep_freed_memory() -> None:
    """glibc returns freed memory to the system until it has seen one large block freed.

    Without this, the temporaries of every pass are paged in anew, which doubles the time of a mid-sized solve.
    """
    np.empty(4_000_000)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Kept between passes, since a new thread is slow to get a core. A forked process needs its own."""
    return ThreadPoolExecutor(os.cpu_count(), "reshift")


def spans(rows: int, classes: int, least: int = MIN_BLOCK_ROWS) -> list[slice]:
    step = max(BLOCK_CELLS // classes, least)
    return [slice(start, start + step) for start in range(0, rows, step)]


def short_spans(rows: int, classes: int) -> list[slice]:
    """For passes that seldom have a k×k result: these fit the cache up to 1,000 classes."""
    return spans(rows, classes, least=128)


def in_parts(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> list[Result]:
    """Split the items over as many threads as BLAS may use, which is what OMP_NUM_THREADS sets."""
    # Where the lock is taken, the threads are at work already, perhaps on the very task that calls here.
    if len(items) < MIN_BLOCKS_FOR_THREADS or not _blas_limit.acquire(blocking=False):
        return [work(items)]
    try:
        # The most, since some packages (cvxpy's SCS is one) load a BLAS that is built for a single thread.
        allowed = max((library.num_threads for library in _blas().lib_controllers), default=1)
        threads = min(allowed, len(items) // (MIN_BLOCKS_FOR_THREADS // 2))
        if threads > 1:
            return _on_threads(work, [items[first::threads] for first in range(threads)])
    finally:
        _blas_limit.release()
    return [work(items)]


def _on_threads(work: Callable[[Sequence[Item]], Result], parts: list[Sequence[Item]]) -> list[Result]:
    with _blas().limit(limits=1):
        # The context holds NumPy's error state.
        others = [_pool(os.getpid()).submit(copy_context().run, work, part) for part in parts[1:]]
        try:
            return [work(parts[0]), *(other.result() for other in others)]
        finally:
            wait(others)


def each(action: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The action's result for each item, in their order."""
    if len(items) < MIN_BLOCKS_FOR_THREADS:
        return list(map(action, items))
    parts = in_parts(lambda part: [action(item) for item in part], items)
    return [parts[place % len(parts)][place // len(parts)] for place in range(len(items))]


def sample_stride(rows: int, classes: int, weights: Floats | None) -> int | None:
    """The stride of a subsample worth solving first. It is odd, so that it misses no alternating class."""
    stride = min(rows // max(SAMPLE_ROWS, 20 * classes), 32) | 1
    return stride if stride >= 5 and (weights is None or weights[::stride].any()) else None


def raised(probs: Floats, floors: Floats | float | None) -> Floats:
    """Each 0 becomes its floor, if there is one. The rows then sum to a little more than 1."""
    if floors is None or probs.min(initial=1) > 0:
        return probs
    # Twice as fast as `np.where`.
    lifts = (probs <= 0) * floors
    return np.add(lifts, probs, out=lifts)


def class_major(probs: Floats, out: Floats | None = None) -> Floats:
    """A k×n copy whose columns sum to 1. Reductions over a few classes are far faster this way round."""
    block = np.empty(probs.mT.shape) if out is None else out
    block[...] = probs.mT
    block *= 1 / block.sum(-2, keepdims=True)
    return block


def columns_of(probs: Floats) -> Floats:
    """The same for reading only. Long rows are fast as they lie, so if they sum to 1 they are not copied."""
    if probs.shape[1] < LONG_ROWS:
        return class_major(probs)
    sums = probs @ np.ones((probs.shape[1], 1))
    ready = probs.dtype == float and probs.flags.c_contiguous and np.abs(sums - 1).max() < 1e-14
    return probs.T if ready else np.divide(probs, sums, order="C").T


@dataclass(frozen=True)
class Rows:
    """Predictions ready for repeated passes: k×m blocks, with m weights each that sum to 1 over all blocks.

    A stack holds the rows of b problems side by side, in one b×k×m block with b×m weights.
    """

    blocks: list[tuple[Floats, Floats]]
    # A view of a subsample whose solution is a cheap start, where there are rows enough.
    sample: "Rows | None" = None

    def __post_init__(self) -> None:
        _keep_freed_memory()

    @staticmethod
    def of(probs: Floats, weights: Floats | None = None, floor: float | None = None) -> "Rows":
        """From n×k predictions, with their zeros raised to the floor, and renormalised."""
        are_long = probs.shape[1] >= LONG_ROWS
        if are_long and floor is None:
            return Rows.over(columns_of(probs), weights)
        columns = np.empty(probs.T.shape, order="F" if are_long else "C")
        each(lambda span: class_major(raised(probs[span], floor), columns[:, span]), short_spans(*probs.shape))
        return Rows.over(columns, weights)

    @staticmethod
    def over(columns: Floats, weights: Floats | None = None) -> "Rows":
        """Views of a k×n array, as it is."""
        classes, rows = columns.shape
        parts, stride, sample = short_spans(rows, classes), sample_stride(rows, classes, weights), None
        if stride:
            sample = Rows.over(columns[:, ::stride], None if weights is None else weights[::stride])
        if weights is None:
            # One short array serves all the blocks.
            even = np.full(min(parts[0].stop, rows), 1 / rows)
            return Rows([(columns[:, part], even[: rows - part.start]) for part in parts], sample)
        normalised = weights / weights.sum()
        return Rows([(columns[:, part], normalised[part]) for part in parts], sample)

    @property
    def classes(self) -> int:
        return int(self.blocks[0][0].shape[-2])

    @property
    def stacked(self) -> bool:
        return self.blocks[0][0].ndim == 3

    def select(self, problems: Integers) -> "Rows":
        block, weights = self.blocks[0]
        return Rows([(block[problems], weights[problems])]) if self.stacked and len(problems) != len(block) else self

    def sums(self, terms: Callable[[Floats, Floats], Sequence[Floats]]) -> Sequence[Floats]:
        """The sum over blocks of each of `terms(block, weights)`."""

        def add_up(blocks: Sequence[tuple[Floats, Floats]]) -> Sequence[Floats]:
            return reduce(_add, (terms(*block) for block in blocks))

        return terms(*self.blocks[0]) if len(self.blocks) == 1 else reduce(_add, in_parts(add_up, self.blocks))

    def average(self, term: Callable[[Floats, Floats], Floats]) -> Floats:
        return self.sums(lambda block, weights: [term(block, weights)])[0]

    @cached_property
    def mean(self) -> Floats:
        return self.average(weighted_sum)


def _add(some: Sequence[Floats], others: Sequence[Floats]) -> Sequence[Floats]:
    return [one + other for one, other in zip(some, others, strict=True)]
