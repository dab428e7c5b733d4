"""Bregman divergences, d(p, a) = φ(a) − φ(p) − ⟨a − p, ∇φ(p)⟩.

Arrays here are class-major: predictions are k×n, multipliers b×k, and adjusted rows b×k×n.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers, diagonal, softmax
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


class Separable(Divergence):
    """A generator that is a sum over classes. Each row then follows from k multipliers."""

    @abstractmethod
    def rows(self, p: Floats, multipliers: Floats) -> Floats:
        """For each column, the distribution a that minimises d(p, a) − ⟨multipliers, a⟩."""

    @abstractmethod
    def sensitivity(self, a: Floats) -> Floats:
        """1 / φ''(a), and 0 at entries that rest on their bound."""

    def moments(self, p: Floats, weights: Floats, multipliers: Floats) -> Floats:
        """A b×k×k stack: the adjusted mean on the diagonal, and off it minus the dual's Hessian."""
        adjusted = self.rows(p, multipliers)
        sensitivity = self.sensitivity(adjusted)
        shares = adjusted @ weights
        # The rows are not needed again, and their memory is in the cache.
        moments = np.multiply(sensitivity, (weights / sensitivity.sum(-2))[:, None], out=adjusted) @ sensitivity.mT
        diagonal(moments)[...] = shares
        return moments

    def first_guess(self, mean: Floats, prior: Floats) -> Floats:
        """The multipliers that would be exact if every row were the mean."""
        floor = 1e-12
        return (self.gradient(np.maximum(prior, floor).T) - self.gradient(np.maximum(mean, floor)[:, None])).T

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

    def rows(self, p: Floats, multipliers: Floats) -> Floats:
        moved = p + multipliers[..., None] / 2
        moved -= _simplex_threshold(moved)[:, None]
        return np.maximum(moved, 0, out=moved)

    def sensitivity(self, a: Floats) -> Floats:
        return (a > 0) * 0.5

    def unbounded(self) -> Separable:
        return Additive()


class Additive(Brier):
    """Brier without the bound at 0: every row moves by the same vector."""

    def rows(self, p: Floats, multipliers: Floats) -> Floats:
        return p + (multipliers - multipliers.mean(-1, keepdims=True))[..., None] / 2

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

    def rows(self, p: Floats, multipliers: Floats) -> Floats:
        factors = _safe_factors(multipliers)
        if factors is None:
            with np.errstate(divide="ignore", invalid="ignore"):
                return softmax(np.log(p) + multipliers[..., None], axis=1)
        adjusted = p * factors[..., None]
        adjusted *= (1 / (factors @ p))[:, None]
        return adjusted

    def sensitivity(self, a: Floats) -> Floats:
        return a.copy()

    def moments(self, p: Floats, weights: Floats, multipliers: Floats) -> Floats:
        factors = _safe_factors(multipliers)
        if factors is None:
            return super().moments(p, weights, multipliers)
        # The class factors come out of the sums, so the adjusted rows are never formed.
        scaled = p * (np.sqrt(weights) / (factors @ p))[:, None]
        moments = scaled @ scaled.mT
        moments *= factors[:, :, None] * factors[:, None]
        diagonal(moments)[...] = moments.sum(-1)
        return moments


def _safe_factors(multipliers: Floats) -> Floats | None:
    """exp(multipliers), unless they are so far apart that squared row sums could overflow."""
    if multipliers.min() == -np.inf:
        return None
    # Factors of 1 or more cannot push a tiny probability into underflow.
    exponents = multipliers - multipliers.min(-1, keepdims=True)
    return np.exp(exponents) if exponents.max() < 200 else None
