"""The same problems, given to other packages the way their own documentation would."""

import numpy as np
import ot
from abstention.calibration import TempScaling
from abstention.label_shift import EMImbalanceAdapter
from quapy.method.aggregative import EMQ

from reshift.core.arrays import Floats, Integers, one_hot

# Both peers stop EM by the size of a step, which is smaller than the distance left.
EM_TOLERANCE = 1e-8


def sinkhorn(probs: Floats, prior: Floats) -> Floats:
    """BGA-log is entropic transport from rows to classes, with cost −log p and regularisation 1."""
    rows = len(probs)
    return rows * ot.sinkhorn(np.full(rows, 1 / rows), prior, -np.log(probs), 1.0, numItermax=100_000, stopThr=1e-9)


def raking(probs: Floats, codes: list[Integers], totals: list[Floats]) -> Floats:
    """Iterative proportional fitting, tuned: class-major, in place, and with its stopping test for free."""
    adjusted, scratch = probs.T.copy(), np.empty(len(probs))
    wanted = [shares.T * np.bincount(groups) for groups, shares in zip(codes, totals, strict=True)]
    while True:
        missed = 0.0
        for groups, target in zip(codes, wanted, strict=True):
            sums = np.array([np.bincount(groups, column) for column in adjusted])
            missed = max(missed, (np.abs(sums - target) / target.sum(0)).max())
            for column, factors in zip(adjusted, target / sums, strict=True):
                column *= factors.take(groups, out=scratch, mode="clip")
            adjusted *= np.reciprocal(adjusted.sum(0, out=scratch), out=scratch)
        if missed <= 1e-9:
            return adjusted.T


def ppa_pass(probs: Floats, prior: Floats) -> Floats:
    adjusted = probs * (prior * len(prior))
    adjusted /= adjusted.sum(axis=1, keepdims=True)
    return adjusted


def _calibrated(valid: Floats, labels: Integers, target: Floats) -> tuple[Floats, Floats]:
    # QuaPy calibrates with abstention too. It must come first: abstention's EM would iterate on raw predictions.
    calibrate = TempScaling(bias_positions="all")(valid, one_hot(labels, valid.shape[1]), posterior_supplied=True)
    return calibrate(valid), calibrate(target)


def abstention_em(valid: Floats, labels: Integers, target: Floats) -> Floats:
    valid, target = _calibrated(valid, labels, target)
    return EMImbalanceAdapter(tolerance=EM_TOLERANCE, max_iterations=10_000)(target, valid).multipliers * valid.mean(0)


def quapy_em(valid: Floats, labels: Integers, target: Floats) -> Floats:
    valid, target = _calibrated(valid, labels, target)
    return EMQ.EM(valid.mean(0), target, EM_TOLERANCE)[0]
