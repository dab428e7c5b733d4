"""Passes over many rows: cache-sized, class-major blocks, spread over threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from reshift.core.arrays import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 1 << 17
# With many classes a block must stay long, or adding up k×k results outweighs the pass.
MIN_BLOCK_ROWS = 512
MIN_BLOCKS_FOR_THREADS = 4
SAMPLE_ROWS = 4096

# glibc returns freed memory to the system until it has seen one large block freed. Without this, the
# temporaries of every pass are paged in anew, which doubles the time of a mid-sized solve.
np.empty(4_000_000)

# The BLAS thread limit is process-wide, so two callers must not set and restore it at once.
_blas_limit = Lock()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Kept between passes, since a new thread is slow to get a core. A forked process needs its own."""
    return ThreadPoolExecutor(os.cpu_count(), "reshift")


def spans(rows: int, classes: int) -> list[slice]:
    step = max(BLOCK_CELLS // classes, MIN_BLOCK_ROWS)
    return [slice(start, start + step) for start in range(0, rows, step)]


def in_parts(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> list[Result]:
    """Split the items over as many threads as BLAS may use, which is what OMP_NUM_THREADS sets."""
    if len(items) < MIN_BLOCKS_FOR_THREADS:
        return [work(items)]
    with _blas_limit:
        # The most, since some packages (cvxpy's SCS is one) load a BLAS that is built for a single thread.
        allowed = max((library.num_threads for library in _blas().lib_controllers), default=1)
        threads = min(allowed, len(items) // (MIN_BLOCKS_FOR_THREADS // 2))
        if threads > 1:
            parts = [items[first::threads] for first in range(threads)]
            error_state = np.geterr()

            def work_as_caller(part: Sequence[Item]) -> Result:
                with np.errstate(**error_state):
                    return work(part)

            with _blas().limit(limits=1):
                others = [_pool(os.getpid()).submit(work_as_caller, part) for part in parts[1:]]
                return [work(parts[0]), *(other.result() for other in others)]
    return [work(items)]


def total(term: Callable[[Item], Floats], items: Sequence[Item]) -> Floats:
    def add_up(part: Sequence[Item]) -> Floats:
        result = term(part[0])
        for item in part[1:]:
            result += term(item)
        return result

    first, *others = in_parts(add_up, items)
    return sum(others, first)


def for_each(action: Callable[[Item], object], items: Sequence[Item]) -> None:
    in_parts(lambda part: [action(item) for item in part], items)


def sample_stride(rows: int, classes: int, weights: Floats | None) -> int | None:
    """The stride of a subsample worth solving first. It is odd, so that it misses no alternating class."""
    stride = min(rows // max(SAMPLE_ROWS, 20 * classes), 32) | 1
    return stride if stride >= 5 and (weights is None or weights[::stride].any()) else None


def class_major(probs: Floats, out: Floats | None = None) -> Floats:
    """A k×n copy whose columns sum to 1. Reductions over classes are far faster this way round."""
    block = np.empty(probs.shape[::-1]) if out is None else out
    block[...] = probs.T
    block *= 1 / block.sum(0)
    return block


@dataclass(frozen=True)
class Rows:
    """Predictions ready for repeated passes: k×m blocks, with weights that sum to 1 over all blocks."""

    blocks: list[tuple[Floats, Floats]]
    # A subsample whose solution is a cheap start, where there are rows enough.
    sample: "Rows | None" = None

    @staticmethod
    def of(probs: Floats, weights: Floats | None = None) -> "Rows":
        """A renormalised copy of n×k predictions."""
        rows, classes = probs.shape
        parts = spans(rows, classes)
        # One allocation lets the system use large pages.
        storage = np.empty((rows, classes))
        blocks = [storage[part].reshape(classes, -1) for part in parts]
        for_each(lambda index: class_major(probs[parts[index]], blocks[index]), range(len(parts)))
        stride = sample_stride(rows, classes, weights)
        sample = Rows.of(probs[::stride], _every(stride, weights)) if stride else None
        return Rows(_weighted(blocks, parts, weights), sample)

    @staticmethod
    def over(columns: Floats, weights: Floats | None = None) -> "Rows":
        """Views of a k×n array, as it is."""
        classes, rows = columns.shape
        parts = spans(rows, classes)
        stride = sample_stride(rows, classes, weights)
        sample = Rows.over(columns[:, ::stride].copy(), _every(stride, weights)) if stride else None
        return Rows(_weighted([columns[:, part] for part in parts], parts, weights), sample)

    def average(self, term: Callable[[Floats, Floats], Floats]) -> Floats:
        """The sum over blocks of `term(block, weights)`."""
        return total(lambda pair: term(*pair), self.blocks)

    def mean(self) -> Floats:
        return self.average(np.matmul)


def _every(stride: int, weights: Floats | None) -> Floats | None:
    return None if weights is None else weights[::stride]


def _weighted(blocks: list[Floats], parts: list[slice], weights: Floats | None) -> list[tuple[Floats, Floats]]:
    if weights is None:
        even = np.full(blocks[0].shape[1], 1 / sum(block.shape[1] for block in blocks))
        return [(block, even[: block.shape[1]]) for block in blocks]
    normalised = weights / weights.sum()
    return [(block, normalised[part]) for block, part in zip(blocks, parts, strict=True)]
