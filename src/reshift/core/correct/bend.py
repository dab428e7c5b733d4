"""A curve that log-probabilities take before they are scaled. Arrays are class-major, k×n."""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats


@dataclass(frozen=True)
class Term:
    """weights · (p^power − 1). The weights are one a class, or k×k with row i for class i."""

    power: float
    weights: Floats


@dataclass(frozen=True)
class Bend:
    """slopes · log p + offsets, plus each term. The terms are bounded, so no score is too extreme for a matrix."""

    # One a class.
    slopes: Floats
    terms: tuple[Term, ...]
    offsets: Floats

    def apply(self, log_probs: Floats) -> Floats:
        bent = self.slopes[:, None] * log_probs + self.offsets[:, None]
        for term in self.terms:
            powered = np.expm1(term.power * log_probs)
            bent += term.weights @ powered if term.weights.ndim == 2 else term.weights[:, None] * powered
        return bent

    def reordered(self, order: list[int]) -> "Bend":
        terms = (Term(term.power, reordered(term.weights, order)) for term in self.terms)
        return Bend(self.slopes[order], tuple(terms), self.offsets[order])


def reordered(by_class: Floats, order: list[int]) -> Floats:
    """A vector or a square matrix, for rows whose columns are these classes."""
    return by_class[np.ix_(*[order] * by_class.ndim)]


def normalised(logits: Floats) -> Floats:
    """Log-probabilities. Unlike the logarithm of a softmax, they keep huge logits apart."""
    shifted = logits - logits.max(0)
    return shifted - np.log(np.exp(shifted).sum(0))
