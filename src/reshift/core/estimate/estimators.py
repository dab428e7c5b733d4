"""Estimators of the new class shares under prior shift. Arrays are class-major, k×n."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.blocks import Rows, each
from reshift.core.caching import cached_property
from reshift.core.errors import ClassError, ConvergenceError
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import Matrices, Products
from reshift.core.optimise.likelihood import Likelihood

TOLERANCE = 1e-9
# The condition number from which a confusion matrix counts as singular.
SINGULAR = 1e10
# A few of these cheap steps bring the rare classes near enough for Newton's method.
EM_STEPS = 10


@dataclass(frozen=True)
class Sample:
    """Calibrated predictions, and the summaries of them that estimators share."""

    columns: Floats
    weights: Floats | None = None

    @cached_property
    def rows(self) -> Rows:
        return Rows.over(self.columns, self.weights)

    @cached_property
    def predicted(self) -> Integers:
        return self.columns.argmax(0)

    @cached_property
    def row_shares(self) -> Floats:
        weights = np.ones(self.columns.shape[1]) if self.weights is None else self.weights
        return weights / weights.sum()


@dataclass(frozen=True, kw_only=True)
class Validation(Sample):
    labels: Integers

    @cached_property
    def label_shares(self) -> Floats:
        return class_shares(self.labels, len(self.columns), self.weights)

    @cached_property
    def soft_confusion(self) -> Floats:
        """Entry i, j is the joint share of predicting i and being j."""
        weighted = self.columns if self.weights is None else self.columns * self.weights
        joint = np.array([np.bincount(self.labels, of_class, len(weighted)) for of_class in weighted])
        return joint / joint.sum()

    @cached_property
    def hard_confusion(self) -> Floats:
        classes = len(self.columns)
        return class_shares(self.predicted * classes + self.labels, classes**2, self.weights).reshape(classes, -1)


class Estimate(NamedTuple):
    """The ratios of new to old class shares, and the old shares that they refer to."""

    weights: Floats
    source: Floats

    @property
    def prior(self) -> Floats:
        shares = self.weights * self.source
        return shares / shares.sum()

    def floored(self, rows: int) -> "Estimate":
        """With each share at least half a row's, since no sample shows that a class is impossible."""
        shares, classes = self.prior, len(self.source)
        # With many classes and few rows it is less, so that all of them take a tenth at most.
        least = min(0.5 / rows, 0.1 / classes)
        if shares.min() >= least:
            return self
        above = np.maximum(shares - least, 0)
        raised = least + above * (1 - classes * least) / above.sum()
        return Estimate(raised / self.source * (self.weights @ self.source), self.source)


class ShareLikelihood(Likelihood):
    """Of class shares q, given calibrated predictions f for the old shares: mean log Σ q·f/source.

    Less Σq, it peaks where Σq = 1 by itself, which leaves only the bounds q >= 0.
    """

    def __init__(self, rows: Rows, source: Floats) -> None:
        self.rows, self.source, self.classes = rows, source, len(source)
        self.bounds = Box(np.full((1, self.classes), -1.0), np.full((1, self.classes), np.inf))

    def with_matrix(self, point: Floats) -> tuple[Floats, Matrices]:
        ratios = point / self.source

        def terms(block: Floats, weights: Floats) -> tuple[Floats, Floats]:
            roots = np.sqrt(weights)
            scaled = block * (roots / (ratios @ block))
            return scaled @ roots, scaled @ scaled.T

        slopes, products = self.rows.sums(terms)
        return -slopes / self.source, Matrices((products / self.source / self.source[:, None])[None])

    def with_products(self, point: Floats) -> tuple[Floats, Products]:
        def terms(block: tuple[Floats, Floats]) -> tuple[Floats, Floats, Floats]:
            columns, weights = block
            roots = np.sqrt(weights)
            scaled = columns * (roots / ((point / self.source) @ columns))
            return scaled, scaled @ roots, np.vecdot(scaled, scaled)

        scaled, slopes, squares = zip(*each(terms, self.rows.blocks), strict=True)

        def product(vector: Floats) -> Floats:
            return np.sum(each(lambda block: block @ ((vector / self.source) @ block), scaled), axis=0) / self.source

        return -np.sum(slopes, axis=0) / self.source, Products(product, np.sum(squares, axis=0) / self.source**2)


def em_step(target: Rows, ratios: Floats) -> Floats:
    """The shares that follow from these ratios of new to old shares."""
    return ratios * target.average(lambda block, weights: block @ (weights / (ratios @ block)))


def maximum_likelihood(target: Rows, source: Floats) -> Floats:
    start = target.mean
    for _ in range(EM_STEPS):
        start = em_step(target, start / source)
    shares, gradient = ShareLikelihood(target, source).best(start, TOLERANCE)
    if not gradient <= 10 * TOLERANCE:
        raise ConvergenceError(f"maximum likelihood did not converge (gradient {gradient:.2g})")
    shares = np.maximum(shares, 0)
    return shares / shares.sum()


def _require_invertible(confusion: Floats) -> None:
    totals = confusion.sum(0)
    if not (totals.all() and np.linalg.cond(confusion / totals, 1) < SINGULAR):
        never = np.flatnonzero(confusion.sum(1) == 0)
        cause = "class {} is never predicted" if len(never) else "some classes get the same predictions"
        problem = f"the validation confusion matrix is singular, so the shares are undetermined: {cause}"
        raise ClassError(problem, never.tolist())


def _likeliest(valid: Validation, target: Sample) -> Estimate:
    _require_invertible(valid.soft_confusion)
    # The mean prediction, not the label shares: only then does an unshifted sample give weights of 1.
    source = valid.rows.mean
    return Estimate(maximum_likelihood(target.rows, source) / source, source)


def _likeliest_by_confusion(confusion: Floats, predicted: Floats, rows: int) -> Floats:
    source, seen = confusion.sum(0), predicted > 0
    by_prediction = Rows.over((confusion / confusion.sum(1, keepdims=True))[seen].T, predicted[seen])
    return maximum_likelihood(by_prediction, source) / source


def _inverse(confusion: Floats, predicted: Floats, rows: int) -> Floats:
    return np.maximum(np.linalg.solve(confusion, predicted), 0)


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


@dataclass(frozen=True)
class Matching:
    """An estimator that finds weights under which the validation predictions average to the target's."""

    solve: Callable[[Floats, Floats, int], Floats]
    # Whether it sees only the predicted class.
    hard: bool

    def __call__(self, valid: Validation, target: Sample) -> Estimate:
        confusion = valid.hard_confusion if self.hard else valid.soft_confusion
        # RLLS's penalty would settle a singular problem, but with an answer that the data do not support.
        _require_invertible(confusion)
        predicted = class_shares(target.predicted, len(confusion), target.weights) if self.hard else target.rows.mean
        return Estimate(self.solve(confusion, predicted, len(valid.labels)), valid.label_shares)


ESTIMATORS: dict[str, Estimator] = {
    "em": _likeliest,
    "bbse-hard": Matching(_inverse, hard=True),
    "bbse-soft": Matching(_inverse, hard=False),
    "rlls-hard": Matching(regularised_inverse, hard=True),
    "rlls-soft": Matching(regularised_inverse, hard=False),
    "mlls-cm": Matching(_likeliest_by_confusion, hard=True),
}
