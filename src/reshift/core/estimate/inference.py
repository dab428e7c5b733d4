"""Calibrate, then estimate the new class shares; and say how far sampling noise can move them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.calibrate.calibrators import CALIBRATIONS, Family
from reshift.core.calibrate.scalings import separates
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS, Estimate, Estimator, Matching, Sample, Validation
from reshift.core.estimate.influence import FittedCalibration, likelihood_noise, matching_noise, score_interval

MAX_CLASSES = 1_000
# Values in both samples, scaled by what a refit spends on each, past which a bootstrap takes over about ten seconds.
SLOW_BOOTSTRAP = 300_000


def calibrate(family: Family, logits: Floats, labels: Integers, weights: Floats | None = None) -> Rescaling:
    if weights is not None and not weights.all():
        logits, labels, weights = logits[:, weights > 0], labels[weights > 0], weights[weights > 0]
    scaling = family.fit(logits, labels, weights)
    if family.scale == "fixed":
        return scaling
    # Matrix scaling penalises all but its diagonal, so only the diagonal can run away.
    separated = separates(scaling, logits, labels) and (
        family.scale != "matrix" or separates(CALIBRATIONS["nbvs"].fit(logits, labels, weights), logits, labels)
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
    scaling: Rescaling
    valid_logits: Floats
    valid_labels: Integers
    target_logits: Floats
    valid_weights: Floats | None = None
    target_weights: Floats | None = None

    @cached_property
    def estimate(self) -> Estimate:
        return self.estimator(*self._samples(self.scaling, self.valid_weights, self.target_weights))

    @property
    def target_rows(self) -> int:
        weights = self.target_weights
        return int(self.target_logits.shape[1] if weights is None else np.count_nonzero(weights))

    @property
    def bootstrap_is_slow(self) -> bool:
        classes = len(self.valid_logits)
        per_value = 1 + classes / 32 + (classes**2 / 8 if self.family.scale == "matrix" else 0)
        return (self.valid_logits.size + self.target_logits.size) * per_value > SLOW_BOOTSTRAP

    def sturdy_interval(self, level: float) -> tuple[Floats, Floats]:
        """The analytic one. That of 'em' trusts the calibration, so it is stretched toward BBSE's, which does not."""
        low, high = self.analytic_interval(level)
        if isinstance(self.estimator, Matching):
            return low, high
        lower, higher = replace(self, estimator=ESTIMATORS["bbse-soft"]).analytic_interval(level)
        # By their ratio of precisions, since a vague BBSE shows little. Without biases 'em' earns no trust at all.
        part = ((high - low) / np.maximum(higher - lower, high - low)) ** 2 if self.family.bias else 1
        return low - part * np.maximum(low - lower, 0), high + part * np.maximum(higher - high, 0)

    def analytic_interval(self, level: float, *, student: bool = True) -> tuple[Floats, Floats]:
        """From how much each row of both samples sways the estimate. Nothing is refitted."""
        valid, target = self._samples(self.scaling, self.valid_weights, self.target_weights)
        if isinstance(self.estimator, Matching):
            noise = matching_noise(self.estimate, valid, target, hard=self.estimator.hard)
        else:
            fit = None
            if self.family.scale != "fixed":
                parameters = self.family.parameters(self.valid_logits, self.scaling.penalty)
                fit = FittedCalibration(parameters, self.scaling, self.valid_logits, self.target_logits)
            noise = likelihood_noise(self.estimate, valid, target, fit)
        tail = (1 + level) / 2
        quantile = noise.student_quantiles(tail) if student else np.array(NormalDist().inv_cdf(tail))
        return score_interval(self.estimate.prior, noise.variances, target, quantile)

    def resampled_priors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """An endless Bayesian bootstrap of both samples. Its weights are positive, so no class drops out."""
        while True:
            valid_weights = rng.standard_exponential(self.valid_logits[0].shape)
            target_weights = rng.standard_exponential(self.target_logits[0].shape)
            valid_weights *= 1 if self.valid_weights is None else self.valid_weights
            target_weights *= 1 if self.target_weights is None else self.target_weights
            refitted = self.family.fit(self.valid_logits, self.valid_labels, valid_weights, near=self.scaling)
            try:
                yield self.estimator(*self._samples(refitted, valid_weights, target_weights)).prior
            except InputError:
                # This resample cannot tell the classes apart, so any shares fit it.
                yield np.full(len(self.valid_logits), np.nan)

    def _samples(
        self, scaling: Rescaling, valid_weights: Floats | None, target_weights: Floats | None
    ) -> tuple[Validation, Sample]:
        valid = Validation(scaling.calibrated(self.valid_logits), valid_weights, labels=self.valid_labels)
        return valid, Sample(scaling.calibrated(self.target_logits), target_weights)
