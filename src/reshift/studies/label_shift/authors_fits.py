"""Calibration and EM stopped where the authors stopped them. Their published trials depend on that."""

import numpy as np
from scipy.optimize import minimize

from reshift.core.arrays import Floats, Integers, one_hot, softmax
from reshift.core.bregman.divergences import at_label
from reshift.core.calibrate.calibrators import Family, Scaling
from reshift.core.estimate.estimators import Estimate, Sample, Validation

FIT_TOLERANCE = 1e-7
EM_STEPS, EM_TOLERANCE = 100, 1e-6


def fit_calibration(family: Family, logits: Floats, labels: Integers) -> Scaling:
    """L-BFGS-B from the identity. The path matters, so a shared scale is a temperature, as in their code."""
    if family.scale in ("fixed", "matrix"):
        return family.fit(logits, labels)
    classes, shared = len(logits), family.scale == "shared"
    scales = 1 if shared else classes
    truth = one_hot(labels, classes).T

    def scaling(point: Floats) -> Scaling:
        scale = np.full(classes, 1 / max(point[0], 1e-12)) if shared else point[:scales]
        return Scaling(scale, point[scales:] if family.bias else np.zeros(classes))

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        current = scaling(point)
        scores = current.scores(logits)
        probs = softmax(scores, axis=0)
        # By way of the largest entry, whose probability cannot underflow.
        losses = scores.max(0) - np.log(probs.max(0)) - at_label(scores, labels)
        errors = (probs - truth) / len(labels)
        by_scale = np.vecdot(errors, logits)
        by_scale = -by_scale.sum() * current.scale[:1] ** 2 if shared else by_scale
        return float(losses.mean()), np.append(by_scale, errors.sum(1) if family.bias else [])

    biases = classes * family.bias
    start, bounds = (np.append(np.ones(scales), np.zeros(biases)), [(0, None)] * scales + [(None, None)] * biases)
    return scaling(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=FIT_TOLERANCE).x)


def plain_em(valid: Validation, target: Sample) -> Estimate:
    shares = source = valid.soft_shares
    for _ in range(EM_STEPS):
        ratios = shares / source
        previous, shares = (shares, ratios * (target.probs @ (1 / (ratios @ target.probs))) / target.probs.shape[1])
        if np.abs(shares - previous).max() <= EM_TOLERANCE:
            break
    return Estimate(shares / source, source)
