"""Checks of numeric input. They run once, at the public door, and never modify their argument."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.errors import InputError, RowError

MAX_CLASSES = 5_000
MAX_CELLS = 1_000_000_000
# What 1 - p - q can leave behind in floating point.
NEGATIVE_ROUNDING = 1e-12


def sum_slack(classes: int) -> float:
    """How far from 1 a sum may be: each entry rounded to two decimals, and 0.05 at most."""
    return min(0.005 * classes, 0.05) + 1e-7


def check_size(rows: int, classes: int, what: str) -> None:
    if classes > MAX_CLASSES:
        raise InputError(f"{what} has {classes:,} classes; the limit is {MAX_CLASSES:,}")
    if rows * classes > MAX_CELLS:
        raise InputError(f"{what} has {rows:,} × {classes:,} values; the limit is {MAX_CELLS:,}")


def as_numbers(values: Any, what: str) -> Floats:
    """A float array. float32 stays as it is, since a converted copy would triple the memory."""
    try:
        array = np.asarray(np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"found {array.dtype}")
        return array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be real numbers, in rows of one length ({error})") from None


def check_matrix(values: Any, what: str) -> Floats:
    matrix = as_numbers(values, what)
    if matrix.ndim != 2 or matrix.shape[0] < 1 or matrix.shape[1] < 2:
        raise InputError(
            f"{what} must have one row or more and a column for each of two or more classes; "
            f"its shape is {matrix.shape}"
        )
    check_size(len(matrix), matrix.shape[1], what)
    return matrix


def check_logits(values: Any, what: str) -> Floats:
    logits = check_matrix(values, what).astype(float, copy=False)
    _refuse_first(~(np.abs(logits) < 1e100), logits, what, "is not a finite logit")
    return logits


def check_probs(values: Any, what: str = "probs") -> Floats:
    """Rows that are distributions up to rounding. `Rows` renormalises them as it copies."""
    probs = check_matrix(values, what)
    slack = sum_slack(probs.shape[1])
    smallest = probs.min()
    if not smallest >= 0:
        _refuse_first(~(probs >= -NEGATIVE_ROUNDING), probs, what, "is not a probability")
        probs = np.maximum(probs, 0)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.einsum("ij->i", probs)
    if not (1 - slack <= sums.min() and sums.max() <= 1 + slack):
        _refuse_first(probs > 1 + slack, probs, what, "is not a probability")
        row = int(np.argmax(np.abs(sums - 1) > slack))
        raise RowError(what, f"the probabilities sum to {sums[row]:.6g}, not 1", row)
    return probs


def _refuse_first(faults: Floats, values: Floats, what: str, problem: str) -> None:
    if faults.any():
        row, column = np.unravel_index(np.argmax(faults), faults.shape)
        raise RowError(what, f"{values[row, column]:.6g} {problem}", int(row), int(column))


def check_per_class(values: Any, names: Sequence[Any], what: str) -> Floats:
    vector = as_numbers(values, what).astype(float)
    if vector.shape != (len(names),):
        raise InputError(f"{what} needs one number for each of {len(names)} classes; its shape is {vector.shape}")
    usable = (vector >= -NEGATIVE_ROUNDING) & (vector < np.inf)
    if not usable.all():
        fault = int(np.argmin(usable))
        raise InputError(f"{what}: class {names[fault]!r} has {vector[fault]:.6g}; it must be 0 or more")
    return np.maximum(vector, 0)


def check_shares(values: Any, names: Sequence[Any], what: str) -> Floats:
    shares = check_per_class(values, names, what)
    total = shares.sum()
    if abs(total - 1) > sum_slack(len(names)):
        raise InputError(f"{what} sums to {total:.6g}, not 1{'; divide counts by their sum' * bool(total >= 2)}")
    return shares / total


def check_weights(values: Any, rows: int) -> Floats | None:
    if values is None:
        return None
    weights = as_numbers(values, "sample_weight").astype(float, copy=False)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight needs one number for each of {rows} rows; its shape is {weights.shape}")
    usable = (weights >= 0) & (weights < np.inf)
    if not usable.all():
        row = int(np.argmin(usable))
        raise RowError("sample_weight", f"{weights[row]:.6g} is not a finite weight of 0 or more", row)
    if not weights.any():
        raise InputError("sample_weight is 0 in every row")
    # Scaled first, so that huge weights cannot overflow their sum.
    return weights / weights.max()
