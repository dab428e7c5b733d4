"""Calibrate, then estimate the new class shares; and say how far sampling noise can move them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.calibrate.calibrators import CALIBRATIONS, Family
from reshift.core.calibrate.scalings import separates
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS, Estimate, Matching, Sample, Validation
from reshift.core.estimate.influence import FittedCalibration, Noise, likelihood_noise, matching_noise, score_interval

MAX_CLASSES = 1_000
# Values in both samples, scaled by what a refit spends on each, past which a bootstrap takes over about ten seconds.
SLOW_BOOTSTRAP = 300_000

# The low and the high end for each class.
Interval = tuple[Floats, Floats]


def calibrate(family: Family, logits: Floats, labels: Integers, weights: Floats | None = None) -> Rescaling:
    if weights is not None and not weights.all():
        logits, labels, weights = logits[:, weights > 0], labels[weights > 0], weights[weights > 0]
    scaling = family.fit(logits, labels, weights)
    if family.scale == "fixed":
        return scaling
    is_separated = separates(scaling, logits, labels)
    if is_separated and family.scale == "matrix":
        # It penalises all but its diagonal, so only the diagonal can run away.
        is_separated = separates(CALIBRATIONS["nbvs"].fit(logits, labels, weights), logits, labels)
    if is_separated:
        raise InputError(
            "the validation rows are perfectly separated, so no best calibration exists; "
            "add validation rows, or use the calibration 'none'"
        )
    return scaling


@dataclass(frozen=True)
class Estimation:
    """Logits are class-major. Pickles hold the fields, so all but the scaling are plain values."""

    method: str
    calibration: str
    scaling: Rescaling
    valid_logits: Floats
    valid_labels: Integers
    target_logits: Floats
    valid_weights: Floats | None = None
    target_weights: Floats | None = None
    # Whether a diagnosis has rejected prior shift, so that no interval holds.
    is_rejected: bool = False

    @cached_property
    def estimate(self) -> Estimate:
        return ESTIMATORS[self.method](*self._samples())

    @property
    def bootstrap_is_slow(self) -> bool:
        classes = len(self.valid_logits)
        per_value = 1 + classes / 32 + (classes**2 / 8 if self.calibration == "matrix" else 0)
        return (self.valid_logits.size + self.target_logits.size) * per_value > SLOW_BOOTSTRAP

    def interval(self, level: float, bootstrap: Interval | None) -> Interval:
        """The analytic one. That of 'em' trusts the calibration, so it is stretched toward BBSE's, which does not."""
        low, high = self.analytic_interval(level)
        if self.method == "em":
            lower, higher = replace(self, method="bbse-soft").analytic_interval(level)
            # By their ratio of precisions, since a vague BBSE shows little. Without biases 'em' earns no trust at all.
            has_biases = CALIBRATIONS[self.calibration].bias
            part = ((high - low) / np.maximum(higher - lower, high - low)) ** 2 if has_biases else 1
            low, high = low - part * np.maximum(low - lower, 0), high + part * np.maximum(higher - high, 0)
        # The bootstrap alone is too narrow with few validation rows, and has no width at a share of 0.
        return (low, high) if bootstrap is None else (np.minimum(low, bootstrap[0]), np.maximum(high, bootstrap[1]))

    def analytic_interval(self, level: float) -> Interval:
        """From how much each row of both samples sways the estimate. Nothing is refitted."""
        valid, target = self._samples()
        return score_interval(self.estimate.prior, self.noise(valid, target), target, level)

    def noise(self, valid: Validation, target: Sample) -> Noise:
        estimator = ESTIMATORS[self.method]
        if isinstance(estimator, Matching):
            return matching_noise(self.estimate, valid, target, hard=estimator.hard)
        if self.calibration == "none":
            return likelihood_noise(self.estimate, valid, target, None)
        parameters = CALIBRATIONS[self.calibration].parameters(self.valid_logits, self.scaling.penalty)
        fit = FittedCalibration(parameters, self.scaling, self.valid_logits, self.target_logits)
        return likelihood_noise(self.estimate, valid, target, fit)

    def resampled_priors(self, rng: np.random.Generator, resamples: int) -> Iterator[Floats]:
        """A Bayesian bootstrap of both samples. Its weights are positive, so no class drops out."""
        family = CALIBRATIONS[self.calibration]
        for _ in range(resamples):
            valid_weights = rng.standard_exponential(self.valid_logits[0].shape)
            target_weights = rng.standard_exponential(self.target_logits[0].shape)
            valid_weights *= 1 if self.valid_weights is None else self.valid_weights
            target_weights *= 1 if self.target_weights is None else self.target_weights
            refitted = family.fit(self.valid_logits, self.valid_labels, valid_weights, near=self.scaling)
            resampled = replace(self, scaling=refitted, valid_weights=valid_weights, target_weights=target_weights)
            try:
                yield resampled.estimate.prior
            except InputError:
                # This resample cannot tell the classes apart, so any shares fit it.
                yield np.full(len(self.valid_logits), np.nan)

    def _samples(self) -> tuple[Validation, Sample]:
        valid = Validation(self.scaling.calibrated(self.valid_logits), self.valid_weights, labels=self.valid_labels)
        return valid, Sample(self.scaling.calibrated(self.target_logits), self.target_weights)
