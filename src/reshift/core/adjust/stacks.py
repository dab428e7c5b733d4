"""Many small problems side by side, so that one pass of NumPy serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reshift.core import blocks
from reshift.core.arrays import Floats, Integers
from reshift.core.blocks import Rows, class_major


def plan_stacks(sizes: Integers, classes: int) -> list[Integers]:
    """Which problems share a stack: those of like size, until a block is full. A large one stands alone."""
    order = np.argsort(-sizes, kind="stable")
    stacks, start = [], 0
    while start < len(order):
        longest = int(sizes[order[start]])
        alone = blocks.sample_stride(longest, classes, None)
        # A problem brings its rows, padded to the longest, and a k×k Hessian.
        count = 1 if alone else max(blocks.BLOCK_CELLS // (classes * max(longest, classes)), 1)
        stacks.append(order[start : start + count])
        start += count
    return stacks


@dataclass(frozen=True)
class Repeats:
    """Unweighted k×n sets of rows, each of which serves several problems."""

    sets: Sequence[Floats]
    set_of_problem: Integers

    @property
    def sizes(self) -> Integers:
        return np.array([columns.shape[1] for columns in self.sets])[self.set_of_problem]

    def rows(self, members: Integers) -> Rows:
        chosen = [self.sets[place] for place in self.set_of_problem[members].tolist()]
        if len(chosen) == 1:
            return Rows.over(chosen[0])
        sizes = np.array([columns.shape[1] for columns in chosen])
        block = np.full((len(chosen), len(chosen[0]), sizes.max()), 1 / len(chosen[0]))
        for place, columns in zip(block, chosen, strict=True):
            place[:, : columns.shape[1]] = columns
        return Rows([(block, (np.arange(sizes.max()) < sizes[:, None]) / sizes[:, None])])


@dataclass(frozen=True)
class Groups:
    """The rows of n×k predictions, by group."""

    probs: Floats
    weights: Floats | None
    sizes: Integers
    # The row numbers, group after group, and where each group starts among them. None keeps the rows' own order.
    order: Integers | None
    starts: Integers

    @staticmethod
    def of(probs: Floats, weights: Floats | None, codes: Integers | None, count: int) -> "Groups":
        if codes is None or count == 1:
            return Groups(probs, weights, np.array([len(probs)]), None, np.zeros(1, int))
        sizes = np.bincount(codes, minlength=count)
        # NumPy sorts small integers by radix, in linear time.
        order = codes.astype(np.min_scalar_type(count)).argsort(kind="stable")
        # A frame's array lies column by column, and `take` would copy all of it for each stack.
        return Groups(np.ascontiguousarray(probs), weights, sizes, order, sizes.cumsum() - sizes)

    def rows(self, members: Integers) -> Rows:
        if self.order is None:
            return Rows.of(self.probs, self.weights)
        sizes = self.sizes[members, None]
        places = np.arange(sizes.max())
        # A short group is padded with its last row, at a weight of 0.
        chosen = self.order[self.starts[members, None] + np.minimum(places, sizes - 1)]
        probs = self.probs.take(chosen, axis=0)
        if len(members) == 1:
            return Rows.of(probs[0], None if self.weights is None else self.weights[chosen[0]])
        weights = places < sizes if self.weights is None else (places < sizes) * self.weights[chosen]
        return Rows([(class_major(probs), weights / weights.sum(1, keepdims=True))])
