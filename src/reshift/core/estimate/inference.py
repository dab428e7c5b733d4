"""Calibrate, then estimate the new class shares; and say how far sampling noise can move them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.calibrators import CALIBRATIONS, Family
from reshift.core.calibrate.scalings import separates
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS, Estimate, Estimator, Matching, Sample, Validation
from reshift.core.estimate.influence import FittedCalibration, likelihood_variances, matching_variances, score_interval

MAX_CLASSES = 1_000
# Values in both samples, scaled by what a refit spends on each, past which a bootstrap takes over about ten seconds.
SLOW_BOOTSTRAP = 300_000
# With fewer validation rows of a class, a plain 95% interval covers as little as 80%.
FEW_CLASS_ROWS = 100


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

    def sturdy_interval(self, level: float) -> tuple[Floats, Floats] | None:
        """One that needs no good calibration, for where the plain intervals cover too little. Elsewhere None.

        They do so with few validation rows of a class, and where 'em' takes scores with no fitted biases.
        """
        weights = np.ones(len(self.valid_labels)) if self.valid_weights is None else self.valid_weights
        rarest = (np.bincount(self.valid_labels, weights) ** 2 / np.bincount(self.valid_labels, weights**2)).min()
        matches = isinstance(self.estimator, Matching)
        if round(rarest) >= FEW_CLASS_ROWS and (matches or self.family.bias):
            return None
        from scipy.special import stdtrit

        # Student's quantile, since the variance rests on those few rows.
        quantile = float(stdtrit(max(rarest - 1, 1), (1 + level) / 2))
        return (self if matches else replace(self, estimator=ESTIMATORS["bbse-soft"]))._within(quantile, None)

    def analytic_interval(self, level: float, estimate: Estimate | None = None) -> tuple[Floats, Floats]:
        """From how much each row of both samples sways the estimate. Nothing is refitted."""
        return self._within(NormalDist().inv_cdf((1 + level) / 2), estimate)

    def _within(self, quantile: float, estimate: Estimate | None) -> tuple[Floats, Floats]:
        valid, target = self._samples(self.scaling, self.valid_weights, self.target_weights)
        estimate = estimate or self.estimator(valid, target)
        if isinstance(self.estimator, Matching):
            variances = matching_variances(estimate, valid, target, hard=self.estimator.hard)
        else:
            fit = None
            if self.family.scale != "fixed":
                parameters = self.family.parameters(self.valid_logits, self.scaling.penalty)
                fit = FittedCalibration(parameters, self.scaling, self.valid_logits, self.target_logits)
            variances = likelihood_variances(estimate, valid, target, fit)
        return score_interval(estimate.prior, variances, target, quantile)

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
