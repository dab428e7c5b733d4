"""Calibration by maximum likelihood: softmax(scale · logits + bias). Arrays are class-major, k×n."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from reshift.core.arrays import Floats, Integers, deal, diagonal, softmax
from reshift.core.blocks import Rows, each, sample_stride, spans
from reshift.core.bregman.divergences import at_label
from reshift.core.calibrate.scalings import Diagonal, Full, Parameters
from reshift.core.correct.rescaling import Floor, Rescaling
from reshift.core.errors import ConvergenceError, InputError
from reshift.core.optimise.curvature import Matrices, Products
from reshift.core.optimise.likelihood import Likelihood

TOLERANCE = 1e-9
SAMPLE_TOLERANCE = 1e-4
# Matrix scaling has k² + k parameters, and Newton's method the square of that.
MAX_MATRIX_CLASSES = 32
# ODIR's strengths, on the mean squared off-diagonal entry and on the mean squared bias. Strongest first.
ODIR_GRID = tuple(product((1e3, 1e2, 1e1, 1.0, 1e-1), (1.0, 1e-2)))
ODIR_FOLDS = 3
# Fits that only rank the strengths need less accuracy than the final one.
ODIR_TOLERANCE = 1e-5
SQUEEZING_SLOPE = 0.5


class LabelLikelihood(Likelihood):
    """Of the labels under a calibration, with its penalty."""

    def __init__(
        self, parameters: Parameters, logits: Floats, labels: Integers, weights: Floats | None, smoothing: float = 0.0
    ) -> None:
        self.parameters, self.classes, self.bounds = parameters, parameters.classes, parameters.bounds()
        self.rows, self.ridge = Rows.over(logits, weights), parameters.ridge()
        shares = np.full(len(labels), 1 / len(labels)) if weights is None else weights / weights.sum()
        self.observed = parameters.observed(logits, labels, shares)
        if smoothing:
            spread = parameters.features_by_class(logits, np.ones(logits.shape), shares).mean(1)
            self.observed += smoothing * (spread - self.observed)

    def with_matrix(self, point: Floats) -> tuple[Floats, Matrices]:
        scaling = self.parameters.scaling(point)

        def terms(logits: Floats, weights: Floats) -> tuple[Floats, Floats]:
            probs, roots = softmax(scaling.scores(logits), axis=0), np.sqrt(weights)
            probs *= roots
            features = self.parameters.features(logits, probs)
            return features @ roots, self.parameters.squares(logits, probs, roots, features) - features @ features.T

        expected, hessian = self.rows.sums(terms)
        diagonal(hessian)[...] += self.ridge
        return expected - self.observed + self.ridge * point, Matrices(hessian[None])

    def with_products(self, point: Floats) -> tuple[Floats, Products]:
        parameters = self.parameters
        assert isinstance(parameters, Diagonal), "matrix calibration is for few classes"
        scaling = parameters.scaling(point)

        def terms(block: tuple[Floats, Floats]) -> tuple[Floats, Floats, Floats]:
            logits, weights = block
            probs = softmax(scaling.scores(logits), axis=0)
            features = parameters.features(logits, probs)
            features *= np.sqrt(weights)
            return features, np.vecdot(features, features), parameters.moments(logits, probs, weights)

        features, squared_features, moments = zip(*each(terms, self.rows.blocks), strict=True)
        zeroth, first, second = np.sum(moments, axis=0)

        def product(vector: Floats) -> Floats:
            change = parameters.scaling(vector)
            within = parameters.tie(
                second * change.scale + first * change.bias, first * change.scale + zeroth * change.bias
            )
            return within - np.sum(each(lambda block: block @ (vector @ block), features), axis=0)

        scales = parameters.tie(second / parameters.size, zeroth) - np.sum(squared_features, axis=0)
        return parameters.tie(first, zeroth) - self.observed, Products(product, np.abs(scales))

    def fit(self, start: Rescaling, tolerance: float = TOLERANCE) -> Rescaling:
        point, gradient = self.best(self.parameters.point(start), tolerance)
        if not gradient <= 10 * tolerance:
            raise ConvergenceError(
                f"the calibration did not converge (gradient {gradient:.2g}); try a simpler calibration"
            )
        return self.parameters.scaling(point)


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
        near: Rescaling | None = None,
        smoothing: float = 0.0,
    ) -> Rescaling:
        """`smoothing` spreads that share of each label over all classes, which keeps tiny samples finite."""
        classes = len(logits)
        if self.scale == "fixed":
            return Rescaling(np.ones(classes), np.zeros(classes))
        if self.scale == "matrix":
            start = near if near and near.penalty else _cross_validated_matrix(logits, labels, weights)
            return LabelLikelihood(self.parameters(logits, start.penalty), logits, labels, weights).fit(start)
        parameters = self.parameters(logits)
        start = near or Rescaling(np.full(classes, min(1.0, 8 / parameters.size)), np.zeros(classes))
        stride = sample_stride(len(labels), classes, weights)
        if near is None and stride:
            sampled = logits[:, ::stride].copy(), labels[::stride], None if weights is None else weights[::stride]
            rough = LabelLikelihood(parameters, *sampled, smoothing)
            point, gradient = rough.best(parameters.point(start), SAMPLE_TOLERANCE, max_steps=12)
            start = parameters.scaling(point) if gradient <= SAMPLE_TOLERANCE else start
        return LabelLikelihood(parameters, logits, labels, weights, smoothing).fit(start)

    def parameters(self, logits: Floats, penalty: tuple[float, float] | None = None) -> Parameters:
        """Of a family that is not fixed."""
        if self.scale == "matrix":
            return Full(len(logits), _typical_size(logits), penalty or ODIR_GRID[0])
        return Diagonal(len(logits), _typical_size(logits), self.scale == "shared", self.bias)


def _typical_size(logits: Floats) -> float:
    # Not through BLAS, whose idle threads would then spin on the cores that the passes need.
    return max(float(np.sqrt(np.einsum("kn,kn->", logits, logits) / logits.size)), 1e-6)


def _cross_validated_matrix(logits: Floats, labels: Integers, weights: Floats | None) -> Rescaling:
    """The last fold's fit, with the penalty that does best on held-out rows."""
    classes = len(logits)
    if classes > MAX_MATRIX_CLASSES:
        raise InputError(f"matrix calibration takes {MAX_MATRIX_CLASSES} classes at most, not {classes}; use 'vs'")
    weights = np.ones(len(labels)) if weights is None else weights
    size = _typical_size(logits)
    identity = Rescaling(np.eye(classes) * min(1.0, 8 / size), np.zeros(classes))
    fold_of = deal(labels, ODIR_FOLDS)
    held_out_loss = np.zeros(len(ODIR_GRID))
    fits: dict[tuple[float, float], Rescaling] = {}
    for fold in range(min(ODIR_FOLDS, len(labels))):
        held = fold_of == fold
        training = logits[:, ~held], labels[~held], weights[~held]
        # The nearest start is the last fit with the same strength on the bias.
        starts = {penalty[1]: fits.get(penalty, identity) for penalty in reversed(ODIR_GRID)}
        for index, penalty in enumerate(ODIR_GRID):
            fitted = LabelLikelihood(Full(classes, size, penalty), *training).fit(starts[penalty[1]], ODIR_TOLERANCE)
            fits[penalty] = starts[penalty[1]] = fitted
            own = at_label(fitted.calibrated(logits[:, held]), labels[held])
            held_out_loss[index] -= weights[held] @ np.log(np.maximum(own, 1e-300))
    return fits[ODIR_GRID[int(held_out_loss.argmin())]]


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
        logits[:, span] = Floor(floor, SQUEEZING_SLOPE).logits(probs[span], are_logits=False)

    each(fill, spans(*probs.shape))
    return logits


CALIBRATIONS: dict[str, Family] = {
    "none": Family("fixed", bias=False),
    "ts": Family("shared", bias=False),
    "nbvs": Family("per class", bias=False),
    "bcts": Family("shared", bias=True),
    "vs": Family("per class", bias=True),
    "matrix": Family("matrix", bias=True),
}
