"""Estimators of the new class shares under prior shift. Arrays are class-major, k×n."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.blocks import Rows
from reshift.core.errors import ClassError, ConvergenceError
from reshift.core.newton import Derivatives, minimise

TOLERANCE = 1e-9
SINGULAR = 1e-10


@dataclass(frozen=True)
class Sample:
    """Calibrated predictions, and the summaries of them that estimators share."""

    probs: Floats
    weights: Floats | None = None

    @cached_property
    def rows(self) -> Rows:
        return Rows.over(self.probs, self.weights)

    @cached_property
    def predicted(self) -> Integers:
        return self.probs.argmax(0)

    @cached_property
    def soft_shares(self) -> Floats:
        return self.rows.mean()

    @cached_property
    def hard_shares(self) -> Floats:
        return class_shares(self.predicted, len(self.probs), self.weights)


@dataclass(frozen=True, kw_only=True)
class Validation(Sample):
    labels: Integers

    @cached_property
    def label_shares(self) -> Floats:
        return class_shares(self.labels, len(self.probs), self.weights)

    @cached_property
    def soft_confusion(self) -> Floats:
        """Entry i, j is the joint share of predicting i and being j."""
        weighted = self.probs if self.weights is None else self.probs * self.weights
        joint = np.array([np.bincount(self.labels, each, len(weighted)) for each in weighted])
        return joint / joint.sum()

    @cached_property
    def hard_confusion(self) -> Floats:
        classes = len(self.probs)
        return class_shares(self.predicted * classes + self.labels, classes**2, self.weights).reshape(classes, -1)


class Estimate(NamedTuple):
    """The ratios of new to old class shares, and the old shares that they refer to."""

    weights: Floats
    source: Floats

    @property
    def prior(self) -> Floats:
        shares = self.weights * self.source
        return shares / shares.sum()


def maximum_likelihood(target: Rows, source: Floats) -> Floats:
    """The shares q that maximise mean log Σ q·f/source.

    Less Σq, the objective peaks where Σq = 1 by itself, which leaves only the bounds q >= 0.
    """

    def likelihood(rows: Rows) -> Derivatives:
        def moments(block: Floats, weights: Floats, ratios: Floats) -> Floats:
            inverse = 1 / (ratios @ block)
            return np.vstack([block @ (weights * inverse), (block * (weights * inverse**2)) @ block.T])

        def derivatives(shares: Floats) -> tuple[Floats, Floats]:
            sums = rows.average(lambda block, weights: moments(block, weights, shares[0] / source)) / source
            return -sums[:1], (sums[1:] / source[:, None])[None]

        return derivatives

    lower = np.full((1, len(source)), -1.0)
    upper = np.full_like(lower, np.inf)
    start = target.mean()[None]
    if target.sample is not None:
        rough = minimise(likelihood(target.sample), start, lower, upper, tolerance=1e-3, max_steps=12)
        # A class that the subsample missed must not start at 0, where the gradient can be infinite.
        start = np.maximum(rough.point, 1e-3 * start)
    solution = minimise(likelihood(target), start, lower, upper, tolerance=TOLERANCE)
    if not solution.residual[0] <= 10 * TOLERANCE:
        raise ConvergenceError(f"maximum likelihood did not converge (gradient {solution.residual[0]:.2g})")
    shares = np.maximum(solution.point[0], 0)
    return shares / shares.sum()


def _require_invertible(confusion: Floats) -> Floats:
    totals = confusion.sum(0)
    if not totals.all() or np.linalg.svd(confusion / totals, compute_uv=False)[-1] < SINGULAR:
        never = np.flatnonzero(confusion.sum(1) == 0)
        cause = "class {} is never predicted" if len(never) else "some classes get the same predictions"
        problem = f"the validation confusion matrix is singular, so the shares are undetermined: {cause}"
        raise ClassError(problem, never.tolist())
    return confusion


def _em(valid: Validation, target: Sample) -> Estimate:
    _require_invertible(valid.soft_confusion)
    # The mean prediction, not the label shares: only then does an unshifted sample give weights of 1.
    source = valid.soft_shares
    return Estimate(maximum_likelihood(target.rows, source) / source, source)


def _em_on_confusion(valid: Validation, target: Sample) -> Estimate:
    confusion = _require_invertible(valid.hard_confusion)
    seen = target.hard_shares > 0
    by_prediction = Rows.over((confusion / confusion.sum(1, keepdims=True))[seen].T, target.hard_shares[seen])
    source = valid.label_shares
    return Estimate(maximum_likelihood(by_prediction, source) / source, source)


def _invert(confusion: Floats, predicted: Floats, rows: int) -> Floats:
    return np.maximum(np.linalg.solve(_require_invertible(confusion), predicted), 0)


def regularised_inverse(confusion: Floats, predicted: Floats, rows: int) -> Floats:
    """RLLS: minimise ‖Cw − m‖ + ρ‖w − 1‖ over w >= 0.

    Its solution lies on the ridge path of the squared norms, where the ridge is ρ‖Cw − m‖ / ‖w − 1‖.
    """
    from scipy.optimize import brentq, nnls

    classes = len(predicted)
    confidence = 2 * np.log(2 * classes / 0.05) / rows
    strength = 0.03 * (confidence / 3 + np.sqrt(confidence))
    misfit = predicted - confusion.sum(1)
    if np.linalg.norm(confusion.T @ misfit) <= strength * np.linalg.norm(misfit) or np.abs(misfit).max() < 1e-15:
        return np.ones(classes)

    def on_path(log_ridge: float) -> Floats:
        root = np.exp(log_ridge / 2)
        stacked = np.vstack([confusion, root * np.eye(classes)])
        return nnls(stacked, np.append(predicted, np.full(classes, root)), maxiter=30 * classes)[0]

    def imbalance(log_ridge: float) -> float:
        weights = on_path(log_ridge)
        pull = strength * np.linalg.norm(confusion @ weights - predicted) / np.exp(log_ridge)
        return float((pull - np.linalg.norm(weights - 1)) / (pull + np.linalg.norm(weights - 1)))

    weakest, strongest = -28.0, 10.0
    if imbalance(weakest) <= 0:
        return on_path(weakest)
    return on_path(strongest if imbalance(strongest) >= 0 else brentq(imbalance, weakest, strongest, xtol=1e-8))


Estimator = Callable[[Validation, Sample], Estimate]


def _matching(solve: Callable[[Floats, Floats, int], Floats], *, hard: bool) -> Estimator:
    """An estimator that finds weights under which the validation predictions average to the target's."""

    def estimate(valid: Validation, target: Sample) -> Estimate:
        confusion = valid.hard_confusion if hard else valid.soft_confusion
        predicted = target.hard_shares if hard else target.soft_shares
        return Estimate(solve(confusion, predicted, len(valid.labels)), valid.label_shares)

    return estimate


def _regularise(confusion: Floats, predicted: Floats, rows: int) -> Floats:
    # The penalty would settle a singular problem, but with an answer that the data do not support.
    return regularised_inverse(_require_invertible(confusion), predicted, rows)


ESTIMATORS: dict[str, Estimator] = {
    "em": _em,
    "bbse-hard": _matching(_invert, hard=True),
    "bbse-soft": _matching(_invert, hard=False),
    "rlls-hard": _matching(_regularise, hard=True),
    "rlls-soft": _matching(_regularise, hard=False),
    "mlls-cm": _em_on_confusion,
}
