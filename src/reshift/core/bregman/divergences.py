"""Bregman divergences, d(p, a) = φ(a) − φ(p) − ⟨a − p, ∇φ(p)⟩.

Arrays here are class-major: predictions are k×n or a b×k×n stack, multipliers b×k, and adjusted rows b×k×n.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from math import exp
from typing import Any, NamedTuple

import numpy as np

from reshift.core.arrays import Floats, Integers, softmax, weighted_sum
from reshift.core.bregman.simplex import count_true, simplex_threshold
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

    def unbounded(self) -> "Divergence":
        """The one that moves rows as this would if they were free to go below 0, where its generator allows that."""
        return self

    def check_classes(self, classes: int) -> None:  # noqa: B027 (most divergences fit any number)
        """Refuse a number of classes that this divergence is not defined for."""

    def __repr__(self) -> str:
        return f"<divergence {self.name}>"


class Response(NamedTuple):
    """How the mean of adjusted rows responds to the multipliers, for one problem. Vectors have k entries.

    With h the sensitivities of a row, the Jacobian is the mean of diag(h) − h hᵀ / Σh. Its second term is the
    coupling of the classes.
    """

    shares: Floats
    mean_sensitivity: Floats
    # The coupling's diagonal, and its product with a vector.
    own_coupling: Floats
    coupled: Callable[[Floats], Floats]
    # Where they are worth keeping, as a guess for the next pass.
    row_constants: Floats | None = None


class Separable(Divergence):
    """A generator that is a sum over classes. Each row then follows from k multipliers."""

    # Whether a multiplier scales its class by a factor. Then a 0 stays 0, which puts some shares out of reach.
    multiplicative = False
    _bounded = True

    @property
    def bounded(self) -> bool:
        """Whether rows stay at or above 0, so that a share of 0 means 0 in every row."""
        return self._bounded

    @abstractmethod
    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        """For each column, the distribution a that minimises d(p, a) − ⟨its column of shifts, a⟩."""

    @abstractmethod
    def sensitivity(self, a: Floats) -> Floats:
        """1 / φ''(a), and 0 at entries that rest on their bound."""

    @abstractmethod
    def entries(self, slopes: Floats) -> Floats:
        """The inverse of φ', held at the bound."""

    def row_constants(self, p: Floats, multipliers: Floats, guess: Floats | None = None) -> Floats:
        """b×n: the ν that makes a row sum to 1, where a = entries(φ'(p) + multipliers + ν)."""
        adjusted = self.rows(p, multipliers)
        top = adjusted.argmax(1)[:, None]
        after, before = (np.take_along_axis(each, top, 1)[:, 0] for each in np.broadcast_arrays(adjusted, p))
        return self.gradient(after) - self.gradient(before) - np.take_along_axis(multipliers, top[:, 0], 1)

    def rows(self, p: Floats, multipliers: Floats) -> Floats:
        """All columns shifted by the same multipliers."""
        return self.shifted(p, multipliers[..., None])

    def one_row(self, p: list[float], multipliers: list[float]) -> list[float]:
        """`rows` for one row that sums to 1. On so few numbers, plain Python can beat the cost of calling NumPy."""
        return self.rows(np.array(p)[:, None], np.array([multipliers])).ravel().tolist()

    def response(self, p: Floats, weights: Floats, multipliers: Floats, guess: Floats | None = None) -> Response:
        """For k×n predictions. `guess` is for the row constants."""
        (adjusted,) = self.rows(p, multipliers)
        sensitivity = self.sensitivity(adjusted)
        row_weights = weights / sensitivity.sum(0)
        coupled = partial(_gram_product, sensitivity, row_weights)
        return Response(adjusted @ weights, sensitivity @ weights, sensitivity**2 @ row_weights, coupled)

    def moments(self, p: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        """The adjusted shares, b×k, and the coupling written out, b×k×k. Its diagonal is not used."""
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


def _gram_product(columns: Floats, weights: Floats, vector: Floats) -> Floats:
    return columns @ (weights * (vector @ columns))


def at_label(values: Floats, labels: Integers) -> Floats:
    classes, rows = values.shape[-2:]
    if not values.flags.c_contiguous:
        return values[..., labels, np.arange(len(labels))]
    # Several times faster than indexing.
    places = labels.astype(np.intp) * rows + np.arange(len(labels))
    return values.reshape(*values.shape[:-2], classes * rows).take(places, axis=-1)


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
        return _cut_at(simplex_threshold(moved), moved)

    def one_row(self, p: list[float], multipliers: list[float]) -> list[float]:
        moved = [entry + multiplier / 2 for entry, multiplier in zip(p, multipliers, strict=True)]
        excess, threshold = -1.0, -np.inf
        for count, entry in enumerate(sorted(moved, reverse=True), 1):
            if entry <= threshold:
                break
            excess += entry
            threshold = excess / count
        return [entry - threshold if entry > threshold else 0.0 for entry in moved]

    def entries(self, slopes: Floats) -> Floats:
        return np.maximum(slopes / 2, 0)

    def row_constants(self, p: Floats, multipliers: Floats, guess: Floats | None = None) -> Floats:
        return -2 * simplex_threshold(p + multipliers[..., None] / 2, None if guess is None else guess / -2)

    def response(self, p: Floats, weights: Floats, multipliers: Floats, guess: Floats | None = None) -> Response:
        moved = p + multipliers[..., None] / 2
        threshold = simplex_threshold(moved, None if guess is None else guess / -2)
        (entries,) = _cut_at(threshold, moved)
        positive = entries > 0
        shares, row_weights = entries @ weights, weights / (2 * count_true(positive))
        # Kept as booleans, which take an eighth of the memory, and multiplied as numbers, which is faster.
        entries[...] = positive

        def coupled(vector: Floats) -> Floats:
            return _gram_product(positive.astype(float), row_weights, vector)

        return Response(shares, entries @ weights / 2, entries @ row_weights, coupled, -2 * threshold)

    def moments(self, p: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        if p.shape[-2] == 2:
            return _two_class_moments(p[..., 1, :], weights, multipliers)
        adjusted = self.rows(p, multipliers)
        shares, positive = weighted_sum(adjusted, weights), adjusted > 0
        row_weights, mask = weights / count_true(positive), positive.astype(float)
        return shares, np.multiply(mask, row_weights[:, None], out=adjusted) @ mask.mT / 2

    def sensitivity(self, a: Floats) -> Floats:
        return (a > 0) * 0.5

    def unbounded(self) -> Separable:
        return Additive()


def _cut_at(threshold: Floats, x: Floats) -> Floats:
    """max(x − threshold, 0), in place. NumPy's maximum is faster against an array than against a number."""
    np.maximum(x, threshold[:, None], out=x)
    x -= threshold[:, None]
    return x


def _two_class_moments(second: Floats, weights: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
    """With two classes, the second's probability just moves and is clipped."""
    moved = second + (multipliers[:, 1:] - multipliers[:, :1]) / 4
    clipped = moved.clip(0, 1)
    coupling = np.vecdot((clipped > 0) & (clipped < 1), weights) / 4
    shares = np.stack([np.vecdot(1 - clipped, weights), np.vecdot(clipped, weights)], axis=1)
    return shares, np.multiply.outer(coupling, np.ones((2, 2)))


class Additive(Brier):
    """Brier without the bound at 0: every row moves by the same vector."""

    _bounded = False
    # Brier's short cuts clip.
    one_row, response, moments = Separable.one_row, Separable.response, Separable.moments

    def shifted(self, p: Floats, shifts: Floats) -> Floats:
        return p + (shifts - shifts.mean(-2, keepdims=True)) / 2

    def sensitivity(self, a: Floats) -> Floats:
        return np.full(a.shape, 0.5)


class Log(Separable):
    name = "log"
    multiplicative = True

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

    def entries(self, slopes: Floats) -> Floats:
        return np.exp(slopes - 1)

    # In the next three, the class factors come out of the sums, so the adjusted rows are never formed.

    def response(self, p: Floats, weights: Floats, multipliers: Floats, guess: Floats | None = None) -> Response:
        factors = _safe_factors(multipliers[..., None])
        if factors is None:
            return super().response(p, weights, multipliers)
        scales = factors.ravel()
        row_sums = scales @ p
        shares, row_weights = scales * (p @ (weights / row_sums)), weights / row_sums**2

        def coupled(vector: Floats) -> Floats:
            return scales * _gram_product(p, row_weights, scales * vector)

        return Response(shares, shares, scales**2 * ((p * p) @ row_weights), coupled)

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
    least = shifts.min(-2, keepdims=True)
    if least.min() == -np.inf:
        return None
    # Factors of 1 or more cannot push a tiny probability into underflow.
    exponents = shifts - least
    return np.exp(exponents, out=exponents) if exponents.max() < _SAFE_SPREAD else None
