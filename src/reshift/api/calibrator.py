"""The calibration that `estimate_prior` fits."""

from dataclasses import dataclass
from typing import Any

from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import Scaling, log_probs
from reshift.core.correct.certainty import FOR_ROUNDED, warn_of_certainty
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Rescaling
from reshift.inputs.predictions import Predictions


def logit_columns(values: Floats, floor: float | None) -> Floats:
    """Class-major logits. Without a floor, the values are logits already."""
    return values.T.copy() if floor is None else log_probs(values, floor)


@dataclass(frozen=True, repr=False)
class Calibrator:
    """softmax(scale · logits + bias), where logits are the logarithms of probabilities unless given."""

    _scaling: Scaling
    _classes: list[Any] | None
    _floor: float | None

    @property
    def scale(self) -> Floats:
        """One number a class, or for "matrix" k×k."""
        return self._scaling.scale

    @property
    def bias(self) -> Floats:
        """One number a class."""
        return self._scaling.bias

    def transform(self, probs: Any) -> Any:
        """Calibrated probabilities for the old class shares. It takes logits if it was fitted on logits."""
        correction = self._current()
        predictions = Predictions.of(probs, "probs", logits=correction.logits)
        predictions = predictions.aligned(self._classes, len(self.bias), "probs")
        with predictions.located():
            calibrated = correction.apply(predictions.values)
        warn_of_certainty(predictions.probs, calibrated, predictions.classes, FOR_ROUNDED)
        return predictions.container.filled_with(calibrated)

    def __repr__(self) -> str:
        return f"Calibrator(scale={self.scale.round(3)}, bias={self.bias.round(3)})"

    def _current(self) -> Correction:
        step = Rescaling.of_calibration(self._scaling, self._floor)
        return Correction((step,), self._classes, logits=self._floor is None)
