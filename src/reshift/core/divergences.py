"""Bregman divergences, d(p, a) = φ(a) − φ(p) − ⟨a − p, ∇φ(p)⟩.

Arrays here are class-major: predictions are k×n or a b×k×n stack, multipliers b×k, and adjusted rows b×k×n.
"""

from abc import ABC, abstractmethod
from math import exp
from typing import Any, NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax, weighted_sum
from reshift.core.errors import InputError


class Divergence(ABC):
    name: str
    # Whether a prediction or a class share may be exactly 0.
    allows_zero = True

    @abstractmethod
    def generator(self, x: Floats) -> Floats:
        """φ of each column."""

    @abstractmethod
    def gradient(self, x: Floats) -> Floats:
        """∇φ of each column."""

    def expression(self, x: Any) -> Any:
        """φ of each column of a cvxpy variable."""
        raise InputError(f"the divergence {self.name!r} has no cvxpy form")

    def between(self, p: Floats, a: Floats) -> Floats:
        return self.generator(a) - self.generator(p) - ((a - p) * self.gradient(p)).sum(-2)

    def loss(self, p: Floats, labels: Integers) -> Floats:
        """d(p, one-hot label) for each column, without φ(label) where that is infinite."""
        with np.errstate(all="ignore"):
            at_labels = np.nan_to_num(self.generator(np.eye(p.shape[-2])), posinf=0)
        slopes = self.gradient(p)
        return at_labels[labels] - self.generator(p) + (p * slopes).sum(-2) - at_label(slopes, labels)

    def check_classes(self, classes: int) -> None:  # noqa: B027 (most divergences fit any number)
        """Refuse a number of classes that this divergence is not defined for."""

    def __repr__(self) -> str:
        return f"<divergence {self.name}>"


class Response(NamedTuple):
    """How the mean of adjusted rows responds to the multipliers.

    With h the sensitivities of a row, the Jacobian is the mean of diag(h) − h hᵀ / Σh. Its second term, the
    coupling, is kept in factors: it is C diag(row_weights) Cᵀ, where C = diag(class_factors) columns.
    """

    shares: Floats
    mean_sensitivity: Floats
    columns: Floats
    row_weights: Floats
    class_factors: Floats | float = 1.0


class Separable(Divergence):
    """A generator that is a sum over classes. Each row then follows from k multipliers."""

    # Whether a probability of 0 stays 0, which puts some shares out of reach.
    keeps_zeros = False

    @property
    def bounded(self) -> bool:
        """Whether rows stay at or above 0, so that a share of 0 means 0 in every row."""
        return True

    @abstractmethod
    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        """For each column, the distribution a that minimises d(p, a) − ⟨its column of shifts, a⟩."""

    @abstractmethod
    def sensitivity(self, a: Floats) -> Floats:
        """1 / φ''(a), and 0 at entries that rest on their bound."""

    def rows(self, p: Floats, multipliers: Floats) -> Floats:
        """All columns shifted by the same multipliers."""
        return self.shifted(p, multipliers[..., None])

    def one_row(self, p: list[float], multipliers: list[float]) -> list[float]:
        """`rows` for one row that sums to 1. On so few numbers, plain Python can beat the cost of calling NumPy."""
        return self.rows(np.array(p)[:, None], np.array([multipliers])).ravel().tolist()

    def response(self, p: Floats, weights: Floats, multipliers: Floats) -> Response:
        adjusted = self.rows(p, multipliers)
        sensitivity = self.sensitivity(adjusted)
        shares, mean_sensitivity = weighted_sum(adjusted, weights), weighted_sum(sensitivity, weights)
        return Response(shares, mean_sensitivity, sensitivity, weights / sensitivity.sum(-2))

    def moments(self, p: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        """The adjusted shares, b×k, and the coupling written out, b×k×k."""
        adjusted = self.rows(p, multipliers)
        sensitivity = self.sensitivity(adjusted)
        shares = weighted_sum(adjusted, weights)
        # The rows are not needed again, and their memory is in the cache.
        weighted = np.multiply(sensitivity, (weights / sensitivity.sum(-2))[:, None], out=adjusted)
        return shares, weighted @ sensitivity.mT

    def outcome(self, p: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        """The adjusted shares, b×k, and the mean of d(p, a), b."""
        adjusted = self.rows(p, multipliers)
        return weighted_sum(adjusted, weights), np.vecdot(self.between(p, adjusted), weights)

    def first_guess(self, mean: Floats, target: Floats) -> Floats:
        """The multipliers that would be exact if every row were the mean."""
        floor = 1e-12
        return self.gradient(np.maximum(target, floor)) - self.gradient(np.maximum(mean, floor))

    def unbounded(self) -> "Separable":
        """The same divergence with rows free to go below 0, if its generator is defined there."""
        return self


def at_label(values: Floats, labels: Integers) -> Floats:
    return values[..., labels, np.arange(len(labels))]


class Brier(Separable):
    name = "brier"

    def generator(self, x: Floats) -> Floats:
        return np.einsum("...kn,...kn->...n", x, x)

    def gradient(self, x: Floats) -> Floats:
        return 2 * x

    def expression(self, x: Any) -> Any:
        return (x**2).sum(axis=0)

    def between(self, p: Floats, a: Floats) -> Floats:
        return self.generator(a - p)

    def loss(self, p: Floats, labels: Integers) -> Floats:
        return self.generator(p) + 1 - 2 * at_label(p, labels)

    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        moved = p + shifts / 2
        moved -= _simplex_threshold(moved)[:, None]
        return np.maximum(moved, 0, out=moved)

    def one_row(self, p: list[float], multipliers: list[float]) -> list[float]:
        moved = [entry + multiplier / 2 for entry, multiplier in zip(p, multipliers, strict=True)]
        excess, threshold = -1.0, -np.inf
        for count, entry in enumerate(sorted(moved, reverse=True), 1):
            if entry <= threshold:
                break
            excess += entry
            threshold = excess / count
        return [entry - threshold if entry > threshold else 0.0 for entry in moved]

    def sensitivity(self, a: Floats) -> Floats:
        return (a > 0) * 0.5

    def unbounded(self) -> Separable:
        return Additive()


class Additive(Brier):
    """Brier without the bound at 0: every row moves by the same vector."""

    one_row = Separable.one_row

    @property
    def bounded(self) -> bool:
        return False

    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        return p + (shifts - shifts.mean(-2, keepdims=True)) / 2

    def sensitivity(self, a: Floats) -> Floats:
        return np.full(a.shape, 0.5)


# Up to this many classes, k² whole-array operations beat a sort of each column.
_FEW_CLASSES = 16


def _simplex_threshold(x: Floats) -> Floats:
    """The θ with Σ max(x − θ, 0) = 1: the largest, over j, of (sum of the j largest entries − 1) / j."""
    classes = x.shape[1]
    if classes > _FEW_CLASSES:
        # Sorted along memory, which is several times faster than across it.
        rows = x.mT.copy()
        rows.sort()
        rows[..., -1] -= 1
        sums = rows[..., ::-1].cumsum(-1).mT
    else:
        # Entry j of `sums` is the largest sum, less 1, of j among the classes seen so far.
        sums, with_next = np.empty((2, len(x), classes + 1, x.shape[2]))
        sums[:, 0] = -1
        for seen in range(classes):
            np.add(sums[:, : seen + 1], x[:, seen, None], out=with_next[:, : seen + 1])
            sums[:, seen + 1] = with_next[:, seen]
            np.maximum(sums[:, 1 : seen + 1], with_next[:, :seen], out=sums[:, 1 : seen + 1])
        sums = sums[:, 1:]
    sums *= 1 / np.arange(1, classes + 1)[:, None]
    return sums.max(1)


class Log(Separable):
    name = "log"
    keeps_zeros = True

    def generator(self, x: Floats) -> Floats:
        return (x * np.log(np.where(x > 0, x, 1))).sum(-2)

    def gradient(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(x) + 1

    def expression(self, x: Any) -> Any:
        import cvxpy

        return -cvxpy.entr(x).sum(axis=0)

    def between(self, p: Floats, a: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(a > 0, a * (np.log(a) - np.log(p)), 0).sum(-2)

    def loss(self, p: Floats, labels: Integers) -> Floats:
        with np.errstate(divide="ignore"):
            return -np.log(at_label(p, labels))

    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        factors = _safe_factors(shifts)
        if factors is None:
            with np.errstate(divide="ignore", invalid="ignore"):
                return softmax(np.log(p) + shifts, axis=1)
        adjusted = p * factors
        adjusted *= 1 / (factors.mT @ p if factors.shape[-1] == 1 else adjusted.sum(-2, keepdims=True))
        return adjusted

    def one_row(self, p: list[float], multipliers: list[float]) -> list[float]:
        least = min(multipliers)
        if max(multipliers) - least >= _SAFE_SPREAD:
            return super().one_row(p, multipliers)
        scaled = [entry * exp(multiplier - least) for entry, multiplier in zip(p, multipliers, strict=True)]
        total = sum(scaled)
        return [entry / total for entry in scaled]

    def sensitivity(self, a: Floats) -> Floats:
        return a.copy()

    # In the next three, the class factors come out of the sums, so the adjusted rows are never formed.

    def response(self, p: Floats, weights: Floats, multipliers: Floats) -> Response:
        factors = _safe_factors(multipliers[..., None])
        if factors is None:
            return super().response(p, weights, multipliers)
        row_sums = (factors.mT @ p)[:, 0]
        shares = factors[..., 0] * weighted_sum(p, weights / row_sums)
        return Response(shares, shares, p[None], weights / row_sums**2, factors[..., 0])

    def moments(self, p: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        factors = _safe_factors(multipliers[..., None])
        if factors is None:
            return super().moments(p, weights, multipliers)
        coupling = (p * (weights[..., None, :] / (factors.mT @ p) ** 2)) @ p.mT
        coupling *= factors * factors.mT
        return coupling.sum(-1), coupling

    def outcome(self, p: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        factors = _safe_factors(multipliers[..., None])
        if factors is None:
            return super().outcome(p, weights, multipliers)
        row_sums = (factors.mT @ p)[:, 0]
        shares = factors[..., 0] * weighted_sum(p, weights / row_sums)
        return shares, np.vecdot(shares, np.log(factors[..., 0])) - np.vecdot(np.log(row_sums), weights)


# Shifts further apart than this could overflow the square of a row's sum.
_SAFE_SPREAD = 200


def _safe_factors(shifts: Floats) -> Floats | None:
    """exp(shifts) up to a factor for each column, if that is safe."""
    if shifts.min() == -np.inf:
        return None
    # Factors of 1 or more cannot push a tiny probability into underflow.
    exponents = shifts - shifts.min(-2, keepdims=True)
    return np.exp(exponents, out=exponents) if exponents.max() < _SAFE_SPREAD else None
