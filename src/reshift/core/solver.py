"""Bregman projection onto given class shares, through its dual: one multiplier for each class."""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, diagonal
from reshift.core.blocks import Rows
from reshift.core.divergences import Log, Separable, at_label
from reshift.core.errors import ClassError, ConvergenceError
from reshift.core.newton import Derivatives, Solution, minimise

# Class shares are met to PROMISED_ACCURACY or the solve fails. Aiming lower leaves room for rounding.
PROMISED_ACCURACY = 1e-9
TOLERANCE = 2e-10
# Steps before a slow solve is examined for shares that cannot be reached.
PATIENCE = 40


class UnreachableError(ClassError):
    """Log loss keeps zeros at zero, and too few rows give these classes any probability."""


@dataclass(frozen=True)
class Projection:
    """b solved problems. A class whose share must be 0 has the multiplier −inf."""

    multipliers: Floats
    shares: Floats
    # Over the classes that may be positive; it lets a nearby problem start without a pass.
    state: Solution


def project(
    rows: Rows, divergence: Separable, lower: Floats, upper: Floats, near: Projection | None = None
) -> Projection:
    """Minimise mean d(p, a) subject to lower <= mean(a) <= upper, for each row of the b×k bounds.

    For exact shares, pass one array as both bounds. A share of 0 must be 0 in all b problems.
    """
    open_classes = upper[0] > 0
    all_open = bool(open_classes.all())
    if (
        not all_open
        and isinstance(divergence, Log)
        and not all(block[open_classes].any(0).all() for block, _ in rows.blocks)
    ):
        problem = "the prior cannot be reached: some rows have all their probability on class {}, whose share is 0"
        raise UnreachableError(problem, np.flatnonzero(~open_classes).tolist())
    low = lower if all_open else lower[:, open_classes]
    high = low if lower is upper else upper[:, open_classes]

    def widen(values: Floats, fill: float) -> Floats:
        if all_open:
            return values
        wide = np.full(lower.shape, fill)
        wide[:, open_classes] = values
        return wide

    def dual(over: Rows) -> Derivatives:
        def moments_at(point: Floats) -> Floats:
            multipliers = widen(point, -np.inf)
            moments = over.average(lambda block, weights: divergence.moments(block, weights, multipliers))
            return moments if all_open else moments[:, open_classes][:, :, open_classes]

        def derivatives(point: Floats) -> tuple[Floats, Floats]:
            moments = moments_at(point)
            if not isinstance(divergence, Log) and not diagonal(moments).all():
                # A class with no positive entry has no curvature to steer by. Raising its multiplier to
                # where the first entry opens changes no row, improves the dual, and restores the curvature.
                for problem in (diagonal(moments) == 0).any(1).nonzero()[0]:
                    opening = opening_multipliers(over, divergence, widen(point, -np.inf)[problem])[open_classes]
                    raised = np.minimum(opening + 1e-13, np.where(low[problem] > 0, np.inf, 0))
                    point[problem] = np.maximum(point[problem], raised)
                moments = moments_at(point)
            hessian = np.negative(moments, order="C")
            # Rebuilt from the rest of its row, the diagonal suffers no cancellation at confident predictions.
            on_diagonal = diagonal(hessian)
            on_diagonal[...] = 0
            on_diagonal -= hessian.sum(-1)
            return diagonal(moments), hessian

        return derivatives

    def rough_start(over: Rows) -> Floats:
        if over.sample is None:
            return divergence.first_guess(over.mean()[open_classes], (low + high) / 2)
        guess = rough_start(over.sample)
        rough = minimise(dual(over.sample), guess, low, high, tolerance=1e-4, max_steps=12)
        return np.where(rough.residual[:, None] <= 1e-4, rough.point, guess)

    warm = near is not None and near.state.point.shape == low.shape
    start = near.state if near is not None and warm else rough_start(rows)
    solution = minimise(dual(rows), start, low, high, tolerance=TOLERANCE, max_steps=PATIENCE)
    for _ in range(25):
        if (solution.residual <= TOLERANCE).all():
            break
        if isinstance(divergence, Log):
            for multipliers, at_least, at_most in zip(widen(solution.point, -np.inf), lower, upper, strict=True):
                _refuse_unreachable(rows, multipliers, at_least, at_most)
        radius = 1 + float(np.abs(solution.point).max())
        solution = minimise(dual(rows), solution, low, high, tolerance=TOLERANCE, radius=radius, max_steps=PATIENCE)
    if not (solution.residual <= PROMISED_ACCURACY).all():
        raise ConvergenceError(
            f"the {divergence.name} adjustment missed the class shares by {solution.residual.max():.2g}. "
            "Probabilities this close to 0 may need a floor, such as 1e-6"
        )
    return Projection(widen(solution.point, -np.inf), widen(solution.gradient, 0), solution)


def opening_multipliers(rows: Rows, divergence: Separable, multipliers: Floats) -> Floats:
    """For each class, the multiplier above which some row of positive weight gives it a positive entry."""
    opening = np.full(len(multipliers), np.inf)
    slope_at_zero = divergence.gradient(np.zeros((len(multipliers), 1)))
    if not np.isfinite(slope_at_zero).all():
        return -opening
    for block, weights in rows.blocks:
        adjusted = divergence.rows(block, multipliers[None])[0]
        slopes = divergence.gradient(block)
        top = adjusted.argmax(0)
        row_constants = at_label(divergence.gradient(adjusted) - slopes, top) - multipliers[top]
        opening = np.minimum(
            opening, (slope_at_zero - slopes - row_constants).min(1, initial=np.inf, where=weights > 0)
        )
    return opening


def _refuse_unreachable(rows: Rows, multipliers: Floats, lower: Floats, upper: Floats) -> None:
    """Hall's condition. The multipliers of starved classes run away upward, so those lead the order."""
    order = np.argsort(-multipliers)

    def first_supported(block: Floats, weights: Floats) -> Floats:
        return np.bincount((block[order] > 0).argmax(0), weights, minlength=len(order))

    possible = rows.average(first_supported).cumsum()
    wanted = np.maximum(lower[order].cumsum(), 1 - (upper.sum() - upper[order].cumsum()))
    worst = int(np.argmax(wanted - possible))
    if wanted[worst] - possible[worst] > TOLERANCE:
        raise UnreachableError(
            f"the prior cannot be reached: it gives class {{}} a share of {wanted[worst]:.10g}, but only "
            f"{possible[worst]:.10g} of the rows have any probability there, and log loss keeps a 0 at 0. "
            "Use the loss 'brier', or raise the zeros to a small floor",
            sorted(order[: worst + 1].tolist()),
        )
