"""The library's adjusters at the pace of a study: many sets of rows, each adjusted to several priors, in one solve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reshift.core.adjust.adjusters import METHODS
from reshift.core.adjust.constraints import ClassShares
from reshift.core.adjust.stacks import plan_stacks
from reshift.core.adjust.tasks import Problem
from reshift.core.arrays import Floats
from reshift.core.blocks import Rows
from reshift.core.bregman.divergences import Separable
from reshift.core.bregman.generators import BRIER
from reshift.core.optimise.box import Box


@dataclass(frozen=True)
class Batch:
    """A study's set of rows, to be adjusted to each of b priors. The rows and priors are positive and sum to 1."""

    # k×n
    columns: Floats
    # b×k
    priors: Floats
    source_prior: Floats
    # The study's own, for the methods named safe-… and tolerant-…. The others ignore it.
    tolerance: Floats | float | None = None


def adjust_batches(key: str, batches: Sequence[Batch], tolerance: float | None = None) -> list[Floats]:
    """For each batch, its b×k×n adjusted rows. A method with no loss of its own takes Brier score; none has a floor.

    An entrant's own `tolerance` replaces that of the batches.
    """
    method = METHODS[key]
    divergence = method.geometry(BRIER)
    assert isinstance(divergence, Separable)
    widths = [batch.tolerance if tolerance is None and method.needs_tolerance else tolerance or 0 for batch in batches]
    if any(width is None for width in widths):
        raise ValueError(f"{key} needs a tolerance, which the study must state")

    adjusted = [np.empty((0, *batch.columns.shape)) for batch in batches]
    for classes in {len(batch.columns) for batch in batches}:
        alike = [place for place, batch in enumerate(batches) if len(batch.columns) == classes]
        # These have a row for each problem, which is one prior of one batch.
        owners = np.repeat(alike, [len(batches[place].priors) for place in alike])
        priors = np.concatenate([batches[place].priors for place in alike])
        sources = np.array([batches[place].source_prior for place in owners])
        tolerances = np.array([np.full(classes, widths[place], float) for place in owners])
        multipliers = np.empty(priors.shape)
        for stack in plan_stacks(np.array([batches[place].columns.shape[1] for place in owners]), classes):
            shares, box = partial(_stacked, [batches[place].columns for place in owners[stack]]), Box.at(priors[stack])
            problem = Problem(stack, shares, box, box, tolerances[stack], sources[stack])
            multipliers[stack] = method.fit(problem, divergence)
        for place in set(owners):
            adjusted[place] = divergence.rows(batches[place].columns, multipliers[owners == place])
    return adjusted


def _stacked(sets: Sequence[Floats]) -> ClassShares:
    """The shorter of these k×n sets are padded with even rows, at a weight of 0."""
    if len(sets) == 1:
        return ClassShares(Rows.over(sets[0]))
    classes, sizes = len(sets[0]), np.array([columns.shape[1] for columns in sets])
    block = np.full((len(sets), classes, sizes.max()), 1 / classes)
    for padded, columns in zip(block, sets, strict=True):
        padded[:, : columns.shape[1]] = columns
    return ClassShares(Rows([(block, (np.arange(sizes.max()) < sizes[:, None]) / sizes[:, None])]))
