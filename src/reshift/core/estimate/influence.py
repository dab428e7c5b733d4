"""The sampling noise of estimated shares, to first order. Arrays are class-major.

An estimate solves equations in means over the rows of two samples. So each row has an influence on it, and the
estimate's variance is that of the mean influence in each sample. Where a few validation rows carry that variance, it is
itself uncertain, so it comes with degrees of freedom (Satterthwaite's).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, diagonal, one_hot
from reshift.core.blocks import each, spans
from reshift.core.calibrate.calibrators import LabelLikelihood
from reshift.core.calibrate.scalings import Parameters
from reshift.core.correct.rescaling import Rescaling
from reshift.core.estimate.estimators import Estimate, Sample, ShareLikelihood, Validation

# Relative to its diagonal, this is added to a Hessian that may be singular.
RIDGE = 1e-10
# With so many degrees of freedom, Student's curve is the normal one.
MOST_FREEDOM = 1e9


@dataclass(frozen=True)
class FittedCalibration:
    parameters: Parameters
    scaling: Rescaling
    valid_logits: Floats
    target_logits: Floats

    def response(self, logits: Floats, sample: Sample, ratios: Floats) -> Floats:
        """k×d: how the sample's mean of f / ⟨ratios, f⟩ responds to the parameters, where f is a calibrated row."""
        weights = sample.row_shares

        def part(span: slice) -> Floats:
            values = sample.columns[:, span] / (ratios @ sample.columns[:, span])
            own = self.parameters.features_by_class(logits[:, span], values, weights[span])
            common = self.parameters.features(logits[:, span], ratios[:, None] * values)
            return own.T - (values * weights[span]) @ common.T

        return sum(map(part, _spans(sample)), np.zeros(1))

    def inverse_hessian(self, valid: Validation) -> Floats:
        likelihood = LabelLikelihood(self.parameters, self.valid_logits, valid.labels, valid.weights)
        return _inverse(likelihood.with_matrix(self.parameters.point(self.scaling))[1].entries[0])


class Noise(NamedTuple):
    """For each class's share: its variance, and the degrees of freedom of that."""

    variances: Floats
    freedom: Floats | float


def likelihood_noise(estimate: Estimate, valid: Validation, target: Sample, fit: FittedCalibration | None) -> Noise:
    """For maximum likelihood. The validation rows act through the old shares, and through the calibration."""
    shares, source, ratios = estimate.prior, estimate.source, estimate.weights
    rows = _effective_rows(target)
    gradient, curvature = ShareLikelihood(target.rows, source).with_matrix(shares)
    # At a share of 0 the likelihood may still be falling steeply. That holds the share as curvature would.
    inverse_information = _inverse(curvature.entries[0] + np.diag(rows * (1 + gradient) ** 2))
    from_target = np.maximum(diagonal(inverse_information) - shares**2, 0) / rows

    by_target_mean = inverse_information / source
    by_source = np.diag(ratios) - by_target_mean
    centre = (by_source @ source)[:, None]
    if fit is None:
        return _noise(lambda span: by_source @ valid.columns[:, span] - centre, valid, from_target)
    by_parameters = by_target_mean @ fit.response(fit.target_logits, target, ratios)
    by_parameters += by_source @ fit.response(fit.valid_logits, valid, np.ones(len(source)))
    by_score = by_parameters @ fit.inverse_hessian(valid)

    def influence(span: slice) -> Floats:
        columns = valid.columns[:, span]
        surprise = one_hot(valid.labels[span], len(source)).T - columns
        return by_source @ columns - centre + by_score @ fit.parameters.features(fit.valid_logits[:, span], surprise)

    return _noise(influence, valid, from_target)


def matching_noise(estimate: Estimate, valid: Validation, target: Sample, *, hard: bool) -> Noise:
    """For the estimators that match mean predictions. Those match under any calibration, so its noise drops out."""
    source = estimate.source
    ratios = estimate.prior / source
    by_prediction = source[:, None] * np.linalg.inv(valid.hard_confusion if hard else valid.soft_confusion)

    def pull(sample: Sample, span: slice) -> Floats:
        return by_prediction[:, sample.predicted[span]] if hard else by_prediction @ sample.columns[:, span]

    def of_validation(span: slice) -> Floats:
        labels = valid.labels[span]
        return ratios[labels] * (one_hot(labels, len(source)).T - pull(valid, span))

    return _noise(of_validation, valid, _noise(lambda span: pull(target, span), target).variances)


def score_interval(shares: Floats, noise: Noise, target: Sample, level: float) -> tuple[Floats, Floats]:
    """As in Wilson's interval, a share further from 0 and 1 would be noisier. So one of 0 keeps some width."""
    from scipy.special import stdtrit

    quantile = stdtrit(noise.freedom, (1 + level) / 2)
    inward = quantile**2 * (1 - 2 * shares) / (2 * _effective_rows(target))
    reach = np.sqrt(quantile**2 * noise.variances + inward**2)
    return np.clip(shares + inward - reach, 0, shares), np.clip(shares + inward + reach, shares, 1)


def _noise(influence: Callable[[slice], Floats], sample: Sample, other_variances: Floats | float = 0) -> Noise:
    """Of the sample's mean influence, together with variances that are taken as known."""
    weights = sample.row_shares

    def sums(span: slice) -> Floats:
        values = influence(span) * weights[span]
        squares = values**2
        return np.array([values.sum(1), values @ weights[span], squares.sum(1), np.vecdot(squares, squares)])

    mean, first, second, fourth = np.sum(each(sums, _spans(sample)), axis=0)
    variances = np.maximum(second - 2 * mean * first + mean**2 * (weights @ weights), 0) + other_variances
    return Noise(variances, np.clip(variances**2 / np.maximum(fourth, 1e-300), 1, MOST_FREEDOM))


def _inverse(hessian: Floats) -> Floats:
    # Scaled to a unit diagonal first, since rare and common classes differ by many orders of magnitude.
    sizes = np.sqrt(np.maximum(diagonal(hessian), RIDGE**2))
    return np.linalg.inv(hessian / sizes / sizes[:, None] + RIDGE * np.eye(len(sizes))) / sizes / sizes[:, None]


def _spans(sample: Sample) -> list[slice]:
    return spans(*sample.columns.shape[::-1])


def _effective_rows(sample: Sample) -> float:
    return float(1 / (sample.row_shares**2).sum())
