"""The calibration that `estimate_prior` fits."""

from typing import Any

import numpy as np

from reshift.api.fitted import corrected_by, read_later
from reshift.core.calibrate.calibrators import SQUEEZING_SLOPE
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Floor, Rescaling
from reshift.corrections.documents import correction_from, document_of
from reshift.corrections.former.pickles import document_in


class Calibrator:
    """softmax(scale · logits + bias), where logits are the logarithms of probabilities unless given.

    `bias` has one number a class, and so has `scale`, but for "matrix", where it is k×k.
    """

    def __init__(self, scaling: Rescaling, classes: list[Any] | None, floor: float | None) -> None:
        self.scale, self.bias = np.asarray(scaling.scale), scaling.bias
        step = Rescaling(self.scale, self.bias, Floor(floor, SQUEEZING_SLOPE))
        self._correction = Correction((step,), classes, logits=floor is None)

    def transform(self, probs: Any) -> Any:
        """Calibrated probabilities for the old class shares. It takes logits if it was fitted on logits."""
        predictions = read_later(self._correction, probs)
        return predictions.container.filled_with(corrected_by(self._correction, predictions, None))

    def _current(self) -> Correction:
        return self._correction

    def __repr__(self) -> str:
        return f"Calibrator(scale={self.scale.round(3)}, bias={self.bias.round(3)})"

    def __getstate__(self) -> dict[str, Any]:
        return {"_document": document_of(self._correction)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        correction = correction_from(document_in(state))
        Calibrator.__init__(self, correction.rescaling, correction.classes, correction.rescaling.floor.least)
