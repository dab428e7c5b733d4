"""Calibrate, then estimate the new class shares; and repeat both under resampling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrators import CALIBRATIONS, Family, Scaling
from reshift.core.errors import InputError
from reshift.core.estimators import Estimate, Estimator, Sample, Validation

MAX_CLASSES = 1_000


def calibrate(family: Family, logits: Floats, labels: Integers) -> Scaling:
    scaling = family.fit(logits, labels)
    if family.scale == "fixed":
        return scaling
    # Matrix scaling penalises all but its diagonal, so only the diagonal can run away.
    separated = scaling.separates(logits, labels) and (
        family.scale != "matrix" or CALIBRATIONS["nbvs"].fit(logits, labels).separates(logits, labels)
    )
    if separated:
        raise InputError(
            "the validation rows are perfectly separated, so no best calibration exists; "
            "add validation rows, or use the calibration 'none'"
        )
    return scaling


@dataclass(frozen=True)
class Estimation:
    """Logits are class-major."""

    estimator: Estimator
    family: Family
    scaling: Scaling
    valid_logits: Floats
    valid_labels: Integers
    target_logits: Floats

    def estimate(self) -> Estimate:
        return self._with(self.scaling, None, None)

    def resampled_priors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """An endless Bayesian bootstrap of both samples. Its weights are positive, so no class drops out."""
        while True:
            valid_weights = rng.standard_exponential(self.valid_logits[0].shape)
            target_weights = rng.standard_exponential(self.target_logits[0].shape)
            refitted = self.family.fit(self.valid_logits, self.valid_labels, valid_weights, near=self.scaling)
            try:
                yield self._with(refitted, valid_weights, target_weights).prior
            except InputError:
                # This resample cannot tell the classes apart, so any shares fit it.
                yield np.full(len(self.valid_logits), np.nan)

    def _with(self, scaling: Scaling, valid_weights: Floats | None, target_weights: Floats | None) -> Estimate:
        valid = Validation(scaling.apply(self.valid_logits), valid_weights, labels=self.valid_labels)
        return self.estimator(valid, Sample(scaling.apply(self.target_logits), target_weights))


def percentile_interval(priors: Floats, level: float) -> tuple[Floats, Floats]:
    """An undetermined resample (NaN) counts against both ends."""
    tail = (1 - level) / 2
    return (
        np.quantile(np.nan_to_num(priors, nan=0.0), tail, axis=0, method="weibull"),
        np.quantile(np.nan_to_num(priors, nan=1.0), 1 - tail, axis=0, method="weibull"),
    )
