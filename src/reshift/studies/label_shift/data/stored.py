"""The label-shift study's data: several models' logits on a validation pool and a test pool."""

from dataclasses import dataclass
from pathlib import Path

from reshift.core.arrays import Floats, Integers
from reshift.pipeline.stored.archives import read_archive, write_archive


@dataclass(frozen=True)
class Pools:
    # models × rows × classes
    valid_logits: Floats
    valid_labels: Integers
    # Without a test pool, each trial tests on the rows that its validation sample left over.
    test_logits: Floats | None = None
    test_labels: Integers | None = None


def write_pools(path: Path, pools: Pools) -> None:
    write_archive(path, "logits", {}, {name: array for name, array in vars(pools).items() if array is not None})


def read_pools(path: Path) -> Pools:
    return Pools(**read_archive(path, "logits")[1])
