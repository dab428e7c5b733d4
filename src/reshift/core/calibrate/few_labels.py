"""Predictions of which some rows have a label, and the finite logits that every fit takes from them."""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.calibrate.calibrators import zero_floor
from reshift.core.calibrate.posterior import MAX_BELIEF_CLASSES, Labelled
from reshift.core.calibrate.priors import FAR, Units
from reshift.core.correct.rescaling import Floor, Rescaling

LARGEST_FLOOR = 0.005
# Where the labels ask for it, probabilities below this are squeezed together, in their order.
TAIL = 1e-15
# How much likelier, as a logarithm, that must make the labels.
TAIL_EVIDENCE = 2.0
TAIL_CELLS = 20_000
SQUEEZED_TAIL = Floor(TAIL / 2, TAIL / 2, 0.01)


@dataclass(frozen=True)
class FewLabels:
    # n×k.
    values: Floats
    # −1 where there is none. Classes may be missing from them.
    labels: Integers
    # Only their ratios matter.
    weights: Floats
    are_logits: bool

    @staticmethod
    def of(values: Floats, labels: Integers, weights: Floats | None = None, *, logits: bool = False) -> "FewLabels":
        # Equal weights take no memory.
        return FewLabels(values, labels, np.broadcast_to(1.0, len(labels)) if weights is None else weights, logits)

    @property
    def classes(self) -> int:
        return int(self.values.shape[1])

    @property
    def known(self) -> Booleans:
        return (self.labels >= 0) & (self.weights > 0)

    def take(self, rows: Integers) -> "FewLabels":
        return FewLabels(self.values[rows], self.labels[rows], self.weights[rows], self.are_logits)

    def logits(self, floor: Floor) -> Floats:
        """Class-major, k×n."""
        logits = floor.logits(self.values, self.are_logits)
        return np.subtract(logits, logits.max(0), out=logits) if floor.least is None else logits

    def labelled(self, floor: Floor) -> Labelled:
        return Labelled.among(self.logits(floor), self.labels, self.weights)

    def plain_floor(self) -> Floor:
        """A model that rounds to 0 means "less than I can say", so a 0 counts as half the least that it does say."""
        return Floor() if self.are_logits else Floor(min(zero_floor(self.values), LARGEST_FLOOR))

    def fitted_floor(self) -> Floor:
        """That floor, or a higher one if the labels show that the far tail of the scores means nothing.

        Naive Bayes can give the true class 1e-300. One scale cannot mend such rows without flattening all the others.
        Logits too large to be probabilities would tie, so two classes' logits, which keep their ranking, never get it.
        """
        floor = self.plain_floor()
        if (self.are_logits and self.classes == 2) or (floor.least or 0) >= TAIL:
            return floor
        known = np.flatnonzero(self.known)
        some = self.take(known[:: len(known) // max(TAIL_CELLS // self.classes, 200) | 1])
        whole = some.labelled(floor)
        if not (whole.logits[whole.labels, np.arange(len(whole))] < np.log(TAIL)).any():
            return floor
        return SQUEEZED_TAIL if _evidence(some.labelled(SQUEEZED_TAIL)) - _evidence(whole) > TAIL_EVIDENCE else floor


def rescaling_at(point: Floats, floor: Floor, label_counts: Integers) -> Rescaling:
    """From the scale and biases that were fitted above this floor."""
    return Rescaling(float(point[0]), point[1:], floor, label_counts=label_counts.tolist())


def _evidence(labelled: Labelled) -> float:
    """How likely the labels are, as a logarithm, under the guesses that take the logits in their own units."""
    guesses = FAR if len(labelled.logits) <= MAX_BELIEF_CLASSES else FAR[1:2]
    units = Units(labelled.logits, np.ones(len(labelled)))
    return float(np.logaddexp.reduce(units.prior(guesses).given(labelled).log_weights))
