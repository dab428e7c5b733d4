"""Divergences given by their generator, and the table of named ones."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Additive, Brier, Divergence, Log, Separable
from reshift.core.checks import as_numbers
from reshift.core.errors import InputError, look_up
from reshift.core.optimise.roots import rising_roots

Elementwise = Callable[[Floats], Floats]


class SeparableDivergence(Separable):
    """The divergence of φ(x) = Σ f(x_j), for a strictly convex f. It runs on the fast solver.

    The arguments are f, f', f'' and the inverse of f', each a function of a NumPy array.
    `negative=True` says that they also hold below 0, so that UGA may go there.

    >>> cubic = SeparableDivergence(
    ...     lambda x: x**3, lambda x: 3 * x**2, lambda x: 6 * x, lambda y: (y / 3) ** 0.5
    ... )
    """

    def __init__(
        self,
        generator: Elementwise,
        derivative: Elementwise,
        second_derivative: Elementwise,
        inverse_derivative: Elementwise,
        *,
        negative: bool = False,
        name: str = "custom",
    ) -> None:
        self.name = name
        self._f, self._slope, self._curvature = generator, derivative, second_derivative
        self._inverse = inverse_derivative
        self._negative = negative
        self._check_consistency()
        with np.errstate(all="ignore"):
            self._slope_at_zero = float(derivative(np.zeros(1))[0])
        self.allows_zero = bool(np.isfinite(self._slope_at_zero))

    def _check_consistency(self) -> None:
        x, h = np.linspace(0.1, 0.9, 9), 1e-6
        for argument, given, expected in (
            ("derivative", self._slope(x), (self._f(x + h) - self._f(x - h)) / (2 * h)),
            ("second_derivative", self._curvature(x), (self._slope(x + h) - self._slope(x - h)) / (2 * h)),
            ("inverse_derivative", self._inverse(self._slope(x)), x),
        ):
            if not np.allclose(given, expected, rtol=1e-5, atol=1e-7):
                raise InputError(f"{argument} does not match the generator between 0.1 and 0.9")
        if not np.all(self._curvature(x) > 0):
            raise InputError("the generator must be strictly convex")

    def generator(self, x: Floats) -> Floats:
        return self._f(x).sum(-2)

    def gradient(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return self._slope(x)

    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        """Each row's constant is the root of Σ a = 1."""
        with np.errstate(all="ignore"):
            gaps = self._slope(p) + shifts
            gaps -= gaps.max(1, keepdims=True)
            # The unknown is the slope at the row's largest entry, which is 1/k at least.
            even, full = self._slope(np.array([1 / p.shape[-2], 1 - 1e-16]))
            low = np.full(gaps[:, :1].shape, even)
            high = np.full_like(low, full) if self._bounded else even - gaps.min(1, keepdims=True)

            def excess(top: Floats) -> tuple[Floats, Floats]:
                entries = self.entries(gaps + top)
                return entries.sum(1, keepdims=True) - 1, entries

            _, rows = rising_roots(
                excess, lambda a: self.sensitivity(a).sum(1, keepdims=True), high, (low, high), 1e-14
            )
            return rows / rows.sum(1, keepdims=True)

    def entries(self, slopes: Floats) -> Floats:
        if not self._bounded:
            return self._inverse(slopes)
        return np.where(slopes <= self._slope_at_zero, 0, self._inverse(slopes))

    def sensitivity(self, a: Floats) -> Floats:
        with np.errstate(all="ignore"):
            inverse_curvature = 1 / np.maximum(self._curvature(a), 1e-12)
        return np.where((a > 0) | (not self._bounded), inverse_curvature, 0)

    def unbounded(self) -> Separable:
        if not self._negative:
            return self
        freed = copy(self)
        freed._bounded = False
        return freed


class ItakuraSaito(SeparableDivergence):
    def __init__(self) -> None:
        super().__init__(
            lambda x: -np.log(x), lambda x: -1 / x, lambda x: x**-2, lambda y: -1 / y, name="itakura-saito"
        )

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # Lambdas do not pickle.
        return ItakuraSaito, ()


class ConvexDivergence(Divergence):
    """The divergence of any strictly convex generator that cvxpy can express. cvxpy solves it.

    `generator` maps an n×k cvxpy expression to n values, and `gradient` an n×k NumPy array to n×k.

    >>> import cvxpy, scipy.special
    >>> smooth_max = ConvexDivergence(
    ...     lambda x: cvxpy.log_sum_exp(x, axis=1), lambda x: scipy.special.softmax(x, axis=1)
    ... )
    """

    def __init__(self, generator: Callable[[Any], Any], gradient: Elementwise, *, name: str = "custom") -> None:
        self.name, self._generator, self._gradient = name, generator, gradient

    def expression(self, x: Any) -> Any:
        return self._generator(x.T)

    def generator(self, x: Floats) -> Floats:
        import cvxpy

        return np.asarray(self.expression(cvxpy.Constant(x)).value)

    def gradient(self, x: Floats) -> Floats:
        return self._gradient(x.T).T


class Mahalanobis(Divergence):
    """d(p, a) = (a − p)ᵀ M (a − p), for a symmetric positive definite k×k matrix M."""

    name = "mahalanobis"

    def __init__(self, matrix: Any) -> None:
        square = as_numbers(matrix, "the Mahalanobis matrix").astype(float)
        if square.ndim != 2 or square.shape != square.T.shape or not np.allclose(square, square.T):
            raise InputError("the Mahalanobis matrix must be square and symmetric")
        if not np.isfinite(square).all() or np.linalg.eigvalsh(square)[0] <= 0:
            raise InputError("the Mahalanobis matrix must be positive definite")
        self._matrix = square

    def check_classes(self, classes: int) -> None:
        if len(self._matrix) != classes:
            raise InputError(f"the Mahalanobis matrix is for {len(self._matrix)} classes, not {classes}")

    def generator(self, x: Floats) -> Floats:
        return (x * (self._matrix @ x)).sum(-2)

    def gradient(self, x: Floats) -> Floats:
        return 2 * self._matrix @ x

    def expression(self, x: Any) -> Any:
        return ((np.linalg.cholesky(self._matrix).T @ x) ** 2).sum(axis=0)

    def unbounded(self) -> Divergence:
        return Additive()


BRIER, LOG = Brier(), Log()
DIVERGENCES: dict[str, Separable] = {each.name: each for each in (BRIER, LOG, ItakuraSaito())}


def divergence_for(loss: str | Divergence) -> Divergence:
    return loss if isinstance(loss, Divergence) else look_up(DIVERGENCES, loss, "loss")
