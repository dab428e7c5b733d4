"""Array types, and small operations that several modules need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
Booleans = NDArray[Any]


def class_shares(labels: Integers, classes: int, weights: Floats | None = None) -> Floats:
    counts = np.bincount(labels, weights, minlength=classes)
    return counts / counts.sum()


def one_hot(labels: Integers, classes: int) -> Floats:
    return (labels[:, None] == np.arange(classes)).astype(float)


def softmax(logits: Floats, axis: int = -1) -> Floats:
    powers = logits - logits.max(axis, keepdims=True)
    np.exp(powers, out=powers)
    powers *= 1 / powers.sum(axis, keepdims=True)
    return powers


def weighted_sum(columns: Floats, weights: Floats) -> Floats:
    """Of k×n columns with n weights, or of a stack of them."""
    return (columns @ weights[..., None])[..., 0]


def diagonal(matrices: Floats) -> Floats:
    """A writable view of the diagonals of a stack of square matrices."""
    return np.einsum("...ii->...i", matrices)


def deal(labels: Integers, folds: int) -> Integers:
    """A fold for each row. Dealing them out in label order stratifies without a random choice."""
    fold_of = np.empty(len(labels), int)
    fold_of[labels.argsort(kind="stable")] = np.arange(len(labels)) % folds
    return fold_of


def rows_by_code(codes: Integers, count: int) -> list[Integers]:
    """For each code from 0 to count − 1, the rows that have it, in their order."""
    return np.split(codes.argsort(kind="stable"), np.bincount(codes, minlength=count).cumsum()[:-1])
