"""The library's adjusters at the pace of a study: many sets of rows, each adjusted to several priors, in one solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats


@dataclass(frozen=True)
class Batch:
    """A study's set of rows, to be adjusted to each of b priors. The rows and priors are positive and sum to 1."""

    # k×n
    columns: Floats
    # b×k
    priors: Floats
    source_prior: Floats
    # For the methods named safe-… and tolerant-….
    tolerance: Floats | float | None = None


def adjust_batches(key: str, batches: Sequence[Batch], tolerance: float | None = None) -> list[Floats]:
    """For each batch, its b×k×n adjusted rows. An entrant's own `tolerance` replaces theirs."""
    method = METHODS[key]
    if tolerance is not None or not method.tolerance:
        batches = [replace(batch, tolerance=tolerance) for batch in batches]
    return method.adjust_batches(batches)  # type: ignore[arg-type]
