"""Recalibration from a few labels: softmax(scale · log p + bias), shrunk toward no change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax
from reshift.core.blocks import for_each, spans
from reshift.core.errors import ConvergenceError

MAX_CLASSES = 2_000
SMALLEST_FLOOR, LARGEST_FLOOR = 1e-15, 0.005
MAX_STEPS = 100
# Of Newton's decrement, which is about twice the log posterior that is still to gain.
TOLERANCE = 1e-10


class Belief(NamedTuple):
    """One size that a shift may have: how likely it is, and the standard deviations of scale − 1 and of each bias."""

    weight: float
    scale: float
    bias: float


# Each doubling of a shift's size halves its weight. Chosen on tasks that the natural study does not report.
BELIEFS = tuple(
    Belief(1 / (scale * bias), scale, bias) for scale in (0.17, 0.34) for bias in (0.15, 0.3, 0.6, 1.2, 2.4)
)


@dataclass(frozen=True)
class Recalibration:
    scale: float
    bias: Floats
    # Added to every probability before its logarithm.
    floor: float

    def apply(self, probs: Floats) -> Floats:
        """For n×k probabilities."""
        recalibrated = np.empty(probs.shape)

        def fill(span: slice) -> None:
            recalibrated[span] = softmax(self.scale * _logits(probs[span], self.floor) + self.bias[:, None], axis=0).T

        for_each(fill, spans(*probs.shape))
        return recalibrated


def floor_for(probs: Floats) -> float:
    """A model that rounds to 0 means "less than I can say", so a 0 counts as half the least that it does say."""
    if probs.min() > 0:
        return SMALLEST_FLOOR
    return float(np.clip(float(probs.min(initial=1, where=probs > 0)) / 2, SMALLEST_FLOOR, LARGEST_FLOOR))


def _logits(probs: Floats, floor: float) -> Floats:
    return np.log(np.ascontiguousarray(probs.T, float) + floor)


def recalibration(probs: Floats, labels: Integers, floor: float, beliefs: Sequence[Belief] = BELIEFS) -> Recalibration:
    """Fit on n×k labelled probabilities. Classes may be missing from the labels.

    Each belief is a normal prior, and has a posterior mode. The modes are averaged by how well each belief
    explains the labels (Laplace's approximation), so a few labels move little unless they show a large shift.
    """
    blocks = [(_logits(probs[span], floor), labels[span]) for span in spans(*probs.shape)]
    classes = probs.shape[1]
    fit = _likelihood(blocks, np.zeros(classes + 1))
    modes, log_evidence = [], []
    for belief in beliefs:
        precision = np.append(belief.scale, np.full(classes, belief.bias)) ** -2.0
        fit = _posterior_mode(blocks, precision, fit)
        volume = np.linalg.slogdet(fit.hessian + np.diag(precision))[1] - np.log(precision).sum()
        modes.append(fit.change)
        log_evidence.append(np.log(belief.weight) - fit.penalised(precision) - volume / 2)
    change = softmax(np.array(log_evidence)) @ np.array(modes)
    return Recalibration(1 + float(change[0]), change[1:], floor)


class _Fit(NamedTuple):
    """Minus the log-likelihood, at a change of the scale and then of each bias."""

    change: Floats
    loss: float
    gradient: Floats
    hessian: Floats

    def penalised(self, precision: Floats) -> float:
        return self.loss + float(precision @ self.change**2) / 2


def _likelihood(blocks: Sequence[tuple[Floats, Integers]], change: Floats) -> _Fit:
    loss, gradient, hessian = 0.0, np.zeros(len(change)), np.zeros((len(change), len(change)))
    for logits, labels in blocks:
        own = labels, np.arange(len(labels))
        scores = (1 + change[0]) * logits + change[1:, None]
        scores -= scores.max(0)
        probs = np.exp(scores)
        totals = probs.sum(0)
        probs /= totals
        deviations = logits - (probs * logits).sum(0)
        weighted, expected_counts = probs * deviations, probs.sum(1)
        loss += float(np.log(totals).sum() - scores[own].sum())
        gradient[0] -= deviations[own].sum()
        gradient[1:] += expected_counts - np.bincount(labels, minlength=len(logits))
        hessian[0, 0] += (weighted * deviations).sum()
        hessian[0, 1:] += weighted.sum(1)
        hessian[1:, 1:] += np.diag(expected_counts) - probs @ probs.T
    hessian[1:, 0] = hessian[0, 1:]
    return _Fit(change, loss, gradient, hessian)


def _posterior_mode(blocks: Sequence[tuple[Floats, Integers]], precision: Floats, fit: _Fit) -> _Fit:
    """Newton's method with step halving. The prior makes the problem strictly convex, so a mode always exists."""
    for _ in range(MAX_STEPS):
        gradient = fit.gradient + precision * fit.change
        step = np.linalg.solve(fit.hessian + np.diag(precision), gradient)
        decrement, before = float(gradient @ step), fit.penalised(precision)
        if decrement <= TOLERANCE * max(1.0, before):
            return fit
        for length in 0.5 ** np.arange(40):
            trial = _likelihood(blocks, fit.change - length * step)
            if trial.penalised(precision) <= before - length * decrement / 10:
                break
        fit = trial
    raise ConvergenceError(f"the recalibration did not converge (Newton's decrement {decrement:.2g})")
