"""Many small problems side by side, so that one pass of NumPy serves them all."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reshift.core import blocks
from reshift.core.adjust.constraints import ClassShares
from reshift.core.arrays import Floats, Integers
from reshift.core.blocks import Rows, class_major, raised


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


def stacks_of_groups(
    probs: Floats, weights: Floats | None, codes: Integers | None, groups: Integers, floors: Floats | None = None
) -> list[tuple[Integers, Callable[[], ClassShares]]]:
    """These groups of n×k predictions, in stacks: the groups of each, and a function that copies out its rows.

    The copy has its zeros raised, if there are `floors`: one for each code.
    """
    if codes is None or not codes.any():
        floor = None if floors is None else floors[0]
        return [(groups, lambda: ClassShares(Rows.of(probs, weights, floor)))] if len(groups) else []
    sizes = np.bincount(codes, minlength=groups.max(initial=0) + 1)
    # NumPy sorts small integers by radix, in linear time.
    order, starts = codes.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable"), sizes.cumsum() - sizes
    # A frame's array lies column by column, and `take` would copy all of it for each stack.
    probs = np.ascontiguousarray(probs)

    def shares_of(members: Integers) -> ClassShares:
        places, own_sizes = np.arange(sizes[members].max()), sizes[members, None]
        # A short group is padded with its last row, at a weight of 0.
        chosen = order[starts[members, None] + np.minimum(places, own_sizes - 1)]
        own = raised(probs.take(chosen, axis=0), None if floors is None else floors[members, None, None])
        if len(members) == 1:
            return ClassShares(Rows.of(own[0], None if weights is None else weights[chosen[0]]))
        counted = places < own_sizes if weights is None else (places < own_sizes) * weights[chosen]
        return ClassShares(Rows([(class_major(own), counted / counted.sum(1, keepdims=True))]))

    return [(groups[stack], partial(shares_of, groups[stack])) for stack in plan_stacks(sizes[groups], probs.shape[1])]
