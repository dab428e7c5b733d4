"""Calibration by maximum likelihood: softmax(scale · logits + bias). Arrays are class-major, k×n."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from reshift.core.arrays import Floats, Integers, deal, diagonal, softmax
from reshift.core.blocks import Rows, for_each, sample_stride, spans
from reshift.core.divergences import at_label
from reshift.core.errors import ConvergenceError, InputError
from reshift.core.newton import Derivatives, minimise

TOLERANCE = 1e-9
# Matrix scaling has k² + k parameters, and Newton's method the square of that.
MAX_MATRIX_CLASSES = 32
# ODIR's strengths, on the mean squared off-diagonal entry and on the mean squared bias. Strongest first.
ODIR_GRID = tuple(product((1e3, 1e2, 1e1, 1.0, 1e-1), (1.0, 1e-2)))
ODIR_FOLDS = 3
# Fits that only rank the strengths need less accuracy than the final one.
ODIR_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Scaling:
    """A fitted map. `scale` has one entry a class, or is k×k."""

    scale: Floats
    bias: Floats
    penalty: tuple[float, float] | None = None

    def scores(self, logits: Floats) -> Floats:
        scores = self.scale @ logits if self.scale.ndim == 2 else self.scale[:, None] * logits
        scores += self.bias[:, None]
        return scores

    def apply(self, logits: Floats) -> Floats:
        probs = np.empty(logits.shape)

        def fill(span: slice) -> None:
            probs[:, span] = softmax(self.scores(logits[:, span]), axis=0)

        for_each(fill, spans(*logits.shape[::-1]))
        return probs

    def separates(self, logits: Floats, labels: Integers) -> bool:
        """Whether every label wins outright. Then a steeper map always fits better, and no best one exists."""
        for span in spans(*logits.shape[::-1]):
            scores = self.scores(logits[:, span])
            if ((scores >= at_label(scores, labels[span])).sum(0) > 1).any():
                return False
        return True


@dataclass(frozen=True)
class Family:
    scale: Literal["fixed", "shared", "per class", "matrix"]
    bias: bool

    def fit(
        self,
        logits: Floats,
        labels: Integers,
        weights: Floats | None = None,
        *,
        near: Scaling | None = None,
        smoothing: float = 0.0,
    ) -> Scaling:
        """`smoothing` spreads that share of each label over all classes, which keeps tiny samples finite."""
        classes = len(logits)
        if self.scale == "fixed":
            return Scaling(np.ones(classes), np.zeros(classes))
        if self.scale == "matrix":
            return _fit_matrix(logits, labels, weights, near)
        size = _typical_size(logits)
        tying = self.tying(classes, size)
        lower = np.zeros((1, tying.shape[1]))
        upper = np.where(tying[:classes].any(0), np.inf, lower)

        def scaling(point: Floats) -> Scaling:
            untied = tying @ point
            return Scaling(untied[:classes], untied[classes:])

        def likelihood(rows: Rows, observed: Floats) -> Derivatives:
            def derivatives(point: Floats) -> tuple[Floats, Floats]:
                current = scaling(point[0])
                sums = rows.average(lambda block, shares: self._moments(block, shares, current, size))
                zeroth, first, second = sums[-3:, :classes]
                within = np.diag(np.append(second, zeroth))
                diagonal(within[:classes, classes:])[...] = diagonal(within[classes:, :classes])[...] = first
                between = sums[: tying.shape[1], : tying.shape[1]]
                return ((np.append(first, zeroth) - observed) @ tying)[None], (tying.T @ within @ tying - between)[None]

            return derivatives

        rows = Rows.over(logits, weights)
        begin = near or Scaling(np.full(classes, min(1.0, 8 / size)), np.zeros(classes))
        start = (np.append(begin.scale, begin.bias) @ tying / (tying**2).sum(0))[None]
        stride = sample_stride(len(labels), classes, weights)
        if near is None and stride and rows.sample is not None:
            sampled = None if weights is None else weights[::stride]
            observed = _observed(logits[:, ::stride], labels[::stride], sampled, smoothing)
            rough = minimise(likelihood(rows.sample, observed), start, lower, upper, tolerance=1e-4, max_steps=12)
            start = rough.point if rough.residual[0] <= 1e-4 else start
        observed = _observed(logits, labels, weights, smoothing)
        return scaling(_solve(likelihood(rows, observed), start, lower, upper))

    def tying(self, classes: int, size: float = 1.0) -> Floats:
        """Maps the free parameters to k scales and k biases. Scales are in units of the logits' size."""
        scales = (np.ones((classes, 1)) if self.scale == "shared" else np.eye(classes)) / size
        tying = np.zeros((2 * classes, scales.shape[1] + classes * self.bias))
        tying[:classes, : scales.shape[1]] = scales
        if self.bias:
            tying[classes:, scales.shape[1] :] = np.eye(classes)
        return tying

    def _moments(self, logits: Floats, weights: Floats, scaling: Scaling, size: float) -> Floats:
        """The Gram matrix of each row's expected features, above three rows of per-class moments."""
        classes = len(logits)
        probs = softmax(scaling.scores(logits), axis=0)
        expected = probs * logits
        by_scale = (expected.sum(0, keepdims=True) if self.scale == "shared" else expected) / size
        features = np.concatenate([by_scale, probs]) if self.bias else by_scale
        sums = np.zeros((len(features) + 3, max(len(features), classes)))
        sums[:-3, : len(features)] = (features * weights) @ features.T
        sums[-3:, :classes] = probs @ weights, expected @ weights, (expected * logits) @ weights
        return sums


def _typical_size(logits: Floats) -> float:
    # Not through BLAS, whose idle threads would then spin on the cores that the passes need.
    return max(float(np.sqrt(np.einsum("kn,kn->", logits, logits) / logits.size)), 1e-6)


def _observed(logits: Floats, labels: Integers, weights: Floats | None, smoothing: float) -> Floats:
    """All that the likelihood needs of the labels: each class's mean own logit, and its share."""
    classes = len(logits)
    shares = np.full(len(labels), 1 / len(labels)) if weights is None else weights / weights.sum()
    own = np.bincount(labels, shares * at_label(logits, labels), classes)
    observed = np.append(own, np.bincount(labels, shares, classes))
    if not smoothing:
        return observed
    return (1 - smoothing) * observed + smoothing / classes * np.append(logits @ shares, np.ones(classes))


def _solve(
    derivatives: Derivatives, start: Floats, lower: Floats, upper: Floats, tolerance: float = TOLERANCE
) -> Floats:
    solution = minimise(derivatives, start, lower, upper, tolerance=tolerance)
    if not solution.residual[0] <= 10 * tolerance:
        raise ConvergenceError(
            f"the calibration did not converge (gradient {solution.residual[0]:.2g}); try a simpler calibration"
        )
    return solution.point[0]


def _fit_matrix(logits: Floats, labels: Integers, weights: Floats | None, near: Scaling | None) -> Scaling:
    classes = len(logits)
    if classes > MAX_MATRIX_CLASSES:
        raise InputError(f"matrix calibration takes {MAX_MATRIX_CLASSES} classes at most, not {classes}; use 'vs'")
    weights = np.ones(len(labels)) if weights is None else weights
    if near is not None and near.penalty is not None:
        return _fit_penalised(logits, labels, weights, near, near.penalty)
    start = Scaling(np.eye(classes) * min(1.0, 8 / _typical_size(logits)), np.zeros(classes))
    fold_of = deal(labels, ODIR_FOLDS)
    held_out_loss = np.zeros(len(ODIR_GRID))
    for fold in range(min(ODIR_FOLDS, len(labels))):
        held, fitted = fold_of == fold, start
        training = logits[:, ~held], labels[~held], weights[~held]
        for index, penalty in enumerate(ODIR_GRID):
            fitted = _fit_penalised(*training, fitted, penalty, ODIR_TOLERANCE)
            own = at_label(fitted.apply(logits[:, held]), labels[held])
            held_out_loss[index] -= weights[held] @ np.log(np.maximum(own, 1e-300))
    return _fit_penalised(logits, labels, weights, start, ODIR_GRID[int(held_out_loss.argmin())])


def _fit_penalised(
    logits: Floats,
    labels: Integers,
    weights: Floats,
    start: Scaling,
    penalty: tuple[float, float],
    tolerance: float = TOLERANCE,
) -> Scaling:
    classes, size = len(logits), _typical_size(logits)
    inputs = np.vstack([logits / size, np.ones(len(labels))])
    rows = Rows.over(inputs, weights)
    observed = np.array([np.bincount(labels, weights * each, classes) for each in inputs]).T / weights.sum()
    off_diagonal = (1 - np.eye(classes)) * penalty[0] / (classes * (classes - 1) * size**2)
    ridge = 2 * np.column_stack([off_diagonal, np.full(classes, penalty[1] / classes)]).ravel()

    def moments(block: Floats, shares: Floats, table: Floats) -> Floats:
        roots = np.sqrt(shares)
        features = (softmax(table @ block, axis=0) * roots)[:, None] * block
        flat = features.reshape(ridge.size, -1)
        hessian = -(flat @ flat.T)
        within_class = np.einsum("iaib->iab", hessian.reshape(classes, classes + 1, classes, classes + 1))
        within_class += (flat @ (block * roots).T).reshape(within_class.shape)
        return np.vstack([flat @ roots, hessian])

    def derivatives(point: Floats) -> tuple[Floats, Floats]:
        sums = rows.average(lambda block, shares: moments(block, shares, point.reshape(classes, -1)))
        return sums[:1] - observed.ravel() + ridge * point, (sums[1:] + np.diag(ridge))[None]

    zero = np.zeros((1, ridge.size))
    begin = np.column_stack([start.scale * size, start.bias]).reshape(1, -1)
    table = _solve(derivatives, begin, zero, zero, tolerance).reshape(classes, -1)
    return Scaling(table[:, :-1] / size, table[:, -1], penalty)


def zero_floor(probs: Floats) -> float:
    """What stands in for an exact 0 before its logarithm, judged from the rows that a calibrator is fitted on.

    If they hold zeros, it is half their smallest positive probability. If not, the fit does not depend on it,
    and it lies so far below them that later rows keep their own logarithms.
    """
    smallest = float(probs.min())
    floor = smallest * 1e-16 if smallest > 0 else float(probs.min(initial=1, where=probs > 0)) / 2
    return max(floor, 1e-300)


def log_probs(probs: Floats, floor: float) -> Floats:
    """Class-major logits for n×k probabilities. A floor of 0 keeps zeros exact, as −inf.

    Probabilities from 0 to twice the floor are squeezed into the upper half of that range, which keeps their order.
    """
    logits = np.empty(probs.shape[::-1])

    def fill(span: slice) -> None:
        block = logits[:, span]
        block[...] = probs[span].T
        if block.min() < 2 * floor:
            np.maximum(block, floor + block / 2, out=block)
        with np.errstate(divide="ignore"):
            np.log(block, out=block)

    for_each(fill, spans(*probs.shape))
    return logits


CALIBRATIONS: dict[str, Family] = {
    "none": Family("fixed", bias=False),
    "ts": Family("shared", bias=False),
    "nbvs": Family("per class", bias=False),
    "bcts": Family("shared", bias=True),
    "vs": Family("per class", bias=True),
    "matrix": Family("matrix", bias=True),
}
