"""Calibration and EM stopped where the authors stopped them. Their published trials depend on that."""

import numpy as np
from scipy.optimize import minimize

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.bregman.divergences import at_label
from reshift.core.calibrate.calibrators import Family
from reshift.core.correct.rescaling import Rescaling
from reshift.core.estimate.estimators import Estimate, Sample, Validation, em_step

FIT_TOLERANCE = 1e-7
EM_STEPS, EM_TOLERANCE = 100, 1e-6


def fit_calibration(family: Family, logits: Floats, labels: Integers) -> Rescaling:
    """L-BFGS-B from the identity. The path matters, so a shared scale is a temperature, as in their code."""
    if family.scale in ("fixed", "matrix"):
        return family.fit(logits, labels)
    classes, shared = len(logits), family.scale == "shared"
    scales = 1 if shared else classes
    # All that the loss needs of the labels.
    shares = class_shares(labels, classes)
    own_logits = np.bincount(labels, at_label(logits, labels), classes) / len(labels)

    def scaling(point: Floats) -> Rescaling:
        scale = np.full(classes, 1 / max(point[0], 1e-12)) if shared else point[:scales]
        return Rescaling(scale, point[scales:] if family.bias else np.zeros(classes))

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        current = scaling(point)
        normaliser, mean_probs, mean_logits = _expectations(current, logits)
        loss = normaliser - current.scale @ own_logits - current.bias @ shares
        by_scale = mean_logits - own_logits
        by_scale = -by_scale.sum() * np.ravel(current.scale)[:1] ** 2 if shared else by_scale
        return float(loss), np.append(by_scale, mean_probs - shares if family.bias else [])

    biases = classes * family.bias
    start = np.append(np.ones(scales), np.zeros(biases))
    bounds = [(0, None)] * scales + [(None, None)] * biases
    return scaling(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=FIT_TOLERANCE).x)


def _expectations(scaling: Rescaling, logits: Floats) -> tuple[float, Floats, Floats]:
    """Means over the rows: of log Σ exp(score), of each probability, and of each probability times its logit."""
    powers, rows = scaling.scores(logits), logits.shape[1]
    largest = powers.max(0)
    powers -= largest
    np.exp(powers, out=powers)
    totals = powers.sum(0)
    probs = powers @ (1 / totals)
    powers *= logits
    return (largest + np.log(totals)).sum() / rows, probs / rows, powers @ (1 / totals) / rows


def plain_em(valid: Validation, target: Sample) -> Estimate:
    shares = source = valid.rows.mean
    for _ in range(EM_STEPS):
        previous, shares = shares, em_step(target.rows, shares / source)
        if np.abs(shares - previous).max() <= EM_TOLERANCE:
            break
    return Estimate(shares / source, source)
