"""The calibration that `estimate_prior` fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import SQUEEZING_SLOPE, log_probs
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Rescaling
from reshift.corrections.documents import document_of, from_pickle
from reshift.inputs.classes import Classes
from reshift.inputs.predictions import Predictions


def logit_columns(values: Floats, floor: float | None) -> Floats:
    """Class-major logits. Without a floor, the values are logits already."""
    return values.T.copy() if floor is None else log_probs(values, floor)


@dataclass(frozen=True, repr=False)
class Calibrator:
    """softmax(scale · logits + bias), where logits are the logarithms of probabilities unless given."""

    _scaling: Rescaling
    _classes: list[Any] | None
    _floor: float | None

    @property
    def scale(self) -> Floats:
        """One number a class, or for "matrix" k×k."""
        return np.asarray(self._scaling.scale)

    @property
    def bias(self) -> Floats:
        """One number a class."""
        return self._scaling.bias

    def transform(self, probs: Any) -> Any:
        """Calibrated probabilities for the old class shares. It takes logits if it was fitted on logits."""
        correction = self._current()
        predictions = Predictions.later(
            probs, "probs", Classes.fitted(self._classes, len(self.bias)), logits=correction.logits
        )
        with predictions.located():
            calibrated = correction.apply(predictions.values)
        return predictions.container.filled_with(calibrated)

    def __repr__(self) -> str:
        return f"Calibrator(scale={self.scale.round(3)}, bias={self.bias.round(3)})"

    def _current(self) -> Correction:
        step = Rescaling(self.scale, self.bias, self._floor, floor_slope=SQUEEZING_SLOPE)
        return Correction((step,), self._classes, logits=self._floor is None)

    def __getstate__(self) -> dict[str, Any]:
        return {"_document": document_of(self._current())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A released pickle holds the fields themselves."""
        if "_document" in state:
            correction = from_pickle(state["_document"])
            (step,) = correction.steps
            assert isinstance(step, Rescaling)
            state = {"_scaling": step, "_classes": correction.classes, "_floor": step.floor}
        vars(self).update(state)
