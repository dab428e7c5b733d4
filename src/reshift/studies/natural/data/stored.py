"""One task of the natural study: its held-out rows, with their features and every learner's predictions."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.pipeline.stored.archives import read_archive, write_archive

# The places of home rows. A target row's place is its environment's number among the targets.
VALIDATION, SPARE = -2, -1


@dataclass(frozen=True)
class NaturalDataset:
    name: str
    # "time" or "site".
    kind: str
    classes: list[str]
    targets: list[str]
    # For each feature, its categories, or None if it holds numbers.
    categories: dict[str, list[str] | None]
    # One array a feature, laid out as `Feature` has it.
    features: dict[str, Floats]
    places: Integers
    labels: Integers
    training_shares: Floats
    # For each target, the class counts of the environment before it.
    previous_counts: Integers
    # n×k, by learner.
    probs: dict[str, Floats]

    @cached_property
    def validation(self) -> tuple[Integers, Integers]:
        """The rows from before the shift whose labels a user has, and those labels."""
        return np.flatnonzero(self.places == VALIDATION), self.labels[self.places == VALIDATION]


HEADER = ("name", "kind", "classes", "targets", "categories")
ARRAYS = ("places", "labels", "training_shares", "previous_counts")


def write_natural(path: Path, dataset: NaturalDataset) -> None:
    header = {key: getattr(dataset, key) for key in HEADER} | {"learners": list(dataset.probs)}
    arrays = {key: getattr(dataset, key) for key in ARRAYS}
    arrays |= {f"feature_{place}": dataset.features[name] for place, name in enumerate(dataset.categories)}
    arrays |= {f"probs_{place}": probs for place, probs in enumerate(dataset.probs.values())}
    write_archive(path, "natural", header, arrays)


def read_natural(path: Path) -> NaturalDataset:
    header, arrays = read_archive(path, "natural")
    stored: dict[str, Any] = header | arrays
    return NaturalDataset(
        **{key: stored[key] for key in HEADER + ARRAYS},
        features={name: arrays[f"feature_{place}"] for place, name in enumerate(header["categories"])},
        probs={learner: arrays[f"probs_{place}"] for place, learner in enumerate(header["learners"])},
    )
