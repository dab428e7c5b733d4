"""What calibration and recalibration fit: softmax(scale · z + bias), where z is a row's logits, perhaps bent."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reshift.core.adjust.rules import Codes
from reshift.core.arrays import Floats, softmax
from reshift.core.blocks import each, spans
from reshift.core.correct.bend import Bend, normalised, reordered
from reshift.core.correct.groups import Grouping, Unknown, unseen_rows
from reshift.core.errors import InputError, RowError


class Floor(NamedTuple):
    """A probability p counts as at least `least` + `slope` · p^`power`. With no `least`, logits count as given."""

    least: float | None = None
    slope: float = 1.0
    power: float = 1.0

    def logits(self, values: Floats, are_logits: bool) -> Floats:
        """k×n, in memory of their own, from n×k values. A `least` of 0 keeps zeros exact, as −inf."""
        columns = np.array(values.T, float, order="C")
        if are_logits and self.least is None:
            return columns
        probs = softmax(columns, axis=0) if are_logits else columns
        smallest = probs.min(initial=1)
        # The floor is concave, so if it spares the smallest probability, it spares all.
        if self.least and smallest < self.least + self.slope * smallest**self.power:
            np.maximum(probs, self.least + self.slope * probs**self.power, out=probs)
        with np.errstate(divide="ignore"):
            return np.log(probs, out=probs)


NO_FLOOR = Floor()


@dataclass(frozen=True)
class Rescaling:
    # One number, one a class, or k×k. With groups, these two are for a row in none of them.
    scale: Floats | float
    bias: Floats
    floor: Floor = NO_FLOOR
    grouping: Grouping | None = None
    # G numbers and G×k, each in place of the common ones.
    group_scales: Floats | None = None
    group_biases: Floats | None = None
    # How many labelled rows of each class a recalibration saw. None for the calibration of an estimate.
    label_counts: list[int] | None = None
    # It comes after the floor and before the scale, and is the same in every group.
    bend: Bend | None = None
    # The strengths that a matrix calibration chose, for its refits. They are not saved.
    penalty: tuple[float, float] | None = None

    def reordered(self, order: list[int]) -> "Rescaling":
        """For rows whose columns are these classes."""
        scale = reordered(np.asarray(self.scale), order) if np.ndim(self.scale) else self.scale
        biases = None if self.group_biases is None else self.group_biases[:, order]
        counts = self.label_counts and [self.label_counts[place] for place in order]
        bend = self.bend and self.bend.reordered(order)
        return replace(self, scale=scale, bias=self.bias[order], group_biases=biases, label_counts=counts, bend=bend)

    @property
    def class_count(self) -> int:
        return len(self.bias)

    @property
    def groupings(self) -> list[Grouping]:
        return [] if self.grouping is None else [self.grouping]

    def apply(self, values: Floats, codes: Codes = (), *, logits: bool = False, unknown: Unknown = "error") -> Floats:
        """n×k probabilities, from n×k probabilities or logits."""
        if self.floor.least is None and not logits and np.ndim(self.scale):
            # A row's logits are known from its probabilities only up to a constant, which such a scale does not cancel.
            raise InputError("the calibration was fitted on logits, and takes logits only")
        rescaled = np.empty(values.shape)

        def fill(span: slice) -> None:
            rescaled[span] = softmax(self._scores(self.floor.logits(values[span], logits), codes, span), axis=0).T

        each(fill, spans(*values.shape))
        if unknown == "keep" and (unseen := unseen_rows(codes)) is not None:
            rescaled[unseen] = softmax(values[unseen]) if logits else values[unseen]
        return rescaled

    def scores(self, logits: Floats) -> Floats:
        """scale · z + bias, for finite, class-major z (k×n)."""
        scores = self.scale @ logits if np.ndim(self.scale) == 2 else np.reshape(self.scale, (-1, 1)) * logits
        scores += self.bias[:, None]
        return scores

    def calibrated(self, logits: Floats) -> Floats:
        """k×n probabilities, for class-major z."""
        probs = np.empty(logits.shape)

        def fill(span: slice) -> None:
            probs[:, span] = softmax(self.scores(logits[:, span]), axis=0)

        each(fill, spans(*logits.shape[::-1]))
        return probs

    def _scores(self, logits: Floats, codes: Codes, span: slice) -> Floats:
        ruled_out = logits == -np.inf if logits.min() == -np.inf else None
        if self.bend is not None:
            logits = self.bend.apply(logits if self.floor.least is not None else normalised(logits))
        if ruled_out is not None:
            logits[ruled_out] = 0
        if self.group_scales is not None and self.group_biases is not None:
            (groups,) = codes
            assert groups is not None
            scales, biases = np.append(self.group_scales, self.scale), np.vstack([self.group_biases, self.bias])
            scores = scales[groups[span]] * logits + biases[groups[span]].T
        elif np.ndim(self.scale) < 2 or ruled_out is None:
            scores = self.scores(logits)
        else:
            raise RowError("probs", "a matrix calibration needs finite logits", span.start + ruled_out.any(0).argmax())
        if ruled_out is not None:
            # Whatever the sign of the scale.
            scores[ruled_out] = -np.inf
        return scores
