"""Lower and upper bounds, for each of several problems."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.caching import cached_property

# Bounds on shares whose sum misses 1 by this much count as summing to 1.
SUM_ROUNDING = 1e-10


@dataclass(frozen=True)
class Box:
    """Both arrays are b×d: b problems, each with d bounded values."""

    lower: Floats
    upper: Floats

    @staticmethod
    def at(point: Floats) -> "Box":
        return Box(point, point)

    @staticmethod
    def joined(boxes: Sequence["Box"]) -> "Box":
        return Box(np.concatenate([box.lower for box in boxes]), np.concatenate([box.upper for box in boxes]))

    @cached_property
    def is_point(self) -> bool:
        return bool((self.lower == self.upper).all())

    def __len__(self) -> int:
        return len(self.lower)

    def select(self, problems: Integers) -> "Box":
        """`problems` is in rising order, here and in every other `select`."""
        return self if len(problems) == len(self) else Box(self.lower[problems], self.upper[problems])

    def reshaped(self, size: int) -> "Box":
        return Box(self.lower.reshape(-1, size), self.upper.reshape(-1, size))

    def nearest(self, values: Floats) -> Floats:
        return self.lower if self.is_point else np.minimum(np.maximum(values, self.lower), self.upper)

    def holds(self, values: Floats) -> Booleans:
        return np.asarray(((self.lower <= values) & (values <= self.upper)).all(-1))

    def widened(self, margin: Floats | float) -> "Box":
        """For bounds on shares, which stay between 0 and 1."""
        return Box(np.maximum(self.lower - margin, 0), np.minimum(self.upper + margin, 1))
